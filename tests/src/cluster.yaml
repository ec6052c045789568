apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {theatre-priority-injector: high, multicluster-scheduler: enabled}
---
apiVersion: v1
kind: Namespace
metadata: {name: plain}
---
apiVersion: multicluster.admiralty.io/v1alpha1
kind: Target
metadata: {name: west, namespace: shop}
spec: {self: true}
---
apiVersion: apps.kruise.io/v1alpha1
kind: PersistentPodState
metadata: {name: db, namespace: shop}
spec:
  targetRef: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db}
  requiredPersistentTopology: {nodeTopologyKeys: [zone]}
  preferredPersistentTopology: [{weight: 100, preference: {nodeTopologyKeys: [host]}}]
status:
  observedGeneration: 1
  podStates:
    db-0: {nodeName: a-1, nodeTopologyLabels: {zone: a, host: a-1}}
