# Most cases send a Pod that is a proxy already, so that each shows just one difference.
defaults:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
      labels: &has-finalizer {multicluster.admiralty.io/has-finalizer: "true"}
      annotations:
        multicluster.admiralty.io/elect: ""
        multicluster.admiralty.io/sourcepod-manifest: '{"spec": {"nodeSelector": {"region": "eu"}, "tolerations": [{"key": "gpu", "future": null}], "affinity": {"nodeAffinity": {}}}}'
    spec: &proxy
      schedulerName: admiralty-proxy
      terminationGracePeriodSeconds: 0
      nodeSelector: {virtual-kubelet.io/provider: admiralty}
      tolerations:
        - &provider {key: virtual-kubelet.io/provider, value: admiralty}
        - &network {key: node.kubernetes.io/network-unavailable, operator: Exists}

cases:
  - name: turns an elected Pod into a proxy
    cluster:
      - {apiVersion: &v multicluster.admiralty.io/v1alpha1, kind: Target, metadata: {name: west}, spec: {self: true}}
    object:
      metadata:
        labels: null
        annotations: {multicluster.admiralty.io/sourcepod-manifest: null}
        managedFields: [{manager: kubectl}]
      spec: &source
        containers: [{name: web, future: null, resources: {}}]
        schedulerName: default-scheduler
        terminationGracePeriodSeconds: 30
        nodeSelector: {virtual-kubelet.io/provider: other, disk: ssd}
        tolerations: [{key: gpu}]
        affinity: {nodeAffinity: {}}
        topologySpreadConstraints: [{maxSkew: 1}]
      status: {}
    expect:
      changes:
        metadata:
          labels: *has-finalizer
          finalizers: [multicluster.admiralty.io/shop-west]
          annotations:
            multicluster.admiralty.io/sourcepod-manifest:
              apiVersion: v1
              kind: Pod
              metadata: {name: web, namespace: shop, annotations: {multicluster.admiralty.io/elect: ""}}
              spec: *source
        spec:
          <<: *proxy
          nodeSelector: {virtual-kubelet.io/provider: admiralty, disk: null}
          affinity: null
          topologySpreadConstraints: null
      audit: &one {proxy-pod: "made the Pod a proxy for scheduler admiralty-proxy, with 1 finalizer(s)"}
      calls: &list [list Target]
  - {name: a proxy keeps its manifest byte for byte, expect: {calls: *list}}
  - name: a Pod that is not elected needs no read
    object: {metadata: {annotations: {multicluster.admiralty.io/elect: null}}, spec: {schedulerName: null}}
    unreadable: {Target: connection refused}
    expect: {}
  - {name: an UPDATE passes, request: {operation: UPDATE}, object: {spec: {schedulerName: null}}, expect: {}}
  - name: warns of elect false and of a preset nodeName
    object: {metadata: {annotations: {multicluster.admiralty.io/elect: "false"}}, spec: {nodeName: a}}
    expect:
      warnings:
        - the elect annotation opts in with any value, even "false"; remove it to opt out
        - spec.nodeName is set, so no scheduler runs and no delegate will be made
      calls: *list
  - name: replaces a stale manifest, with escapes for a YAML 1.1 reader
    object:
      metadata: {labels: null, name: "a\x7f\x85\u2028\ufeff/😀"}
      spec: {schedulerName: null, nodeSelector: null, tolerations: null}
    expect:
      changes:
        metadata:
          labels: *has-finalizer
          annotations:
            multicluster.admiralty.io/sourcepod-manifest: '{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"multicluster.admiralty.io/elect":""},"name":"a\u007f\u0085\u2028\ufeff/😀","namespace":"shop"},"spec":{"terminationGracePeriodSeconds":0}}'
        spec: *proxy
      audit: &none {proxy-pod: "made the Pod a proxy for scheduler admiralty-proxy, with 0 finalizer(s)"}
      warnings: ["the Pod is not a proxy, so its source manifest is stale; proxy-pod replaces it"]
      calls: *list
  - name: a proxy whose manifest does not parse is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/sourcepod-manifest: secret}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/sourcepod-manifest cannot be used: the top level must be an object; mend or remove it"]
  - name: a Pod whose manifest could not be read back is denied
    object: {metadata: {labels: {replicas: 3}}, spec: {schedulerName: null}}
    expect: {denied: [400, "proxy-pod: metadata.labels.replicas must be a string"]}
  - name: a proxy whose manifest is no Pod is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/sourcepod-manifest: "spec: {containers: secret}"}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/sourcepod-manifest cannot be used: spec.containers must be a list; mend or remove it"]

  - name: scheduling gates stay on the proxy, and out of the manifest
    object:
      metadata: {annotations: &unsaved {multicluster.admiralty.io/sourcepod-manifest: null}}
      spec: {schedulingGates: [{name: example.com/hold}]}
    expect:
      changes:
        metadata:
          annotations:
            multicluster.admiralty.io/sourcepod-manifest:
              <<: &saved
                apiVersion: v1
                kind: Pod
                metadata: {name: web, namespace: shop, labels: *has-finalizer, annotations: {multicluster.admiralty.io/elect: ""}}
              spec: *proxy
      audit: *none
      calls: *list
  - name: fields that Kubernetes 1.30 lacks leave the proxy, at any depth, and stay in the manifest
    object:
      metadata: {annotations: *unsaved}
      spec: &newer
        resources: {limits: {cpu: "1"}}
        overhead: {example.com/any-key: "1"}
        securityContext: {runAsUser: 1, supplementalGroupsPolicy: Strict}
        containers:
          - {name: a, lifecycle: {stopSignal: SIGINT}, resources: {limits: {example.com/gpu: "1"}}}
          - {name: b, lifecycle: {stopSignal: SIGINT}, future: {a: null, b: {}}}
        volumes: [{name: v, projected: {sources: [{podCertificate: {}}, {secret: {name: s}}]}}]
    expect:
      changes:
        metadata:
          annotations:
            multicluster.admiralty.io/sourcepod-manifest: {<<: *saved, spec: {<<: [*proxy, *newer]}}
        spec:
          resources: null
          securityContext: {supplementalGroupsPolicy: null}
          containers:
            - {name: a, lifecycle: {}, resources: {limits: {example.com/gpu: "1"}}}
            - {name: b, lifecycle: {}}
          volumes: [{name: v, projected: {sources: [{}, {secret: {name: s}}]}}]
      audit: *none
      warnings:
        - "the delegate will not get spec.containers[].future: Admiralty knows only Kubernetes 1.30"
        - "the delegate will not get spec.containers[].lifecycle.stopSignal: Admiralty knows only Kubernetes 1.30"
        - "the delegate will not get spec.resources: Admiralty knows only Kubernetes 1.30"
        - "the delegate will not get spec.securityContext.supplementalGroupsPolicy: Admiralty knows only Kubernetes 1.30"
        - "the delegate will not get spec.volumes[].projected.sources[].podCertificate: Admiralty knows only Kubernetes 1.30"
      calls: *list
  - name: keepNewerFields leaves them
    settings: {keepNewerFields: true}
    object: {spec: *newer}
    expect: {calls: *list}
  - name: a newer field does not come back with the manifest's constraints
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/use-constraints-from-spec-for-proxy-pod-scheduling: ""
          multicluster.admiralty.io/sourcepod-manifest: "spec: {affinity: {future: {}}}"
      spec: {affinity: {}}
    expect:
      warnings: ["the delegate will not get spec.affinity.future: Admiralty knows only Kubernetes 1.30"]
      calls: *list

  - name: a second pass with use-constraints takes them from the manifest
    object: {metadata: {annotations: &use {multicluster.admiralty.io/use-constraints-from-spec-for-proxy-pod-scheduling: ""}}}
    expect:
      changes:
        spec: {nodeSelector: {region: eu}, tolerations: [*provider, *network, {key: gpu, future: null}], affinity: {nodeAffinity: {}}}
      audit: *none
      calls: *list
  - name: reads a manifest in the stock webhook's YAML
    object:
      metadata:
        annotations:
          <<: *use
          multicluster.admiralty.io/sourcepod-manifest: |
            apiVersion: v1
            kind: Pod
            metadata:
              creationTimestamp: null
              managedFields:
              - fieldsV1:
                  f:spec:
                    k:{"name":"web"}:
                      .: {}
            spec:
              nodeSelector:
                commit: 12e4567
                mixed: tRue
                quoted: "yes"
              tolerations:
              - key: gpu
                tolerationSeconds: 300
            status: {}
    expect:
      changes:
        spec:
          nodeSelector: {commit: "12e4567", mixed: "tRue", quoted: "yes"}
          tolerations: [*provider, *network, {key: gpu, tolerationSeconds: 300}]
      audit: *none
      calls: *list
  - name: takes constraints from YAML, where bare scalars keep their spelling
    object:
      metadata:
        annotations:
          multicluster.admiralty.io/proxy-pod-scheduling-constraints: |
            containers: null
            nodeSelector: {version: 1.10, gpu: yes, role: , virtual-kubelet.io/provider: other}
            tolerations: [{key: spot, value: 012, tolerationSeconds: 5}]
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: In, values: [1e3, on]}]}]
            topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
    expect:
      changes:
        spec:
          nodeSelector: {version: "1.10", gpu: "yes", role: ""}
          tolerations: [*provider, *network, {key: spot, value: "012", tolerationSeconds: 5}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: In, values: ["1e3", "on"]}]}]
          topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      audit: *none
      calls: *list
  - name: empty YAML wins over use-constraints, with a warning
    object: {metadata: {annotations: {<<: *use, multicluster.admiralty.io/proxy-pod-scheduling-constraints: ""}}}
    expect:
      warnings: ["both constraint annotations are set: the constraints in the spec apply to neither proxy nor delegate"]
      calls: *list
  - name: another top-level key is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/proxy-pod-scheduling-constraints: "nodeName: secret"}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/proxy-pod-scheduling-constraints cannot be used: line 1: `nodeName` is not one of nodeSelector, tolerations, affinity and topologySpreadConstraints; mend or remove it"]
  - name: an unknown nested key is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/proxy-pod-scheduling-constraints: "tolerations:\n- kye: secret"}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/proxy-pod-scheduling-constraints cannot be used: line 2: `kye` is not a known key; mend or remove it"]
  - name: a repeated key is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/proxy-pod-scheduling-constraints: "nodeSelector:\n  a: secret\n  a: secret"}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/proxy-pod-scheduling-constraints cannot be used: line 3: key `a` is repeated; mend or remove it"]
  - name: a value of the wrong type is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/proxy-pod-scheduling-constraints: "tolerations: [{tolerationSeconds: secret}]"}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/proxy-pod-scheduling-constraints cannot be used: line 1: `tolerationSeconds` has the wrong type: expected i64; mend or remove it"]
  - name: an alias bomb is denied
    object: {metadata: {annotations: {multicluster.admiralty.io/proxy-pod-scheduling-constraints: "[&a [x,x,x,x,x,x,x,x], &b [*a,*a,*a,*a,*a,*a,*a,*a], &c [*b,*b,*b,*b,*b,*b,*b,*b], &d [*c,*c,*c,*c,*c,*c,*c,*c], &e [*d,*d,*d,*d,*d,*d,*d,*d], [*e,*e]]"}}}
    expect:
      denied: [400, "proxy-pod: annotation multicluster.admiralty.io/proxy-pod-scheduling-constraints cannot be used: line 1: its aliases expand too far; mend or remove it"]

  - name: replaces Admiralty's finalizers by one for each valid Target of the namespace
    request: {namespace: default}
    object: {metadata: {finalizers: [z.example/keep, multicluster.admiralty.io/old, a.example/keep]}}
    cluster:
      - {apiVersion: *v, kind: Target, metadata: {namespace: default, name: foo-bar}, spec: {self: false, kubeconfigSecret: {}}}
      - {apiVersion: *v, kind: Target, metadata: {namespace: default, name: foo}, spec: {self: true}}
      - {apiVersion: *v, kind: Target, metadata: {namespace: default, name: both}, spec: {self: true, kubeconfigSecret: {}}}
      - {apiVersion: *v, kind: Target, metadata: {namespace: default, name: neither}}
      - &elsewhere {apiVersion: *v, kind: Target, metadata: {namespace: default-foo, name: bar}, spec: {self: true}}
      - &cluster-wide {apiVersion: *v, kind: ClusterTarget, metadata: {name: east}, spec: {self: true}}
    expect:
      changes:
        metadata:
          finalizers:
            - z.example/keep
            - a.example/keep
            - multicluster.admiralty.io/default-foo
            - multicluster.admiralty.io/default-foo-bar-b1f5f88a38
      audit: &two {proxy-pod: "made the Pod a proxy for scheduler admiralty-proxy, with 2 finalizer(s)"}
      calls: *list
  - name: a hyphen in the namespace brings the hash
    request: {namespace: default-foo}
    cluster: [*elsewhere]
    expect: {changes: {metadata: {finalizers: [multicluster.admiralty.io/default-foo-bar-ce0b03a405]}}, audit: *one, calls: *list}
  - name: a namespace and name of 30 characters each need no hash, but 63 is the most
    request: {namespace: &long aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
    cluster:
      - {apiVersion: *v, kind: Target, metadata: {namespace: *long, name: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}, spec: {self: true}}
      - {apiVersion: *v, kind: Target, metadata: {namespace: *long, name: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}, spec: {self: true}}
    expect:
      changes:
        metadata:
          finalizers:
            - multicluster.admiralty.io/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-bbbbbbbbbbbbbbbbbbbbb-1bfe1c150e
            - multicluster.admiralty.io/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-bbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
      audit: *two
      calls: *list
  - name: a cut name loses its trailing hyphen
    cluster: [{apiVersion: *v, kind: Target, metadata: {name: cccccccccccccccccccccccccccccccccccccccccccccc-tail}, spec: {self: true}}]
    expect:
      changes: {metadata: {finalizers: [multicluster.admiralty.io/shop-cccccccccccccccccccccccccccccccccccccccccccccc-aa1bb6cb49]}}
      audit: *one
      calls: *list
  - name: adds ClusterTargets on request
    settings: {clusterTargets: true}
    cluster: [*cluster-wide, {apiVersion: *v, kind: ClusterTarget, metadata: {name: far-east}, spec: {self: true}}]
    expect:
      changes: {metadata: {finalizers: [multicluster.admiralty.io/east, multicluster.admiralty.io/far-east-7ad248e746]}}
      audit: *two
      calls: [list Target, list ClusterTarget]
  - name: fixed finalizers need no read
    settings: {finalizers: [multicluster.admiralty.io/multiclusterForegroundDeletion, example.com/own]}
    expect:
      changes: {metadata: {finalizers: [example.com/own, multicluster.admiralty.io/multiclusterForegroundDeletion]}}
      audit: *two
  - name: an Admiralty group that is not served means no Targets
    unreadable:
      Target: "error finding resource multicluster.admiralty.io/v1alpha1 / Target: ApiError: 404 page not found\n: Failed to parse error data (Status { status: Some(Failure), code: 404 })"
    expect: {calls: *list}
  - name: a Target kind missing from its group means no Targets
    unreadable: {Target: Cannot find resource multicluster.admiralty.io/v1alpha1/Target}
    expect: {calls: *list}
  - name: any other discovery failure denies
    unreadable: {Target: "error finding resource multicluster.admiralty.io/v1alpha1 / Target: ServiceError: port 404 refused"}
    expect:
      denied: [500, "proxy-pod: cannot read Target: error finding resource multicluster.admiralty.io/v1alpha1 / Target: ServiceError: port 404 refused; check the policy's contextAwareResources and the policy server's rights"]
      calls: *list

  - name: follows keyPrefix, schedulerName and provider
    settings: {keyPrefix: example.com/, schedulerName: admiralty-proxy, provider: own, finalizers: []}
    object: {metadata: {annotations: {example.com/elect: "", example.com/sourcepod-manifest: "spec: {}"}}}
    expect:
      changes:
        metadata: {labels: {example.com/has-finalizer: "true"}}
        spec:
          nodeSelector: {virtual-kubelet.io/provider: own}
          tolerations: [{key: virtual-kubelet.io/provider, value: own}, *network]
      audit: *none
  - name: a prefix without its slash is refused
    settings: {keyPrefix: example.com}
    expect: {invalidSettings: "keyPrefix: `example.com` is not a key prefix: a DNS subdomain and `/`, such as `example.com/`"}
  - name: a finalizer that the API server would refuse is refused
    settings: {finalizers: [cleanup]}
    expect: {invalidSettings: "finalizers: `cleanup` needs a prefix, as in `example.com/cleanup`"}
