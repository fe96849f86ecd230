# Commands on a cluster. Each case has a snapshot in cluster/.
# tests/codes/README.md describes the fields.

pools:
  run: |
    pools
    blockers
    cost
  objects:
    - {stateful_set: db}

snapshot:
  run: snapshot
  nodes: [old-0]
  # What follows depends on the version of Kubernetes.
  first_lines: 8

cordon:
  run: |
    cordon old --prioritize new --dry-run
    cordon old --prioritize new
    cordon old --prioritize new
    history
    history -o json
  objects:
    - {priorities: '10: [old]'}

uncordon:
  run: |
    uncordon old
    uncordon old
  objects:
    - {node: old-0, spec: {unschedulable: true}}

undo:
  run: |
    cordon old --prioritize new
    undo --dry-run
    undo --dry-run -o json
    undo
    undo
    history

migrate:
  run: |
    migrate old --to new --yes
    migrate old --to new --yes --force
  objects:
    # Nothing replaces this pod, so what is printed does not depend on how soon that happens.
    - {pod: web-0, owner: none}

drain:
  run: |
    drain old-0 --force --save-plan plan.json
    apply plan.json
    status
  objects:
    - {pod: web-0, owner: none}

finish:
  run: |
    cordon old
    finish ec9b301c --dry-run
    finish ec9b301c
    history

priorities:
  run: |
    priorities add new --dry-run
    priorities add new
    priorities show
    priorities lint
    priorities rank
    priorities remove old
  objects:
    - {priorities: '10: [old]'}

node-taint:
  run: |
    node taint old-0 a=1:NoSchedule
    node taint old-0 a=1:NoSchedule
    node taint --pool old a-

node-condition:
  run: |
    node condition old-0 Drained=True --reason Done
    node condition old-0 Drained=True --reason Done
    node condition old-0 Drained-

node-kubelet-config:
  run: |
    node kubelet-config old-0
    node kubelet-config old-0 -o json
    node kubelet-config --pool old
    node kubelet-config old-0 new-0
  nodes: [old-0, old-1, new-0]
  proxy:
    - {path: old-0/proxy/configz, answer: {kubeletconfig: {maxPods: 110, cpuManagerPolicy: static}}}
    - {path: old-1/proxy/configz, answer: {kubeletconfig: {maxPods: 64, cpuManagerPolicy: static}}}
    - {path: new-0/proxy/configz, refuse: 400}

annotate:
  run: |
    annotate --dry-run
    annotate
    annotate
    annotate --undo
  objects:
    - {pod: web-0, owner: App}
    - {pod: bare-0, owner: none}

annotate-watch:
  run: annotate --watch
  objects:
    - {pod: web-0, owner: App}
  stop_at: annotated

resize:
  run: |
    resize --deployment addon --container main --cpu 1 --dry-run
    resize --deployment addon --container main --cpu 1
    resize --deployment addon --container main --cpu 1
    resize --deployment addon --container main --cpu 1 -o json
  objects:
    - {deployment: addon, spec: {replicas: 0}}

resize-watch:
  run: resize --deployment addon --container main --cpu 1 --watch
  objects:
    - {deployment: addon, spec: {replicas: 0}}
  stop_at: resized

run:
  run: run --config - --listen 127.0.0.1:0
  objects:
    - {pod: web-0, owner: App}
  stdin: '{version: 1, annotator: {}, leader_election: {enabled: false}}'
  stop_at: annotated

run-json:
  run: run --config - --listen 127.0.0.1:0 --log-format json
  objects:
    - {pod: web-0, owner: App}
  stdin: '{version: 1, annotator: {}, leader_election: {enabled: false}}'
  stop_at: annotated

compat-k8s-nodepool-cordon:
  run: |
    compat k8s-nodepool-cordon -cordon-np old -prioritize-np new -dry-run
    compat k8s-nodepool-cordon -cordon-np old -prioritize-np new
    compat k8s-nodepool-cordon -cordon-np old -prioritize-np new -undo
  objects:
    - {priorities: '10: [old]'}

compat-pod_nanny:
  run: compat pod_nanny -namespace default -deployment addon -container main -cpu 100m -extra-cpu 10m
  objects:
    - {deployment: addon, spec: {replicas: 0}}
  stop_at: resized

compat-cost-manager:
  run: compat cost-manager --config -
  objects:
    - {pod: web-0, owner: App}
  stdin: |
    apiVersion: cost-manager.io/v1alpha1
    kind: CostManagerConfiguration
    controllers: [pod-safe-to-evict-annotator]
  stop_at: annotated

rollback:
  run: |
    rollback --yes
    migrate old --to new --yes
    rollback --dry-run
    rollback --yes
    cordon old
    rollback ec9b301c --yes
