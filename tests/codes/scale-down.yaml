# Why nodes do not scale down.

not-underused:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, cpu: '3'}
  expect: {severity: info}

no-allocatable:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {node: new-0, status: {allocatable: null, capacity: null}}
  expect: {severity: warning}

not-autoscaled:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {groups: {old: {min: 0, max: 5}}}
  expect: {severity: warning}

group-minimum:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {groups: {old: {min: 1, max: 5}, new: {min: 0, max: 5}}}
  expect: {severity: warning}

cluster-minimum:
  run: blockers -o json -f cluster.json --autoscaler-flag cores-total=8:100
  objects:
    - {pod: web-0}
  expect: {severity: warning}

scale-down-disabled:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {node: old-0, annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}}
  expect: {severity: warning}

scale-down-off:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {autoscaler: --scale-down-enabled=false}
  expect: {severity: warning}

unready-kept:
  run: blockers -o json -f cluster.json --autoscaler-flag scale-down-unready-enabled=false
  objects:
    - {pod: web-0}
    - {node: new-0, status: {conditions: [{type: Ready, status: 'False'}]}}
  expect: {severity: warning}

cluster-unhealthy:
  run: blockers -o json -f cluster.json --autoscaler-flag ok-total-unready-count=0
  objects:
    - {pod: web-0}
    - {node: new-0, status: {conditions: [{type: Ready, status: 'False'}]}}
  expect: {severity: warning}

being-deleted:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    # The value is when the deletion began, and only a recent one counts.
    - {node: new-0, spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, value: '9999999999', effect: NoSchedule}]}}
  expect: {severity: info}

awaiting-completion:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: report-0, owner: Job, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion}}
  expect: {severity: info}

not-replicated:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, owner: none}
  expect: {severity: warning}

controller-not-found:
  run: blockers -o json -f cluster.json
  complete: [ReplicaSet]
  objects:
    - {pod: web-0}
  expect: {severity: warning}

too-few-replicas:
  run: blockers -o json -f cluster.json --autoscaler-flag min-replica-count=2
  objects:
    - {pod: web-0}
    - {replica_set: web}
  expect: {severity: warning}

system-pod:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: dns-0, metadata: {namespace: kube-system}}
  expect: {severity: warning}

local-storage:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}
  expect: {severity: warning}

budget-spent:
  run: blockers -o json -f cluster.json
  nodes: [old-0, old-1, new-0]
  objects:
    - {pod: web-0}
    - {pod: web-1, spec: {nodeName: old-1}}
    - {pod: big-0, cpu: '3', spec: {nodeName: new-0}}
    - {budget: web, spec: {maxUnavailable: 1}}
  expect: {severity: info}

no-place:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, spec: {nodeSelector: {kubernetes.io/hostname: old-0}}}
    - {pod: big-0, cpu: '3', spec: {nodeName: new-0}}
  expect: {severity: warning}

no-room-elsewhere:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: big-0, cpu: 3950m, spec: {nodeName: new-0}}
  expect: {severity: info}

annotation-misplaced:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, labels: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}
  expect: {severity: warning}

annotation-value:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'True'}}
  expect: {severity: warning}

flag-unreadable:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {autoscaler: --scale-down-utilization-threshold=$(THRESHOLD)}
  expect: {severity: warning}

daemonset-requests:
  run: blockers old-0 -f cluster.json
  objects:
    - {pod: agent-0, owner: DaemonSet, cpu: '3'}
  expect: {severity: warning}
