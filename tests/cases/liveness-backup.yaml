defaults:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      annotations: {apps.kruise.io/using-enhanced-liveness: "true"}
      ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web, controller: true}]
    spec:
      containers:
        - {name: web, livenessProbe: &probe {tcpSocket: {port: 80}}, readinessProbe: *probe}

cases:
  - name: moves a probe into compact JSON
    expect: &moved
      changes:
        metadata:
          annotations:
            apps.kruise.io/container-probe-context: '[{"name":"web","livenessProbe":{"tcpSocket":{"port":80}}}]'
        spec: {containers: [&web {name: web, readinessProbe: *probe}]}
      audit: &one {liveness-backup: moved 1 liveness probe(s) to annotation apps.kruise.io/container-probe-context}
      warnings: [&kubelet "the kubelet no longer runs this Pod's liveness probes: they were moved to an annotation"]
  - name: keeps container order, unknown fields, nulls and empty objects
    object:
      spec:
        containers:
          - {name: z, livenessProbe: {future: {a: null, b: {}}}, future: null}
          - {name: none, livenessProbe: null}
          - {name: a, livenessProbe: {}}
    expect:
      changes:
        metadata:
          annotations:
            apps.kruise.io/container-probe-context: '[{"name":"z","livenessProbe":{"future":{"a":null,"b":{}}}},{"name":"a","livenessProbe":{}}]'
        spec: {containers: [{name: z, future: null}, {name: none, livenessProbe: null}, {name: a}]}
      audit: &two {liveness-backup: moved 2 liveness probe(s) to annotation apps.kruise.io/container-probe-context}
      warnings: [*kubelet]
  - name: a second pass after sidecar injection keeps the first probes
    object:
      metadata:
        annotations:
          apps.kruise.io/container-probe-context: '[{"name":"gone","livenessProbe":{}},{"name":"web","livenessProbe":{"exec":{}},"future":1}]'
      spec: {containers: [{name: proxy, livenessProbe: *probe}, {name: web}]}
    expect:
      changes:
        metadata:
          annotations:
            apps.kruise.io/container-probe-context: '[{"name":"proxy","livenessProbe":{"tcpSocket":{"port":80}}},{"name":"web","livenessProbe":{"exec":{}},"future":1}]'
        spec: {containers: [{name: proxy}, {name: web}]}
      audit: *one
      warnings: [*kubelet]
  - name: the live probe wins over the backup
    object: {metadata: {annotations: {apps.kruise.io/container-probe-context: '[{"name":"web","livenessProbe":{"exec":{}}}]'}}}
    expect: *moved
  - name: a backup that does not parse is replaced
    object: {metadata: {annotations: {apps.kruise.io/container-probe-context: '[{"name":1}]'}}}
    expect:
      <<: *moved
      warnings: ["the existing backup of the liveness probes did not parse, and was replaced", *kubelet]
  - name: with no probes an existing backup stays
    object:
      metadata: {annotations: {apps.kruise.io/container-probe-context: broken}}
      spec: {containers: [{name: web}]}
    expect: {}
  - name: sidecars keep their probes by default
    object: &with-sidecar
      spec:
        initContainers:
          - {name: mesh, restartPolicy: Always, livenessProbe: {exec: {}}}
          - &setup {name: setup, livenessProbe: *probe}
    expect: *moved
  - name: sidecars lose theirs on request, but plain init containers do not
    settings: {sidecars: true}
    object: *with-sidecar
    expect:
      changes:
        metadata:
          annotations:
            apps.kruise.io/container-probe-context: [{name: web, livenessProbe: *probe}, {name: mesh, livenessProbe: {exec: {}}}]
        spec: {containers: [*web], initContainers: [{name: mesh, restartPolicy: Always}, *setup]}
      audit: *two
      warnings: [*kubelet]
  - name: the opt-in must be exactly true
    object: {metadata: {annotations: {apps.kruise.io/using-enhanced-liveness: "True"}}}
    expect: {}
  - name: a malformed Pod that did not opt in passes
    object: {metadata: {annotations: secret}, spec: {containers: secret}}
    expect: {}
  - name: only the first controlling owner counts
    object:
      metadata:
        ownerReferences:
          - {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, controller: false}
          - {apiVersion: apps/v1, kind: ReplicaSet, controller: true}
          - {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, controller: true}
    expect: &wrong-owner
      warnings: ["liveness probes were not moved: the Pod's controlling owner is not in ownerApiGroups"]
  - name: a Pod with no owner gets a warning
    object: {metadata: {ownerReferences: null}}
    expect: *wrong-owner
  - name: a star takes a Pod with no owner
    settings: {ownerApiGroups: ["*"]}
    object: {metadata: {ownerReferences: null}}
    expect: *moved
  - name: the empty group is the core group
    settings: {ownerApiGroups: [""]}
    object: {metadata: {ownerReferences: [{apiVersion: v1, kind: ReplicationController, controller: true}]}}
    expect: *moved
  - name: follows both annotation settings
    settings: {enableAnnotation: example.com/on, backupAnnotation: example.com/probes}
    object: {metadata: {annotations: {example.com/on: "true"}}}
    expect:
      changes:
        metadata: {annotations: {example.com/probes: [{name: web, livenessProbe: *probe}]}}
        spec: {containers: [*web]}
      audit: {liveness-backup: moved 1 liveness probe(s) to annotation example.com/probes}
      warnings: [*kubelet]
  - name: no spec is denied
    object: {spec: null}
    expect: {denied: [400, "liveness-backup: spec must be an object"]}
  - name: containers as a string is denied without quoting it
    object: {spec: {containers: secret}}
    expect: {denied: [400, "liveness-backup: spec.containers must be a list"]}
  - name: a probe that is no object is denied
    object: {spec: {containers: [{name: a}, {name: b, livenessProbe: secret}]}}
    expect: {denied: [400, "liveness-backup: spec.containers[1].livenessProbe must be an object"]}
  - {name: an UPDATE passes, request: {operation: UPDATE}, expect: {}}
  - {name: a DELETE passes, request: {operation: DELETE, object: null}, expect: {}}
  - name: one key for both annotations is refused
    settings: {enableAnnotation: a, backupAnnotation: a}
    expect: {invalidSettings: "backupAnnotation: must differ from enableAnnotation"}
  - name: an apiVersion in place of a group is refused
    settings: {ownerApiGroups: [apps, apps/v1]}
    expect: {invalidSettings: "ownerApiGroups[1]: `apps/v1` is not an API group such as `apps`, empty for the core group, or `*`"}
