{{- if include "poolwright.hasControllers" . }}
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
    {{- if .Values.evictionWebhook.enabled }}
    eviction_webhook:
      listen: ":8443"
      tls_cert_file: /etc/poolwright-tls/tls.crt
      tls_key_file: /etc/poolwright-tls/tls.key
      max_wait: {{ .Values.evictionWebhook.maxWait | quote }}
    {{- end }}
    {{- if .Values.rebalance.enabled }}
    rebalance: {{ omit .Values.rebalance "enabled" | toJson }}
    {{- end }}
{{- end }}
