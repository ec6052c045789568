# Written by `make generate`.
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
