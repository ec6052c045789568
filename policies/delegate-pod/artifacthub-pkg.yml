# Written by `make generate`.
annotations:
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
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
  kubewarden/resources: PodChaperon
  kubewarden/rules: |
    - apiGroups:
      - multicluster.admiralty.io
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      resources:
      - podchaperons
createdAt: "2027-01-02T00:00:00Z"
description: Converts and repairs the PodChaperons in Admiralty's target cluster
displayName: Delegate Pod
keywords:
- pod
- multicluster
- admiralty
license: Apache-2.0
name: delegate-pod
provider:
  name: podwright
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.1.0"
