# Findings and failures that need a cluster.

nothing-to-undo:
  run: undo
  expect: {severity: info}

no-record:
  run: |
    kubectl patch node old-0 --field-manager k8s-nodepool-cordon -p '{"spec": {"unschedulable": true}}'
    compat k8s-nodepool-cordon -cordon-np old -undo
  expect: {severity: warning}

unreadable-record:
  run: history
  objects:
    - {node: old-0, annotations: {poolwright/undo.x: damaged}}
  expect: {severity: warning}

unknown-operation:
  run: undo 12345678
  expect: {status: 2}

needs-confirmation:
  run: migrate old --to new
  expect: {status: 2}

migration-blocked:
  run: migrate old --to new --yes --soak 0
  objects:
    - {pod: web-0, owner: none}
  expect: {status: 3}

not-done:
  run: cordon old
  nodes: [old-0, old-1]
  proxy: [{path: /old-1, refuse: 422}]
  expect: {severity: error, status: 1, on_stderr: true}

partly-done:
  run: cordon old
  nodes: [old-0, old-1]
  proxy: [{path: /old-1, refuse: 422}]
  expect: {status: 1}

unknown-deployment:
  run: resize --deployment addon --container main --cpu 1
  expect: {status: 2}

unknown-container:
  run: resize --deployment addon --container typo --cpu 1
  objects:
    - {deployment: addon, spec: {replicas: 0}}
  expect: {status: 2}

unknown-config-map:
  run: resize --deployment addon --container main --cpu 1 --nanny-config-map-name typo
  objects:
    - {deployment: addon, spec: {replicas: 0}}
  expect: {status: 2}

request-above-limit:
  run: |
    resize --deployment addon --container main --cpu 1
    resize --deployment addon --container main --cpu 2 --requests-only
  objects:
    - {deployment: addon, spec: {replicas: 0}}
  expect: {status: 1}

no-metrics:
  run: resize --deployment addon --container main --cpu 1 --use-metrics
  objects:
    - {deployment: addon, spec: {replicas: 0}}
  proxy: [{path: /metrics, answer: {}}]
  expect: {status: 1}

invalid-kubelet-config:
  run: node kubelet-config old-0
  proxy: [{path: /configz, answer: {kubeletconfig: {maxPods: many}}}]
  expect: {status: 1}

unauthorized:
  run: pools
  proxy: [{path: /nodes, refuse: 401}]
  expect: {status: 1}

forbidden:
  run: pools
  proxy: [{path: /nodes, refuse: 403}]
  expect: {status: 1}

not-found:
  run: node kubelet-config old-0
  proxy: [{path: /configz, refuse: 404}]
  expect: {status: 1}

conflict:
  run: node taint old-0 a:NoSchedule --retries 0
  proxy: [{path: /old-0, method: PATCH, refuse: 409}]
  expect: {status: 1}

api-error:
  run: pools
  proxy: [{path: /nodes, refuse: 400}]
  expect: {status: 1}

cannot-listen:
  run: run --config - --listen $PROXY
  stdin: '{version: 1, annotator: {}}'
  expect: {status: 1}

namespace-guessed:
  run: cordon old --prioritize new
  proxy: [{path: /deployments, refuse: 403}]
  expect: {severity: warning}

ranking-replaced:
  run: |
    cordon old --prioritize new
    kubectl -n kube-system patch configmap cluster-autoscaler-priority-expander -p '{"data": {"priorities": "50: [gpu]"}}'
    undo
  objects:
    - {priorities: '100: [.*old.*]'}
  expect: {severity: warning}

record-lost:
  run: |
    cordon old --prioritize new
    kubectl -n kube-system patch configmap cluster-autoscaler-priority-expander -p '{"metadata": {"annotations": null}}'
    undo
  expect: {severity: warning}

nothing-left:
  run: |
    cordon old
    kubectl delete node old-0
    undo
  expect: {severity: info}

not-finished:
  run: |
    cordon old
    finish ec9b301c
  objects:
    - {pod: web-0, owner: none}
  expect: {status: 3}

after-node-failed:
  run: drain old-0 --yes --after-node false
  expect: {status: 1}

plan-changed:
  run: |
    migrate old --to new --save-plan plan.json
    kubectl delete node new-0
    apply plan.json
  expect: {status: 3}
