{{- if and (include "podwright.controller" .) .Values.controller.installCRD }}
{{- $crd := .Files.Get "files/persistentpodstate-crd.yaml" | fromYaml }}
{{- /* One that OpenKruise left behind has the same schema, and Helm would refuse to take it over. */}}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- if or (not $live) (eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live) .Release.Name) }}
{{- /* Deleting the CRD would delete every record. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{ include "podwright.metadata" (dict "root" . "name" $crd.metadata.name "annotations" $keep) }}
{{ omit $crd "metadata" | toYaml }}
{{- end }}
{{- end }}
