# Written by `make generate`, except for the annotations.
annotations:
  io.artifacthub.displayName: Delegate Pod
  io.artifacthub.keywords: pod, multicluster, admiralty
  io.artifacthub.resources: PodChaperon
  io.kubewarden.policy.description: Converts and repairs the PodChaperons in Admiralty's target cluster
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.title: delegate-pod
backgroundAudit: false
contextAwareResources: []
executionMode: kubewarden-wapc
hostCapabilities: []
minimumKubewardenVersion: "1.33.0"
mutating: true
rules:
- apiGroups:
  - multicluster.admiralty.io
  apiVersions:
  - v1alpha1
  operations:
  - CREATE
  resources:
  - podchaperons
