{{- define "podwright.guardRules" -}}
clusterRules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
rules:
  # Its own Lease, and one for the budget of each workload that has failing Pods.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [{{ .reader }}], verbs: [create]}
{{- end -}}

{{- if include "podwright.guard" . }}
{{- $name := printf "%s-guard" (include "podwright.name" .) }}
{{- $reader := printf "%s-kubelet-reader" (include "podwright.name" .) }}
{{- /* A kubelet sees the token that it is shown, so it is shown one that can do nothing else. */}}
apiVersion: v1
kind: ServiceAccount
{{ include "podwright.metadata" (dict "root" . "name" $reader "namespaced" true) }}
automountServiceAccountToken: false
{{- include "podwright.role" (dict "root" . "name" $reader "rules" (list (dict "apiGroups" (list "") "resources" (list "nodes/metrics") "verbs" (list "get")))) }}

{{- $job := include "podwright.guardRules" (dict "reader" $reader) | fromYaml }}
{{- $args := list (printf "--lease=%s/%s" .Release.Namespace $name) (printf "--kubelet-account=%s/%s" .Release.Namespace $reader) }}
{{- with .Values.policies.livenessBackup.settings.backupAnnotation }}
  {{- $args = append $args (printf "--backup-annotation=%s" .) }}
{{- end }}
{{- if .Values.guard.kubeletInsecureTLS }}{{ $args = append $args "--kubelet-insecure-tls" }}{{ end }}
{{- with .Values.guard.kubeletCA }}
  {{- $args = append $args "--kubelet-ca=/etc/podwright/kubelet-ca.crt" }}
  {{- $job = merge $job (dict "configMap" $name "podAnnotations" (dict "checksum/kubelet-ca" (sha256sum .))) }}
---
apiVersion: v1
kind: ConfigMap
{{ include "podwright.metadata" (dict "root" $ "name" $name "namespaced" true) }}
data:
  kubelet-ca.crt: {{ toJson . }}
{{- end }}
{{- include "podwright.job" (mergeOverwrite (dict "root" . "name" $name "app" "podwright-guard" "job" "liveness" "args" $args "ports" .Values.networkPolicy.kubeletPorts) $job) }}
{{- end }}
