# Why `rebalance` leaves a node.

no-spot-pool:
  run: rebalance -f cluster.json
  expect: {severity: warning}

node-kept:
  run: rebalance -f cluster.json
  objects:
    - &spot {node: new-0, labels: {cloud.google.com/gke-spot: 'true'}}
    - {node: old-0, spec: {unschedulable: true}}
    - {pod: web-0}
  expect: {severity: info}

needs-on-demand:
  run: rebalance -f cluster.json
  objects: [*spot, {pod: web-0}]
  expect: {severity: info}

cannot-empty:
  run: rebalance --exclude-namespace default -f cluster.json
  objects: [*spot, {pod: web-0}]
  expect: {severity: info}

saves-too-little:
  run: rebalance --min-saving 50 --prices - -f cluster.json
  stdin: "item,hourly,spot_hourly\npool/old,0.05,\npool/new,,0.01\n"
  objects: [*spot, {pod: web-0}, {pod: web-1}]
  expect: {severity: info}

left-for-later:
  run: rebalance -f cluster.json
  objects:
    - *spot
    - {node: old-0, metadata: {creationTimestamp: '2026-01-01T00:00:00Z'}}
    - {pod: web-0}
    - {pod: web-1}
  expect: {severity: info}
