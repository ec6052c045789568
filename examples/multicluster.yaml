apiVersion: v1
kind: Namespace
metadata:
  name: batch
  labels:
    multicluster-scheduler: enabled
---
apiVersion: multicluster.admiralty.io/v1alpha1
kind: Target
metadata:
  name: west
  namespace: batch
spec:
  kubeconfigSecret: {name: west}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: batch
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
      annotations:
        multicluster.admiralty.io/elect: ""
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: worker}
      containers:
        - name: worker
          image: busybox:1.37
