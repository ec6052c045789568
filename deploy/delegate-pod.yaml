# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-5-delegate-pod"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/delegate-pod:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  rules:
    - {"apiGroups":["multicluster.admiralty.io"],"apiVersions":["v1alpha1"],"operations":["CREATE"],"resources":["podchaperons"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
  settings:
    {}
