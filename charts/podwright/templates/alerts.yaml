{{- $jobs := dict "placement" (include "podwright.controller" .) "liveness" (include "podwright.guard" .) }}
{{- if and .Values.alerts.enabled (or $jobs.placement $jobs.liveness) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "podwright.metadata" (dict "root" . "name" (printf "%s-alerts" (include "podwright.name" .)) "namespaced" true "labels" .Values.alerts.labels) }}
spec:
  groups:
    - name: podwright-alerts
      rules:
        {{- range $job, $isOn := $jobs }}{{ if $isOn }}
        - alert: PodwrightJobNotReady
          expr: absent(podwright_controller_job_ready{name="{{ $job }}"} == 1)
          for: 10m
          labels: {severity: warning, name: {{ $job }}}
          annotations:
            summary: No Pod of podwright's job {{ $job }} is ready. Run `podwright status`.
        {{- end }}{{ end }}
        {{- if $jobs.placement }}
        - alert: PodwrightPinnedPodPending
          expr: max by (namespace, workload) (podwright_controller_pinned_pending_pods) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "No Node can take a pinned Pod of {{ $labels.workload }}. Run `podwright pins -n {{ $labels.namespace }}`." | quote }}
        {{- end }}
        {{- if $jobs.liveness }}
        - alert: PodwrightRestartsPaused
          expr: max by (namespace, workload) (podwright_controller_restarts_paused) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ "Replacing Pods of {{ $labels.workload }} in {{ $labels.namespace }} does not cure their liveness probes. Look at what they depend on." | quote }}
        - alert: PodwrightKubeletsUnreadable
          expr: max(podwright_controller_unreadable_kubelets) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The guard cannot read some kubelets, so hung Pods on those Nodes restart late. Run `podwright status`.
        {{- end }}
{{- end }}
