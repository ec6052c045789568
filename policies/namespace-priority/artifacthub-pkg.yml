# Written by `make generate`.
annotations:
  kubewarden/contextAwareResources: |
    - apiVersion: v1
      kind: Namespace
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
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
description: Gives each Pod the PriorityClass that its Namespace's label names
displayName: Namespace priority
keywords:
- pod
- priority
- theatre
license: Apache-2.0
name: namespace-priority
provider:
  name: podwright
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.1.0"
