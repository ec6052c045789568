# Written by `make generate`, except for the annotations.
annotations:
  io.artifacthub.displayName: podwright
  io.artifacthub.keywords: pod, theatre, openkruise, admiralty
  io.artifacthub.resources: Pod, PersistentPodState, PodChaperon
  io.kubewarden.policy.description: Runs any of podwright's five Pod policies in one webhook call
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.title: podwright
backgroundAudit: false
contextAwareResources:
- apiVersion: v1
  kind: Namespace
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
- apiVersion: multicluster.admiralty.io/v1alpha1
  kind: Target
- apiVersion: multicluster.admiralty.io/v1alpha1
  kind: ClusterTarget
- apiVersion: apps.kruise.io/v1alpha1
  kind: PersistentPodState
- apiVersion: v1
  kind: Node
executionMode: kubewarden-wapc
hostCapabilities:
- kubernetes/get_resource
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
- apiGroups:
  - apps.kruise.io
  apiVersions:
  - "*"
  operations:
  - CREATE
  - UPDATE
  resources:
  - persistentpodstates
- apiGroups:
  - multicluster.admiralty.io
  apiVersions:
  - v1alpha1
  operations:
  - CREATE
  resources:
  - podchaperons
