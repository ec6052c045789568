# Written by `make generate`, except for the annotations.
annotations:
  io.artifacthub.displayName: Persistent Pod state
  io.artifacthub.keywords: pod, statefulset, topology, openkruise
  io.artifacthub.resources: Pod, PersistentPodState
  io.kubewarden.policy.description: Sends a recreated StatefulSet Pod back to the zone or node where it last ran
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.title: persistent-pod-state
backgroundAudit: false
contextAwareResources:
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
