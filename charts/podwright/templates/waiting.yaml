{{- /*
Most of the webhooks fail open, so that an outage of the policy server blocks no bystander. The API
server itself then refuses the few Pods that it would be wrong to admit unchanged.
*/}}
{{- define "podwright.wait" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "podwright.metadata" . }}
spec:
  failurePolicy: Ignore
  {{- with .paramKind }}
  paramKind: {{ toJson . }}
  {{- end }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    {{- include "podwright.namespaceSelector" (list .root .selector) | nindent 4 }}
    {{- with .podLabel }}
    objectSelector:
      matchExpressions: [{key: {{ . }}, operator: Exists}]
    {{- end }}
  validations:
    - expression: >-
        {{- join " ||\n" .passes | nindent 8 }}
      reason: Forbidden
      message: >-
        {{ .why }}
        The policy server is down, or podwright's policy is not active yet; run `podwright status`
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "podwright.metadata" . }}
spec:
  policyName: {{ .name | quote }}
  validationActions: [Deny]
  {{- if .paramKind }}
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  {{- end }}
{{- end }}

{{- $name := include "podwright.name" . }}
{{- $policies := ternary (include "podwright.policies" . | fromJson) dict (eq .Values.mode "protect") }}

{{- with $policies.persistentPodState }}
  {{- $passes := list
    `!params.?status.?podStates[?object.metadata.name].hasValue()`
    `object.metadata.?annotations[?"kruise.io/injected-persistent-pod-state"].hasValue()`
    `has(params.metadata.deletionTimestamp)`
    (printf "!(%s)" .pods)
    `!object.metadata.ownerReferences.exists(o, o.?controller.orValue(false) && [params.spec.targetRef].exists(t, o.name == t.name && o.kind == t.kind && o.apiVersion.split("/")[0] == t.apiVersion.split("/")[0]))` }}
  {{- /* The check runs once for each PersistentPodState in the namespace, so other Pods skip it by this label. */}}
  {{- $podLabel := ternary "statefulset.kubernetes.io/pod-name" "" (empty .resolved.workloads) }}
  {{- include "podwright.wait" (dict "root" $ "name" (printf "%s-recorded-pods" $name) "selector" list "passes" $passes "podLabel" $podLabel
    "paramKind" (dict "apiVersion" .resolved.apiVersion "kind" "PersistentPodState")
    "why" "podwright has a record of where this Pod must run, but has not placed the Pod.") }}
{{- end }}

{{- with $policies.proxyPod }}
  {{- $passes := list
    (printf "!(%s)" .pods)
    (printf "object.spec.schedulerName == %s" (toJson .resolved.schedulerName))
    `request.userInfo.username.startsWith("system:node:")` }}
  {{- $gate := get (include "podwright.gates" $ | fromJson) .gate.name }}
  {{- include "podwright.wait" (dict "root" $ "name" (printf "%s-elected-pods" $name) "selector" (list $gate.inside) "passes" $passes
    "why" "This Pod is elected to run in another cluster, but podwright has not made it a proxy.") }}
{{- end }}
