# Written by `make generate`, except for the annotations.
annotations:
  io.artifacthub.displayName: Proxy Pod
  io.artifacthub.keywords: pod, multicluster, admiralty
  io.artifacthub.resources: Pod
  io.kubewarden.policy.description: Turns an elected Pod into a proxy for one of Admiralty's virtual nodes
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.title: proxy-pod
backgroundAudit: false
contextAwareResources:
- apiVersion: multicluster.admiralty.io/v1alpha1
  kind: Target
- apiVersion: multicluster.admiralty.io/v1alpha1
  kind: ClusterTarget
executionMode: kubewarden-wapc
hostCapabilities:
- kubernetes/list_resources_by_namespace
- kubernetes/list_resources_all
minimumKubewardenVersion: "1.33.0"
mutating: true
rules:
- apiGroups:
  - ""
  apiVersions:
  - v1
  operations:
  - CREATE
  resources:
  - pods
