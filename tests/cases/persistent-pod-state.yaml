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
      calls: &reads [list all PersistentPodState not generated, get fresh PersistentPodState]
  - name: a nodeSelector that names another zone wins over the record
    object: {spec: {nodeSelector: {zone: b}}}
    expect: &ignored
      changes: {metadata: *injected}
      audit: {persistent-pod-state: "marked the Pod, whose template rules out its record in PersistentPodState db"}
      warnings: ["the Pod's record is ignored: its template rules out the recorded zone"]
      calls: *reads
  - name: so does a required affinity, if each of its terms rules the record out
    object:
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - &not-a {matchExpressions: [{key: disk, operator: Exists}, {key: zone, operator: NotIn, values: [a]}]}
                - matchExpressions: [{key: zone, operator: In, values: [b, c]}]
                - matchExpressions: [{key: rack, operator: DoesNotExist}]
                - matchExpressions: [{key: rack, operator: Gt, values: ["1"]}]
                - {}
    expect: *ignored
  - name: one term that leaves room for the record keeps the pin
    object:
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - *not-a
                - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: disk, operator: DoesNotExist}]
    expect: *pinned
  - name: a template that agrees with the record needs only the annotation
    object: {spec: {nodeSelector: {zone: a}}}
    expect: {<<: *pinned, changes: {metadata: *injected}}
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
  - name: takes the oldest that has a record and is not being deleted, then by name
    cluster:
      - *state
      - {<<: *state, metadata: {name: a-newer, creationTimestamp: "2026-03-01T00:00:00Z"}}
      - {<<: *state, metadata: {name: no-record, creationTimestamp: "2026-01-01T00:00:00Z"}, status: {}}
      - {<<: *state, metadata: {name: same-age, creationTimestamp: "2026-02-01T00:00:00Z"}}
      - {<<: *state, metadata: {name: a-leaving, creationTimestamp: &old "2026-01-01T00:00:00Z", deletionTimestamp: *old}}
    expect:
      <<: *pinned
      calls: [list all PersistentPodState not generated, get fresh PersistentPodState, get fresh PersistentPodState, get fresh PersistentPodState, get fresh PersistentPodState]
  - name: a generated object is found by the owner's name
    cluster: [{<<: *state, metadata: {name: db, labels: &generated {app.kubernetes.io/managed-by: podwright-controller}}}]
    expect: {<<: *pinned, calls: &by-name [list all PersistentPodState not generated, list all PersistentPodState podwright.io/large, get fresh PersistentPodState]}
  - name: a generated object that is labelled large is watched for every ordinal
    cluster: [{<<: *state, metadata: {name: db, labels: {<<: *generated, podwright.io/large: "true"}}}]
    expect:
      <<: *pinned
      calls: [list all PersistentPodState not generated, list all PersistentPodState podwright.io/large, list PersistentPodState metadata.name=db]
  - name: an object in another namespace is not the owner's
    cluster: [{<<: *state, metadata: {name: db, namespace: other}}]
    expect: {calls: *by-name}
  - name: a large workload's object is watched, not fetched
    object: {metadata: {name: db-16}}
    cluster: [{<<: *state, status: {podStates: {db-16: {nodeTopologyLabels: {zone: a}}}}}]
    expect: {<<: *pinned, calls: [list all PersistentPodState, list PersistentPodState metadata.name=db]}
  - name: a large workload with no object costs no watch of its own
    object: {metadata: {name: db-16}}
    cluster: []
    expect: {calls: [list all PersistentPodState]}
  - name: another workload's odd object, and an odd generation, deny nothing
    cluster:
      - {<<: *state, status: {observedGeneration: 1.0000000001, podStates: {db-0: {nodeTopologyLabels: {zone: a}}, db-1: text}}}
      - {<<: *state, metadata: {name: odd}, spec: {targetRef: {name: 1}}}
      - {<<: *state, metadata: {name: odder}, spec: text}
    expect: *pinned
  - name: a recorded Pod is denied if its own object cannot be read
    cluster: [&heavy {<<: *state, spec: {<<: *by-zone, preferredPersistentTopology: [{weight: 3000000000}]}}]
    expect:
      denied: [400, "persistent-pod-state: PersistentPodState db cannot be used: spec.preferredPersistentTopology[0].weight has the wrong type, or is out of range"]
      calls: *reads
  - {name: a Pod with no record in such an object passes, object: {metadata: {name: db-2}}, cluster: [*heavy], expect: {calls: *reads}}
  - name: the owner's group must match too
    object: {metadata: {ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db, controller: true}]}}
    expect: {calls: *by-name}
  - {name: a Pod with no record is left alone, object: {metadata: {name: db-2}}, expect: {calls: *reads}}
  - name: a record with no labels only marks the Pod
    object: {metadata: {name: db-1}}
    expect:
      changes: {metadata: *injected}
      audit: {persistent-pod-state: "marked the Pod, with nothing to place it by in its record in PersistentPodState db"}
      calls: *reads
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
      calls: [list all PersistentPodState not generated]
  - name: a missing CRD means no records
    unreadable: {PersistentPodState: Cannot find resource apps.kruise.io/v1alpha1/PersistentPodState}
    expect: &listed {calls: [list all PersistentPodState not generated]}
  - name: so does a CRD that was deleted
    unreadable: {PersistentPodState: "ApiError: 404 page not found"}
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
      warnings: ["the recorded Node no longer exists, so the policy does not pin the Pod to it"]
      calls: &node-reads [list all PersistentPodState not generated, get fresh PersistentPodState, get fresh Node]
  - name: releaseWhenNodeGone looks the Node up by name, not by hostname
    settings: *release
    cluster: [*by-host, {apiVersion: v1, kind: Node, metadata: {name: node-1}}]
    expect: {<<: *on-host, calls: *node-reads}
  - name: a pin to a Node yields to a template that rules out another label of that Node
    object: &other-pool {spec: {nodeSelector: {pool: new}}}
    cluster: [*by-host, {apiVersion: v1, kind: Node, metadata: {name: node-1, labels: {pool: old}}}]
    expect: {<<: *ignored, warnings: ["the Pod's record is ignored: its template rules out the recorded pool"], calls: *node-reads}
  - name: but not if that Node cannot be read
    object: *other-pool
    cluster: [*by-host]
    unreadable: {Node: forbidden}
    expect: {<<: *on-host, calls: *node-reads}
  - name: a pin to a Node yields to a template that names another Node
    object: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node-2]}]}]}}}}}
    cluster: [*by-host]
    expect: {<<: *ignored, warnings: ["the Pod's record is ignored: its template rules out the recorded metadata.name"]}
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
      calls: *reads
  - name: a copy of a generated object under another name is denied
    object: {<<: *written, metadata: {name: copy, labels: *generated}}
    cluster: []
    expect:
      denied: [400, "persistent-pod-state: label app.kubernetes.io/managed-by=podwright-controller is only for an object with its workload's name"]
      calls: *by-name
  - name: a misspelt retention policy is denied
    object: {<<: *written, spec: {<<: *by-zone, persistentPodStateRetentionPolicy: whenDeleted}}
    expect:
      <<: *listed
      denied: [400, "persistent-pod-state: spec.persistentPodStateRetentionPolicy must be WhenScaled or WhenDeleted"]
  - name: an update may mend a spec that cannot be read
    request: {operation: UPDATE, oldObject: *heavy}
    object: *written
    expect: *listed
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
    expect: {denied: [400, "persistent-pod-state: spec.preferredPersistentTopology[0].weight has the wrong type, or is out of range"]}
  - name: an update that leaves spec alone always passes
    request: {operation: UPDATE, oldObject: *empty}
    object: {<<: *empty, metadata: {name: db, labels: {new: label}}}
    unreadable: *down
    expect: {}
  - {name: a status update passes, request: {operation: UPDATE, subResource: status}, object: *empty, expect: {}}
  - name: a workload without its kind is refused
    settings: {workloads: [{group: example.com}]}
    expect: {invalidSettings: "workloads[0]: missing field `kind`"}
