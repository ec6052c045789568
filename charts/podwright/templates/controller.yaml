{{- define "podwright.controllerRules" -}}
clusterRules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, watch]}
  - {apiGroups: [apps, apps.kruise.io], resources: [statefulsets], verbs: [get, list, watch]}
  {{- range .settings.workloads }}
  - {apiGroups: [{{ toJson .group }}], resources: [{{ toJson .resource }}], verbs: [get, list, watch]}
  {{- end }}
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  {{- if .evicts }}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- end }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ .name }}], verbs: [list, watch]}
{{- end -}}

{{- if include "podwright.controller" . }}
{{- $name := printf "%s-controller" (include "podwright.name" .) }}
{{- $settings := .Values.policies.persistentPodState.settings }}
{{- $evicts := and $settings.releaseWhenNodeGone (eq .Values.mode "protect") }}
{{- $workloads := list }}
{{- range $settings.workloads }}
  {{- $workloads = append $workloads (pick . "group" "version" "kind") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
{{ include "podwright.metadata" (dict "root" . "name" $name "namespaced" true) }}
data:
  PPS_Watch_Custom_Workload_WhiteList: {{ dict "workloads" $workloads | toJson | quote }}
{{- $args := list (printf "--config-map=%s/%s" .Release.Namespace $name) }}
{{- if $evicts }}{{ $args = append $args "--release-when-node-gone" }}{{ end }}
{{- $job := include "podwright.controllerRules" (dict "name" $name "settings" $settings "evicts" $evicts) | fromYaml }}
{{- include "podwright.job" (mergeOverwrite (dict "root" . "name" $name "app" "podwright" "job" "placement" "args" $args) $job) }}
{{- end }}
