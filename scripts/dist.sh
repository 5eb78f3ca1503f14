#!/usr/bin/env bash
# Builds the release archive for this machine's platform and prints its path.
# PostgreSQL's parser needs cgo, so each platform builds its own.
#
#   scripts/dist.sh VERSION [DIRECTORY]
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?usage: scripts/dist.sh VERSION [DIRECTORY]}
out=${2:-dist}
name=sqlgate-$version-$(go env GOOS)-$(go env GOARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

make --silent bundle >&2
mkdir -p "$out" "$stage/$name/completions"
go build -ldflags "-s -w -X main.version=$version" -o "$stage/$name/sqlgate" ./cmd/sqlgate
for shell in bash zsh fish; do
	"$stage/$name/sqlgate" completion $shell >"$stage/$name/completions/sqlgate.$shell"
done
cp -R README.md docs "$stage/$name/"
# By name, since deploy/gate may also hold an operator's TLS key.
tar -cf - --exclude='*.go' deploy/{kubernetes,servers,systemd,gate/sqlgate.yaml} | tar -xf - -C "$stage/$name"

tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
(cd "$out" && { sha256sum "$name.tar.gz" 2>/dev/null || shasum -a 256 "$name.tar.gz"; } >"$name.tar.gz.sha256")
echo "$out/$name.tar.gz"
