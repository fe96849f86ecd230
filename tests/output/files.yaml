# Commands that need no cluster. Each case has a snapshot in files/.
# tests/codes/README.md describes the fields.

usage:
  run: |
    node
    priorities
    prices
    compat
    pols
    migrate old
    pools

rightsize:
  run: |
    rightsize -f example.json
    rightsize -f example.json -n shop -o markdown
    rightsize -f example.json --write-patches edits
    rightsize -f example.json -n shopp
    optimize default-pool --rightsize -f example.json
    cost -f example.json --by namespace -o csv

what-if:
  run: |
    what-if -f example.json --lose-spot
    what-if -f example.json --lose-nodes 2
    what-if -f example.json --apply search.yaml -n shop
    what-if -f example.json
    optimize default-pool --survive lose-nodes=2 -f example.json
  files:
    search.yaml: |
      kind: Deployment
      metadata: {name: search}
      spec: {replicas: 30, template: {spec: {containers: [{name: main, resources: {requests: {cpu: 3}}}]}}}

pools:
  run: |
    pools -f example.json
    pools -o json -f cluster.json
    pools -o yaml -f cluster.json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

snapshot:
  run: |
    snapshot -f cluster.json
    snapshot -o yaml -f cluster.json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

cordon:
  run: |
    cordon default-pool --prioritize spot-pool -f example.json
    cordon old --prioritize new -o json -f cluster.json
    cordon default-pol -f example.json

uncordon:
  run: |
    uncordon old -f cluster.json
    uncordon new -f cluster.json
    uncordon old -o json -f cluster.json
  objects:
    - {node: old-0, spec: {unschedulable: true}}

migrate:
  run: |
    migrate default-pool --to spot-pool -f example.json
    migrate default-pool --to spot-pool -o markdown -f example.json
    drain --pool default-pool --batch 2 -f example.json
    migrate default-pool --to spot-pool --surge --discount 10 -f example.json
    migrate spot-pool --to default-pool --yes -f example.json
    migrate spot-pool --to default-pool --skip-blocked -f example.json
    migrate old --to new -f cluster.json --delete-emptydir-data -o json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

history:
  run: |
    history -f example.json
    history -f cluster.json
    history -o json -f cluster.json
  objects:
    - {node: old-0, annotations: {poolwright/undo.1234abcd: '{"format": 1, "command": "cordon old", "at": 1577836800000, "cordon": {"was": false, "set": true}}'}}

priorities-show:
  run: |
    priorities show -f example.json
    priorities show -f -
    priorities show -o json -f -
  stdin: |
    # The highest number wins.
    50:
      - .*old.*  # today
    10:
      - .*spot.*

priorities-lint:
  run: |
    priorities lint -f example.json
    priorities lint -f -
    priorities lint -o json -f -
  stdin: |
    10:
      - "*spot*"
      - gpu-*
    20: [batch pool]

priorities-rank:
  run: |
    priorities rank -f example.json
    priorities rank --group old --group gpu -f -
    priorities rank --group old -o json -f -
  stdin: |
    # The highest number wins.
    50:
      - .*old.*  # today
    10:
      - .*spot.*

priorities-add:
  run: |
    priorities add gpu -f -
    priorities add gpu --priority 10 --dry-run -f -
    priorities add --pattern '^a' -o json -f -
    priorities add gpu --in-place -f rules.yaml
    priorities show -f rules.yaml
  stdin: |
    # The highest number wins.
    50:
      - .*old.*  # today
    10:
      - .*spot.*
  files: {rules.yaml: '10: [spot]'}

priorities-remove:
  run: |
    priorities remove old -f -
    priorities remove spot --dry-run -f -
    priorities remove gpu -f -
  stdin: |
    # The highest number wins.
    50:
      - .*old.*  # today
    10:
      - .*spot.*

blockers:
  run: |
    blockers -f example.json
    blockers spot-pool -f example.json
    blockers -o json -f cluster.json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

node-taint:
  run: |
    node taint --pool highmem-pool dedicated- spare=yes:NoSchedule -f example.json
    node taint old-0 a:NoExecute -o json -f cluster.json

node-condition:
  run: node condition old-0 Drained=True -f cluster.json

cost:
  run: |
    cost -f example.json
    cost --by node -f example.json
    cost --by namespace --discount 15 -f example.json
    cost --by workload -f example.json
    cost -o csv -f example.json
    cost -f cluster.json
    cost -o json -f cluster.json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

cost-autopilot:
  run: |
    cost autopilot -f example.json
    cost autopilot -o csv -f cluster.json
    cost autopilot -o json -f cluster.json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

prices-update:
  run: |
    prices update --api-key key --endpoint $CATALOG
    prices update --api-key key --endpoint $CATALOG --dry-run
    prices update --api-key key --endpoint $CATALOG -
  catalog:
    - {sku: Autopilot Arm Pod CPU (r1), unit: h}
    - {sku: Nvidia L4 GPU running in X, unit: h}
    - {sku: Autopilot Arm Pod CPU (r1), unit: h}
    - {sku: Nvidia L4 GPU running in X, unit: h}
    - {sku: Autopilot Arm Pod CPU (r1), unit: h}
    - {sku: Nvidia L4 GPU running in X, unit: h}

annotate:
  run: |
    annotate -f cluster.json
    annotate --all-pods -o json -f cluster.json
    annotate --undo -f cluster.json
  objects:
    - {pod: web-0}
    - {pod: report-0, owner: Job}

resize-estimate:
  run: |
    resize estimate --nodes 10 --cpu 100m --extra-cpu 10m --memory 64Mi
    resize estimate --nodes 20 --cpu 100m --extra-cpu 10m --estimator exponential -o json

compat-autopilot-cost-calculator:
  run: |
    compat autopilot-cost-calculator -f example.json
    compat autopilot-cost-calculator -json -f cluster.json
  objects:
    - {node: old-0, labels: {node.kubernetes.io/instance-type: e2-standard-4, topology.kubernetes.io/region: us-central1}}
    - {pod: web-0, spec: {volumes: [{name: cache, emptyDir: {}}]}}

completions:
  run: |
    completions bash
    completions elvish
    completions fish
    completions powershell
    completions zsh
  # The rest is thousands of lines that repeat the flags.
  first_lines: 8

machines:
  run: |
    machines --region eu-west-2
    machines --region uksouth -o csv
  first_lines: 6

optimize:
  run: |
    optimize -f example.json
    optimize default-pool --spot --emit terraform -f example.json
    optimize default-pool --emit karpenter --machine-type e2-standard-2 -f example.json
    optimize default-pool --machine-type e2-standard-2 --save-plan plan.json -f example.json
    apply plan.json -f example.json

pool-shape:
  run: migrate default-pool --to next --pool-shape next=e2-standard-8,spot -f example.json

fleet:
  run: |
    fleet -f example.json
    fleet -f example.json -f missing.json -o csv

helm-values:
  run: |
    priorities lint -f values.yaml
    priorities add spot -f values.yaml --in-place
    priorities rank -f values.yaml --group base-1 --group spot-1
  files:
    values.yaml: |
      cluster-autoscaler:
        replicaCount: 1
        extraArgs: {expander: "priority,least-waste"}
        expanderPriorities: |-
          10:
            - .*

rebalance:
  run: |
    rebalance -f example.json --min-node-age 0
    rebalance -f example.json --min-node-age 0 --min-saving 500
    rebalance -f example.json --to highmem-pool
