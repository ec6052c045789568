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
      warnings: [&kubelet "liveness-backup moves liveness probes to an annotation, where the kubelet does not run them"]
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
      warnings: ["the existing backup of the liveness probes does not parse, so liveness-backup replaces it", *kubelet]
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
      warnings: ["liveness probes stay as written: the Pod's controlling owner is not in ownerApiGroups"]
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

  - name: Hold saves the probe, raises its threshold and labels the Pod
    settings: &hold {probes: Hold}
    expect: &held
      changes:
        metadata: &held-metadata
          labels: &label {podwright.io/liveness: held}
          annotations: &backup
            apps.kruise.io/container-probe-context: '[{"name":"web","livenessProbe":{"tcpSocket":{"port":80}}}]'
        spec: {containers: [&held-web {name: web, livenessProbe: {tcpSocket: {port: 80}, failureThreshold: 96}, readinessProbe: *probe}]}
      audit: &held-one {liveness-backup: held 1 liveness probe(s) for the guard}
  - name: another request holds for another time
    settings: *hold
    request: {uid: another}
    expect:
      changes:
        metadata: *held-metadata
        spec: {containers: [{<<: *held-web, livenessProbe: {tcpSocket: {port: 80}, failureThreshold: 86}}]}
      audit: *held-one
  - name: Hold counts in each probe's own periods, and stops at the largest threshold
    settings: {probes: Hold, holdSeconds: 20}
    object:
      spec:
        containers:
          - {name: quick, livenessProbe: &quick {periodSeconds: 1, failureThreshold: 5, future: null}}
          - {name: slow, livenessProbe: &slow {periodSeconds: 3600, failureThreshold: 0}}
          - {name: huge, livenessProbe: &huge {periodSeconds: 0, failureThreshold: 2147483646}}
    expect:
      changes:
        metadata:
          labels: *label
          annotations:
            apps.kruise.io/container-probe-context: [{name: quick, livenessProbe: *quick}, {name: slow, livenessProbe: *slow}, {name: huge, livenessProbe: *huge}]
        spec:
          containers:
            - {name: quick, livenessProbe: {<<: *quick, failureThreshold: 45}}
            - {name: slow, livenessProbe: {<<: *slow, failureThreshold: 4}}
            - {name: huge, livenessProbe: {<<: *huge, failureThreshold: 2147483647}}
      audit: {liveness-backup: held 3 liveness probe(s) for the guard}
  - name: a held Pod is not held again by another request
    settings: *hold
    request: {uid: another}
    object: {metadata: *held-metadata, spec: {containers: [*held-web]}}
    expect: {}
  - name: a probe that has gained the API server's defaults is still held
    settings: *hold
    object:
      metadata: *held-metadata
      spec: {containers: [{name: web, livenessProbe: {tcpSocket: {port: 80}, failureThreshold: 70, periodSeconds: 10, timeoutSeconds: 1, successThreshold: 1}}]}
    expect: {}
  - name: a probe that differs from its backup by more than the threshold is held anew
    settings: *hold
    object: {metadata: {annotations: {apps.kruise.io/container-probe-context: '[{"name":"web","livenessProbe":{"exec":{},"failureThreshold":1}}]'}}}
    expect: *held
  - name: Hold takes sidecars on request
    settings: {probes: Hold, sidecars: true}
    object: *with-sidecar
    expect:
      changes:
        metadata:
          labels: *label
          annotations:
            apps.kruise.io/container-probe-context: [{name: web, livenessProbe: *probe}, {name: mesh, livenessProbe: {exec: {}}}]
        spec:
          containers: [*held-web]
          initContainers: [{name: mesh, restartPolicy: Always, livenessProbe: {exec: {}, failureThreshold: 96}}, *setup]
      audit: {liveness-backup: held 2 liveness probe(s) for the guard}
  - name: a Pod with no owner is not held
    settings: {probes: Hold, ownerApiGroups: ["*"]}
    object: {metadata: {ownerReferences: null}}
    expect: {warnings: ["liveness probes are not held: the Pod has no controlling owner to replace it"]}
  - name: a Pod that runs to completion is not held
    settings: *hold
    object: {spec: {restartPolicy: OnFailure}}
    expect: {warnings: [&completes "liveness probes are not held: restartPolicy is not Always"]}
  - name: a Pod that must not be evicted is not held
    settings: *hold
    object: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}}
    expect: {warnings: ['liveness probes are not held: annotation cluster-autoscaler.kubernetes.io/safe-to-evict is "false"']}
  - name: a Pod with an emptyDir on disk is not held
    settings: *hold
    object: {spec: {volumes: [&memory {name: a, emptyDir: {medium: Memory}}, &disk {name: b, emptyDir: {}}]}}
    expect: &wiped
      warnings: ["liveness probes are not held: eviction wipes spec.volumes[1]; see cluster-autoscaler.kubernetes.io/safe-to-evict"]
  - name: a volume with no source is an emptyDir
    settings: *hold
    object: {spec: {volumes: [*memory, {name: b, emptyDir: null}]}}
    expect: *wiped
  - name: a Pod with an ephemeral volume that is not listed as safe is not held
    settings: *hold
    object:
      metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "b,cc"}}
      spec: {volumes: [*disk, &ephemeral {name: c, ephemeral: {}}]}
    expect: *wiped
  - name: local volumes that are listed as safe, and other volumes, allow holding
    settings: *hold
    object:
      metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "b, c"}}
      spec: {restartPolicy: Always, volumes: [*memory, *disk, *ephemeral, {name: d, persistentVolumeClaim: {}}, {name: e, configMap: {}}]}
    expect: *held
  - name: a Pod that is safe to evict is held with any volume
    settings: *hold
    object: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}, spec: {volumes: [*disk]}}
    expect: *held
  - name: a copy of a held Pod that may not be held loses the label
    settings: *hold
    object: {metadata: *held-metadata, spec: {restartPolicy: Never, containers: [*held-web]}}
    expect:
      changes: {metadata: {labels: {podwright.io/liveness: null}}}
      audit: {liveness-backup: "removed label podwright.io/liveness: restartPolicy is not Always"}
      warnings: [*completes]
  - name: a Pod with no probe gets neither label nor warning
    settings: *hold
    object: {spec: {restartPolicy: Never, containers: [{name: web}]}}
    expect: {}
  - name: a budget that cannot be read gets a warning
    settings: *hold
    object: {metadata: {annotations: {podwright.io/max-unavailable: half}}}
    expect:
      <<: *held
      warnings: ["annotation podwright.io/max-unavailable is not a number or a percentage up to 100%, so 1 applies"]
  - name: a threshold that is no integer is denied
    settings: *hold
    object: {spec: {containers: [{name: web, livenessProbe: {failureThreshold: secret}}]}}
    expect: {denied: [400, "liveness-backup: spec.containers[0].livenessProbe.failureThreshold must be an integer from 0 to 2147483647"]}
  - name: an unknown way with probes is refused
    settings: {probes: hold}
    expect: {invalidSettings: "probes: unknown variant `hold`, expected `Remove` or `Hold`"}
  - name: holding for no time is refused
    settings: {holdSeconds: 0}
    expect: {invalidSettings: "holdSeconds: invalid value: integer `0`, expected a nonzero u32"}
