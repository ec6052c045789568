# Each of these mistakes passes admission, and goes wrong later.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: standard
value: 1000
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels:
    theatre-priority-injector: standrad
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: billing
  annotations:
    apps.kruise.io/using-enhanced-liveness: "true"
    kruise.io/auto-generate-persistent-pod-state: "true"
    kruise.io/required-persistent-topology: topology.kubernetes.io/zone
spec:
  serviceName: ledger
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
        - name: ledger
          image: postgres:17
          livenessProbe:
            tcpSocket: {port: 5432}
