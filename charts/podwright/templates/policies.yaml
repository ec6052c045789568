{{- $name := include "podwright.name" . }}
{{- $policies := (include "podwright.policies" . | fromYaml).policies | default list }}

{{- if .Values.combined }}
  {{- /* Each gate splits the namespaces in two, so that every request matches one policy at most. */}}
  {{- $parts := list (dict "name" $name "selector" list "policies" list) }}
  {{- range $policy := $policies }}
    {{- $split := list }}
    {{- range $part := $parts }}
      {{- $with := dict "name" $part.name "selector" $part.selector "policies" (append $part.policies $policy) }}
      {{- with $policy.gate }}
        {{- $_ := set $with "name" (printf "%s-%s" $part.name .name) }}
        {{- $_ := set $with "selector" (append $part.selector .when) }}
        {{- $split = append $split (set $part "selector" (append $part.selector .otherwise)) }}
      {{- end }}
      {{- $split = append $split $with }}
    {{- end }}
    {{- $parts = $split }}
  {{- end }}
  {{- range $parts }}
    {{- $settings := dict }}
    {{- range .policies }}{{ $_ := set $settings .key .settings }}{{ end }}
    {{- if $settings }}
      {{- include "podwright.admissionPolicy" (dict "root" $ "name" .name "module" "podwright" "settings" $settings "selector" .selector "policies" .policies) }}
    {{- end }}
  {{- end }}

{{- else }}
  {{- /* Webhooks run in name order, so the number keeps the combined module's order. */}}
  {{- range $policies }}
    {{- $selector := list }}
    {{- with .gate }}{{ $selector = list .when }}{{ end }}
    {{- include "podwright.admissionPolicy" (dict "root" $ "name" (printf "%s-%v-%s" $name .order .module) "module" .module "settings" .settings "selector" $selector "policies" (list .)) }}
  {{- end }}
{{- end }}
