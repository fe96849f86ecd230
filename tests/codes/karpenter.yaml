# Nodes that Karpenter runs.

node-pool-not-capped:
  run: migrate old --to new -o json -f cluster.json
  objects:
    - &node
      node: old-0
      labels: &labels
        cloud.google.com/gke-nodepool: null
        karpenter.sh/nodepool: old
        karpenter.sh/capacity-type: on-demand
        node.kubernetes.io/instance-type: m5.xlarge
        topology.kubernetes.io/region: us-east-1
        topology.kubernetes.io/zone: us-east-1a
    - {pod: web-0}
  expect: {severity: warning}

node-pool-outranked:
  run: migrate old --to next -o json -f cluster.json
  objects:
    - *node
    - {pod: web-0}
    - {object: &pool {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: old}}}
    - {object: *pool, metadata: {name: next}}
    - {object: *pool, metadata: {name: favourite}, spec: {weight: 50}}
  expect: {severity: warning}

not-initialized:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0}
    - object: &claim {apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: old-a}}
      status: {nodeName: old-0, conditions: [{type: Initialized, status: Unknown}]}
  expect: {severity: warning}

consolidation-off:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0}
    - {object: *pool, spec: {disruption: {consolidationPolicy: WhenEmpty}}}
  expect: {severity: warning}

consolidate-after:
  run: blockers -o json -f cluster.json -f time.json
  files:
    time.json: '{"kind": "List", "poolwright": {"format": 1, "takenAt": "2026-01-01T12:10:00Z", "complete": []}, "items": []}'
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0}
    - {object: *pool, spec: {disruption: {consolidateAfter: 1h}}}
    - {object: *claim, status: {nodeName: old-0, lastPodEventTime: '2026-01-01T12:00:00Z'}}
  expect: {severity: info}

node-budget:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0}
    - {object: *pool, spec: {disruption: {budgets: [{nodes: '0'}]}}}
  expect: {severity: warning}

cheaper-node:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0}
    - {object: *pool, spec: {template: {spec: {requirements: [
        {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge]},
        {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}}
  expect: {severity: info}

no-cheaper-node:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0, cpu: '3'}
    - {object: *pool, spec: {template: {spec: {requirements: [
        {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge]},
        {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}}
  expect: {severity: info}

spot-to-spot:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - {node: old-0, labels: *labels, metadata: {labels: {karpenter.sh/capacity-type: spot}}}
    - {pod: web-0}
    - {object: *pool, spec: {template: {spec: {requirements: [
        {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge]},
        {key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}}}}
  expect: {severity: warning}

karpenter-unseen:
  run: blockers -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *node
    - {pod: web-0}
  expect: {severity: info}
