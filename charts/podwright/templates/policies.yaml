{{- $name := include "podwright.name" . }}
{{- $policies := (include "podwright.policies" . | fromYaml).policies | default list }}
{{- $gates := include "podwright.gates" . | fromYaml }}

{{- if .Values.combined }}
  {{- /*
  The gates split the namespaces in four, so that a request matches one policy at most. The
  split is the same whichever policies are on: Kubewarden removes a webhook at once but widens
  one only after a rollout, and in between StatefulSet Pods would be created unplaced.
  */}}
  {{- range $inside := list list (list "priority") (list "proxy") (list "priority" "proxy") }}
    {{- $selector := list }}
    {{- range $gate, $sides := $gates }}
      {{- $selector = append $selector (ternary $sides.inside $sides.outside (has $gate $inside)) }}
    {{- end }}
    {{- $reached := list }}{{ $settings := dict }}
    {{- range $policies }}
      {{- if or (not .gate) (has .gate $inside) }}
        {{- $reached = append $reached . }}
        {{- $_ := set $settings .key .settings }}
      {{- end }}
    {{- end }}
    {{- if $reached }}
      {{- include "podwright.admissionPolicy" (dict "root" $ "name" (prepend $inside $name | join "-") "module" "podwright" "settings" $settings "selector" $selector "policies" $reached) }}
    {{- end }}
  {{- end }}

{{- else }}
  {{- /* Webhooks run in name order, so the number keeps the combined module's order. */}}
  {{- range $policies }}
    {{- $selector := list }}
    {{- with .gate }}{{ $selector = list (get $gates .).inside }}{{ end }}
    {{- include "podwright.admissionPolicy" (dict "root" $ "name" (printf "%s-%v-%s" $name .order .module) "module" .module "settings" .settings "selector" $selector "policies" (list .)) }}
  {{- end }}
{{- end }}
