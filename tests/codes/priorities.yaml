# The autoscaler's priorities.

invalid-yaml:
  run: priorities lint -o json -f -
  stdin: '10: [a'
  expect: {severity: error, status: 3}

invalid-priority:
  run: priorities lint -o json -f -
  stdin: 'high: [a]'
  expect: {severity: error, status: 3}

quoted-priority:
  run: priorities lint -o json -f -
  stdin: '"10": [a]'
  expect: {severity: error, status: 3}

invalid-pattern:
  run: priorities lint -o json -f -
  stdin: '10: ["*spot*"]'
  expect: {severity: error, status: 3}

empty-priorities:
  run: priorities lint -o json -f cluster.json
  objects:
    - {priorities: ''}
  expect: {severity: error, status: 3}

invalid-priorities:
  run: priorities lint -o json -f -
  stdin: '10: spot'
  expect: {severity: error, status: 3}

wrong-data-key:
  run: priorities lint -o json -f -
  stdin: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
    data: {rules: "10: [a]"}
  expect: {severity: error, status: 3}

invalid-manifest:
  run: priorities lint -o json -f -
  stdin: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
    data: {priorities: "10: [a]"}
    50: [b]
  expect: {severity: error, status: 3}

wrong-config-map-name:
  run: priorities lint -o json -f -
  stdin: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: priorities, namespace: kube-system}
    data: {priorities: "10: [a]"}
  expect: {severity: warning}

wrong-namespace:
  run: priorities lint -o json -f cluster.json
  objects:
    - {priorities: '10: [old]', metadata: {namespace: default}}
    - {autoscaler: --expander=priority}
  expect: {severity: warning}

priorities-not-text:
  run: priorities lint -o json -f -
  stdin: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
    data: {priorities: {10: [a]}}
  expect: {severity: error, status: 3}

no-priorities:
  run: priorities lint -o json -f cluster.json
  expect: {severity: warning}

no-rules:
  run: priorities lint -o json -f -
  stdin: '{}'
  expect: {severity: info}

version-dependent:
  run: priorities lint -o json -f -
  stdin: '10: [yes]'
  expect: {severity: warning}

repeated-priority:
  run: priorities lint -o json -f -
  stdin: "10: [a]\n10: [b]\n"
  expect: {severity: warning}

ignored-document:
  run: priorities lint -o json -f -
  stdin: "10: [a]\n---\n20: [b]\n"
  expect: {severity: warning}

empty-pattern:
  run: priorities lint -o json -f -
  stdin: '10: [""]'
  expect: {severity: warning}

glob-like-pattern:
  run: priorities lint -o json -f -
  stdin: '10: [spot-*]'
  expect: {severity: warning}

suspicious-pattern:
  run: priorities lint -o json -f -
  stdin: '10: [spot pool]'
  expect: {severity: warning}

matches-project:
  run: priorities lint -o json -f - --group https://gce.test/projects/shop/zones/a/instanceGroups/spot
  stdin: '10: [.*shop.*]'
  expect: {severity: warning}

never-wins:
  run: priorities lint -o json -f -
  stdin: '-5: [a]'
  expect: {severity: warning}

shadowed-rule:
  run: priorities lint -o json -f - --group spot
  stdin: '{20: [.*], 10: [spot]}'
  expect: {severity: warning}

unmatched-rule:
  run: priorities lint -o json -f - --group spot
  stdin: '10: [spot, gpu]'
  expect: {severity: warning}

unmatched-group:
  run: priorities lint -o json -f - --group spot --group gpu
  stdin: '10: [spot]'
  expect: {severity: warning}

no-winner:
  run: priorities rank -f - --group gpu
  stdin: '10: [spot]'
  expect: {severity: warning}

no-autoscaler:
  run: priorities lint -o json -f cluster.json
  objects:
    - {priorities: '10: [old]'}
  expect: {severity: warning}

expander-not-priority:
  run: priorities lint -o json -f cluster.json
  objects:
    - {priorities: '10: [old]'}
    - {autoscaler: --expander=random}
  expect: {severity: warning}

expander-not-first:
  run: priorities lint -o json -f cluster.json
  objects:
    - {priorities: '10: [old]'}
    - {autoscaler: '--expander=price,priority'}
  expect: {severity: info}

managed-config-map:
  run: priorities lint -o json -f cluster.json
  objects:
    - {priorities: '10: [old]', labels: {app.kubernetes.io/managed-by: Helm}}
  expect: {severity: warning}

unknown-group:
  run: cordon old --prioritize spot -f cluster.json
  expect: {severity: warning}

guessed-groups:
  run: priorities rank -f cluster.json
  objects:
    - {priorities: '10: [old]'}
  expect: {severity: info}

cordoned-pool-wins:
  run: cordon old --prioritize new -f cluster.json
  objects:
    - {priorities: '200: [ol]'}
  expect: {severity: warning}

other-pool-affected:
  run: cordon old --prioritize new -f cluster.json
  objects:
    - {priorities: '100: [.*old.*]'}
    - {node: cold-0}
  expect: {severity: warning}

no-such-rule:
  run: priorities remove gpu -o json -f -
  stdin: '10: [spot]'
  expect: {severity: warning}

karpenter-pool:
  run: cordon old --prioritize new -f cluster.json
  objects:
    - {node: new-0, labels: {karpenter.sh/nodepool: new}}
  expect: {severity: info}

more-findings:
  run: priorities lint -o json -f -
  stdin: "high: [a]\n"
  repeat_stdin: 210
  expect: {severity: info, status: 3}
