apiVersion: v1
kind: Service
metadata:
  name: sqlgate
spec:
  type: LoadBalancer
  # Keeps the client's address, which the audit log and the login throttle use.
  externalTrafficPolicy: Local
  # An HTTP session lives in the gate that opened it, and the page needs sessions.
  sessionAffinity: ClientIP
  selector:
    app.kubernetes.io/name: sqlgate
  ports:
    - {name: postgres, port: 15432, targetPort: postgres}
    - {name: mariadb, port: 13306, targetPort: mariadb}
    - {name: redis, port: 16379, targetPort: redis}
    - {name: mongodb, port: 17017, targetPort: mongodb}
    - {name: http, port: 18080, targetPort: http}
