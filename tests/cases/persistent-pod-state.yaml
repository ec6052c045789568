defaults:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
    spec: {}
  cluster:
    - &state
      apiVersion: apps.kruise.io/v1alpha1
      kind: PersistentPodState
      metadata: {name: db, creationTimestamp: "2026-02-01T00:00:00Z"}
      spec: &by-zone
        targetRef: &target {apiVersion: apps/v1, kind: StatefulSet, name: db}
        requiredPersistentTopology: {nodeTopologyKeys: [zone, unrecorded]}
      status:
        podStates:
          db-0:
            nodeName: node-1
            nodeTopologyLabels: {zone: a, rack: r1, kubernetes.io/hostname: host-1}
            annotations: {ip: 10.0.0.1}
          db-1: {nodeName: node-2}

cases:
  - name: pins a Pod to its recorded zone, and puts nothing else of the record on it
    object: {spec: {nodeSelector: {disk: ssd}}}
    expect: &pinned
      changes:
        metadata: &injected {annotations: {kruise.io/injected-persistent-pod-state: db}}
        spec: {nodeSelector: {zone: a}}
      audit: &placed {persistent-pod-state: placed the Pod by its record in PersistentPodState db}
      calls: &reads [list PersistentPodState, get fresh PersistentPodState]
  - name: the record wins over the template, with a warning
    object: {spec: {nodeSelector: {zone: b}}}
    expect: {<<: *pinned, warnings: [the recorded placement overrides nodeSelector zone]}
  - name: appends preferred terms, none empty, twice or badly weighted
    cluster:
      - <<: *state
        spec:
          targetRef: *target
          preferredPersistentTopology:
            - {weight: 10, preference: {nodeTopologyKeys: [zone]}}
            - &both {weight: 100, preference: {nodeTopologyKeys: [zone, unrecorded, rack]}}
            - *both
            - {weight: 5, preference: {nodeTopologyKeys: [unrecorded]}}
            - {weight: 0, preference: {nodeTopologyKeys: [rack]}}
            - {weight: 101, preference: {nodeTopologyKeys: [rack]}}
    object:
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - &own {weight: 10, preference: {matchExpressions: [&zone {key: zone, operator: In, values: [a]}]}}
    expect:
      changes:
        metadata: *injected
        spec:
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - *own
                - {weight: 100, preference: {matchExpressions: [*zone, {key: rack, operator: In, values: [r1]}]}}
      audit: *placed
      calls: *reads
  - name: reads keys, which is the name in v1beta1
    cluster: [{<<: *state, spec: {targetRef: *target, requiredPersistentTopology: {keys: [zone]}}}]
    expect: *pinned
  - name: takes the oldest that is not being deleted, then by name
    cluster:
      - *state
      - {<<: *state, metadata: {name: a-newer, creationTimestamp: "2026-03-01T00:00:00Z"}}
      - {<<: *state, metadata: {name: same-age, creationTimestamp: "2026-02-01T00:00:00Z"}}
      - {<<: *state, metadata: {name: a-leaving, creationTimestamp: &old "2026-01-01T00:00:00Z", deletionTimestamp: *old}}
    expect: *pinned
  - name: the owner's group must match too
    object: {metadata: {ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db, controller: true}]}}
    expect: &listed {calls: [list PersistentPodState]}
  - {name: a Pod with no record is left alone, object: {metadata: {name: db-2}}, expect: {calls: *reads}}
  - {name: a record with no labels places nothing, object: {metadata: {name: db-1}}, expect: {calls: *reads}}
  - name: another owner needs no read
    object: &custom {metadata: {ownerReferences: [{apiVersion: example.com/v2, kind: Database, name: db, controller: true}]}}
    unreadable: &down {PersistentPodState: connection refused}
    expect: {}
  - {name: an unreadable owner is no opt-in, object: {metadata: {ownerReferences: broken}}, expect: {}}
  - name: a custom kind is placed, whatever its version
    settings: {workloads: [{group: example.com, kind: Database}]}
    object: *custom
    cluster: [{<<: *state, spec: {<<: *by-zone, targetRef: {apiVersion: example.com/v1, kind: Database, name: db}}}]
    expect: *pinned
  - name: a failed read denies
    unreadable: *down
    expect:
      denied: [500, "persistent-pod-state: cannot read PersistentPodState: connection refused; check the policy's contextAwareResources and the policy server's rights"]
      calls: [list PersistentPodState]
  - name: a missing CRD means no records
    unreadable: {PersistentPodState: Cannot find resource apps.kruise.io/v1alpha1/PersistentPodState}
    expect: *listed
  - name: a deleted Node still pins by default
    cluster: [&by-host {<<: *state, spec: {targetRef: *target, requiredPersistentTopology: {nodeTopologyKeys: [zone, kubernetes.io/hostname]}}}]
    expect: &on-host
      changes: {metadata: *injected, spec: {nodeSelector: {zone: a, kubernetes.io/hostname: host-1}}}
      audit: *placed
      calls: *reads
  - name: releaseWhenNodeGone drops just the hostname
    settings: &release {releaseWhenNodeGone: true}
    cluster: [*by-host]
    expect:
      <<: *pinned
      warnings: ["the recorded Node no longer exists, so the Pod is not pinned to it"]
      calls: &node-reads [list PersistentPodState, get fresh PersistentPodState, get fresh Node]
  - name: releaseWhenNodeGone looks the Node up by name, not by hostname
    settings: *release
    cluster: [*by-host, {apiVersion: v1, kind: Node, metadata: {name: node-1}}]
    expect: {<<: *on-host, calls: *node-reads}
  - name: a failed Node read releases nothing
    settings: *release
    cluster: [*by-host]
    unreadable: {Node: connection refused}
    expect:
      denied: [500, "persistent-pod-state: cannot read Node: connection refused; check the policy's contextAwareResources and the policy server's rights"]
      calls: *node-reads

  - name: a valid PersistentPodState passes
    object: &written {apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState, metadata: {name: db}, spec: *by-zone}
    expect: *listed
  - name: a second one for the same target is denied
    object: {<<: *written, metadata: {name: second}}
    expect:
      denied: [400, "persistent-pod-state: PersistentPodState db already has this target"]
      calls: [list PersistentPodState]
  - name: every empty field is listed
    object: &empty {<<: *written, spec: {targetRef: {name: ""}}}
    expect:
      denied: [400, "persistent-pod-state: spec.targetRef.apiVersion must not be empty; spec.targetRef.kind must not be empty; spec.targetRef.name must not be empty; spec needs a key in requiredPersistentTopology or preferredPersistentTopology"]
  - name: a changed target, an unsupported kind, a bad weight and a bad key are all listed
    request: {operation: UPDATE, oldObject: *written}
    object:
      <<: *written
      spec:
        targetRef: {apiVersion: apps/v1, kind: Deployment, name: db}
        preferredPersistentTopology: [{weight: 101, preference: {nodeTopologyKeys: ["a b\n"]}}]
    expect:
      denied: [400, 'persistent-pod-state: spec.targetRef is apps/Deployment, not a StatefulSet or a kind in the policy''s workloads; spec.targetRef cannot be changed; spec.preferredPersistentTopology[0].weight must be from 1 to 100; topology key `a b\n` is not a valid label key']
  - name: a field of the wrong type is named
    object: {<<: *written, spec: {preferredPersistentTopology: [{weight: heavy}]}}
    expect: {denied: [400, "persistent-pod-state: spec.preferredPersistentTopology[0].weight has the wrong type"]}
  - name: an update that leaves spec alone always passes
    request: {operation: UPDATE, oldObject: *empty}
    object: {<<: *empty, metadata: {name: db, labels: {new: label}}}
    unreadable: *down
    expect: {}
  - {name: a status update passes, request: {operation: UPDATE, subResource: status}, object: *empty, expect: {}}
  - name: a workload without its kind is refused
    settings: {workloads: [{group: example.com}]}
    expect: {invalidSettings: "workloads[0]: missing field `kind`"}
