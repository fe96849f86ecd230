# Plans of migrations.

budget-never-allows:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {budget: web, spec: {minAvailable: 1}}
  expect: {severity: error, status: 3}

overlapping-budgets:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {budget: web, spec: {maxUnavailable: 1}}
    - {budget: web, metadata: {name: second}, spec: {maxUnavailable: 1}}
  expect: {severity: error, status: 3}

bare-pod:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, owner: none}
  expect: {severity: error, status: 3}

do-not-evict:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}}
  expect: {severity: error, status: 3}

emptydir-data:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}
  expect: {severity: error, status: 3}

hostpath-data:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {volumes: [{name: data, hostPath: {path: /var/lib/web}}]}}
  expect: {severity: error, status: 3}

quorum:
  run: migrate old --to new -f cluster.json
  objects:
    - {stateful_set: db, spec: {replicas: 3}}
    - {pod: db-0, owner: StatefulSet}
    - {pod: db-1, owner: StatefulSet}
    - {pod: db-2, owner: StatefulSet, status: {conditions: [{type: Ready, status: 'False'}]}}
  expect: {severity: warning}

last-backend:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: policy-0, owner: StatefulSet}
    - {object: {kind: Service, metadata: {name: policy}, spec: {selector: {app: policy}}}}
    - object:
        kind: ValidatingWebhookConfiguration
        metadata: {name: policy}
        webhooks:
          - name: pods.policy.example
            clientConfig: {service: {namespace: default, name: policy}}
            rules: [{apiGroups: [''], operations: [CREATE], resources: [pods]}]
  expect: {severity: error, status: 3}

daemonset-left:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: ingress-0, owner: DaemonSet, spec: {hostNetwork: true, nodeSelector: {cloud.google.com/gke-nodepool: old}}}
  expect: {severity: error, status: 3}

volume-unattachable:
  run: migrate old --to new -f cluster.json
  nodes: [old-0, new-0, new-1]
  objects:
    - {pod: web-0, spec: {volumes: [{name: keys, csi: {driver: keys.example}}]}}
    - {object: {kind: CSINode, metadata: {name: new-0}, spec: {drivers: [{name: keys.example}]}}}
    - {object: {kind: CSINode, metadata: {name: new-1}, spec: {drivers: []}}}
  expect: {severity: error, status: 3}

eviction-responders:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {evictionResponders: [{name: example.com/handover}]}}
  expect: {severity: warning}

unschedulable:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {nodeSelector: {disk: ssd}}}
  expect: {severity: error, status: 3}

pinned-to-node:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {replica_set: web, template: {spec: {nodeName: old-0}}}
  expect: {severity: error, status: 3}

no-room:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: big-0, cpu: 3950m, spec: {nodeName: new-0}}
    - {groups: {old: {min: 0, max: 5}, new: {min: 0, max: 1}}}
  expect: {severity: error, status: 3}

pool-at-maximum:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: big-0, cpu: 3950m, spec: {nodeName: new-0}}
    - {groups: {old: {min: 0, max: 5}, new: {min: 0, max: 1}}}
  expect: {severity: error, status: 3}

surge-unsafe:
  run: migrate old --to new -f cluster.json --surge
  objects:
    - {deployment: web, spec: {strategy: {type: Recreate}}}
    - {replica_set: web, metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}
    - {pod: web-0}
  expect: {severity: error, status: 3}

budget-used-up:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: web-1, status: {conditions: [{type: Ready, status: 'False'}]}}
    - {budget: web, spec: {maxUnavailable: 1}}
  expect: {severity: warning}

budget-stale:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {budget: web, metadata: {generation: 2}, spec: {maxUnavailable: 1}, status: {observedGeneration: 1}}
  expect: {severity: warning}

budget-selects-nothing:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {budget: typo, spec: {maxUnavailable: 1}}
  expect: {severity: warning}

single-replica:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: warning}

job-interrupted:
  run: migrate old --to new -f cluster.json --force
  objects:
    - {pod: report-0, owner: Job}
  expect: {severity: warning}

owner-gone:
  run: migrate old --to new -f cluster.json
  complete: [ReplicaSet]
  objects:
    - {pod: web-0}
  expect: {severity: error, status: 3}

outside-targets:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {nodeSelector: {disk: ssd}}}
    - {node: fast-0, labels: {disk: ssd}}
  expect: {severity: warning}

tolerates-cordon:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {tolerations: [{operator: Exists}]}}
  expect: {severity: warning}

placement-unknown:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {schedulerName: custom}}
  expect: {severity: warning}

target-empty:
  run: migrate old --to new -f cluster.json
  nodes: [old-0]
  objects:
    - {pod: web-0}
  expect: {severity: warning}

target-cordoned:
  run: migrate old --to new -f cluster.json
  objects:
    - {node: new-0, spec: {unschedulable: true}}
  expect: {severity: warning}

scale-up-backoff:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: big-0, cpu: 3950m, spec: {nodeName: new-0}}
    - {groups: {old: {min: 0, max: 5}, new: {min: 0, max: 5, backoff: true}}}
  expect: {severity: warning}

node-not-ready:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {node: old-0, status: {conditions: [{type: Ready, status: 'False'}]}}
  expect: {severity: warning}

namespace-terminating:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {namespace: default, metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}}
  expect: {severity: warning}

slow-shutdown:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {terminationGracePeriodSeconds: 3600}}
  expect: {severity: warning}

shared-volume:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
    - {pod: web-1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
    - {object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}}, spec: {accessModes: [ReadWriteOnce], volumeName: data}}
  expect: {severity: error, status: 3}

not-checked:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: warning}

attach-limits-unchecked:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  expect: {severity: info}

needs-more-nodes:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: big-0, cpu: 3950m, spec: {nodeName: new-0}}
    - {groups: {old: {min: 0, max: 5}, new: {min: 0, max: 5}}}
  expect: {severity: info}

room-elsewhere:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: big-0, cpu: 3950m, spec: {nodeName: new-0}}
    - {node: other-0}
  expect: {severity: info}

pool-empty:
  run: migrate old --to new -f cluster.json
  nodes: [new-0]
  objects:
    - {groups: {old: {min: 0, max: 5}, new: {min: 0, max: 5}}}
  expect: {severity: info}

operator-budget:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: db-0, metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, controller: true}]}}
    - {budget: db, spec: {minAvailable: 1}}
  expect: {severity: warning}

job-awaited:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: report-0, metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: report, controller: true}]}}
    - {object: {kind: Job, metadata: {name: report}, spec: {backoffLimit: 0}}}
  expect: {severity: warning}

last-ready-replica:
  run: migrate old --to new -f cluster.json
  objects:
    - {pod: dns-0}
    - {pod: dns-1, status: {conditions: [{type: Ready, status: "False"}]}}
  expect: {severity: warning}

old-pool-stays:
  run: migrate old --to new -f cluster.json
  objects:
    - {groups: {old: {min: 1, max: 5}, new: {min: 0, max: 5}}}
  expect: {severity: warning}

balanced-groups:
  run: migrate old --to new -f cluster.json
  objects:
    - {autoscaler: --expander=priority --balance-similar-node-groups}
  expect: {severity: warning}

namespace-excluded:
  run: migrate old --to new --exclude-namespace default -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: info}

unknown-namespace:
  run: migrate old --to new --exclude-namespace defautl -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: error, status: 3}

lands-on-spot:
  run: migrate old --to new -f cluster.json
  nodes: [old-0, new-0, cheap-0]
  objects:
    - {node: cheap-0, labels: {cloud.google.com/gke-spot: 'true'}}
    - {pod: web-0}
  expect: {severity: info}
