{{- $name := include "podwright.name" . }}
{{- $enabled := include "podwright.policies" . | fromJson }}
{{- $gates := include "podwright.gates" . | fromJson }}

{{- $shared := list }}
{{- range .Files.Get "files/policies.json" | fromJsonArray }}
  {{- with get $enabled .key }}
    {{- if and $.Values.combined .pods }}
      {{- $shared = append $shared . }}
    {{- else }}
      {{- /* Webhooks run in name order, so the number keeps the combined module's order. */}}
      {{- $selector := list }}
      {{- with .gate }}{{ $selector = list (get $gates .name).inside }}{{ end }}
      {{- include "podwright.admissionPolicy" (dict "root" $ "name" (printf "%s-%v-%s" $name .order .module) "selector" $selector "policies" (list .)) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /*
The gates split the namespaces into parts, so that a Pod matches one policy at most. The split is
the same whichever policies are on, because Kubewarden removes a webhook at once but widens one
only after a rollout.
*/}}
{{- $parts := list list }}
{{- range $gate, $_ := $gates }}
  {{- range $parts }}{{ $parts = append $parts (append . $gate) }}{{ end }}
{{- end }}
{{- range $inside := $parts }}
  {{- $selector := list }}
  {{- range $gate, $sides := $gates }}
    {{- $selector = append $selector (ternary $sides.inside $sides.outside (has $gate $inside)) }}
  {{- end }}
  {{- $reached := list }}
  {{- range $shared }}
    {{- if or (not .gate) (has .gate.name $inside) }}{{ $reached = append $reached . }}{{ end }}
  {{- end }}
  {{- if $reached }}
    {{- include "podwright.admissionPolicy" (dict "root" $ "name" (prepend $inside $name | join "-") "selector" $selector "policies" $reached) }}
  {{- end }}
{{- end }}
