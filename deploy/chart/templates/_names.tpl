{{- define "poolwright.name" -}}
{{- ternary .Release.Name (printf "%s-poolwright" .Release.Name) (contains "poolwright" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where two releases could meet. */}}
{{- define "poolwright.uniqueName" -}}
{{ include "poolwright.name" . }}-{{ .Release.Namespace }}
{{- end -}}

{{- define "poolwright.hasControllers" -}}
{{- if or .Values.annotator.enabled .Values.resizers .Values.evictionWebhook.enabled .Values.rebalance.enabled }}true{{ end -}}
{{- end -}}

{{- define "poolwright.selector" -}}
app.kubernetes.io/name: poolwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "poolwright.labels" -}}
{{ include "poolwright.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* A role and its binding, from (list $ name namespace rules account). No namespace means the cluster. */}}
{{- define "poolwright.grant" -}}
{{- $root := index . 0 }}{{ $name := index . 1 }}{{ $namespace := index . 2 }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- range $object := list $kind (printf "%sBinding" $kind) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $object }}
metadata:
  name: {{ $name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "poolwright.labels" $root | nindent 4 }}
{{- if eq $object $kind }}
rules: {{- index $ 3 | toYaml | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ index $ 4 | quote }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end -}}
