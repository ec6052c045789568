# Written by `make generate`.
annotations:
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
    questions:
    - default: apps.kruise.io/container-probe-context
      group: Settings
      label: backupAnnotation
      required: false
      tooltip: The annotation that the probes move to.
      type: string
      variable: backupAnnotation
    - default: apps.kruise.io/using-enhanced-liveness
      group: Settings
      label: enableAnnotation
      required: false
      tooltip: The opt-in annotation. Its value must be exactly `true`.
      type: string
      variable: enableAnnotation
    - default:
      - apps.kruise.io
      group: Settings
      label: ownerApiGroups
      required: false
      tooltip: The API groups of the controlling owner. `*` is any Pod, owned or not.
      type: array[
      variable: ownerApiGroups
    - default: false
      group: Settings
      label: sidecars
      required: false
      tooltip: "Also move the probes of init containers with `restartPolicy: Always`."
      type: boolean
      variable: sidecars
  kubewarden/resources: Pod
  kubewarden/rules: |
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
createdAt: "2027-01-02T00:00:00Z"
description: >-
  Moves liveness probes into an annotation, so that a controller decides on
  restarts
displayName: Liveness backup
keywords:
- pod
- liveness
- openkruise
license: Apache-2.0
name: liveness-backup
provider:
  name: podwright
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.1.0"
