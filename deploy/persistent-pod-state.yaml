# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
# The records are written by podwright's controller, which comes with the Helm chart, or by OpenKruise.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "podwright-persistent-pod-state-reads"
rules:
  - {"apiGroups":["apps.kruise.io"],"resources":["persistentpodstates"],"verbs":["get","list","watch"]}
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["get"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "podwright-persistent-pod-state-reads"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "podwright-persistent-pod-state-reads"}
subjects:
  - kind: ServiceAccount
    name: "policy-server"
    namespace: "kubewarden"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "podwright-recorded-pods"
spec:
  failurePolicy: Ignore
  paramKind: {"apiVersion":"apps.kruise.io/v1alpha1","kind":"PersistentPodState"}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    namespaceSelector:
      matchExpressions:
        - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
    objectSelector:
      matchExpressions: [{key: statefulset.kubernetes.io/pod-name, operator: Exists}]
  validations:
    - expression: >-
        !params.?status.?podStates[?object.metadata.name].hasValue() ||
        object.metadata.?annotations[?"kruise.io/injected-persistent-pod-state"].hasValue() ||
        has(params.metadata.deletionTimestamp) ||
        !(object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (o.kind == "StatefulSet" && o.apiVersion.split("/")[0] in ["apps", "apps.kruise.io"] || [].exists(w, o.kind == w.kind && w.group == (o.apiVersion.contains("/") ? o.apiVersion.split("/")[0] : ""))))) ||
        !object.metadata.ownerReferences.exists(o, o.?controller.orValue(false) && [params.spec.targetRef].exists(t, o.name == t.name && o.kind == t.kind && o.apiVersion.split("/")[0] == t.apiVersion.split("/")[0]))
      reason: Forbidden
      message: >-
        podwright has a record of where this Pod must run, but has not placed the Pod.
        The policy server is down, or podwright's policy is not active yet; run `podwright status`
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "podwright-recorded-pods"
spec:
  policyName: "podwright-recorded-pods"
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-4-persistent-pod-state"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/persistent-pod-state:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Ignore
  backgroundAudit: false
  rules:
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}
    - {"apiGroups":["apps.kruise.io"],"apiVersions":["*"],"operations":["CREATE","UPDATE"],"resources":["persistentpodstates"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
  matchConditions:
    - name: opted-in
      expression: >-
        request.kind.kind != "Pod" ||
        object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (o.kind == "StatefulSet" && o.apiVersion.split("/")[0] in ["apps", "apps.kruise.io"] || [].exists(w, o.kind == w.kind && w.group == (o.apiVersion.contains("/") ? o.apiVersion.split("/")[0] : ""))))
  contextAwareResources:
    - {"apiVersion":"apps.kruise.io/v1alpha1","kind":"PersistentPodState"}
    - {"apiVersion":"v1","kind":"Node"}
  settings:
    apiVersion: apps.kruise.io/v1alpha1
    workloads: []
