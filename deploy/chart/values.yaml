image:
  # No image is published: build deploy/Dockerfile, push it, and name it here.
  repository: ""
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One acts, and the others stand by.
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

# text or json.
logFormat: json

resources:
  requests: {cpu: 10m, memory: 48Mi}
  limits: {memory: 256Mi}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
