# Written by `make generate`.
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
