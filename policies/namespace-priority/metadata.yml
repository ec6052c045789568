# Written by `make generate`, except for the annotations.
annotations:
  io.artifacthub.displayName: Namespace priority
  io.artifacthub.keywords: pod, priority, theatre
  io.artifacthub.resources: Pod
  io.kubewarden.policy.description: Gives each Pod the PriorityClass that its Namespace's label names
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.title: namespace-priority
backgroundAudit: false
contextAwareResources:
- apiVersion: v1
  kind: Namespace
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
executionMode: kubewarden-wapc
hostCapabilities:
- kubernetes/get_resource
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
