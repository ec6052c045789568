# Written by `make generate`.
# Replace registry.example/podwright by the REGISTRY that you gave `make push`.
annotations:
  kubewarden/contextAwareResources: |
    - apiVersion: v1
      kind: Namespace
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
    - apiVersion: multicluster.admiralty.io/v1alpha1
      kind: Target
    - apiVersion: multicluster.admiralty.io/v1alpha1
      kind: ClusterTarget
    - apiVersion: apps.kruise.io/v1alpha1
      kind: PersistentPodState
    - apiVersion: v1
      kind: Node
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
    questions:
    - group: delegatePod
      label: keyPrefix
      required: false
      tooltip: The prefix of Admiralty's labels and annotations.
      type: string
      variable: delegatePod.keyPrefix
    - group: delegatePod
      label: priorityClassMap
      required: false
      tooltip: >-
        From a PriorityClass of the source cluster to one of this cluster. An empty
        value removes the class.
      type: map[
      variable: delegatePod.priorityClassMap
    - group: delegatePod
      label: schedulerName
      required: false
      tooltip: The scheduler of a converted delegate.
      type: string
      variable: delegatePod.schedulerName
    - group: livenessBackup
      label: backupAnnotation
      required: false
      tooltip: The annotation in which the probes are saved.
      type: string
      variable: livenessBackup.backupAnnotation
    - group: livenessBackup
      label: enableAnnotation
      required: false
      tooltip: The opt-in annotation. Its value must be exactly `true`.
      type: string
      variable: livenessBackup.enableAnnotation
    - group: livenessBackup
      label: holdSeconds
      required: false
      tooltip: "With `Hold`: how long, at least, the kubelet puts off its own restart."
      type: int
      variable: livenessBackup.holdSeconds
    - group: livenessBackup
      label: ownerApiGroups
      required: false
      tooltip: The API groups of the controlling owner. `*` is any Pod, owned or not.
      type: array[
      variable: livenessBackup.ownerApiGroups
    - group: livenessBackup
      label: probes
      options:
      - Remove
      - Hold
      required: false
      tooltip: "`Hold` puts off the kubelet's restart, for the guard. `Remove` takes the probes away."
      type: enum
      variable: livenessBackup.probes
    - group: livenessBackup
      label: sidecars
      required: false
      tooltip: "Also treat the probes of init containers with `restartPolicy: Always`."
      type: boolean
      variable: livenessBackup.sidecars
    - group: namespacePriority
      label: keepClasses
      required: false
      tooltip: Classes that are never replaced, such as `system-node-critical`.
      type: array[
      variable: namespacePriority.keepClasses
    - group: namespacePriority
      label: mode
      options:
      - Always
      - IfUnset
      required: false
      tooltip: "`Always` replaces the Pod's class. `IfUnset` keeps a class that the Pod chose."
      type: enum
      variable: namespacePriority.mode
    - group: namespacePriority
      label: namespaceLabel
      required: false
      tooltip: The Namespace label whose value is the class.
      type: string
      variable: namespacePriority.namespaceLabel
    - group: persistentPodState
      label: apiVersion
      required: false
      tooltip: The version of PersistentPodState to read.
      type: string
      variable: persistentPodState.apiVersion
    - group: persistentPodState
      label: releaseWhenNodeGone
      required: false
      tooltip: Drop a required `kubernetes.io/hostname` whose Node is confirmed deleted.
      type: boolean
      variable: persistentPodState.releaseWhenNodeGone
    - group: persistentPodState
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
      variable: persistentPodState.workloads
    - group: proxyPod
      label: clusterTargets
      required: false
      tooltip: Also add a finalizer for each ClusterTarget.
      type: boolean
      variable: proxyPod.clusterTargets
    - group: proxyPod
      label: finalizers
      required: false
      tooltip: >-
        A fixed list of finalizers, in place of one for each Target. It needs no
        cluster reads.
      type: array[
      variable: proxyPod.finalizers
    - group: proxyPod
      label: keepNewerFields
      required: false
      tooltip: >-
        Leave fields that Kubernetes 1.30 lacks on the proxy, for an Admiralty later
        than v0.17.
      type: boolean
      variable: proxyPod.keepNewerFields
    - group: proxyPod
      label: keyPrefix
      required: false
      tooltip: The prefix of Admiralty's labels, annotations and finalizers.
      type: string
      variable: proxyPod.keyPrefix
    - group: proxyPod
      label: provider
      required: false
      tooltip: The value of the `virtual-kubelet.io/provider` label and taint.
      type: string
      variable: proxyPod.provider
    - group: proxyPod
      label: schedulerName
      required: false
      tooltip: The scheduler name by which Admiralty's controllers recognise a proxy.
      type: string
      variable: proxyPod.schedulerName
  kubewarden/resources: Pod, PersistentPodState, PodChaperon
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
    - apiGroups:
      - multicluster.admiralty.io
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      resources:
      - podchaperons
containersImages:
- image: registry.example/podwright/podwright:v0.2.0
  name: policy
createdAt: "2027-01-02T00:00:00Z"
description: Runs any of podwright's five Pod policies in one webhook call
displayName: podwright
keywords:
- pod
- theatre
- openkruise
- admiralty
license: Apache-2.0
name: podwright
provider:
  name: podwright
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.2.0"
