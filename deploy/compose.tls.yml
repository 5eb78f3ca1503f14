# Opens the gate of docker-compose.yml to the network, for TLS clients only.
# Put cert.pem and key.pem in deploy/gate, readable by user 10001, then:
#
#   PUBLIC_HOST=db.example.org docker compose -f docker-compose.yml -f deploy/compose.tls.yml up --detach
services:
  gate:
    environment:
      SQLGATE_ADVERTISE_HOST: ${PUBLIC_HOST:?set it to the name on the certificate}
      SQLGATE_TLS_CERT: /etc/sqlgate/cert.pem
      SQLGATE_TLS_KEY: /etc/sqlgate/key.pem
      SQLGATE_TLS_REQUIRED: "true"
      SQLGATE_ALLOW_PLAINTEXT: "false"
    ports: !override
      - 15432:15432
      - 13306:13306
      - 16379:16379
      - 17017:17017
      - 18080:18080
