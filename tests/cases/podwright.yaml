defaults:
  settings: {namespacePriority: {}, livenessBackup: {}, proxyPod: {}, persistentPodState: {}, delegatePod: {}}
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      annotations: &opt-ins {apps.kruise.io/using-enhanced-liveness: "true", multicluster.admiralty.io/elect: ""}
      ownerReferences: &owners [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db, controller: true}]
    spec: {containers: [{name: db, livenessProbe: {exec: {}}}], priority: 0}
  cluster:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {theatre-priority-injector: high}}}
    - apiVersion: apps.kruise.io/v1alpha1
      kind: PersistentPodState
      metadata: {name: db}
      spec:
        targetRef: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db}
        requiredPersistentTopology: {nodeTopologyKeys: [multicluster.admiralty.io/target-name]}
      status: {podStates: {db-0: {nodeTopologyLabels: &west {multicluster.admiralty.io/target-name: west}}}}

cases:
  - name: the manifest carries priority and probes, while placement stays on the proxy
    expect:
      changes:
        metadata:
          labels: {multicluster.admiralty.io/has-finalizer: "true"}
          annotations:
            apps.kruise.io/container-probe-context: &backup '[{"name":"db","livenessProbe":{"exec":{}}}]'
            kruise.io/injected-persistent-pod-state: db
            multicluster.admiralty.io/sourcepod-manifest:
              apiVersion: v1
              kind: Pod
              metadata:
                name: db-0
                namespace: shop
                annotations: {<<: *opt-ins, apps.kruise.io/container-probe-context: *backup}
                ownerReferences: *owners
              spec: {containers: [{name: db}], priorityClassName: high}
        spec:
          containers: [{name: db}]
          priority: null
          priorityClassName: high
          schedulerName: admiralty-proxy
          terminationGracePeriodSeconds: 0
          nodeSelector: {<<: *west, virtual-kubelet.io/provider: admiralty}
          tolerations:
            - {key: virtual-kubelet.io/provider, value: admiralty}
            - {key: node.kubernetes.io/network-unavailable, operator: Exists}
      audit:
        namespace-priority: set the priority class to high
        liveness-backup: moved 1 liveness probe(s) to annotation apps.kruise.io/container-probe-context
        proxy-pod: made the Pod a proxy for scheduler admiralty-proxy, with 0 finalizer(s)
        persistent-pod-state: placed the Pod by its record in PersistentPodState db
      warnings: ["liveness-backup moves liveness probes to an annotation, where the kubelet does not run them"]
      calls: [get Namespace, log pod.assign_priority_class high, list Target, list all PersistentPodState not generated, get fresh PersistentPodState]
  - name: a denial discards the earlier changes and stops the later policies
    unreadable: {Target: connection refused}
    expect:
      denied: [500, "proxy-pod: cannot read Target: connection refused; check the policy's contextAwareResources and the policy server's rights"]
      calls: [get Namespace, log pod.assign_priority_class high, list Target]
  - name: a policy without its key is off
    settings: {namespacePriority: null, livenessBackup: null, proxyPod: null, persistentPodState: null}
    expect: {}
  - name: no policy at all is refused
    settings: null
    expect:
      invalidSettings: no policy is turned on; give a map for any of namespacePriority, livenessBackup, proxyPod, persistentPodState, delegatePod
  - name: a list in place of a map is refused
    settings: {proxyPod: []}
    expect: {invalidSettings: "proxyPod: invalid type: sequence, expected a map of settings"}
  - name: an error names the policy's key
    settings: {livenessBackup: {enableAnnotation: a, backupAnnotation: a}}
    expect: {invalidSettings: "livenessBackup.backupAnnotation: must differ from enableAnnotation"}
