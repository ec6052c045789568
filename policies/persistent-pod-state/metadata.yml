rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  - {apiGroups: [apps.kruise.io], apiVersions: ["*"], resources: [persistentpodstates], operations: [CREATE, UPDATE]}
mutating: true
# The audit scanner ignores patches, so it would report nothing.
backgroundAudit: false
executionMode: kubewarden-wapc
contextAwareResources:
  - {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState}
  - {apiVersion: v1, kind: Node}
hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_by_namespace
annotations:
  io.kubewarden.policy.title: persistent-pod-state
  io.kubewarden.policy.description: Sends a recreated StatefulSet Pod back to the zone or node where it last ran
  io.kubewarden.policy.license: Apache-2.0
  io.artifacthub.displayName: Persistent Pod state
  io.artifacthub.keywords: pod, statefulset, topology, openkruise
  io.artifacthub.resources: Pod, PersistentPodState
