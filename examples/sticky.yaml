apiVersion: v1
kind: Namespace
metadata:
  name: data
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: data
  annotations:
    kruise.io/auto-generate-persistent-pod-state: "true"
    kruise.io/required-persistent-topology: topology.kubernetes.io/zone
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - name: db
          image: postgres:17
---
# The controller writes this object. It stands here so that a preview has a record to go by.
apiVersion: apps.kruise.io/v1alpha1
kind: PersistentPodState
metadata:
  name: db
  namespace: data
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  requiredPersistentTopology:
    nodeTopologyKeys: [topology.kubernetes.io/zone]
status:
  observedGeneration: 1
  podStates:
    db-0:
      nodeName: node-1
      nodeTopologyLabels: {topology.kubernetes.io/zone: eu-west-1a}
