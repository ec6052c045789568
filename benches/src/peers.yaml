# The edits of the `peers` benchmark, for the contenders that take policies of one's own.
#
# Kyverno's policy does the least that gives the same Pods: its finalizer is fixed, and it knows
# nothing of constraint annotations, earlier backups or newer fields.
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: three-edits}
spec:
  autogen: {podControllers: {controllers: []}}
  matchConstraints:
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [lane3]}]
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  matchConditions:
    - name: opted-in
      expression: >-
        object.metadata.?annotations[?"apps.kruise.io/using-enhanced-liveness"].orValue("") == "true" &&
        object.metadata.?annotations[?"multicluster.admiralty.io/elect"].hasValue()
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |
          [
            JSONPatch{op: "add", path: "/spec/priorityClassName", value: namespaceObject.metadata.labels["theatre-priority-injector"]},
            JSONPatch{op: "remove", path: "/spec/priority"},
            JSONPatch{op: "remove", path: "/spec/preemptionPolicy"}
          ]
    - patchType: JSONPatch
      jsonPatch:
        expression: |
          [JSONPatch{
            op: "add", path: "/metadata/annotations/apps.kruise.io~1container-probe-context",
            value: "[" + object.spec.containers.filter(c, has(c.livenessProbe)).map(c, '{"name":"' + c.name + '","livenessProbe":' + json.marshal(c.livenessProbe) + "}").join(",") + "]"
          }] + object.spec.containers.transformList(i, c, has(c.livenessProbe), JSONPatch{op: "remove", path: "/spec/containers/" + string(i) + "/livenessProbe"})
    - patchType: JSONPatch
      jsonPatch:
        expression: |
          [
            JSONPatch{op: "add", path: "/metadata/annotations/multicluster.admiralty.io~1sourcepod-manifest", value: json.marshal(object)},
            JSONPatch{op: "add", path: "/metadata/finalizers", value: ["multicluster.admiralty.io/lane3-west"]},
            has(object.metadata.labels)
              ? JSONPatch{op: "add", path: "/metadata/labels/multicluster.admiralty.io~1has-finalizer", value: "true"}
              : JSONPatch{op: "add", path: "/metadata/labels", value: {"multicluster.admiralty.io/has-finalizer": "true"}},
            JSONPatch{op: "add", path: "/spec/nodeSelector", value: {"virtual-kubelet.io/provider": "admiralty"}},
            JSONPatch{op: "add", path: "/spec/tolerations", value: [
              {"key": "virtual-kubelet.io/provider", "value": "admiralty"},
              {"key": "node.kubernetes.io/network-unavailable", "operator": "Exists"}
            ]},
            JSONPatch{op: "add", path: "/spec/schedulerName", value: "admiralty-proxy"},
            JSONPatch{op: "add", path: "/spec/terminationGracePeriodSeconds", value: 0}
          ] + (has(object.spec.affinity) ? [JSONPatch{op: "remove", path: "/spec/affinity"}] : [])
            + (has(object.spec.topologySpreadConstraints) ? [JSONPatch{op: "remove", path: "/spec/topologySpreadConstraints"}] : [])
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: priority}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [lane6]}]
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |
          [
            JSONPatch{op: "add", path: "/spec/priorityClassName", value: namespaceObject.metadata.labels["theatre-priority-injector"]},
            JSONPatch{op: "remove", path: "/spec/priority"},
            JSONPatch{op: "remove", path: "/spec/preemptionPolicy"}
          ]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: priority}
spec: {policyName: priority}
