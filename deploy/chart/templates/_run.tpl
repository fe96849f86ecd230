{{/* What a plan reads. */}}
{{- define "poolwright.planRules" -}}
- {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- apiGroups: [""]
  resources: [namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims]
  verbs: [list]
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list]}
- {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers], verbs: [list]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list]
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list]}
- {apiGroups: [karpenter.sh], resources: [nodepools, nodeclaims], verbs: [list]}
- {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinesets], verbs: [list]}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-priority-expander, cluster-autoscaler-status]
  verbs: [get]
{{- end -}}

{{/* What every run writes across the cluster. */}}
{{- define "poolwright.runRules" -}}
- {apiGroups: [""], resources: [nodes, pods], verbs: [get, patch]}
- {apiGroups: [""], resources: [pods/eviction, events], verbs: [create]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, create, delete]}
{{- end -}}

{{/* In kube-system: the turn and the log. Kubernetes cannot limit `create` to one name. */}}
{{- define "poolwright.turnRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [poolwright-run], verbs: [get, patch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [poolwright-operations], verbs: [get, patch]}
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
{{- end -}}

{{/* In the release's namespace, which is the only one where it may create or delete a pod. */}}
{{- define "poolwright.placeholderRules" -}}
- {apiGroups: [""], resources: [pods], verbs: [create, delete]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
{{- end -}}
