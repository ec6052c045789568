{{- if and (include "podwright.controller" .) .Values.controller.aggregateRoles }}
{{- /* Neither may write the status, which holds the records. */}}
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podwright.metadata" (dict "root" $ "name" (printf "%s-%s" (include "podwright.name" $) $role) "labels" (dict (printf "rbac.authorization.k8s.io/aggregate-to-%s" $role) "true")) }}
rules:
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: {{ toJson $verbs }}}
{{- end }}
{{- end }}
