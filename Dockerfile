# The gate alone: it serves SQLite, and the upstreams that it is given.
FROM node:22-bookworm-slim AS page
WORKDIR /page
COPY internal/http/web/package.json internal/http/web/package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts
COPY internal/http/web/bundled bundled
RUN npm run bundle

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=page /page/static/bundle internal/http/web/static/bundle
ARG VERSION=devel
RUN go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /sqlgate ./cmd/sqlgate

# PostgreSQL's parser is C, so the image needs the C library it was built against.
FROM debian:bookworm-slim
# A download of a PostgreSQL sandbox needs a pg_dump as new as the server, which PostgreSQL's own repository has.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates postgresql-common \
 && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
 && apt-get install -y --no-install-recommends postgresql-client-18 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /sqlgate /usr/local/bin/sqlgate
RUN useradd --uid 10001 --user-group --no-create-home sqlgate \
 && install -d -o sqlgate -g sqlgate -m 700 /var/lib/sqlgate
USER 10001:10001
ENV SQLGATE_DATA_DIR=/var/lib/sqlgate
VOLUME /var/lib/sqlgate
EXPOSE 15432 13306 16379 17017 18080
ENTRYPOINT ["sqlgate"]
CMD ["serve"]
