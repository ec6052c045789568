{{- define "podwright.name" -}}
{{- $derived := ternary .Release.Name (printf "%s-podwright" .Release.Name) (contains "podwright" .Release.Name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 28 | trimSuffix "-" -}}
{{- end -}}

{{/* As JSON. Takes root, and optionally labels, which come first. */}}
{{- define "podwright.labels" -}}
{{- $ours := dict
  "app.kubernetes.io/name" "podwright"
  "app.kubernetes.io/instance" .root.Release.Name
  "app.kubernetes.io/version" .root.Chart.AppVersion
  "app.kubernetes.io/managed-by" .root.Release.Service -}}
{{- merge (dict) (.labels | default dict) $ours (.root.Values.commonLabels | default dict) | toJson -}}
{{- end -}}

{{/*
A user's free text, as JSON. YAML would read a bare U+0085 as a space, and `toYaml` gives nothing at
all for text that it cannot write.
*/}}
{{- define "podwright.text" -}}
{{- toJson . | replace "\u0085" "\\u0085" -}}
{{- end -}}

{{/* Takes root and name, and optionally namespaced, labels and annotations. */}}
{{- define "podwright.metadata" -}}
metadata:
  name: {{ .name | quote }}
  {{- if .namespaced }}
  namespace: {{ .root.Release.Namespace | quote }}
  {{- end }}
  labels: {{ include "podwright.labels" . }}
  {{- with merge (dict) (.annotations | default dict) (.root.Values.commonAnnotations | default dict) }}
  annotations: {{ include "podwright.text" . }}
  {{- end }}
{{- end -}}

{{/* The reference of a module or image. Takes the root and a name. */}}
{{- define "podwright.reference" -}}
{{- $root := first . }}{{ $name := last . -}}
{{- $registry := required "set `registry`, or `podwright.registry` in a parent chart, to where `make push` put the modules" $root.Values.registry -}}
{{- with get ($root.Values.digests | default dict) $name -}}
{{ $registry }}/{{ $name }}@{{ . }}
{{- else -}}
{{ $registry }}/{{ $name }}:{{ $root.Values.tag | default (printf "v%s" $root.Chart.AppVersion) }}
{{- end -}}
{{- end -}}

{{/* Not empty if a switch is on. Takes true, false or "auto", and what "auto" stands for. */}}
{{- define "podwright.isOn" -}}
{{- $switch := first . | toString -}}
{{- if or (eq $switch "true") (and (eq $switch "auto") (last .)) }}true{{ end -}}
{{- end -}}

{{/* Not empty if the cluster runs OpenKruise, since nothing else serves CloneSets. */}}
{{- define "podwright.openKruise" -}}
{{- if .Capabilities.APIVersions.Has "apps.kruise.io/v1alpha1/CloneSet" }}true{{ end -}}
{{- end -}}

{{/* Not empty if the controller is to run. */}}
{{- define "podwright.controller" -}}
{{- $placing := (include "podwright.policies" . | fromJson).persistentPodState -}}
{{- if .Values.enabled -}}
{{- include "podwright.isOn" (list .Values.controller.enabled (and $placing (not (include "podwright.openKruise" .)))) -}}
{{- end -}}
{{- end -}}

{{/* Not empty if the guard is to run. */}}
{{- define "podwright.guard" -}}
{{- $probes := dig "livenessBackup" "resolved" "probes" "" (include "podwright.policies" . | fromJson) -}}
{{- if and .Values.enabled (eq .Values.mode "protect") -}}
{{- include "podwright.isOn" (list .Values.guard.enabled (eq $probes "Hold")) -}}
{{- end -}}
{{- end -}}

{{/*
A role and its binding. Takes root, name and rules, and optionally namespaced. The account is the
one of that name in the release's namespace, unless account and accountNamespace are given.
*/}}
{{- define "podwright.role" }}
{{- $kind := ternary "Role" "ClusterRole" (.namespaced | default false) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "podwright.metadata" . }}
rules:
  {{- range .rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "podwright.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ .account | default .name | quote }}
    namespace: {{ .accountNamespace | default .root.Release.Namespace | quote }}
{{- end }}
