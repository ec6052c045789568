defaults:
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {containers: [{name: web}], priority: 0, preemptionPolicy: PreemptLowerPriority}
  cluster:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {theatre-priority-injector: high, tier: low}}}
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, globalDefault: true}
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: chosen}}

cases:
  - name: sets the class and removes what the old one filled in
    expect: &assigned
      changes: {spec: {priorityClassName: high, priority: null, preemptionPolicy: null}}
      audit: {namespace-priority: set the priority class to high}
      calls: [get Namespace, log pod.assign_priority_class high]
  - name: replaces a class that the Pod chose
    object: {spec: {priorityClassName: chosen}}
    expect: *assigned
  - name: goes by the request's namespace, not the object's
    object: {metadata: {namespace: other}}
    expect: *assigned
  - name: leaves a Pod whose class is already right
    object: {spec: {priorityClassName: high}}
    expect: {calls: [get Namespace]}
  - name: an empty label removes the class
    cluster: [{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {theatre-priority-injector: ""}}}]
    object: {spec: {priorityClassName: chosen}}
    expect:
      changes: {spec: {priorityClassName: null, priority: null, preemptionPolicy: null}}
      audit: {namespace-priority: removed the priority class}
      calls: [get Namespace, log pod.assign_priority_class]
  - name: reads again uncached before it skips an unlabelled namespace
    cluster: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]
    expect: {calls: [get Namespace, get fresh Namespace, log pod.skipped]}
  - name: follows namespaceLabel
    settings: {namespaceLabel: tier}
    expect:
      changes: {spec: {priorityClassName: low, priority: null, preemptionPolicy: null}}
      audit: {namespace-priority: set the priority class to low}
      calls: [get Namespace, log pod.assign_priority_class low]
  - name: never replaces a class in keepClasses
    settings: {keepClasses: [system-node-critical]}
    object: {spec: {priorityClassName: system-node-critical}}
    expect: {calls: [get Namespace]}
  - name: IfUnset sets a missing class
    settings: {mode: IfUnset}
    expect: *assigned
  - name: IfUnset keeps a chosen class
    settings: {mode: IfUnset}
    object: {spec: {priorityClassName: chosen}}
    expect: {calls: [get Namespace, get PriorityClass]}
  - name: IfUnset counts the global default as unset
    settings: {mode: IfUnset}
    object: {spec: {priorityClassName: usual}}
    expect:
      <<: *assigned
      calls: [get Namespace, get PriorityClass, log pod.assign_priority_class high]
  - name: a failed read denies
    unreadable: {Namespace: connection refused}
    expect:
      denied: [500, "namespace-priority: cannot read Namespace: connection refused; check the policy's contextAwareResources and the policy server's rights"]
      calls: [get Namespace]
  - name: a missing Namespace denies
    cluster: []
    expect:
      denied: [400, "namespace-priority: the request's Namespace does not exist; create it first"]
      calls: [get Namespace]
  - name: a Pod with no spec is denied
    object: {spec: null}
    expect:
      denied: [400, "namespace-priority: spec must be an object"]
      calls: [get Namespace]
  - name: a kubelet's mirror Pod passes
    request: {userInfo: {username: "system:node:n1"}}
    object: &mirror
      metadata: {annotations: {kubernetes.io/config.mirror: abc}}
      spec: {nodeName: n1, priorityClassName: system-node-critical, priority: 2000001000}
    expect: {}
  - name: a tenant gains nothing by the mirror annotation
    object: *mirror
    expect: *assigned
  - name: a kubelet's other Pods get the class
    request: {userInfo: {username: "system:node:n1"}}
    expect: *assigned
  - {name: an UPDATE passes, request: {operation: UPDATE}, expect: {}}
  - {name: a subresource passes, request: {subResource: binding}, expect: {}}
  - {name: another kind passes, object: {apiVersion: example.com/v1}, expect: {}}
  - name: a misspelled setting is refused
    settings: {namespacelabel: tier}
    expect:
      invalidSettings: "namespacelabel: unknown field `namespacelabel`, expected one of `namespaceLabel`, `mode`, `keepClasses`"
  - name: an unknown mode is refused
    settings: {mode: always}
    expect: {invalidSettings: "mode: unknown variant `always`, expected `Always` or `IfUnset`"}
  - name: a bad label key is refused
    settings: {namespaceLabel: a/b/c}
    expect:
      invalidSettings: "namespaceLabel: `a/b/c` is not a label or annotation key: an optional DNS subdomain and `/`, then 1 to 63 letters, digits, `-`, `_` or `.` that start and end with a letter or digit"
