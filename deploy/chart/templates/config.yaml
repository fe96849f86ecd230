apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "poolwright.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
data:
  config.yaml: |
    version: 1
    listen: ":8080"
    leader_election:
      name: {{ include "poolwright.name" . | quote }}
      namespace: {{ .Release.Namespace | quote }}
    {{- if .Values.annotator.enabled }}
    annotator:
      namespace_selector: {{ .Values.annotator.namespaceSelector | toJson }}
      all_pods: {{ .Values.annotator.allPods | toJson }}
    {{- end }}
    {{- with .Values.resizers }}
    resizers:
      {{- range . }}
      - {{ merge (deepCopy .) (dict "namespace" $.Release.Namespace) | toJson }}
      {{- end }}
    {{- end }}
