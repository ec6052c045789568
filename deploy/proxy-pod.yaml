# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
# The rights come first: without them a read of the policy fails, or waits forever.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podwright-proxy-pod-reads
rules:
  - {apiGroups: [multicluster.admiralty.io], resources: [targets], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podwright-proxy-pod-reads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podwright-proxy-pod-reads}
subjects:
  - {kind: ServiceAccount, name: policy-server, namespace: kubewarden}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: podwright-3-proxy-pod
spec:
  policyServer: default
  module: registry://registry.example/podwright/proxy-pod:v0.1.0
  mode: protect
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kubewarden, podwright]}
      - {key: multicluster-scheduler, operator: In, values: [enabled]}
  matchConditions:
    - name: opted-in
      expression: >-
        has(object.metadata.annotations) && "multicluster.admiralty.io/elect" in object.metadata.annotations
  contextAwareResources:
    - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: Target}
  settings:
    keyPrefix: multicluster.admiralty.io/
