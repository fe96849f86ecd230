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
---
apiVersion: v1
kind: Node
metadata:
  name: rarer
  annotations: {machine.openshift.io/machine: a/b, oci.oraclecloud.com/node-pool-id: rare}
spec: {providerID: "aws:///us-east-1a/i-1"}
status: {nodeInfo: {kubeletVersion: v1.34.3}}
---
apiVersion: v1
kind: Pod
metadata:
  name: rarer
  namespace: rare
  annotations: {batch.kubernetes.io/job-index-failure-count: "1"}
spec:
  preemptionPolicy: Never
  schedulingGroup: {podGroupName: rare}
  volumes:
  - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}
status:
  containerStatuses:
  - name: main
    restartCount: 3
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: 2026-01-02T03:04:05Z}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: rarer, namespace: rare}
spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}
status: {updateRevision: rarer-1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: rarer, namespace: rare}
spec:
  backoffLimit: 2
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
    - {action: FailJob, onExitCodes: {operator: In, values: [42]}}
status: {failed: 1}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: rarer, namespace: rare}
spec: {scaleTargetRef: {kind: StatefulSet, name: rarer}, minReplicas: 2, maxReplicas: 5}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rarer}
spec:
  storageClassName: fast
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  volumeMode: Block
  claimRef: {namespace: rare, name: rarer}
  csi: {driver: ebs.csi.aws.com}
  gcePersistentDisk: {pdName: a}
  awsElasticBlockStore: {volumeID: a}
  azureDisk: {diskName: a}
status: {phase: Available}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: rarer
  namespace: rare
  annotations: {volume.kubernetes.io/selected-node: rarer}
spec: {volumeMode: Block, resources: {requests: {storage: 1Gi}}, selector: {matchLabels: {a: b}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fast
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: rarer}
spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 25}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: ebs.csi.aws.com}
spec: {storageCapacity: true}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: rare}
spec:
  template:
    metadata: {labels: {a: b}}
    spec:
      requirements: [{key: a, operator: In, values: [b, c], minValues: 2}]
      taints: [{key: a, effect: NoSchedule}]
      startupTaints: [{key: b, effect: NoSchedule}]
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: rare}
      expireAfter: 720h
      terminationGracePeriod: 1h
  limits: {cpu: 100}
  weight: 10
  replicas: 1
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 1m
    budgets: [{nodes: "0", reasons: [Empty], schedule: "0 9 * * *", duration: 8h}]
status:
  resources: {cpu: 4}
  conditions: [{type: Ready, status: "False", reason: A, lastTransitionTime: 2026-01-02T03:04:05Z}]
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: rare, labels: {karpenter.sh/nodepool: rare}}
spec: {expireAfter: 720h, terminationGracePeriod: 1h}
status:
  nodeName: rarer
  providerID: "aws:///us-east-1a/i-1"
  capacity: {cpu: 4}
  allocatable: {cpu: 3}
  lastPodEventTime: 2026-01-02T03:04:05Z
  conditions: [{type: Consolidatable, status: "True", lastTransitionTime: 2026-01-02T03:04:05Z}]
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: rare-machines
  namespace: rare
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
    capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
spec: {template: {spec: {failureDomain: a}}}
---
nodegroup:
  nodegroupName: described
  nodegroupArn: arn:aws:eks:us-east-1:123456789012:nodegroup/rare/described/1
  version: "1.34"
  instanceTypes: [m7i.large]
  diskSize: 50
  capacityType: SPOT
  labels: {a: b}
  taints: [{key: a, value: b, effect: NO_SCHEDULE}]
  scalingConfig: {minSize: 1, maxSize: 5}
  resources: {autoScalingGroups: [{name: eks-described-1}]}
