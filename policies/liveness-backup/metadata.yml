# Written by `make generate`, except for the annotations.
annotations:
  io.artifacthub.displayName: Liveness backup
  io.artifacthub.keywords: pod, liveness, openkruise
  io.artifacthub.resources: Pod
  io.kubewarden.policy.description: >-
    Holds back the restarts of liveness probes, so that a controller can replace
    Pods in turn
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.title: liveness-backup
backgroundAudit: false
contextAwareResources: []
executionMode: kubewarden-wapc
hostCapabilities: []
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
