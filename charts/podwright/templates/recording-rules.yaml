{{- if and .Values.recordingRules.enabled (include "podwright.policies" . | fromJson).namespacePriority }}
{{- $name := include "podwright.name" . }}
{{- $policies := printf "clusterwide-%s-%s" (replace "." "[.]" $name) (ternary "priority(-proxy)?" "1-namespace-priority" .Values.combined) }}
{{- $pods := printf `policy_name=~"%s", resource_kind="Pod", request_origin="validate"` $policies }}
{{- /* Summed by instance, so that a restart still looks like a counter reset. */}}
{{- $sum := `sum by (job, instance, pod_namespace) (label_replace(kubewarden_policy_evaluations_total{%s%s}, "pod_namespace", "$1", "resource_namespace", "(.*)"))` }}
{{- $handled := "theatre_workloads_priority_injector_handle_total" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "podwright.metadata" (dict "root" . "name" $name "namespaced" true "labels" .Values.recordingRules.labels) }}
spec:
  groups:
    - name: podwright-theatre-counters
      rules:
        - record: {{ $handled }}
          expr: {{ printf $sum $pods "" | quote }}
        {{- range $counter, $only := dict "mutate" `accepted="true", mutated="true"` "skip" `accepted="true", mutated="false"` "errors" `accepted="false"` }}
        - record: theatre_workloads_priority_injector_{{ $counter }}_total
          expr: {{ printf "%s or 0 * %s" (printf $sum $pods (printf ", %s" $only)) $handled | quote }}
        {{- end }}
{{- end }}
