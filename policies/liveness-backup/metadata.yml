rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
mutating: true
# The audit scanner ignores patches, so it would report nothing.
backgroundAudit: false
executionMode: kubewarden-wapc
contextAwareResources: []
hostCapabilities: []
annotations:
  io.kubewarden.policy.title: liveness-backup
  io.kubewarden.policy.description: Moves liveness probes into an annotation, so that a controller decides on restarts
  io.kubewarden.policy.license: Apache-2.0
  io.artifacthub.displayName: Liveness backup
  io.artifacthub.keywords: pod, liveness, openkruise
  io.artifacthub.resources: Pod
