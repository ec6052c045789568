{{- /* Helm installs these before the policies, whose lists would otherwise wait for them. */}}
{{- $roles := dict }}
{{- range include "podwright.policies" . | fromJson }}
  {{- $name := printf "%s-%s-reads" (include "podwright.name" $) (ternary "policy" .module $.Values.combined) }}
  {{- range .reads }}
    {{- $group := regexReplaceAll "/?[^/]*$" .apiVersion "" }}
    {{- $rule := dict "apiGroups" (list $group) "resources" (list .plural) "verbs" .verbs }}
    {{- $_ := set $roles $name (append (get $roles $name | default list) $rule) }}
  {{- end }}
{{- end }}
{{- range $name, $rules := $roles }}
  {{- include "podwright.role" (dict "root" $ "name" $name "rules" $rules "account" $.Values.kubewarden.serviceAccount "accountNamespace" $.Values.kubewarden.namespace) }}
{{- end }}
