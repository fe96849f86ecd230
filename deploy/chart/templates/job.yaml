{{- if or .Values.job.args .Values.job.plan }}
{{- if and .Values.job.args .Values.job.plan }}
  {{- fail "set job.args or job.plan, not both" }}
{{- end }}
{{- $account := printf "%s-job" (include "poolwright.name" .) }}
{{- $args := list "apply" "/etc/poolwright/plan.json" }}
{{- with .Values.job.args }}
  {{- if not (has (first .) (list "migrate" "drain" "rebalance" "rollback")) }}
    {{- fail "job.args must begin with migrate, drain, rebalance or rollback" }}
  {{- end }}
  {{- $args = append (without . "--yes" "-y") "--yes" }}
{{- end }}
{{- /* The name follows the work, so an upgrade that changes anything else does not run it again. */}}
{{- $name := printf "%s-%s" (include "poolwright.name" . | trunc 50 | trimSuffix "-") (list $args .Values.job.plan | toJson | sha256sum | trunc 8) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}

{{- $unique := printf "%s-job" (include "poolwright.uniqueName" .) }}
{{- $configMaps := dict "apiGroups" (list "") "resources" (list "configmaps") }}
{{- $steering := list
  (merge (dict "resourceNames" (list "cluster-autoscaler-priority-expander") "verbs" (list "patch" "delete")) $configMaps)
  (dict "apiGroups" (list "karpenter.sh") "resources" (list "nodepools") "verbs" (list "get" "patch")) }}
{{- $cluster := concat (include "poolwright.planRules" . | fromYamlArray) (include "poolwright.runRules" . | fromYamlArray) $steering }}
{{- /* A checkpoint is named after its operation, which a Role cannot know. */}}
{{- $system := append (include "poolwright.turnRules" . | fromYamlArray) (merge (dict "verbs" (list "get" "patch" "delete")) $configMaps) }}
{{- include "poolwright.grant" (list $ $unique "" $cluster $account) }}
{{- include "poolwright.grant" (list $ $unique "kube-system" $system $account) }}
{{- include "poolwright.grant" (list $ $account .Release.Namespace (include "poolwright.placeholderRules" . | fromYamlArray) $account) }}
{{- with .Values.job.plan }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" $ | nindent 4 }}
data:
  plan.json: {{ toJson . }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}
spec:
  backoffLimit: {{ .Values.job.backoffLimit }}
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # A brake, bad input and a refused plan are for a person to look at. A pod that dies is replaced.
      - action: FailJob
        onExitCodes: {operator: In, values: [1, 2, 3]}
  template:
    metadata:
      labels:
        # The webhook's Service must not select it.
        app.kubernetes.io/name: poolwright-job
        app.kubernetes.io/instance: {{ .Release.Name | quote }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $account | quote }}
      {{- include "poolwright.podSpec" . | nindent 6 }}
      containers:
        - {{ include "poolwright.container" . | indent 10 | trim }}
            - {name: POOLWRIGHT_JOB, value: "1"}
          args: {{ concat $args .Values.extraArgs | toStrings | toJson }}
          {{- if .Values.job.plan }}
          volumeMounts:
            - {name: plan, mountPath: /etc/poolwright, readOnly: true}
      volumes:
        - name: plan
          configMap: {name: {{ $name | quote }}}
          {{- end }}
{{- end }}
