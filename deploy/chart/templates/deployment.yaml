{{- if include "poolwright.hasControllers" . }}
{{- $name := include "poolwright.name" . }}
{{- $hasWebhook := .Values.evictionWebhook.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "poolwright.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "poolwright.labels" . | nindent 8 }}
      annotations:
        # The file is read once, so a new one must restart the pods.
        checksum/config: {{ include (print $.Template.BasePath "/config.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name | quote }}
      {{- include "poolwright.podSpec" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "poolwright.selector" . | nindent 14 }}
      containers:
        - {{ include "poolwright.container" . | indent 10 | trim }}
          args: {{ concat (list "run" "--config" "/etc/poolwright/config.yaml" "--log-format" .Values.logFormat) .Values.extraArgs | toStrings | toJson }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if $hasWebhook }}
            - {name: webhook, containerPort: 8443}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          {{- if and $hasWebhook (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
          # It goes on answering until the API server has stopped calling it.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/poolwright, readOnly: true}
            {{- if $hasWebhook }}
            - {name: tls, mountPath: /etc/poolwright-tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $name | quote }}}
        {{- if $hasWebhook }}
        - name: tls
          secret: {secretName: "{{ $name }}-tls"}
        {{- end }}
{{- end }}
