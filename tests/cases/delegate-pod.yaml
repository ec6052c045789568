defaults:
  object:
    apiVersion: multicluster.admiralty.io/v1alpha1
    kind: PodChaperon
    metadata:
      name: web-x7k2p
      labels: {multicluster.admiralty.io/app: web}
    spec: {}

cases:
  - name: converts a manifest, and keeps the name and the four parent keys
    object:
      metadata:
        labels: {multicluster.admiralty.io/parent-uid: "1", multicluster.admiralty.io/parent-cluster-name: source, stray: x}
        annotations:
          multicluster.admiralty.io/parent-namespace: shop
          multicluster.admiralty.io/parent-name: a-pod-name-that-is-longer-than-the-sixty-three-characters-of-a-label-value
          stray: x
          multicluster.admiralty.io/sourcepod-manifest:
            metadata:
              labels: {app: web, example.com/tier: front, parent-uid: forged}
              annotations: {multicluster.admiralty.io/elect: "", note: kept}
            spec: {containers: [{name: web, future: null}], priority: 5, nodeSelector: {disk: ssd}}
    expect:
      changes:
        metadata:
          labels: {multicluster.admiralty.io/tier: front, stray: null}
          annotations: {note: kept, stray: null, multicluster.admiralty.io/sourcepod-manifest: null}
        spec: {containers: [{name: web, future: null}], nodeSelector: {disk: ssd}, schedulerName: admiralty-candidate}
      audit: &converted {delegate-pod: converted the source manifest}
  - name: use-constraints drops the constraints, and no-reservation keeps the scheduler
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest: |
            metadata:
              annotations:
                multicluster.admiralty.io/no-reservation: ""
                multicluster.admiralty.io/use-constraints-from-spec-for-proxy-pod-scheduling: ""
            spec: {schedulerName: own, nodeSelector: {}, tolerations: [], affinity: {}, topologySpreadConstraints: []}
    expect:
      changes: {metadata: {labels: null, annotations: null}, spec: {schedulerName: own}}
      audit: *converted
  - name: a regexp exempts a Kueue queue label
    settings: {schedulerName: own}
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            metadata:
              labels: {app: web, kueue.x-k8s.io/queue-name: batch}
              annotations: {multicluster.admiralty.io/no-prefix-label-regexp: 'kueue\.x-k8s\.io/queue-name=b'}
            spec: {}
    expect:
      changes: {metadata: {labels: {kueue.x-k8s.io/queue-name: batch}, annotations: null}, spec: {schedulerName: own}}
      audit: *converted
  - name: of colliding labels the bare one wins, else the first
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            metadata: {labels: {a.io/app: other, app: web, b.io/name: b, a.io/name: a}}
            spec: {}
    expect:
      changes: {metadata: {labels: {multicluster.admiralty.io/name: a}, annotations: null}, spec: {schedulerName: admiralty-candidate}}
      audit: *converted
      warnings:
        - two labels get the same name on the delegate, so delegate-pod drops a.io/app
        - two labels get the same name on the delegate, so delegate-pod drops b.io/name
  - name: a Job's colliding labels have equal values, so nothing is lost and nothing is said
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            metadata: {labels: {app: web, job-name: j, batch.kubernetes.io/job-name: j}}
            spec: {}
    expect:
      changes: {metadata: {labels: {multicluster.admiralty.io/job-name: j}, annotations: null}, spec: {schedulerName: admiralty-candidate}}
      audit: *converted
  - name: removes the token from every kind of container, and each volume that nothing else mounts
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            spec:
              containers:
                - name: a
                  volumeMounts:
                    - {name: shared, mountPath: &token /var/run/secrets/kubernetes.io/serviceaccount}
                    - &elsewhere {name: shared, mountPath: /token}
              initContainers: [{name: b, volumeMounts: [{name: init, mountPath: *token}]}]
              ephemeralContainers: [{name: c, volumeMounts: [{name: debug, mountPath: *token}]}]
              volumes: [{name: init}, {name: shared}, {name: debug}, {name: unused}]
    expect:
      changes:
        metadata: {labels: null, annotations: null}
        spec:
          schedulerName: admiralty-candidate
          containers: [{name: a, volumeMounts: [*elsewhere]}]
          initContainers: [{name: b, volumeMounts: []}]
          ephemeralContainers: [{name: c, volumeMounts: []}]
          volumes: [{name: shared}, {name: unused}]
      audit: *converted
  - name: a bad regexp is denied
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            {metadata: {annotations: {multicluster.admiralty.io/no-prefix-label-regexp: (secret}}, spec: {}}
    expect:
      denied: [400, "delegate-pod: annotation multicluster.admiralty.io/no-prefix-label-regexp cannot be used: found open group without closing ')'; mend or remove it"]
  - name: a regexp that compiles to something huge is denied
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            {metadata: {annotations: {multicluster.admiralty.io/no-prefix-label-regexp: "((a{1000}){1000}){1000}"}}, spec: {}}
    expect:
      denied: [400, "delegate-pod: annotation multicluster.admiralty.io/no-prefix-label-regexp cannot be used: compiled regex exceeded size limit; mend or remove it"]
  - name: a regexp that means something else in Go is denied
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/sourcepod-manifest:
            {metadata: {annotations: {multicluster.admiralty.io/no-prefix-label-regexp: '\<app'}}, spec: {}}
    expect:
      denied: [400, 'delegate-pod: annotation multicluster.admiralty.io/no-prefix-label-regexp cannot be used: Admiralty does not read \<, \> or \b{ as a word boundary; mend or remove it']
  - name: a manifest with no spec is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/sourcepod-manifest: "{}"}}}
    expect:
      denied: [400, "delegate-pod: annotation multicluster.admiralty.io/sourcepod-manifest cannot be used: spec must be an object; mend or remove it"]

  - {name: a sound stock chaperon is left alone, object: {metadata: {labels: {plain: x}}}, expect: {}}
  - {name: a Pod passes, object: {apiVersion: v1, kind: Pod, spec: {priority: 1}}, expect: {}}
  - {name: an UPDATE passes, request: {operation: UPDATE}, object: {spec: {priority: 1}}, expect: {}}
  - name: removes what the source cluster's class filled in
    object: {spec: {priorityClassName: high, priority: 1, preemptionPolicy: Never}}
    expect:
      changes: {spec: {priority: null, preemptionPolicy: null}}
      audit: &priority {delegate-pod: left the priority to this cluster's class}
  - name: maps the class
    settings: &map {priorityClassMap: {high: urgent, low: ""}}
    object: {spec: {priorityClassName: high}}
    expect: {changes: {spec: {priorityClassName: urgent}}, audit: *priority}
  - name: an empty mapping removes the class
    settings: *map
    object: {spec: {priorityClassName: low}}
    expect: {changes: {spec: {priorityClassName: null}}, audit: *priority}
  - name: a chain of mappings is refused
    settings: {priorityClassMap: {a: b, b: c}}
    expect: {invalidSettings: "priorityClassMap: `b` is both a key and a value; map each class straight to its last name"}
  - name: selectors for the Pod's own labels follow the renaming
    object:
      metadata: {labels: {multicluster.admiralty.io/hash: "7", exempt: x}}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: &old {matchLabels: {example.com/app: web, exempt: x}}, matchLabelKeys: [hash, absent]}
              - {labelSelector: *old, namespaces: [other, shop]}
              - {labelSelector: *old, namespaces: [other], namespaceSelector: {}}
              - {labelSelector: *old, namespaceSelector: &by-name {matchLabels: {kubernetes.io/metadata.name: shop}}}
          podAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 1, podAffinityTerm: {labelSelector: {matchExpressions: [{key: hash, operator: Exists}]}, mismatchLabelKeys: [app]}}
        topologySpreadConstraints:
          - {labelSelector: {matchExpressions: [{key: app, operator: In, values: [db, web]}]}, matchLabelKeys: [hash]}
    expect:
      changes:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector: &new {matchLabels: {multicluster.admiralty.io/app: web, exempt: x}}
                  matchLabelKeys: [&hash multicluster.admiralty.io/hash, absent]
                - {labelSelector: *new, namespaces: [other, shop]}
                - {labelSelector: *new, namespaces: [other], namespaceSelector: {}}
                - {labelSelector: *new, namespaceSelector: *by-name}
            podAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 1
                  podAffinityTerm:
                    labelSelector: {matchExpressions: [{key: *hash, operator: Exists}]}
                    mismatchLabelKeys: [&app multicluster.admiralty.io/app]
          topologySpreadConstraints:
            - {labelSelector: {matchExpressions: [{key: *app, operator: In, values: [db, web]}]}, matchLabelKeys: [*hash]}
      audit: &followed {delegate-pod: followed the renamed labels}
  - name: selectors that may be aimed at other workloads stay whole
    object:
      metadata: {labels: {both: x, multicluster.admiralty.io/both: x}}
      spec:
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: {matchLabels: {app: db}}, matchLabelKeys: [app]}
              - {labelSelector: {matchLabels: {app: web, role: leader}}}
              - {labelSelector: {matchLabels: {app: web}, matchExpressions: [{key: role, operator: DoesNotExist}]}}
              - {labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}}
              - {labelSelector: {matchLabels: {app: web}}, namespaces: [other]}
              - {labelSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: {team: a}}}
              - {labelSelector: {matchLabels: {both: x}}}
    expect: {}
  - name: label keys follow the renaming beside a selector that has to stay
    object: {spec: {topologySpreadConstraints: [{labelSelector: &not-db {matchExpressions: [{key: role, operator: NotIn, values: [db]}]}, matchLabelKeys: [app]}]}}
    expect:
      changes: {spec: {topologySpreadConstraints: [{labelSelector: *not-db, matchLabelKeys: [*app]}]}}
      audit: *followed
  - name: a term stays when the renaming would make it invalid
    object: {spec: {topologySpreadConstraints: [{labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [example.com/app]}]}}
    expect: {}
  - name: downward API references follow the renaming
    object:
      spec:
        initContainers:
          - name: a
            env:
              - {name: APP, valueFrom: &before {fieldRef: {fieldPath: "metadata.labels['app']"}}}
              - &absent {name: NONE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['absent']"}}}
              - &note {name: NOTE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['app']"}}}
        volumes:
          - {name: a, downwardAPI: {items: [*before]}}
          - {name: b, projected: {sources: [{downwardAPI: {items: [*before]}}]}}
    expect:
      changes:
        spec:
          initContainers:
            - name: a
              env:
                - {name: APP, valueFrom: &after {fieldRef: {fieldPath: "metadata.labels['multicluster.admiralty.io/app']"}}}
                - *absent
                - *note
          volumes:
            - {name: a, downwardAPI: {items: [*after]}}
            - {name: b, projected: {sources: [{downwardAPI: {items: [*after]}}]}}
      audit: *followed
  - name: removes mounts of a token volume that stock Admiralty took away
    object:
      spec:
        containers: [{name: a, volumeMounts: [{name: kube-api-access-gone}, {name: kube-api-access-here}, {name: typo}]}]
        volumes: [{name: kube-api-access-here}]
    expect:
      changes: {spec: {containers: [{name: a, volumeMounts: [{name: kube-api-access-here}, {name: typo}]}]}}
      audit: {delegate-pod: removed mounts of a missing token volume}
