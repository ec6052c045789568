{{- define "podwright.controllerRules" -}}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, watch]}
  - {apiGroups: [apps, apps.kruise.io], resources: [statefulsets], verbs: [get, list, watch]}
  {{- range .Values.policies.persistentPodState.settings.workloads }}
  - {apiGroups: [{{ toJson .group }}], resources: [{{ toJson .resource }}], verbs: [get, list, watch]}
  {{- end }}
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
{{- end -}}

{{- if include "podwright.controller" . }}
{{- $name := printf "%s-controller" (include "podwright.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podwright.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podwright.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $name }}], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podwright.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- $rules := (include "podwright.controllerRules" . | fromYaml).rules }}
{{- include "podwright.clusterRole" (dict "root" . "name" $name "rules" $rules "account" $name "namespace" .Release.Namespace) }}
{{- end }}
