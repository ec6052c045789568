rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
mutating: true
# The audit scanner ignores patches, so it would report nothing.
backgroundAudit: false
executionMode: kubewarden-wapc
contextAwareResources:
  - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: Target}
  - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: ClusterTarget}
hostCapabilities:
  - kubernetes/list_resources_by_namespace
  - kubernetes/list_resources_all
annotations:
  io.kubewarden.policy.title: proxy-pod
  io.kubewarden.policy.description: Turns an elected Pod into a proxy for one of Admiralty's virtual nodes
  io.kubewarden.policy.license: Apache-2.0
  io.artifacthub.displayName: Proxy Pod
  io.artifacthub.keywords: pod, multicluster, admiralty
  io.artifacthub.resources: Pod
