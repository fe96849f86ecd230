# Machine types, and the pools that a cluster should have.

unknown-machine-type:
  run: optimize -f example.json --machine-type e2-standart-4
  expect: {status: 2}

unknown-region:
  run: machines --region us-centrall
  expect: {status: 2}

pools-are-fine:
  run: optimize -o json -f cluster.json --machine-type e2-standard-4
  nodes: [old-0]
  objects:
    - &priced
      node: old-0
      labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}
    - {pod: web-0, cpu: '3'}
  expect: {severity: info}

pod-stays:
  run: optimize -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *priced
    - {pod: web-0, spec: {schedulerName: other}}
  expect: {severity: warning}

selects-pool:
  run: optimize -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *priced
    - {pod: web-0, spec: {nodeSelector: {cloud.google.com/gke-nodepool: old}}}
  expect: {severity: warning}

needs-toleration:
  run: optimize -o json -f cluster.json --arch arm64
  nodes: [old-0]
  objects:
    - *priced
    - {pod: web-0}
  expect: {severity: warning}

stays-on-demand:
  run: optimize -o json -f cluster.json --spot
  nodes: [old-0]
  objects:
    - *priced
    - {pod: web-0}
  expect: {severity: info}

machines-kept:
  run: optimize -o json -f cluster.json --machine-type e2-standard-2
  nodes: [old-0]
  objects:
    - node: old-0
      labels:
        node.kubernetes.io/instance-type: n2-standard-4
        topology.kubernetes.io/region: us-central1
        cloud.google.com/gke-local-ssd: 'true'
    - {pod: web-0}
  expect: {severity: info}

settings-not-carried:
  run: optimize -o json -f cluster.json
  nodes: [old-0]
  objects:
    - *priced
    - {pod: web-0}
  expect: {severity: warning}

nothing-to-plan:
  run: optimize -f cluster.json --machine-type e2-standard-4 --save-plan plan.json
  nodes: [old-0]
  objects:
    - *priced
    - {pod: web-0, cpu: '3'}
  expect: {status: 3}
