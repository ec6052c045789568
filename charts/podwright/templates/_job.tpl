{{/*
One job of podwright-controller, in a Deployment and under an account of its own. Takes root, name,
app, job, args, clusterRules and rules, and optionally configMap, ports and podAnnotations.
*/}}
{{- define "podwright.job" }}
{{- $root := .root }}{{ $values := $root.Values.controller }}
{{- $selector := dict "app.kubernetes.io/name" .app "app.kubernetes.io/instance" $root.Release.Name }}
{{- $labels := merge (dict "app.kubernetes.io/component" .job "app.kubernetes.io/part-of" "podwright") $selector }}
{{- $metadata := include "podwright.metadata" (dict "root" $root "name" .name "namespaced" true "labels" $labels) }}
---
apiVersion: v1
kind: ServiceAccount
{{ $metadata }}
{{- include "podwright.role" (dict "root" $root "name" .name "rules" .clusterRules) }}
{{- include "podwright.role" (dict "root" $root "name" .name "rules" .rules "namespaced" true) }}
---
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ include "podwright.labels" (dict "root" $root "labels" (merge (dict) $labels ($values.podLabels | default dict))) }}
      {{- with merge (dict) (.podAnnotations | default dict) ($values.podAnnotations | default dict) ($root.Values.commonAnnotations | default dict) }}
      annotations: {{ include "podwright.text" . }}
      {{- end }}
    spec:
      serviceAccountName: {{ .name }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      securityContext: {{ $values.podSecurityContext | default dict | toJson }}
      containers:
        - name: controller
          image: {{ $values.image | default (include "podwright.reference" (list $root "podwright-controller")) | quote }}
          args:
            - --jobs={{ .job }}
            - --listen=:8080
            {{- with $values.logLevel }}
            - {{ printf "--log=%s" . | quote }}
            {{- end }}
            {{- range .args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ $values.resources | default dict | toJson }}
          securityContext: {{ $values.securityContext | default dict | toJson }}
      {{- with .configMap }}
          volumeMounts:
            - {name: config, mountPath: /etc/podwright, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ . }}}}
      {{- end }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ $metadata }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ toJson $selector }}
{{- end }}
{{- if $root.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ $metadata }}
spec:
  podSelector:
    matchLabels: {{ toJson $selector }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http}]
      {{- with $root.Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress:
    - ports:
        {{- range concat $root.Values.networkPolicy.apiServerPorts (.ports | default list) }}
        - port: {{ int . }}
        {{- end }}
{{- end }}
{{- if $root.Values.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "podwright.metadata" (dict "root" $root "name" .name "namespaced" true "labels" $root.Values.podMonitor.labels) }}
spec:
  selector:
    matchLabels: {{ toJson $selector }}
  podMetricsEndpoints:
    {{- /* A gauge's namespace is that of the workload, not the controller's. */}}
    - {port: http, honorLabels: true}
{{- end }}
{{- end }}
