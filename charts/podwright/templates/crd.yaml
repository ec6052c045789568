{{- $crd := .Files.Get "files/persistentpodstate-crd.yaml" | fromYaml }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- /* A release that takes the CRD over drops the annotation, and our next upgrade would delete the CRD. */}}
{{- $controller := lookup "apps/v1" "Deployment" .Release.Namespace (printf "%s-controller" (include "podwright.name" .)) }}
{{- $release := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live }}
{{- if and $release $controller (ne (dig "metadata" "annotations" "helm.sh/resource-policy" "" $live) "keep") }}
{{- fail (printf "this upgrade could delete every record; first run: kubectl annotate --overwrite crd/%s helm.sh/resource-policy=keep" $crd.metadata.name) }}
{{- end }}
{{- if and (include "podwright.controller" .) .Values.controller.installCRD }}
{{- /* One that OpenKruise left behind has the same schema, and Helm would refuse to take it over. */}}
{{- if or (not $live) (eq $release .Release.Name) }}
{{- /* Deleting the CRD would delete every record. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{ include "podwright.metadata" (dict "root" . "name" $crd.metadata.name "annotations" $keep) }}
{{ omit $crd "metadata" | toYaml }}
{{- end }}
{{- end }}
