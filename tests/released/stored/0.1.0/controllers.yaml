version: 1
listen: "127.0.0.1:8080"
metrics_listen: "127.0.0.1:8945"
dry_run: true
leader_election:
  enabled: false
  namespace: tools
  name: ours
  lease_duration: 30s
  renew_deadline: 20s
  retry_period: 5s
annotator:
  namespace_selector: "team in (web,batch),!frozen"
  all_pods: true
resizers:
- namespace: kube-system
  deployment: metrics-server
  container: metrics-server
  poll_period: 20s
  use_metrics: true
  nanny_config_map: metrics-server-config
  dry_run: true
  policy:
    cpu: 40m
    extra_cpu: 1m
    memory: 40Mi
    extra_memory: 4Mi
    storage: 1Gi
    extra_storage: 1Mi
    estimator: range
    acceptance_offset: 30
    recommendation_offset: 15
    requests_only: true
    scale_up_delay: 1m30s
    scale_down_delay: 10m
- deployment: exponential
  container: main
  policy:
    cpu: 1
    estimator: exponential
    threshold: 5
    min_cluster_size: 8
    scaling_mode: container-proportional
- {deployment: linear, container: main, policy: {memory: 1Gi, estimator: linear}}
