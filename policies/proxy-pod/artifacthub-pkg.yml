# Written by `make generate`.
annotations:
  kubewarden/contextAwareResources: |
    - apiVersion: multicluster.admiralty.io/v1alpha1
      kind: Target
    - apiVersion: multicluster.admiralty.io/v1alpha1
      kind: ClusterTarget
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
    questions:
    - default: false
      group: Settings
      label: clusterTargets
      required: false
      tooltip: Also add a finalizer for each ClusterTarget.
      type: boolean
      variable: clusterTargets
    - group: Settings
      label: finalizers
      required: false
      tooltip: >-
        A fixed list of finalizers, in place of one for each Target. It needs no
        cluster reads.
      type: array[
      variable: finalizers
    - default: false
      group: Settings
      label: keepNewerFields
      required: false
      tooltip: >-
        Leave fields that Kubernetes 1.30 lacks on the proxy, for an Admiralty later
        than v0.17.
      type: boolean
      variable: keepNewerFields
    - default: multicluster.admiralty.io/
      group: Settings
      label: keyPrefix
      required: false
      tooltip: The prefix of Admiralty's labels, annotations and finalizers.
      type: string
      variable: keyPrefix
    - default: admiralty
      group: Settings
      label: provider
      required: false
      tooltip: The value of the `virtual-kubelet.io/provider` label and taint.
      type: string
      variable: provider
    - default: admiralty-proxy
      group: Settings
      label: schedulerName
      required: false
      tooltip: The scheduler name by which Admiralty's controllers recognise a proxy.
      type: string
      variable: schedulerName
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
description: Turns an elected Pod into a proxy for one of Admiralty's virtual nodes
displayName: Proxy Pod
keywords:
- pod
- multicluster
- admiralty
license: Apache-2.0
name: proxy-pod
provider:
  name: podwright
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.1.0"
