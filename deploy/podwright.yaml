# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
# The rights come first: without them a read of the policy fails, or waits forever.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podwright-policy-reads
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podwright-policy-reads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podwright-policy-reads}
subjects:
  - {kind: ServiceAccount, name: policy-server, namespace: kubewarden}
---
# Two labels split the namespaces in four, so that a Pod makes one call at most. Without the
# priority label, only what opted in reaches the module.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: podwright
spec:
  policyServer: default
  module: registry://registry.example/podwright/podwright:v0.1.0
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
      - {key: theatre-priority-injector, operator: DoesNotExist}
      - {key: multicluster-scheduler, operator: NotIn, values: [enabled]}
  matchConditions:
    - name: opted-in
      expression: >-
        request.kind.kind != "Pod" ||
        object.metadata.?annotations[?"apps.kruise.io/using-enhanced-liveness"].orValue("") == "true" ||
        object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) &&
        (o.kind == "StatefulSet" && o.apiVersion.startsWith("apps/") ||
        o.kind == "StatefulSet" && o.apiVersion.startsWith("apps.kruise.io/")))
  contextAwareResources:
    - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  settings:
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
---
# With the priority label, every Pod does.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: podwright-priority
spec:
  policyServer: default
  module: registry://registry.example/podwright/podwright:v0.1.0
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
      - {key: theatre-priority-injector, operator: Exists}
      - {key: multicluster-scheduler, operator: NotIn, values: [enabled]}
  contextAwareResources:
    - {apiVersion: v1, kind: Namespace}
    - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  settings:
    namespacePriority:
      namespaceLabel: theatre-priority-injector
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
---
# proxyPod belongs in this policy and the next, and in no other.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: podwright-proxy
spec:
  policyServer: default
  module: registry://registry.example/podwright/podwright:v0.1.0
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
      - {key: theatre-priority-injector, operator: DoesNotExist}
      - {key: multicluster-scheduler, operator: In, values: [enabled]}
  matchConditions:
    - name: opted-in
      expression: >-
        request.kind.kind != "Pod" ||
        object.metadata.?annotations[?"apps.kruise.io/using-enhanced-liveness"].orValue("") == "true" ||
        object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) &&
        (o.kind == "StatefulSet" && o.apiVersion.startsWith("apps/") ||
        o.kind == "StatefulSet" && o.apiVersion.startsWith("apps.kruise.io/")))
  contextAwareResources:
    - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  settings:
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: podwright-priority-proxy
spec:
  policyServer: default
  module: registry://registry.example/podwright/podwright:v0.1.0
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
      - {key: theatre-priority-injector, operator: Exists}
      - {key: multicluster-scheduler, operator: In, values: [enabled]}
  contextAwareResources:
    - {apiVersion: v1, kind: Namespace}
    - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  settings:
    namespacePriority:
      namespaceLabel: theatre-priority-injector
    livenessBackup:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
    persistentPodState:
      apiVersion: apps.kruise.io/v1alpha1
      workloads: []
