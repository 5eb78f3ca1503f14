# Gates that share a PostgreSQL registry. It needs two Secrets, which
# docs/deploy.md shows how to make: sqlgate and sqlgate-tls.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sqlgate
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: sqlgate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sqlgate
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise set SQLGATE_PORT and other SQLGATE_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gate
          # Build it from the Dockerfile and push it to a registry of yours.
          image: registry.example.org/sqlgate:VERSION
          args: [serve, --config, /etc/sqlgate/sqlgate.yaml]
          envFrom:
            - secretRef: {name: sqlgate}
          ports:
            - {name: postgres, containerPort: 15432}
            - {name: mariadb, containerPort: 13306}
            - {name: redis, containerPort: 16379}
            - {name: mongodb, containerPort: 17017}
            - {name: http, containerPort: 18080}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/sqlgate, readOnly: true}
            - {name: tls, mountPath: /etc/sqlgate-tls, readOnly: true}
            - {name: data, mountPath: /var/lib/sqlgate}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: sqlgate}}
        - {name: tls, secret: {secretName: sqlgate-tls}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
