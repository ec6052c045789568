# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
# The rights come first: without them a read of the policy fails, or waits forever.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podwright-persistent-pod-state-reads
rules:
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podwright-persistent-pod-state-reads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podwright-persistent-pod-state-reads}
subjects:
  - {kind: ServiceAccount, name: policy-server, namespace: kubewarden}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: podwright-4-persistent-pod-state
spec:
  policyServer: default
  module: registry://registry.example/podwright/persistent-pod-state:v0.1.0
  mode: protect
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    - {apiGroups: [apps.kruise.io], apiVersions: ["*"], resources: [persistentpodstates], operations: [CREATE, UPDATE]}
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kubewarden, podwright]}
  matchConditions:
    - name: opted-in
      expression: >-
        request.kind.kind != "Pod" ||
        object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) &&
        (o.kind == "StatefulSet" && o.apiVersion.startsWith("apps/") ||
        o.kind == "StatefulSet" && o.apiVersion.startsWith("apps.kruise.io/")))
  contextAwareResources:
    - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  settings:
    apiVersion: apps.kruise.io/v1alpha1
    workloads: []
