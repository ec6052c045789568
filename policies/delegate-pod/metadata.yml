rules:
  - {apiGroups: [multicluster.admiralty.io], apiVersions: [v1alpha1], resources: [podchaperons], operations: [CREATE]}
mutating: true
# The audit scanner ignores patches, so it would report nothing.
backgroundAudit: false
executionMode: kubewarden-wapc
contextAwareResources: []
hostCapabilities: []
annotations:
  io.kubewarden.policy.title: delegate-pod
  io.kubewarden.policy.description: Converts and repairs the PodChaperons in Admiralty's target cluster
  io.kubewarden.policy.license: Apache-2.0
  io.artifacthub.displayName: Delegate Pod
  io.artifacthub.keywords: pod, multicluster, admiralty
  io.artifacthub.resources: PodChaperon
