# Failures that need no cluster.

invalid-argument:
  run: pools -o csv -f cluster.json
  expect: {status: 2}

needs-cluster:
  run: undo -f cluster.json
  expect: {status: 2}

invalid-name:
  run: pools --autoscaler-namespace Not_A_Name -f cluster.json
  expect: {status: 2}

invalid-quantity:
  run: resize estimate --nodes 1 --cpu lots
  expect: {status: 2}

invalid-selector:
  run: annotate --namespace-selector 'team in (' -f cluster.json
  expect: {status: 2}

invalid-duration:
  run: migrate old --to new -f cluster.json --timeout soon
  expect: {status: 2}

invalid-version:
  run: pools --autoscaler-version latest -f cluster.json
  expect: {status: 2}

invalid-pool-label:
  run: pools --pool-label 'not a key' -f cluster.json
  expect: {status: 2}

invalid-address:
  run: run --config - --listen nowhere
  stdin: '{version: 1, annotator: {}}'
  expect: {status: 2}

invalid-flag:
  run: blockers --autoscaler-flag scale-down-enabled=maybe -f cluster.json
  objects:
    - {pod: web-0}
  expect: {status: 2}

invalid-taint:
  run: node taint old-0 a=1:Never -f cluster.json
  expect: {status: 2}

conflicting-taints:
  run: node taint old-0 a=1:NoSchedule a- -f cluster.json
  expect: {status: 2}

taint-exists:
  run: node taint old-0 a=2:NoSchedule -f cluster.json
  objects:
    - {node: old-0, spec: {taints: [{key: a, value: '1', effect: NoSchedule}]}}
  expect: {status: 2}

invalid-condition:
  run: node condition old-0 Drained=Maybe -f cluster.json
  expect: {status: 2}

kubelet-condition:
  run: node condition old-0 Ready=False -f cluster.json
  expect: {status: 2}

unknown-pool:
  run: cordon odl -f cluster.json
  expect: {status: 2}

same-pool:
  run: migrate old --to old -f cluster.json
  expect: {status: 2}

unknown-node:
  run: node taint old-7 a:NoSchedule -f cluster.json
  expect: {status: 2}

no-groups:
  run: priorities rank -f -
  stdin: '10: [spot]'
  expect: {status: 2}

unreadable-file:
  run: pools -f missing.json
  expect: {status: 2}

invalid-encoding:
  run: pools -f dump.json.zst
  files: {dump.json.zst: [0x28, 0xb5, 0x2f, 0xfd]}
  expect: {status: 2}

invalid-json:
  run: pools -f -
  stdin: '{"kind": "List", "items": [oops]}'
  expect: {status: 2}

invalid-object:
  run: pools -f -
  stdin: '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "labels": 7}}'
  expect: {status: 2}

not-kubernetes:
  run: pools -f -
  stdin: '{"name": "a"}'
  expect: {status: 2}

empty-input:
  run: pools -f -
  expect: {status: 2}

truncated-input:
  run: pools -f -
  stdin: '{"kind": "List", "items": [{"kind": "No'
  expect: {status: 2}

kubectl-table:
  run: pools -f -
  stdin: "NAME    STATUS\nold-0   Ready\n"
  expect: {status: 2}

unrendered-template:
  run: pools -f -
  stdin: "{{- if .Values.enabled }}\nkind: Node\n{{- end }}\n"
  expect: {status: 2}

pasted-text:
  run: pools -f -
  stdin: "```yaml\nkind: Node\n```\n"
  expect: {status: 2}

input-too-large:
  run: pools -f -
  stdin: '- '
  repeat_stdin: 2000
  expect: {status: 2}

newer-format:
  run: pools -f -
  stdin: '{"kind": "List", "poolwright": {"format": 99}, "items": []}'
  expect: {status: 2}

missing-objects:
  run: blockers -f cluster.json
  nodes: []
  objects:
    - {pod: web-0}
  expect: {status: 2}

namespace-missing:
  run: annotate --namespace-selector team=a -f cluster.json
  objects:
    - {pod: web-0}
  expect: {status: 2}

invalid-config:
  run: run --config -
  stdin: '{version: 1, anotator: {}}'
  expect: {status: 2}

unsupported-controller:
  run: compat cost-manager --config -
  stdin: |
    apiVersion: cost-manager.io/v1alpha1
    kind: CostManagerConfiguration
    controllers: [spot-migrator]
  expect: {status: 2}

invalid-resizer:
  run: resize estimate --nodes 1 --cpu 1 --acceptance-offset 101
  expect: {status: 2}

unit-slip:
  run: resize estimate --nodes 1 --memory 40m
  expect: {severity: warning}

invalid-kubeconfig:
  run: pools --kubeconfig config
  files: {config: 'users: ['}
  expect: {status: 2}

immutable-config-map:
  run: cordon old --prioritize new -f cluster.json
  objects:
    - {priorities: '10: [old]', immutable: true}
  expect: {status: 3}

uneditable-priorities:
  run: priorities remove --pattern a --priority 20 -f -
  stdin: "10: &both [a, b]\n20: *both\n"
  expect: {status: 3}

invalid-plan:
  run: apply -
  stdin: '{"format": 2}'
  expect: {status: 2}
