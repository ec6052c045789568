# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
# `probes: Hold` needs the guard, which comes with the Helm chart. Without the guard, the kubelet
# restarts a failing container 10 to 20 minutes late.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-2-liveness-backup"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/liveness-backup:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Ignore
  backgroundAudit: false
  rules:
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
  matchConditions:
    - name: opted-in
      expression: >-
        object.metadata.?annotations[?"apps.kruise.io/using-enhanced-liveness"].orValue("") == "true"
  settings:
    enableAnnotation: apps.kruise.io/using-enhanced-liveness
    ownerApiGroups:
    - apps
    - apps.kruise.io
    probes: Hold
