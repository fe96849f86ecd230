# Targets that have no nodes yet, and what else a move changes.

unknown-target:
  run: migrate old --to nwe -o json -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: warning}

shape-unused:
  run: migrate old --to new --pool-shape new=e2-standard-8 -o json -f cluster.json
  objects:
    - {pod: web-0}
  expect: {severity: info}

platform-changes:
  run: migrate old --to new -o json -f cluster.json
  objects:
    - {node: old-0, labels: {kubernetes.io/arch: amd64}}
    - {node: new-0, labels: {kubernetes.io/arch: arm64}}
    - {pod: web-0}
  expect: {severity: warning}

preempts-pods:
  run: migrate old --to new -o json -f cluster.json
  objects:
    - {groups: {old: {min: 0, max: 1}, new: {min: 1, max: 1}}}
    - {pod: web-0, cpu: '3'}
    - {pod: filler-0, cpu: '3', spec: {nodeName: new-0, priority: -1}}
  expect: {severity: warning}

expendable-pods:
  run: migrate old --to new -o json -f cluster.json
  objects:
    - {pod: batch-0, cpu: '3', spec: {priority: -100}}
    - {pod: web-0, cpu: '3', spec: {nodeName: new-0}}
  expect: {severity: warning}

several-clusters:
  run: pools -f cluster.json -f example.json
  objects:
    - {node: old-0, labels: {topology.kubernetes.io/region: eu-west-2}}
  expect: {status: 2}

node-missing:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0, spec: {nodeName: gone-0}}
  expect: {severity: warning}

flag-value-ignored:
  run: blockers -o json -f cluster.json
  objects:
    - {pod: web-0}
    - {autoscaler: --skip-nodes-with-local-storage false}
  expect: {severity: warning}
