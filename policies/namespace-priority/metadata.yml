rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
mutating: true
# The audit scanner ignores patches, so it would report nothing.
backgroundAudit: false
executionMode: kubewarden-wapc
contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
hostCapabilities:
  - kubernetes/get_resource
annotations:
  io.kubewarden.policy.title: namespace-priority
  io.kubewarden.policy.description: Gives each Pod the PriorityClass that its Namespace's label names
  io.kubewarden.policy.license: Apache-2.0
  io.artifacthub.displayName: Namespace priority
  io.artifacthub.keywords: pod, priority, theatre
  io.artifacthub.resources: Pod
