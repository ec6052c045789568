apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    theatre-priority-injector: business-critical
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations:
        apps.kruise.io/using-enhanced-liveness: "true"
    spec:
      containers:
        - name: web
          image: nginx:1.29
          livenessProbe:
            httpGet: {path: /healthz, port: 80}
