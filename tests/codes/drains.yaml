# Findings and failures of a live drain.

pods-stay:
  run: |
    migrate old --to new --yes --soak 0
    undo
  expect: {severity: info}

eviction-refused:
  run: migrate old --to new --yes --soak 0
  objects:
    - {stateful_set: db}
  proxy: [{path: /eviction, refuse: 422}]
  expect: {severity: error, status: 1, on_stderr: true}

pods-remain:
  run: migrate old --to new --yes --soak 0
  objects:
    - {stateful_set: db}
  proxy: [{path: /eviction, refuse: 422}]
  expect: {status: 1}

eviction-deferred:
  run: migrate old --to new --yes --timeout 3s
  objects:
    - {stateful_set: db}
  proxy: [{path: /eviction, refuse: 429}]
  expect: {severity: error, status: 1, on_stderr: true}

pod-skipped:
  run: migrate old --to new --yes --skip-blocked --timeout 3s
  objects:
    - {stateful_set: db}
    - {pod: web-0, owner: none}
  proxy: [{path: /eviction, refuse: 429}]
  expect: {severity: warning, status: 1, on_stderr: true}

replacements-starting:
  run: |
    kubectl patch statefulset db -p '{"spec": {"template": {"metadata": {"labels": {"kubelet.test/never-ready": ""}}}}}'
    kubectl wait statefulset db --for jsonpath={.status.observedGeneration}=2
    migrate old --to new --yes --no-wait
  objects:
    - {stateful_set: db, spec: {updateStrategy: {type: OnDelete}}}
  expect: {severity: info}

no-capacity:
  run: migrate old --to spot --yes --timeout 0 --capacity-timeout 1s
  objects:
    - {stateful_set: db}
  expect: {status: 1}

reserve-refused:
  run: migrate old --to spot --yes --soak 0
  objects:
    - {stateful_set: db}
  proxy: [{path: /default/pods, method: POST, refuse: 403}]
  expect: {severity: warning}

replacement-unhealthy:
  run: migrate old --to new --yes
  objects:
    - {stateful_set: db}
    - {node: new-0, labels: {kubelet.test/crash-loop: ""}}
  expect: {status: 1}

deadline:
  run: drain --pool old --batch 1 --yes --deadline 1ms
  expect: {status: 1}

no-checkpoint:
  run: drain old-0 --yes --soak 0
  objects:
    - {stateful_set: db}
  proxy: [{path: /configmaps, method: POST, refuse: 403}]
  expect: {severity: warning}
