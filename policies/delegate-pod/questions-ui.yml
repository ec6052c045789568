# Written by `make generate`.
questions:
- default: multicluster.admiralty.io/
  group: Settings
  label: keyPrefix
  required: false
  tooltip: The prefix of Admiralty's labels and annotations.
  type: string
  variable: keyPrefix
- default: {}
  group: Settings
  label: priorityClassMap
  required: false
  tooltip: >-
    From a PriorityClass of the source cluster to one of this cluster. An empty
    value removes the class.
  type: map[
  variable: priorityClassMap
- default: admiralty-candidate
  group: Settings
  label: schedulerName
  required: false
  tooltip: The scheduler of a converted delegate.
  type: string
  variable: schedulerName
