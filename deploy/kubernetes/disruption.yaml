apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sqlgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sqlgate
