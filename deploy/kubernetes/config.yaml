apiVersion: v1
kind: ConfigMap
metadata:
  name: sqlgate
data:
  sqlgate.yaml: |
    # The name on the certificate, which leads to the Service.
    advertise_host: db.example.org
    host: 0.0.0.0
    tls_cert: /etc/sqlgate-tls/tls.crt
    tls_key: /etc/sqlgate-tls/tls.key
    tls_required: true
    demo: false
