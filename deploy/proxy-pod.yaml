# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "podwright-proxy-pod-reads"
rules:
  - {"apiGroups":["multicluster.admiralty.io"],"resources":["targets"],"verbs":["list","watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "podwright-proxy-pod-reads"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "podwright-proxy-pod-reads"}
subjects:
  - kind: ServiceAccount
    name: "policy-server"
    namespace: "kubewarden"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "podwright-elected-pods"
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    namespaceSelector:
      matchExpressions:
        - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
        - {"key":"multicluster-scheduler","operator":"In","values":["enabled"]}
  validations:
    - expression: >-
        !(object.metadata.?annotations[?"multicluster.admiralty.io/" + "elect"].hasValue()) ||
        object.spec.schedulerName == "admiralty-proxy" ||
        request.userInfo.username.startsWith("system:node:")
      reason: Forbidden
      message: >-
        This Pod is elected to run in another cluster, but podwright has not made it a proxy.
        The policy server is down, or podwright's policy is not active yet; run `podwright status`
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "podwright-elected-pods"
spec:
  policyName: "podwright-elected-pods"
  validationActions: [Deny]
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-3-proxy-pod"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/proxy-pod:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Ignore
  backgroundAudit: false
  rules:
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
      - {"key":"multicluster-scheduler","operator":"In","values":["enabled"]}
  matchConditions:
    - name: opted-in
      expression: >-
        object.metadata.?annotations[?"multicluster.admiralty.io/" + "elect"].hasValue()
  contextAwareResources:
    - {"apiVersion":"multicluster.admiralty.io/v1alpha1","kind":"Target"}
  settings:
    keyPrefix: multicluster.admiralty.io/
