# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
# `probes: Hold` needs the guard, which comes with the Helm chart. Without the guard, the kubelet
# restarts a failing container 10 to 20 minutes late.
# The records are written by podwright's controller, which comes with the Helm chart, or by OpenKruise.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "podwright-policy-reads"
rules:
  - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get"]}
  - {"apiGroups":["apps.kruise.io"],"resources":["persistentpodstates"],"verbs":["get","list","watch"]}
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["get"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "podwright-policy-reads"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "podwright-policy-reads"}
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
  name: "podwright"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/podwright:v0.2.0"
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
      - {"key":"theatre-priority-injector","operator":"DoesNotExist"}
      - {"key":"multicluster-scheduler","operator":"NotIn","values":["enabled"]}
  matchConditions:
    - name: opted-in
      expression: >-
        request.kind.kind != "Pod" ||
        object.metadata.?annotations[?"apps.kruise.io/using-enhanced-liveness"].orValue("") == "true" ||
        object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (o.kind == "StatefulSet" && o.apiVersion.split("/")[0] in ["apps", "apps.kruise.io"] || [].exists(w, o.kind == w.kind && w.group == (o.apiVersion.contains("/") ? o.apiVersion.split("/")[0] : ""))))
  contextAwareResources:
    - {"apiVersion":"apps.kruise.io/v1alpha1","kind":"PersistentPodState"}
    - {"apiVersion":"v1","kind":"Node"}
  settings:
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
      ownerApiGroups:
      - apps
      - apps.kruise.io
      probes: Hold
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-priority"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/podwright:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  rules:
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}
    - {"apiGroups":["apps.kruise.io"],"apiVersions":["*"],"operations":["CREATE","UPDATE"],"resources":["persistentpodstates"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
      - {"key":"theatre-priority-injector","operator":"Exists"}
      - {"key":"multicluster-scheduler","operator":"NotIn","values":["enabled"]}
  contextAwareResources:
    - {"apiVersion":"v1","kind":"Namespace"}
    - {"apiVersion":"apps.kruise.io/v1alpha1","kind":"PersistentPodState"}
    - {"apiVersion":"v1","kind":"Node"}
  settings:
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
      ownerApiGroups:
      - apps
      - apps.kruise.io
      probes: Hold
    namespacePriority:
      namespaceLabel: theatre-priority-injector
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-proxy"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/podwright:v0.2.0"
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
      - {"key":"theatre-priority-injector","operator":"DoesNotExist"}
      - {"key":"multicluster-scheduler","operator":"In","values":["enabled"]}
  matchConditions:
    - name: opted-in
      expression: >-
        request.kind.kind != "Pod" ||
        object.metadata.?annotations[?"apps.kruise.io/using-enhanced-liveness"].orValue("") == "true" ||
        object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (o.kind == "StatefulSet" && o.apiVersion.split("/")[0] in ["apps", "apps.kruise.io"] || [].exists(w, o.kind == w.kind && w.group == (o.apiVersion.contains("/") ? o.apiVersion.split("/")[0] : ""))))
  contextAwareResources:
    - {"apiVersion":"apps.kruise.io/v1alpha1","kind":"PersistentPodState"}
    - {"apiVersion":"v1","kind":"Node"}
  settings:
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
      ownerApiGroups:
      - apps
      - apps.kruise.io
      probes: Hold
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: "podwright-priority-proxy"
spec:
  policyServer: "default"
  module: "registry://registry.example/podwright/podwright:v0.2.0"
  mode: protect
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  rules:
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}
    - {"apiGroups":["apps.kruise.io"],"apiVersions":["*"],"operations":["CREATE","UPDATE"],"resources":["persistentpodstates"]}
  namespaceSelector:
    matchExpressions:
      - {"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","kubewarden","podwright"]}
      - {"key":"theatre-priority-injector","operator":"Exists"}
      - {"key":"multicluster-scheduler","operator":"In","values":["enabled"]}
  contextAwareResources:
    - {"apiVersion":"v1","kind":"Namespace"}
    - {"apiVersion":"apps.kruise.io/v1alpha1","kind":"PersistentPodState"}
    - {"apiVersion":"v1","kind":"Node"}
  settings:
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
      ownerApiGroups:
      - apps
      - apps.kruise.io
      probes: Hold
    namespacePriority:
      namespaceLabel: theatre-priority-injector
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
