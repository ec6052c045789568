{{- define "podwright.name" -}}
{{- ternary .Release.Name (printf "%s-podwright" .Release.Name) (contains "podwright" .Release.Name) | trunc 28 | trimSuffix "-" -}}
{{- end -}}

{{- define "podwright.labels" -}}
app.kubernetes.io/name: podwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The reference of a module or image. Takes the root and a name. */}}
{{- define "podwright.reference" -}}
{{- $root := first . -}}
{{- $registry := required "set `registry` to where `make push` put the modules" $root.Values.registry -}}
{{ $registry }}/{{ last . }}:{{ $root.Values.tag | default (printf "v%s" $root.Chart.AppVersion) }}
{{- end -}}

{{/* Not empty if the controller is to run. Only OpenKruise itself serves CloneSets. */}}
{{- define "podwright.controller" -}}
{{- $enabled := .Values.controller.enabled | toString -}}
{{- $needed := and .Values.policies.persistentPodState.enabled (not (.Capabilities.APIVersions.Has "apps.kruise.io/v1alpha1/CloneSet")) -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") $needed) }}true{{ end -}}
{{- end -}}
