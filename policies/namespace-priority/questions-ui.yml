# Written by `make generate`.
questions:
- default: []
  group: Settings
  label: keepClasses
  required: false
  tooltip: Classes that are never replaced, such as `system-node-critical`.
  type: array[
  variable: keepClasses
- default: Always
  group: Settings
  label: mode
  options:
  - Always
  - IfUnset
  required: false
  tooltip: "`Always` replaces the Pod's class. `IfUnset` keeps a class that the Pod chose."
  type: enum
  variable: mode
- default: theatre-priority-injector
  group: Settings
  label: namespaceLabel
  required: false
  tooltip: The Namespace label whose value is the class.
  type: string
  variable: namespaceLabel
