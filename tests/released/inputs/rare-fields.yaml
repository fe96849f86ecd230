# Objects with the fields that a snapshot keeps and the example cluster lacks.
apiVersion: v1
kind: Node
metadata:
  name: rare
  deletionTimestamp: 2026-01-02T03:04:05Z
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.x-k8s.io/owner-name: rare
    topology.crane.io/topology-awareness: "true"
spec:
  unschedulable: true
  taints: [{key: a, value: b, effect: NoExecute, timeAdded: 2026-01-02T03:04:05Z}]
status:
  capacity: {nvidia.com/gpu: 1, ephemeral-storage: 10Gi}
  conditions: [{type: Ready, status: "False", reason: KubeletNotReady}]
---
apiVersion: v1
kind: Pod
metadata:
  name: rare
  namespace: rare
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    poolwright/added-safe-to-evict: v1
    karpenter.sh/do-not-disrupt: "true"
    kubernetes.io/config.mirror: abc
    controller.kubernetes.io/pod-deletion-cost: "5"
spec:
  nodeName: rare
  containers:
  - name: main
    resources: {limits: {cpu: 1}}
    ports: [{containerPort: 80, hostPort: 8080, hostIP: 127.0.0.1, protocol: UDP}]
  initContainers: [{name: sidecar, restartPolicy: Always, resources: {requests: {cpu: 1}}}]
  ephemeralContainers: [{name: debug}]
  resources: {requests: {cpu: 3}}
  overhead: {cpu: 10m}
  resourceClaims: [{name: gpu}]
  hostNetwork: true
  priority: 7
  priorityClassName: high
  restartPolicy: Never
  schedulerName: other
  schedulingGates: [{name: wait}]
  terminationGracePeriodSeconds: 5
  tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: a, operator: In, values: [b]}]
          matchFields: [{key: metadata.name, operator: In, values: [rare]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector: {matchExpressions: [{key: a, operator: NotIn, values: [b]}]}
        namespaces: [rare]
        namespaceSelector: {}
        topologyKey: zone
        matchLabelKeys: [a]
        mismatchLabelKeys: [b]
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {labelSelector: {matchLabels: {a: b}}, topologyKey: zone}
  topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: zone
    whenUnsatisfiable: DoNotSchedule
    labelSelector: {matchLabels: {a: b}}
    minDomains: 2
    nodeAffinityPolicy: Ignore
    nodeTaintsPolicy: Honor
    matchLabelKeys: [a]
  volumes:
  - {name: a, emptyDir: {medium: Memory}}
  - {name: b, hostPath: {}}
  - {name: c, persistentVolumeClaim: {claimName: rare}}
  - {name: d, ephemeral: {}}
  - {name: e, gcePersistentDisk: {}}
  - {name: f, awsElasticBlockStore: {}}
  - {name: g, azureDisk: {}}
  - {name: h, iscsi: {}}
  - {name: i, rbd: {}}
status:
  phase: Running
  startTime: 2026-01-02T03:04:05Z
  conditions: [{type: PodResizePending, status: "True", reason: Infeasible}]
  containerStatuses: [{name: main, resources: {requests: {cpu: 2}}, allocatedResources: {cpu: 2}}]
  initContainerStatuses: [{name: sidecar, resources: {requests: {cpu: 2}}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: rare, namespace: rare}
containers: [{name: main, usage: {cpu: 5m, memory: 1Mi}}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rare}
spec:
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: rare
  namespace: rare
  annotations: {pv.kubernetes.io/bind-completed: "yes"}
spec: {volumeName: rare, storageClassName: fast, accessModes: [ReadWriteOncePod]}
status: {phase: Bound}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rare, namespace: rare}
spec: {replicas: 0, paused: true, strategy: {type: Recreate}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: rare, namespace: rare}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: rare, namespace: rare}
spec: {replicas: 1}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: rare, namespace: rare}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rare}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: rare, namespace: rare}
spec: {selector: {}, minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow}
status: {disruptedPods: {rare: "2026-01-02T03:04:05Z"}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  namespace: rare
  annotations:
    meta.helm.sh/release-name: rare
    argocd.argoproj.io/tracking-id: rare
    resources.gardener.cloud/origin: rare
immutable: true
data: {priorities: "1: [a]"}
