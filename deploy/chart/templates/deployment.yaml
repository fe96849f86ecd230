apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "poolwright.name" . | quote }}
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
      serviceAccountName: {{ include "poolwright.name" . | quote }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: poolwright
          image: "{{ required "set image.repository: no image is published" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run, --config, /etc/poolwright/config.yaml, --log-format, {{ .Values.logFormat | quote }}]
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/poolwright, readOnly: true}
      volumes:
        - name: config
          configMap: {name: {{ include "poolwright.name" . | quote }}}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
