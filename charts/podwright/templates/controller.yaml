{{- if include "podwright.controller" . }}
{{- $name := printf "%s-controller" (include "podwright.name" .) }}
{{- $workloads := list }}
{{- range .Values.policies.persistentPodState.settings.workloads }}
  {{- $workloads = append $workloads (pick . "group" "version" "kind") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podwright.labels" . | nindent 4 }}
data:
  PPS_Watch_Custom_Workload_WhiteList: {{ dict "workloads" $workloads | toJson | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podwright.labels" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: podwright
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
  template:
    metadata:
      labels: {{- include "podwright.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      imagePullSecrets: {{ toJson .Values.controller.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.controller.nodeSelector }}
      tolerations: {{ toJson .Values.controller.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ .Values.controller.image | default (include "podwright.reference" (list . "podwright-controller")) | quote }}
          args:
            - --listen=0.0.0.0:8080
            - --config-map={{ .Release.Namespace }}/{{ $name }}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.controller.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- end }}
