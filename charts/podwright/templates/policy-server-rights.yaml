{{- /* Helm installs these before the policies. A list without its rights would wait forever. */}}
{{- $rules := list }}
{{- range (include "podwright.policies" . | fromYaml).policies }}
  {{- range .reads }}
    {{- $rules = append $rules (dict "apiGroups" (list .group) "resources" (list .resource) "verbs" .verbs) }}
  {{- end }}
{{- end }}
{{- if $rules }}
  {{- $name := printf "%s-policy-reads" (include "podwright.name" .) }}
  {{- include "podwright.clusterRole" (dict "root" . "name" $name "rules" $rules "account" .Values.kubewarden.serviceAccount "namespace" .Values.kubewarden.namespace) }}
{{- end }}
