rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  - {apiGroups: [apps.kruise.io], apiVersions: ["*"], resources: [persistentpodstates], operations: [CREATE, UPDATE]}
  - {apiGroups: [multicluster.admiralty.io], apiVersions: [v1alpha1], resources: [podchaperons], operations: [CREATE]}
mutating: true
# The audit scanner ignores patches, so it would report nothing.
backgroundAudit: false
executionMode: kubewarden-wapc
contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
  - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: Target}
  - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: ClusterTarget}
  - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  - {apiVersion: v1, kind: Node}
hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_by_namespace
  - kubernetes/list_resources_all
annotations:
  io.kubewarden.policy.title: podwright
  io.kubewarden.policy.description: Runs any of podwright's five Pod policies in one webhook call
  io.kubewarden.policy.license: Apache-2.0
  io.artifacthub.displayName: podwright
  io.artifacthub.keywords: pod, theatre, openkruise, admiralty
  io.artifacthub.resources: Pod, PersistentPodState, PodChaperon
