{{- if .Values.evictionWebhook.enabled }}
{{- $name := include "poolwright.name" . }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $certManager := .Values.evictionWebhook.certManager }}
{{- $authority := "" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
spec:
  selector: {{- include "poolwright.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.evictionWebhook.servicePort }}, targetPort: webhook}
{{- if $certManager.enabled }}
{{- if not $certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
spec:
  secretName: "{{ $name }}-tls"
  dnsNames: [{{ $host | quote }}]
  issuerRef: {{ $certManager.issuerRef | default (dict "kind" "Issuer" "name" $name) | toJson }}
{{- else }}
{{- /* An upgrade keeps the certificate, or the API server would distrust the pods for a while. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (print $name "-tls")).data }}
{{- if not (and $data (index $data "ca.crt")) }}
  {{- $ca := genCA $name 3650 }}
  {{- $pair := genSignedCert $name nil (list $host) 3650 $ca }}
  {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $authority = index $data "ca.crt" }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: "{{ $name }}-tls"
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
data: {{ toJson $data }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "poolwright.uniqueName" . | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
  {{- if $certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: "{{ .Release.Namespace }}/{{ $name }}"
  {{- end }}
webhooks:
  - name: surge.evictions.poolwright
    clientConfig:
      service:
        namespace: {{ .Release.Namespace | quote }}
        name: {{ $name | quote }}
        port: {{ .Values.evictionWebhook.servicePort }}
        path: /evictions
      {{- with $authority }}
      caBundle: {{ quote . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction], scope: Namespaced}
    namespaceSelector: {{ toJson .Values.evictionWebhook.namespaceSelector }}
    # While it is down, evictions go as they would without it.
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
{{- end }}
