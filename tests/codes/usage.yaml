# Requests by usage, and scenarios.

prometheus-refused:
  run: rightsize -f example.json --history 1h --prometheus $CATALOG
  catalog: [{refuse: 403}]
  expect: {status: 1}

usage-unknown:
  run: rightsize -o json -f cluster.json
  objects:
    - {pod: web-0}
    - &sample
      object: {kind: PodMetrics, metadata: {name: web-0}, containers: [{name: main, usage: {cpu: 10m, memory: 50Mi}}]}
  expect: {severity: warning}

oom-killed:
  run: rightsize -o json -f cluster.json
  objects:
    - pod: web-0
      spec: {containers: [{name: main, resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi}}}]}
      status: {containerStatuses: [{name: main, restartCount: 1, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}
    - *sample
  expect: {severity: warning}

best-effort:
  run: rightsize -o json -f cluster.json
  objects:
    - {pod: web-0, spec: {containers: [{name: main}]}}
    - *sample
  expect: {severity: warning}

manifest-ignored:
  run: cost -o json -f example.json -f search.yaml
  files:
    search.yaml: '{kind: Deployment, metadata: {name: search}, spec: {template: {spec: {containers: [{name: main}]}}}}'
  expect: {severity: warning}

stays-down:
  run: what-if -o json -f cluster.json --lose-nodes 1
  objects:
    - {pod: debug, owner: none}
  expect: {severity: error, status: 3}

stays-pending:
  run: what-if -o json -f cluster.json --lose-nodes 1
  objects:
    - {pod: web-0, cpu: '3'}
    - {pod: web-1, cpu: '3', spec: {nodeName: new-0}}
    - {groups: {other: {min: 0, max: 1}}}
  expect: {severity: error, status: 3}

down-at-once:
  run: what-if -o json -f cluster.json --lose-nodes 1
  objects:
    - {pod: web-0}
  expect: {severity: warning}
