# Written by `make generate`.
annotations:
  kubewarden/contextAwareResources: |
    - apiVersion: apps.kruise.io/v1alpha1
      kind: PersistentPodState
    - apiVersion: v1
      kind: Node
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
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
  kubewarden/resources: Pod, PersistentPodState
  kubewarden/rules: |
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
    - apiGroups:
      - apps.kruise.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - persistentpodstates
createdAt: "2027-01-02T00:00:00Z"
description: Sends a recreated StatefulSet Pod back to the zone or node where it last ran
displayName: Persistent Pod state
keywords:
- pod
- statefulset
- topology
- openkruise
license: Apache-2.0
name: persistent-pod-state
provider:
  name: podwright
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.1.0"
