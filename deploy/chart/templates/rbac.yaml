{{- if include "poolwright.hasControllers" . }}
{{- $name := include "poolwright.name" . }}
{{- $unique := include "poolwright.uniqueName" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poolwright.labels" . | nindent 4 }}

{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") }}
{{- $hold := merge (dict "resourceNames" (list $name) "verbs" (list "get" "patch")) $leases }}
{{- /* Kubernetes cannot limit `create` to one name. */}}
{{- include "poolwright.grant" (list $ $name .Release.Namespace (list $hold (merge (dict "verbs" (list "create")) $leases)) $name) }}

{{- $cluster := list }}
{{- $core := dict "apiGroups" (list "") "verbs" (list "list" "watch") }}
{{- if .Values.annotator.enabled }}
  {{- $cluster = append $cluster (merge (dict "resources" (list "pods") "verbs" (list "get" "list" "watch" "patch")) $core) }}
  {{- if .Values.annotator.namespaceSelector }}
    {{- $cluster = append $cluster (merge (dict "resources" (list "namespaces")) $core) }}
  {{- end }}
{{- end }}
{{- range $index, $resizer := .Values.resizers }}
  {{- if .use_metrics }}
    {{- $cluster = append $cluster (dict "nonResourceURLs" (list "/metrics") "verbs" (list "get")) }}
  {{- else }}
    {{- $counted := ternary "pods" "nodes" (eq (dig "policy" "scaling_mode" "" .) "container-proportional") }}
    {{- $cluster = append $cluster (merge (dict "resources" (list $counted)) $core) }}
  {{- end }}
  {{- $verbs := ternary (list "get") (list "get" "patch") (not (empty .dry_run)) }}
  {{- $rules := list (dict "apiGroups" (list "apps") "resources" (list "deployments") "resourceNames" (list (required "a resizer needs a deployment" .deployment)) "verbs" $verbs) }}
  {{- with .nanny_config_map }}
    {{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list .) "verbs" (list "get")) }}
  {{- end }}
  {{- include "poolwright.grant" (list $ (printf "%s-resizer-%d" $unique $index) (.namespace | default $.Release.Namespace) $rules $name) }}
{{- end }}
{{- if .Values.evictionWebhook.enabled }}
  {{- $cluster = concat $cluster (list
    (merge (dict "resources" (list "nodes" "namespaces" "services" "persistentvolumeclaims")) $core)
    (merge (dict "apiGroups" (list "apps") "resources" (list "deployments")) $core)
    (merge (dict "apiGroups" (list "policy") "resources" (list "poddisruptionbudgets")) $core)
    (merge (dict "resources" (list "pods") "verbs" (list "get" "list" "watch" "patch")) $core)
    (merge (dict "resources" (list "pods/eviction" "events") "verbs" (list "create")) $core)) }}
{{- end }}
{{- if .Values.rebalance.enabled }}
  {{- $cluster = concat $cluster (include "poolwright.planRules" . | fromYamlArray) }}
  {{- $own := dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list "poolwright-rebalance" "poolwright-checkpoint-rebalance") "verbs" (list "get" "patch" "delete") }}
  {{- $system := list (merge (dict "resourceNames" (list "poolwright-rebalance" "poolwright-operations") "verbs" (list "get")) $own) }}
  {{- if not .Values.rebalance.dry_run }}
    {{- $cluster = concat $cluster (include "poolwright.runRules" . | fromYamlArray) }}
    {{- $system = append (include "poolwright.turnRules" . | fromYamlArray) $own }}
    {{- include "poolwright.grant" (list $ (print $name "-placeholders") .Release.Namespace (include "poolwright.placeholderRules" . | fromYamlArray) $name) }}
  {{- end }}
  {{- include "poolwright.grant" (list $ (print $unique "-rebalance") "kube-system" $system $name) }}
{{- end }}
{{- include "poolwright.grant" (list $ $unique "" (uniq $cluster) $name) }}
{{- else if not (or .Values.job.args .Values.job.plan) }}
  {{- fail "no controller is enabled: set annotator.enabled, evictionWebhook.enabled or rebalance.enabled, list resizers, or give a job" }}
{{- end }}
