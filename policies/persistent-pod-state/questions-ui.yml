# Written by `make generate`.
questions:
- default: apps.kruise.io/v1alpha1
  group: Settings
  label: apiVersion
  required: false
  tooltip: The version of PersistentPodState to read.
  type: string
  variable: apiVersion
- default: false
  group: Settings
  label: releaseWhenNodeGone
  required: false
  tooltip: Drop a required `kubernetes.io/hostname` whose Node is confirmed deleted.
  type: boolean
  variable: releaseWhenNodeGone
- default: []
  group: Settings
  label: workloads
  required: false
  sequence_questions:
  - group: Settings
    label: group
    required: false
    tooltip: The API group.
    type: string
    variable: group
  - group: Settings
    label: kind
    required: false
    tooltip: The kind.
    type: string
    variable: kind
  tooltip: More kinds of owner, beside the StatefulSets of `apps` and `apps.kruise.io`.
  type: sequence[
  variable: workloads
