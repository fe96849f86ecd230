image:
  # No image is published: build deploy/Dockerfile, push it, and name it here.
  repository: ""
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One acts, and the others stand by. All of them answer for the webhook.
replicas: 2

annotator:
  enabled: false
  # As for `kubectl -l`. Empty selects every namespace.
  namespaceSelector: ""
  # Also bare, Job, DaemonSet, mirror and finished pods.
  allPods: false

# Each as in the `resizers` of docs/reference/controllers.md. The namespace is the release's when absent.
resizers: []
#  - namespace: kube-system
#    deployment: metrics-server
#    container: metrics-server
#    policy: {cpu: 40m, extra_cpu: 1m, memory: 40Mi, extra_memory: 4Mi}

# Starts a Deployment's replacement before anybody evicts its only available pod.
evictionWebhook:
  enabled: false
  maxWait: 5m
  # The namespaces that it is called for. Empty selects all.
  namespaceSelector: {}
  servicePort: 443
  # Without cert-manager, the chart makes a certificate for ten years and keeps it through upgrades.
  # Tools that only render the chart, as Argo CD does, would make a new one each time.
  certManager:
    enabled: false
    # A self-signed Issuer is made when empty.
    issuerRef: {}

# Moves pods back to spot. The other keys are those of `rebalance` in docs/reference/controllers.md.
rebalance:
  enabled: false
#  schedule: "@every 10m"
#  dry_run: true

# One run as a Job, with a ServiceAccount of its own. Give one of the first two.
job:
  # Such as [migrate, old, --to, new].
  args: []
  # What --save-plan wrote: --set-file job.plan=plan.json
  plan: ""
  # How often a pod that has died is replaced.
  backoffLimit: 6

# Global flags for the controllers and the Job, such as --pool-label=team.
extraArgs: []

# text or json.
logFormat: json

# rebalance and the Job read the whole cluster, so a large one needs more memory.
resources:
  requests: {cpu: 10m, memory: 48Mi}
  limits: {memory: 256Mi}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
