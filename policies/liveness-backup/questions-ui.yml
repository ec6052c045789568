# Written by `make generate`.
questions:
- default: apps.kruise.io/container-probe-context
  group: Settings
  label: backupAnnotation
  required: false
  tooltip: The annotation in which the probes are saved.
  type: string
  variable: backupAnnotation
- default: apps.kruise.io/using-enhanced-liveness
  group: Settings
  label: enableAnnotation
  required: false
  tooltip: The opt-in annotation. Its value must be exactly `true`.
  type: string
  variable: enableAnnotation
- default: 600
  group: Settings
  label: holdSeconds
  required: false
  tooltip: "With `Hold`: how long, at least, the kubelet puts off its own restart."
  type: int
  variable: holdSeconds
- default:
  - apps.kruise.io
  group: Settings
  label: ownerApiGroups
  required: false
  tooltip: The API groups of the controlling owner. `*` is any Pod, owned or not.
  type: array[
  variable: ownerApiGroups
- default: Remove
  group: Settings
  label: probes
  options:
  - Remove
  - Hold
  required: false
  tooltip: "`Hold` puts off the kubelet's restart, for the guard. `Remove` takes the probes away."
  type: enum
  variable: probes
- default: false
  group: Settings
  label: sidecars
  required: false
  tooltip: "Also treat the probes of init containers with `restartPolicy: Always`."
  type: boolean
  variable: sidecars
