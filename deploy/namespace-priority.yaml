# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "podwright-namespace-priority-reads"
rules:
  - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "podwright-namespace-priority-reads"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "podwright-namespace-priority-reads"}
subjects:
  - kind: ServiceAccount
    name: "policy-server"
    namespace: "kubewarden"
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-1-namespace-priority"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/namespace-priority:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  rules:
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
      - {"key":"theatre-priority-injector","operator":"Exists"}
  contextAwareResources:
    - {"apiVersion":"v1","kind":"Namespace"}
  settings:
    namespaceLabel: theatre-priority-injector
