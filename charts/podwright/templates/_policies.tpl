{{/*
files/policies.json says which requests reach each policy, and what the policy reads. `make
generate` writes that file from the policies' Rust code. In it, $name stands for a setting.
*/}}

{{/* A policy's defaults under the user's settings, as JSON. Takes the root and an entry of that file. */}}
{{- define "podwright.resolved" -}}
{{- $resolved := deepCopy (last .).defaults -}}
{{- range $name, $value := dig (last .).key "settings" dict (first .).Values.policies }}
  {{- $_ := set $resolved $name $value }}
{{- end }}
{{- /* The rest of a workload's entry is for the controller. */}}
{{- with $resolved.workloads }}
  {{- $kinds := list }}
  {{- range . }}{{ $kinds = append $kinds (pick . "group" "kind") }}{{ end }}
  {{- $_ := set $resolved "workloads" $kinds }}
{{- end }}
{{- toJson $resolved -}}
{{- end -}}

{{/* Takes a text and the resolved settings, and gives the text or the setting that it names. */}}
{{- define "podwright.resolve" -}}
{{- ternary (get (last .) (trimPrefix "$" (first .))) (first .) (hasPrefix "$" (first .)) -}}
{{- end -}}

{{/* For each gate, the selector of the namespaces inside it and of those outside, as JSON. */}}
{{- define "podwright.gates" -}}
{{- $gates := dict }}
{{- range $policy := .Files.Get "files/policies.json" | fromJsonArray }}
  {{- with .gate }}
    {{- $key := include "podwright.resolve" (list .label (include "podwright.resolved" (list $ $policy) | fromJson)) }}
    {{- $sides := dict "inside" (dict "key" $key "operator" "Exists") "outside" (dict "key" $key "operator" "DoesNotExist") }}
    {{- with .value }}
      {{- $sides = dict "inside" (dict "key" $key "operator" "In" "values" (list .)) "outside" (dict "key" $key "operator" "NotIn" "values" (list .)) }}
    {{- end }}
    {{- $_ := set $gates .name $sides }}
  {{- end }}
{{- end }}
{{- toJson $gates -}}
{{- end -}}

{{/* The entries of the enabled policies by key, with their settings filled in, as JSON. */}}
{{- define "podwright.policies" -}}
{{- $policies := dict }}
{{- $isAutoOn := or (not (include "podwright.openKruise" .)) (eq (toString .Values.controller.enabled) "true") }}
{{- range $index, $policy := .Files.Get "files/policies.json" | fromJsonArray }}
  {{- $values := get $.Values.policies .key | default dict }}
  {{- if and $.Values.enabled (include "podwright.isOn" (list $values.enabled $isAutoOn)) }}
    {{- $resolved := include "podwright.resolved" (list $ .) | fromJson }}
    {{- $settings := dict }}{{ $reads := list }}{{ $pods := .pods | default "" }}
    {{- range $name, $value := $resolved }}
      {{- $pods = replace (printf "$%s" $name) (toJson $value) $pods }}
      {{- if hasKey ($values.settings | default dict) $name }}{{ $_ := set $settings $name $value }}{{ end }}
    {{- end }}
    {{- range .reads }}
      {{- if or (not .onlyIf) (eq (index $resolved (first .onlyIf) | toJson) (last .onlyIf)) }}
        {{- $reads = append $reads (set . "apiVersion" (include "podwright.resolve" (list .apiVersion $resolved))) }}
      {{- end }}
    {{- end }}
    {{- $own := dict "order" (add1 $index) "resolved" $resolved "settings" $settings "pods" $pods "reads" $reads }}
    {{- $_ := set $policies .key (merge $own (omit $policy "defaults" "pods" "reads")) }}
  {{- end }}
{{- end }}
{{- toJson $policies -}}
{{- end -}}

{{/*
Takes the root and a list of further expressions. It has no matchLabels, because Kubewarden 1.36
drops them, which would widen a policy to all namespaces.
*/}}
{{- define "podwright.namespaceSelector" -}}
{{- $values := (first .).Values -}}
{{- $excluded := concat (list "kube-system" $values.kubewarden.namespace (first .).Release.Namespace) ($values.excludedNamespaces | default list) | uniq -}}
{{- $all := prepend (last .) (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $excluded) -}}
{{- range $key, $value := ($values.namespaceSelector).matchLabels }}
  {{- $all = append $all (dict "key" $key "operator" "In" "values" (list $value)) }}
{{- end -}}
namespaceSelector:
  matchExpressions:
    {{- range concat $all (($values.namespaceSelector).matchExpressions | default list) }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}

{{/* One ClusterAdmissionPolicy. Takes root, name, selector and policies. */}}
{{- define "podwright.admissionPolicy" -}}
{{- $values := .root.Values -}}
{{- $conditions := list }}{{ $rules := list }}{{ $reads := list }}{{ $settings := dict }}{{ $failsClosed := false }}
{{- range .policies }}
  {{- with .pods }}{{ $conditions = append $conditions . }}{{ end }}
  {{- $rules = concat $rules .objects }}
  {{- range .reads }}{{ $reads = append $reads (pick . "apiVersion" "kind") }}{{ end }}
  {{- if $values.combined }}{{ $_ := set $settings .key .settings }}{{ else }}{{ $settings = .settings }}{{ end }}
  {{- $failsClosed = or $failsClosed .failsClosed }}
{{- end }}
{{- if $conditions }}
  {{- if $rules }}{{ $conditions = prepend $conditions `request.kind.kind != "Pod"` }}{{ end }}
  {{- $rules = prepend $rules (dict "apiGroups" (list "") "apiVersions" (list "v1") "resources" (list "pods") "operations" (list "CREATE")) }}
{{- end }}
{{- $module := ternary "podwright" (first .policies).module $values.combined }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
{{ include "podwright.metadata" . }}
spec:
  policyServer: {{ $values.kubewarden.policyServer | quote }}
  module: {{ printf "registry://%s" (include "podwright.reference" (list .root $module)) | quote }}
  mode: {{ $values.mode }}
  mutating: true
  failurePolicy: {{ ternary "Fail" "Ignore" (and $failsClosed (eq $values.mode "protect")) }}
  backgroundAudit: false
  rules:
    {{- range $rules }}
    - {{ toJson . }}
    {{- end }}
  {{- include "podwright.namespaceSelector" (list .root .selector) | nindent 2 }}
  {{- if and $conditions (not (has "true" $conditions)) }}
  matchConditions:
    - name: opted-in
      expression: >-
        {{- join " ||\n" $conditions | nindent 8 }}
  {{- end }}
  {{- with $reads }}
  contextAwareResources:
    {{- range . }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
  settings: {{- toYaml $settings | nindent 4 }}
{{- end -}}
