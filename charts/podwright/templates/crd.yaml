{{- if and (include "podwright.controller" .) .Values.controller.installCRD }}
{{- $crd := .Files.Get "files/persistentpodstate-crd.yaml" | fromYaml }}
{{- /* Deleting the CRD would delete every record. */}}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false") }}
{{- toYaml $crd }}
{{- end }}
