{{/* The two label gates: which namespaces are inside, and which are outside. */}}
{{- define "podwright.gates" -}}
{{- $label := required "namespacePriority needs settings.namespaceLabel" .Values.policies.namespacePriority.settings.namespaceLabel -}}
priority:
  inside: {key: {{ toJson $label }}, operator: Exists}
  outside: {key: {{ toJson $label }}, operator: DoesNotExist}
proxy:
  inside: {key: multicluster-scheduler, operator: In, values: [enabled]}
  outside: {key: multicluster-scheduler, operator: NotIn, values: [enabled]}
{{- end -}}

{{/*
What each enabled policy needs, in the order in which they run:
  gate:      the name of the gate that it is behind
  pods:      a CEL condition for the Pods that concern it
  rules:     what it sees besides Pods
  reads:     the kinds that it reads
*/}}
{{- define "podwright.policies" -}}
policies:
{{- with .Values.policies.namespacePriority }}{{ if .enabled }}
  - key: namespacePriority
    module: namespace-priority
    order: 1
    settings: {{ toJson .settings }}
    gate: priority
    pods: "true"
    reads:
      - {apiVersion: v1, kind: Namespace, group: "", resource: namespaces, verbs: [get]}
      {{- if eq (toString .settings.mode) "IfUnset" }}
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, group: scheduling.k8s.io, resource: priorityclasses, verbs: [get]}
      {{- end }}
{{- end }}{{ end }}

{{- with .Values.policies.livenessBackup }}{{ if .enabled }}
{{- $annotation := required "livenessBackup needs settings.enableAnnotation" .settings.enableAnnotation }}
  - key: livenessBackup
    module: liveness-backup
    order: 2
    settings: {{ toJson .settings }}
    pods: {{ printf `object.metadata.?annotations[?%s].orValue("") == "true"` (toJson $annotation) | toJson }}
{{- end }}{{ end }}

{{- with .Values.policies.proxyPod }}{{ if .enabled }}
{{- $elect := printf "%select" (required "proxyPod needs settings.keyPrefix" .settings.keyPrefix) }}
  - key: proxyPod
    module: proxy-pod
    order: 3
    settings: {{ toJson .settings }}
    gate: proxy
    pods: {{ printf `has(object.metadata.annotations) && %s in object.metadata.annotations` (toJson $elect) | toJson }}
    reads:
      {{- if not (kindIs "slice" .settings.finalizers) }}
      - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: Target, group: multicluster.admiralty.io, resource: targets, verbs: [list, watch]}
      {{- end }}
      {{- if .settings.clusterTargets }}
      - {apiVersion: multicluster.admiralty.io/v1alpha1, kind: ClusterTarget, group: multicluster.admiralty.io, resource: clustertargets, verbs: [list, watch]}
      {{- end }}
{{- end }}{{ end }}

{{- with .Values.policies.persistentPodState }}{{ if .enabled }}
{{- $version := required "persistentPodState needs settings.apiVersion" .settings.apiVersion }}
{{- $custom := list }}
{{- range .settings.workloads }}{{ $custom = append $custom (pick . "group" "kind") }}{{ end }}
{{- $owners := list }}
{{- range concat (list (dict "group" "apps" "kind" "StatefulSet") (dict "group" "apps.kruise.io" "kind" "StatefulSet")) $custom }}
  {{- $inGroup := ternary `!o.apiVersion.contains("/")` (printf "o.apiVersion.startsWith(%s)" (printf "%s/" .group | toJson)) (empty .group) }}
  {{- $owners = append $owners (printf "o.kind == %s && %s" (toJson .kind) $inGroup) }}
{{- end }}
  - key: persistentPodState
    module: persistent-pod-state
    order: 4
    settings: {{ set (deepCopy .settings) "workloads" $custom | toJson }}
    pods: {{ printf `object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (%s))` (join " || " $owners) | toJson }}
    rules:
      - {apiGroups: [apps.kruise.io], apiVersions: ["*"], resources: [persistentpodstates], operations: [CREATE, UPDATE]}
    reads:
      - {apiVersion: {{ toJson $version }}, kind: PersistentPodState, group: {{ splitList "/" $version | first | toJson }}, resource: persistentpodstates, verbs: [get, list, watch]}
      {{- if .settings.releaseWhenNodeGone }}
      - {apiVersion: v1, kind: Node, group: "", resource: nodes, verbs: [get]}
      {{- end }}
{{- end }}{{ end }}

{{- with .Values.policies.delegatePod }}{{ if .enabled }}
  - key: delegatePod
    module: delegate-pod
    order: 5
    settings: {{ .settings | default dict | toJson }}
    rules:
      - {apiGroups: [multicluster.admiralty.io], apiVersions: [v1alpha1], resources: [podchaperons], operations: [CREATE]}
{{- end }}{{ end }}
{{- end -}}

{{/* One ClusterAdmissionPolicy. Takes root, name, module, settings, selector and policies. */}}
{{- define "podwright.admissionPolicy" -}}
{{- $values := .root.Values -}}
{{- $conditions := list }}{{ $rules := list }}{{ $reads := list }}
{{- range .policies }}
  {{- with .pods }}{{ $conditions = append $conditions . }}{{ end }}
  {{- $rules = concat $rules (.rules | default list) }}
  {{- range .reads }}{{ $reads = append $reads (pick . "apiVersion" "kind") }}{{ end }}
{{- end }}
{{- if $conditions }}
  {{- if $rules }}{{ $conditions = prepend $conditions `request.kind.kind != "Pod"` }}{{ end }}
  {{- $rules = prepend $rules (dict "apiGroups" (list "") "apiVersions" (list "v1") "resources" (list "pods") "operations" (list "CREATE")) }}
{{- end }}
{{- $excluded := concat (list "kube-system" $values.kubewarden.namespace .root.Release.Namespace) $values.excludedNamespaces | uniq }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: {{ .name | quote }}
  labels: {{- include "podwright.labels" .root | nindent 4 }}
spec:
  policyServer: {{ $values.kubewarden.policyServer | quote }}
  module: {{ printf "registry://%s" (include "podwright.reference" (list .root .module)) | quote }}
  mode: {{ $values.mode }}
  mutating: true
  {{- /* A policy that only watches must not block Pods while its server is down. */}}
  failurePolicy: {{ ternary "Ignore" "Fail" (eq $values.mode "monitor") }}
  backgroundAudit: false
  rules: {{- toYaml $rules | nindent 4 }}
  {{- /* Kubewarden 1.36 drops matchLabels, which would widen the policy to all namespaces. */}}
  namespaceSelector:
    matchExpressions: {{- prepend .selector (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $excluded) | toYaml | nindent 6 }}
  {{- if and $conditions (not (has "true" $conditions)) }}
  matchConditions:
    - name: opted-in
      expression: {{ join " || " $conditions | quote }}
  {{- end }}
  {{- with $reads }}
  contextAwareResources: {{- toYaml . | nindent 4 }}
  {{- end }}
  settings: {{- toYaml .settings | nindent 4 }}
{{- end -}}
