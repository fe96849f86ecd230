// Generated from bindings/src/operations.rs. Do not edit.

/** Any JSON value. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** The stable name of a finding or an error. Later releases will add more. */
export type Code =
  | "after-node-failed"
  | "annotation-misplaced"
  | "annotation-value"
  | "api-error"
  | "attach-limits-unchecked"
  | "autopilot-rejects"
  | "awaiting-completion"
  | "balanced-groups"
  | "bare-pod"
  | "being-deleted"
  | "best-effort"
  | "budget-never-allows"
  | "budget-protects-unhealthy"
  | "budget-selects-nothing"
  | "budget-spent"
  | "budget-stale"
  | "budget-used-up"
  | "cancelled"
  | "cannot-empty"
  | "cannot-listen"
  | "catalog-refused"
  | "cheaper-node"
  | "cluster-minimum"
  | "cluster-unhealthy"
  | "conflict"
  | "conflicting-taints"
  | "consolidate-after"
  | "consolidation-off"
  | "controller-not-found"
  | "cordoned-pool-wins"
  | "daemonset-left"
  | "daemonset-requests"
  | "deadline"
  | "do-not-evict"
  | "down-at-once"
  | "empty-input"
  | "empty-pattern"
  | "empty-priorities"
  | "emptydir-data"
  | "eviction-deferred"
  | "eviction-refused"
  | "eviction-responders"
  | "expander-not-first"
  | "expander-not-priority"
  | "expendable-pods"
  | "flag-unreadable"
  | "flag-value-ignored"
  | "forbidden"
  | "freed"
  | "glob-like-pattern"
  | "group-minimum"
  | "guessed-groups"
  | "hostpath-data"
  | "ignored-document"
  | "immutable-config-map"
  | "input-too-large"
  | "internal-error"
  | "invalid-address"
  | "invalid-argument"
  | "invalid-catalog"
  | "invalid-certificate"
  | "invalid-condition"
  | "invalid-config"
  | "invalid-discount"
  | "invalid-duration"
  | "invalid-encoding"
  | "invalid-flag"
  | "invalid-json"
  | "invalid-kubeconfig"
  | "invalid-kubelet-config"
  | "invalid-manifest"
  | "invalid-name"
  | "invalid-object"
  | "invalid-pattern"
  | "invalid-plan"
  | "invalid-pool-label"
  | "invalid-prices"
  | "invalid-priorities"
  | "invalid-priority"
  | "invalid-quantity"
  | "invalid-request"
  | "invalid-resizer"
  | "invalid-selector"
  | "invalid-taint"
  | "invalid-time"
  | "invalid-version"
  | "invalid-yaml"
  | "job-awaited"
  | "job-interrupted"
  | "karpenter-pool"
  | "karpenter-unseen"
  | "keeps-returning"
  | "kubectl-table"
  | "kubelet-condition"
  | "lands-on-spot"
  | "last-backend"
  | "last-ready-replica"
  | "left-for-later"
  | "local-storage"
  | "machines-kept"
  | "managed-config-map"
  | "manifest-ignored"
  | "matches-project"
  | "migration-blocked"
  | "missing-objects"
  | "more-findings"
  | "namespace-excluded"
  | "namespace-guessed"
  | "namespace-missing"
  | "namespace-terminating"
  | "needs-cluster"
  | "needs-confirmation"
  | "needs-more-nodes"
  | "needs-on-demand"
  | "needs-toleration"
  | "never-wins"
  | "newer-format"
  | "no-allocatable"
  | "no-autoscaler"
  | "no-capacity"
  | "no-cheaper-node"
  | "no-checkpoint"
  | "no-credentials"
  | "no-groups"
  | "no-metrics"
  | "no-place"
  | "no-pools"
  | "no-priorities"
  | "no-record"
  | "no-room"
  | "no-room-elsewhere"
  | "no-rules"
  | "no-runtime"
  | "no-spot-pool"
  | "no-such-rule"
  | "no-usage"
  | "no-winner"
  | "node-budget"
  | "node-kept"
  | "node-missing"
  | "node-not-ready"
  | "node-pool-not-capped"
  | "node-pool-outranked"
  | "not-autoscaled"
  | "not-checked"
  | "not-done"
  | "not-finished"
  | "not-found"
  | "not-initialized"
  | "not-kubernetes"
  | "not-replaced"
  | "not-replicated"
  | "not-reserved"
  | "not-underused"
  | "nothing-left"
  | "nothing-to-plan"
  | "nothing-to-undo"
  | "old-pool-grows"
  | "old-pool-stays"
  | "oom-killed"
  | "operation-running"
  | "operator-budget"
  | "other-pool-affected"
  | "outside-targets"
  | "overlapping-budgets"
  | "own-pod"
  | "owner-gone"
  | "partly-done"
  | "pasted-text"
  | "pinned-to-node"
  | "placement-unknown"
  | "plan-changed"
  | "platform-changes"
  | "pod-skipped"
  | "pod-stays"
  | "pod-terminating"
  | "pods-remain"
  | "pods-stay"
  | "pool-at-maximum"
  | "pool-empty"
  | "pools-are-fine"
  | "preempts-pods"
  | "price-unused"
  | "priorities-not-text"
  | "prometheus-refused"
  | "quorum"
  | "quoted-priority"
  | "ranking-replaced"
  | "rate-left-out"
  | "rebalance-stopped"
  | "record-lost"
  | "repeated-priority"
  | "replacement-unhealthy"
  | "replacements-pending"
  | "replacements-starting"
  | "request-above-limit"
  | "reserve-refused"
  | "room-elsewhere"
  | "same-pool"
  | "saves-too-little"
  | "scale-down-disabled"
  | "scale-down-off"
  | "scale-up-backoff"
  | "selects-pool"
  | "settings-not-carried"
  | "several-clusters"
  | "shadowed-rule"
  | "shape-unused"
  | "shared-volume"
  | "single-replica"
  | "slow-shutdown"
  | "spot-to-spot"
  | "stays-down"
  | "stays-on-demand"
  | "stays-pending"
  | "surge-failed"
  | "surge-unsafe"
  | "suspicious-pattern"
  | "system-pod"
  | "taint-exists"
  | "target-cordoned"
  | "target-empty"
  | "timeout"
  | "tolerates-cordon"
  | "too-few-replicas"
  | "truncated-input"
  | "turn-lost"
  | "unauthorized"
  | "uncordoned-meanwhile"
  | "uneditable-priorities"
  | "unit-slip"
  | "unknown-config-map"
  | "unknown-container"
  | "unknown-deployment"
  | "unknown-group"
  | "unknown-machine-type"
  | "unknown-namespace"
  | "unknown-node"
  | "unknown-operation"
  | "unknown-pod"
  | "unknown-pool"
  | "unknown-region"
  | "unknown-target"
  | "unmatched-group"
  | "unmatched-rule"
  | "unpriced"
  | "unreachable"
  | "unreadable-file"
  | "unreadable-record"
  | "unready-kept"
  | "unrendered-template"
  | "unschedulable"
  | "unsupported-controller"
  | "unwritable-file"
  | "usage-unknown"
  | "version-dependent"
  | "volume-unattachable"
  | "waiting-for-budget"
  | "waiting-for-replacement"
  | "wrong-cluster"
  | "wrong-config-map-name"
  | "wrong-data-key"
  | "wrong-namespace";

/** What a snapshot cannot always tell for itself. */
export interface SnapshotOptions {
  /** Where the cluster autoscaler keeps its ConfigMaps. Detected when absent. */
  autoscalerNamespace?: string | null | undefined;
  /** The cluster autoscaler's version, such as `1.34`. Read from its image when absent. */
  autoscalerVersion?: string | null | undefined;
  /**
   * The node label that names a pool, or several with commas between them. Detected when
   * absent.
   */
  poolLabel?: string | null | undefined;
  /** More labels that mark a spot node, each as `key` or `key=value`. */
  spotLabels?: readonly string[] | undefined;
}

/** How to reach a cluster, and what it cannot always tell about itself. */
export interface ConnectOptions {
  /** Where the cluster autoscaler keeps its ConfigMaps. Detected when absent. */
  autoscalerNamespace?: string | null | undefined;
  /** The cluster autoscaler's version, such as `1.34`. Read from its image when absent. */
  autoscalerVersion?: string | null | undefined;
  /**
   * What signed the certificate of `server`: PEM, PEM in base64, or the path of a file. By
   * default the system's authorities.
   */
  certificateAuthority?: Uint8Array | string | null | undefined;
  /** How many writes may be in flight at once. By default 16. */
  concurrency?: number | null | undefined;
  /** The kubeconfig context. By default its current one. */
  context?: string | null | undefined;
  /**
   * The kubeconfig file. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's own
   * service account. It may also be a kubeconfig itself, as text or as a mapping.
   */
  kubeconfig?: object | string | null | undefined;
  /**
   * The node label that names a pool, or several with commas between them. Detected when
   * absent.
   */
  poolLabel?: string | null | undefined;
  /** How long to wait for one reply, such as `1m`. By default `30s`. A number is seconds. */
  requestTimeout?: string | number | null | undefined;
  /** The API server's URL, in place of a kubeconfig. */
  server?: string | null | undefined;
  /** More labels that mark a spot node, each as `key` or `key=value`. */
  spotLabels?: readonly string[] | undefined;
  /**
   * The bearer token for `server`. A function is called for one at the start of each operation,
   * once a minute after that, and when the server refuses a token.
   */
  token?: (() => string | Promise<string>) | string | null | undefined;
}

/** Where the containers' usage is recorded. Any server with Prometheus' query API will do. */
export interface PrometheusOptions {
  /**
   * Its URL, or `NAMESPACE/SERVICE:PORT` for a Service that is reached through the API server.
   * Either may go on with a path, such as `/prometheus`.
   */
  address: string;
  /**
   * What signed its certificate: PEM, PEM in base64, or the path of a file. By default the
   * system's authorities.
   */
  certificateAuthority?: Uint8Array | string | null | undefined;
  /** More headers, each as `X-Scope-OrgID: team-a`. */
  headers?: readonly string[] | undefined;
  /** How far back to read, such as `4w`. By default `14d`. */
  history?: string | null | undefined;
  /** What picks this cluster's series out of a shared store, each as `cluster="prod"`. */
  matchers?: readonly string[] | undefined;
  /** That user's password. */
  password?: string | null | undefined;
  /** A bearer token. */
  token?: string | null | undefined;
  /** The user, for basic authentication. The URL may hold it instead. */
  username?: string | null | undefined;
}

/**
 * How much of a cluster to read. Less is quicker, and needs fewer permissions.
 *
 * - `nodes`: Only the nodes.
 * - `priorities`: The nodes, the autoscaler's Deployment and ConfigMaps, and Karpenter's
 * NodePools.
 * - `pools`: Those and the pods.
 * - `everything`: All that any plan or report uses, but for measured usage.
 * - `everything_with_usage`: Everything, what else sets requests, and the pods' usage if the
 * cluster has a metrics API.
 */
export type Scope = "nodes" | "priorities" | "pools" | "everything" | "everything_with_usage";

/**
 * How much a `Finding` matters. The gravest sorts first.
 *
 * - `error`: Stops an operation before it writes.
 * - `warning`: Probably not what was meant, but stops nothing.
 * - `info`: Good to know.
 */
export type Severity = "error" | "warning" | "info";

/** One observation about an object, or about a place in a text. */
export interface Finding {
  /** The stable, kebab-case name of this sort of finding. */
  code: Code;
  /** How much it matters. */
  severity: Severity;
  /** What was found. */
  message: string;
  /** What the user can do about it. */
  help: string | null;
  /** The object concerned, such as `Pod shop/web-0` or `Node a`. */
  object: string | null;
  /** The line in the user's own text, counted from 1. */
  line: number | null;
  /** The column in that line, in characters, counted from 1. */
  column: number | null;
  /** How many characters the finding covers from there. */
  length: number | null;
}

/**
 * What sort of failure an `Error` is, for callers that do not need its exact code.
 *
 * - `input`: An argument or a file is wrong. Nothing was written.
 * - `blocked`: Findings of severity `error` stopped the operation. Nothing was written.
 * - `cluster`: A server could not be reached, or refused a request.
 * - `incomplete`: Some of the work is done. Running the operation again carries on.
 * - `cancelled`: The caller cancelled the operation. Running it again carries on.
 */
export type ErrorKind = "input" | "blocked" | "cluster" | "incomplete" | "cancelled";

/** Where the pods of a migration stand. */
export interface PodCounts {
  /** How many have a Ready replacement, or have left and need none. */
  moved: number;
  /** How many replacements have a node, and are not Ready yet. */
  starting: number;
  /** How many replacements have no node yet. */
  pending: number;
  /** How many replacements have crashed, cannot pull their image, or have stopped being Ready. */
  failing: number;
  /** How many pods have yet to leave the old pools. */
  remaining: number;
}

/**
 * What a `Progress` event reports.
 *
 * - `prioritized`: The priority ConfigMap was edited.
 * - `cordoned`: A node was cordoned.
 * - `uncordoned`: A node was uncordoned.
 * - `surged`: A Deployment's replacement was started before its old pod goes.
 * - `evicted`: A pod's eviction was accepted.
 * - `waiting`: Nothing has moved for a while, or another run has the turn; the message says
 * why.
 * - `drained`: A node has no more pods to move.
 * - `restored`: An object was put back as it was.
 * - `fetched`: A page of prices was read.
 * - `changed`: An object was changed in some other way.
 * - `reserving`: Placeholder pods are waiting for new nodes; `done` of them have one.
 * - `soaking`: The first replacement is Ready, and is watched before any other pod is moved.
 * - `ready`: A replacement has become Ready.
 * - `warning`: Something is amiss, and the operation goes on. It is among the result's findings
 * too.
 */
export type Step = "prioritized" | "cordoned" | "uncordoned" | "surged" | "evicted" | "waiting" | "drained" | "restored" | "fetched" | "changed" | "reserving" | "soaking" | "ready" | "warning";

/** One event in a long operation. */
export interface Progress {
  /** What happened. */
  step: Step;
  /** The object that it happened to, such as `Node a`. */
  object: string;
  /** The event in words. */
  message: string;
  /** How many steps of this sort are done. */
  done: number;
  /** How many are expected; 0 if there is no telling. */
  total: number;
  /** Where the pods stand, during a migration or a rollback. */
  pods: PodCounts | null;
}

/** How far a migration or a rollback had come when it failed. */
export interface OperationState {
  /** The id to give to `undo` or `rollback`. */
  id: string;
  /** Where it stopped: `steer`, `reserve`, `cordon`, `canary`, `soak`, `move` or `verify`. */
  phase: string;
  /** The nodes that this run cordoned. */
  cordoned: string[];
  /** The pods that this run moved off the pools, as `namespace/name`. */
  evicted: string[];
  /** Whether all of that has been taken back, so that there is nothing left to undo. */
  reverted: boolean;
  /** Whether it is a drain, which can be undone but not rolled back. */
  is_drain: boolean;
}

/** The rules that the autoscaler goes by. */
export interface PriorityList {
  /** The patterns at each priority that has any. */
  priorities: Record<string, string[]>;
  /** Where the text is missing, or is read differently by different versions. */
  findings: Finding[];
}

/** All that is wrong or doubtful about some priorities. */
export interface PriorityLint {
  /** In the order of the file. With any error, the autoscaler ignores every rule. */
  findings: Finding[];
}

/**
 * How a group's id is known.
 *
 * - `given`: The caller gave it.
 * - `status`: The autoscaler's status ConfigMap lists it.
 * - `nodes`: Its nodes' provider ids or annotations spell it out.
 * - `guessed`: Only its shape is known: `<…>` stands for the parts that its nodes do not
 * tell.
 */
export type GroupSource = "given" | "status" | "nodes" | "guessed";

/** One group's place in a `PriorityRanking`. */
export interface RankedGroup {
  /** What the patterns are matched against. */
  id: string;
  /** How the id is known. */
  source: GroupSource;
  /** The pool that it scales, if that is known. */
  pool: string | null;
  /** The highest priority that it matches, if any. */
  priority: number | null;
  /** The first pattern at that priority that matches it. */
  pattern: string | null;
  /** That pattern's line in the text. Null in the rankings of an edit. */
  line: number | null;
  /** Whether it is among the winners. */
  wins: boolean;
}

/** Every group's priority, and who wins if all of them could take the pending pods. */
export interface PriorityRanking {
  /** The groups, highest priority first. */
  groups: RankedGroup[];
  /** The ids that the expander passes on: those tied at the top or, if no rule decides, all. */
  winners: string[];
  /** Whether a rule chose the winners. */
  is_decided: boolean;
  /** What bears on reading this ranking. */
  findings: Finding[];
}

/** An edit of the priorities, and what it does. */
export interface PriorityChange {
  /** The `priorities` text as it is. Absent if there is no ConfigMap, or it lacks the key. */
  before: string | null;
  /** The text after the edit. Empty if there was none and none is needed. */
  after: string;
  /** A unified diff of the two. Empty if nothing changes. */
  diff: string;
  /** How the groups rank now. */
  ranking_before: PriorityRanking;
  /** How they rank after the edit. */
  ranking_after: PriorityRanking;
  /** Why the edit may not do what is meant. */
  findings: Finding[];
}

/** A file's text after an edit. */
export interface EditedPriorities {
  /** The whole file. Only the lines concerned differ. */
  text: string;
  /** What changed in its priorities. */
  change: PriorityChange;
}

/** A pattern for a pool. */
export interface PoolPattern {
  /** `.*name.*`, unless that would miss one of the pool's groups or match another's. */
  pattern: string;
  /** The ids of the known groups that it matches. */
  matches: string[];
  /** Why it may be wrong all the same. */
  findings: Finding[];
}

/**
 * What a taint does to the pods that do not tolerate it.
 *
 * - `NoSchedule`: They are not scheduled on the node.
 * - `PreferNoSchedule`: They are scheduled elsewhere if possible.
 * - `NoExecute`: They are not scheduled on the node, and those that run there are evicted.
 */
export type TaintEffect = "NoSchedule" | "PreferNoSchedule" | "NoExecute";

/** A taint. Its identity is its key plus its effect. */
export interface Taint {
  /** A name, with an optional DNS prefix and `/`. */
  key: string;
  /** May be empty. */
  value: string;
  /** What it does to pods. */
  effect: TaintEffect;
  /** When it was added, if its writer said so. Kubernetes' `timeAdded` is read too. */
  time_added: string | null;
}

/** The taints that a spec ending in `-` takes away. */
export interface TaintRemoval {
  /** Their key. */
  key: string;
  /** Their effect, or null for every effect. */
  effect: TaintEffect | null;
}

/** Valid taint specs, none of which contradicts another. */
export interface TaintEdit {
  /** The taints to add. */
  add: Taint[];
  /** The taints to take away. */
  remove: TaintRemoval[];
}

/** A taint. Its identity is its key plus its effect. */
export interface TaintInput {
  /** A name, with an optional DNS prefix and `/`. */
  key: string;
  /** What it does to pods. */
  effect: TaintEffect;
  /** When it was added, if its writer said so. Kubernetes' `timeAdded` is read too. */
  time_added?: string | null | undefined;
  /** May be empty. */
  value?: string | undefined;
}

/** What an edit does to a list of taints. */
export interface TaintDiff {
  /** Whether the list is any different. */
  changed: boolean;
  /** The new list: the added taints, then the rest in their old order. */
  taints: Taint[];
  /** The taints that are new, or have a new value. */
  added: Taint[];
  /** The taints that are gone, or were replaced. */
  removed: Taint[];
  /** The patch that gives a node the new list, in Kubernetes' spelling. */
  patch: Json;
}

/** A node condition. Kubernetes' camel-case names are read too. */
export interface NodeCondition {
  /** What it is about, such as `KernelDeadlock`. A node has one condition of each type. */
  type: string;
  /** `True`, `False` or `Unknown`. */
  status: string;
  /** Why, in one word for programs. */
  reason: string;
  /** Why, for people. */
  message: string;
  /** When it was last written. */
  last_heartbeat_time: string | null;
  /** When its status last changed. */
  last_transition_time: string | null;
}

/** A node condition. Kubernetes' camel-case names are read too. */
export interface NodeConditionInput {
  /** When it was last written. */
  last_heartbeat_time?: string | null | undefined;
  /** When its status last changed. */
  last_transition_time?: string | null | undefined;
  /** Why, for people. */
  message?: string | undefined;
  /** Why, in one word for programs. */
  reason?: string | undefined;
  /** `True`, `False` or `Unknown`. */
  status?: string | undefined;
  /** What it is about, such as `KernelDeadlock`. A node has one condition of each type. */
  type?: string | undefined;
}

/** A change to one condition. */
export interface ConditionEdit {
  /** Allow one of the kubelet's own types, such as `Ready`. */
  force?: boolean | undefined;
  /** Move the heartbeat time even when nothing else changes. */
  heartbeat?: boolean | undefined;
  /** Why, for people. If left out, the old one stays until the status changes. */
  message?: string | null | undefined;
  /** Why, in one word for programs. If left out, the old one stays until the status changes. */
  reason?: string | null | undefined;
  /** Take the condition away. */
  remove?: boolean | undefined;
  /** `True`, `False` or `Unknown`, in any case. Required unless `remove` is set. */
  status?: string | null | undefined;
  /** The condition's type. */
  type?: string | undefined;
}

/** What an edit does to a list of conditions. */
export interface ConditionDiff {
  /** Whether the list is any different. */
  changed: boolean;
  /** The new list, in the old order. A new type goes last. */
  conditions: NodeCondition[];
  /** The edited condition as it was, if the node had it. */
  before: NodeCondition | null;
  /** The edited condition as it becomes, unless it is removed. */
  after: NodeCondition | null;
  /** The strategic merge patch of a node's status that makes this edit, in Kubernetes' spelling. */
  patch: Json;
}

/**
 * A kubelet's configuration: typed fields for what bears on capacity and placement, and every
 * setting, known or not, under `settings`.
 */
export interface KubeletConfig {
  /** The most pods that it runs. */
  max_pods: number | null;
  /** The most pods that it runs for each core. */
  pods_per_core: number | null;
  /** `cgroupfs` or `systemd`. */
  cgroup_driver: string | null;
  /** `none` or `static`. */
  cpu_manager_policy: string | null;
  /** `None` or `Static`. */
  memory_manager_policy: string | null;
  /** `none`, `best-effort`, `restricted` or `single-numa-node`. */
  topology_manager_policy: string | null;
  /** `container` or `pod`. */
  topology_manager_scope: string | null;
  /** The CPUs kept for the system, such as `0-1`. */
  reserved_system_cpus: string | null;
  /** The resources kept for Kubernetes' daemons. */
  kube_reserved: Record<string, string>;
  /** The resources kept for the system's daemons. */
  system_reserved: Record<string, string>;
  /** The levels at which it evicts pods at once. */
  eviction_hard: Record<string, string>;
  /** The levels at which it evicts pods after a grace period. */
  eviction_soft: Record<string, string>;
  /** The feature gates that are set. */
  feature_gates: Record<string, boolean>;
  /** Every setting, under the kubelet's own names. */
  settings: Record<string, Json>;
}

/** One value of a setting, and who has it. */
export interface KubeletValue {
  /** Null where the setting is absent. */
  value: Json;
  /** The nodes with that value, sorted. */
  nodes: string[];
}

/** One setting that is not the same on every node. */
export interface KubeletDifference {
  /** Its path, joined with dots: `evictionHard.memory.available`. */
  setting: string;
  /** Its values, the most common first. */
  values: KubeletValue[];
}

/** The settings in which some kubelets differ. */
export interface KubeletComparison {
  /** Sorted by setting. */
  differences: KubeletDifference[];
}

/** Whether an object wants NUMA-aware placement. */
export interface TopologyAwareness {
  /** Null if the attribute is absent or is not one of Go's spellings of a boolean. */
  aware: boolean | null;
}

/** A zone of a `NodeResourceTopology`. */
export interface NumaZone {
  /** Such as `node0`. */
  name: string;
}

/**
 * How the cluster's size becomes an amount.
 *
 * - `range`: Accepts the amounts for a range of sizes around the real one, as addon-resizer 2
 * does.
 * - `linear`: The amount for the exact size, give or take a threshold, as addon-resizer 1.8
 * does.
 * - `exponential`: Like `linear`, with the size rounded up to steps that each grow by half.
 */
export type Estimator = "range" | "linear" | "exponential";

/**
 * What the cluster's size is a count of.
 *
 * - `node-proportional`: Every node, ready or not.
 * - `container-proportional`: The regular, init and ephemeral containers of every unfinished
 * pod.
 */
export type ScalingMode = "node-proportional" | "container-proportional";

/**
 * How much a container needs: a base, plus an extra for each node or container.
 *
 * A resource without a base is not managed.
 */
export interface ResizePolicy {
  /** The base amount of CPU, such as `100m`. */
  cpu: string | null;
  /** The CPU to add for each node or container. */
  extra_cpu: string | null;
  /** The base amount of memory, such as `64Mi`. */
  memory: string | null;
  /** The memory to add for each node or container. */
  extra_memory: string | null;
  /** The base amount of `ephemeral-storage`. */
  storage: string | null;
  /** The `ephemeral-storage` to add for each node or container. */
  extra_storage: string | null;
  /** Default: `linear` if there is a threshold, or else `range`. */
  estimator: Estimator | null;
  /** For `range`: by what percentage the size may be off before a resize. Default: 20. */
  acceptance_offset: number | null;
  /** For `range`: by what percentage the size that a resize aims at is off. Default: 10. */
  recommendation_offset: number | null;
  /** For `linear` and `exponential`: by what percentage an amount may be off. Default: 0. */
  threshold: number | null;
  /** For `exponential`: the first step, at least 2. Default: 16. */
  min_cluster_size: number | null;
  /** What to count. */
  scaling_mode: ScalingMode;
  /** Manage requests and leave limits alone. By default limits are set equal to requests. */
  requests_only: boolean;
  /** How long after the last change to put off growing, such as `1m30s`. */
  scale_up_delay: string | null;
  /** How long after the last change to put off shrinking. */
  scale_down_delay: string | null;
}

/**
 * How much a container needs: a base, plus an extra for each node or container.
 *
 * A resource without a base is not managed.
 */
export interface ResizePolicyInput {
  /** For `range`: by what percentage the size may be off before a resize. Default: 20. */
  acceptance_offset?: number | null | undefined;
  /** The base amount of CPU, such as `100m`. */
  cpu?: string | null | undefined;
  /** Default: `linear` if there is a threshold, or else `range`. */
  estimator?: Estimator | null | undefined;
  /** The CPU to add for each node or container. */
  extra_cpu?: string | null | undefined;
  /** The memory to add for each node or container. */
  extra_memory?: string | null | undefined;
  /** The `ephemeral-storage` to add for each node or container. */
  extra_storage?: string | null | undefined;
  /** The base amount of memory, such as `64Mi`. */
  memory?: string | null | undefined;
  /** For `exponential`: the first step, at least 2. Default: 16. */
  min_cluster_size?: number | null | undefined;
  /** For `range`: by what percentage the size that a resize aims at is off. Default: 10. */
  recommendation_offset?: number | null | undefined;
  /** Manage requests and leave limits alone. By default limits are set equal to requests. */
  requests_only?: boolean | undefined;
  /** How long after the last change to put off shrinking. */
  scale_down_delay?: string | null | undefined;
  /** How long after the last change to put off growing, such as `1m30s`. */
  scale_up_delay?: string | null | undefined;
  /** What to count. */
  scaling_mode?: ScalingMode | undefined;
  /** The base amount of `ephemeral-storage`. */
  storage?: string | null | undefined;
  /** For `linear` and `exponential`: by what percentage an amount may be off. Default: 0. */
  threshold?: number | null | undefined;
}

/** A range of amounts, both ends included. */
export interface ResourceRange {
  /** The least of each resource. */
  lower: Record<string, string>;
  /** The most of each resource. */
  upper: Record<string, string>;
}

/** What a container needs in a cluster of a given size. */
export interface ResourceEstimate {
  /** Amounts within this range are left alone. */
  acceptable: ResourceRange;
  /** A container that is too small gets the lower end; one that is too large, the upper. */
  recommended: ResourceRange;
  /** What is doubtful in the policy. */
  findings: Finding[];
}

/** A container's `resources`. */
export interface ContainerResources {
  /** What it asks for. */
  requests: Record<string, string>;
  /** What it may use. */
  limits: Record<string, string>;
}

/** A container's `resources`. */
export interface ContainerResourcesInput {
  /** What it may use. */
  limits?: Record<string, string> | undefined;
  /** What it asks for. */
  requests?: Record<string, string> | undefined;
}

/** What a resizer remembers between passes. The default is that of one just started. */
export interface ResizerState {
  /** When it last wrote. */
  last_change_ms: number;
  /** What it last wrote, until that is seen to be undone. */
  written: ContainerResources | null;
  /** How many of its writes in a row were undone. */
  reverts: number;
  /** It writes nothing before this time. */
  backoff_until_ms: number;
}

/** What a resizer remembers between passes. The default is that of one just started. */
export interface ResizerStateInput {
  /** It writes nothing before this time. */
  backoff_until_ms?: number | undefined;
  /** When it last wrote. */
  last_change_ms?: number | undefined;
  /** How many of its writes in a row were undone. */
  reverts?: number | undefined;
  /** What it last wrote, until that is seen to be undone. */
  written?: ContainerResourcesInput | ContainerResources | null | undefined;
}

/**
 * What the container's amounts call for.
 *
 * - `keep`: They are acceptable.
 * - `up`: One is too small.
 * - `down`: One is too large.
 * - `set`: One is missing. No delay applies.
 */
export type ResizeAction = "keep" | "up" | "down" | "set";

/**
 * Why a resize is put off.
 *
 * - `delay`: The scale-up or scale-down delay has not run out.
 * - `backoff`: Something keeps undoing the resizer's writes.
 * - `no_nodes`: The cluster has no nodes, which the range estimator takes for a fault.
 */
export type ResizeWait = "delay" | "backoff" | "no_nodes";

/** The outcome of one pass. */
export interface ResizeDecision {
  /** What the amounts call for. */
  action: ResizeAction;
  /** The amounts to merge into the container's now. Null to keep them, or to wait. */
  write: ContainerResources | null;
  /** Why the action is put off, if it is. */
  wait: ResizeWait | null;
  /** How much longer a delay or a back-off lasts. */
  wait_ms: number;
  /** Whether this pass found the last write undone. */
  reverted: boolean;
  /** The ranges for this size. */
  estimate: ResourceEstimate;
  /** What to pass next time. If the write fails, pass the old state again. */
  state: ResizerState;
}

/** A price file. */
export interface PriceList {
  /** Its text, for `--prices` or `pricing.prices`. */
  text: string;
  /** How many rates it holds. */
  rates: number;
  /** The day on which the newest of them took effect. */
  date: string | null;
  /** The rates that were left out, and why. */
  findings: Finding[];
}

/** Where prices come from, beyond the built-in list rates. */
export interface Pricing {
  /** A percentage to take off every rate, from 0 to below 100. */
  discount?: number | undefined;
  /** Leave out Google's sustained-use discount, which invoiced accounts do not get. */
  no_sustained_use?: boolean | undefined;
  /**
   * The text of price files, each CSV or YAML. For one item, a later file wins over an earlier
   * one, and any file over the built-in rates.
   */
  prices?: readonly string[] | undefined;
}

/**
 * A cloud, with its managed Kubernetes.
 *
 * - `gcp`: Google Cloud and GKE.
 * - `aws`: AWS and EKS.
 * - `azure`: Azure and AKS.
 */
export type Provider = "gcp" | "aws" | "azure";

/** Amounts of what pods request. */
export interface NodeResources {
  /** CPU. */
  cpu_millicores: number;
  /** Memory. */
  memory_bytes: number;
  /** Room on the node's own disk. */
  ephemeral_storage_bytes: number;
  /** How many pods. */
  pods: number;
}

/** One machine type. */
export interface Machine {
  /** Its name, as in a node's instance-type label. */
  machine_type: string;
  /** `amd64` or `arm64`. */
  arch: string;
  /** How many vCPUs it has. */
  vcpus: number;
  /** The memory that its provider advertises. */
  memory_gib: number;
  /** How many whole GPUs are built in. */
  gpus: number;
  /** Their model. */
  gpu_model: string | null;
  /** US dollars an hour on demand, if known. */
  hourly: number | null;
  /** The same less Google's sustained-use discount for a whole month. Null if none applies. */
  sustained_hourly: number | null;
  /** US dollars an hour as a spot machine, if known. */
  spot_hourly: number | null;
  /** What its kubelet would report. Memory and disk are estimates, on the low side. */
  capacity: NodeResources;
  /** What pods may request of that. */
  allocatable: NodeResources;
  /** How many of its provider's disks pods can attach. */
  volume_limit: number;
  /** Whether `optimize` may choose it without being asked to. */
  recommended: boolean;
}

/** A region's machine types. */
export interface MachineList {
  /** The cloud. */
  provider: Provider;
  /** The region. */
  region: string;
  /** The types that have a price there, by family and then by size. */
  machines: Machine[];
  /** The date of the oldest on-demand rate. */
  rates_date: string;
  /** The date of the oldest spot rate. Null if the region has none. */
  spot_rates_date: string | null;
  /** What the figures rest on, in sentences. */
  notes: string[];
}

/** Where a GKE cluster is. */
export interface GkeContext {
  /** The project's id. */
  project: string;
  /** A zone or a region. */
  location: string;
  /** That region, or the zone's. */
  region: string;
  /** The cluster's name. */
  cluster: string;
}

/** A Kubernetes quantity. JavaScript rounds numbers above 2^53; `canonical` is always exact. */
export interface ParsedQuantity {
  /** As the API server would write it. */
  canonical: string;
  /** In thousandths, such as millicores, rounded away from zero. */
  millis: number;
  /** In whole units, such as bytes, rounded away from zero. */
  units: number;
}

/** How much of a resource pods ask for, against how much there is. */
export interface Load {
  /** The pods' requests. Null if the input holds no pods, or only some. */
  requested: string | null;
  /** What pods may ask for. */
  allocatable: string;
  /** The one over the other. */
  share: number | null;
}

/** One node of a `Pool`. */
export interface PoolNode {
  /** The node's name. */
  name: string;
  /** Whether it is cordoned. */
  cordoned: boolean;
  /** Whether it is spot or preemptible. */
  spot: boolean;
  /** How many unfinished pods it has. */
  pods: number;
  /** Its CPU. */
  cpu: Load;
  /** Its memory. */
  memory: Load;
}

/** One pool. */
export interface Pool {
  /** The value of its nodes' pool label. */
  name: string | null;
  /**
   * Its nodes. A pool that only the autoscaler's status, a NodePool or a description tells of
   * has none.
   */
  nodes: PoolNode[];
  /** How many are cordoned. */
  cordoned: number;
  /** How many are spot or preemptible. */
  spot: number;
  /** Its CPU. */
  cpu: Load;
  /** Its memory. */
  memory: Load;
  /** The ids of the autoscaler's groups for it, as far as they are known. */
  groups: string[];
  /** The highest priority that one of its groups has. */
  priority: number | null;
}

/** A cluster's pools. */
export interface PoolReport {
  /** Sorted by name. Nodes with no pool label come first, under a null name. */
  pools: Pool[];
  /** What the input leaves unknown. */
  findings: Finding[];
}

/** One node of a cordoned or uncordoned pool. */
export interface NodeCordon {
  /** The node's name. */
  name: string;
  /** Its pool. */
  pool: string;
  /** False if it already was as asked. */
  changed: boolean;
}

/** What a cordon or an uncordon did, or would do. */
export interface Cordon {
  /** The id to give to `undo`. */
  id: string;
  /** Whether `undo` will know that id: not if everything was already as asked. */
  undoable: boolean;
  /** Whether nothing was written. */
  dry_run: boolean;
  /** Every node of the pools. */
  nodes: NodeCordon[];
  /** The edit of the priority ConfigMap. Null if none is asked for. */
  priorities: PriorityChange | null;
  /** What to know first. */
  findings: Finding[];
}

/**
 * What to do when a migration fails.
 *
 * - `stop`: Evict no more pods, and leave the rest as it is. The same request carries on.
 * - `rollback`: Undo the migration, and move its pods back.
 */
export type OnFailure = "stop" | "rollback";

/** Which cluster something is about. */
export interface ClusterIdentity {
  /** The kubeconfig's context, if one was used. */
  context: string | null;
  /** The API server's address, if it is known. */
  server: string | null;
  /** The UID of the namespace `kube-system`, if it was read. It is the same from every machine. */
  uid: string | null;
}

/**
 * The harm that a plan may do. It names workloads and not pods, so ordinary churn leaves it as
 * it is.
 */
export interface Approval {
  /** The cluster that the plan was made on. */
  cluster: ClusterIdentity;
  /** The workloads whose pods move, such as `Deployment shop/web`. */
  workloads: string[];
  /** The findings that would be errors without the request's consent. */
  waived: string[];
  /**
   * The workloads that are down while their only pod is replaced. Null in a plan that does not
   * tell.
   */
  restarts: string[] | null;
  /** The target pools that have nodes, or that the autoscaler or Karpenter knows. */
  targets: string[];
  /** The nodes that a drain empties. A migration empties its pools, whichever nodes they have. */
  nodes: string[];
}

/** What a change saves once some commitments have expired. */
export interface LaterSaving {
  /** The last day of those commitments, as `2027-06-30`. */
  date: string;
  /** US dollars a month after that day, if they are not renewed. Negative if it costs more. */
  monthly_saving: number;
}

/** What all of a cluster's nodes cost before and after a change, in US dollars. */
export interface CostChange {
  /** A month of the priced nodes, as they are. Null if no node has a price. */
  monthly_before: number | null;
  /** A month of the priced nodes, once the change is made. Null if the difference is unknown. */
  monthly_after: number | null;
  /** Whether a node has no price, and is left out of these amounts. */
  partial: boolean;
  /**
   * Whether every removed and added node is known and has a price, so that the difference is
   * right.
   */
  difference_known: boolean;
  /**
   * Whether the added nodes are known only by their machine type, so that their number is an
   * estimate.
   */
  estimated: boolean;
  /** What the change saves after each day on which commitments end. */
  later_savings: LaterSaving[];
  /** All of that in a sentence, which says what is unknown. */
  headline: string;
  /** The date of the oldest rate used. */
  rates_date: string;
}

/** How far one pool has to grow. */
export interface Growth {
  /** The pool's name. */
  pool: string;
  /** How many nodes it must add, allowing for their DaemonSets. */
  nodes: number;
  /** How many of those the autoscaler's limits forbid. */
  beyond_maximum: number;
  /** How many nodes it has now. */
  current: number;
  /**
   * The most that it may have, where the autoscaler's status ConfigMap or its description
   * tells.
   */
  maximum: number | null;
  /** The machine types of the nodes that it adds, as far as they are known. */
  machine_types: string[];
  /**
   * Whether those nodes are worked out from a description or a NodePool, and not copied from
   * real ones.
   */
  estimated: boolean;
}

/**
 * What becomes of a pod when its node is drained.
 *
 * - `existing_node`: Its replacement fits on an existing node.
 * - `new_node`: Its replacement fits on a node that has to be added.
 * - `unknown`: Whether its replacement fits cannot be told. A warning says why.
 * - `not_replaced`: It needs no new node: it has finished, is terminating, has no controller,
 * or runs to completion and is waited for.
 * - `blocked`: It cannot be evicted, or its replacement fits nowhere. An error says why.
 */
export type MoveOutcome = "existing_node" | "new_node" | "unknown" | "not_replaced" | "blocked";

/** Where one pod can go. The scheduler may well choose another node that fits. */
export interface Move {
  /** The pod, as `namespace/name`. */
  pod: string;
  /** The node that it is on. */
  from: string;
  /** An existing node with room for its replacement. `outcome` says why there is none. */
  to: string | null;
  /** The pool of that node, or of the new node that it needs. */
  pool: string | null;
  /** What becomes of it. */
  outcome: MoveOutcome;
}

/** A migration's plan and, once it has run, its result. */
export interface Migration {
  /** The id to give to `undo`. */
  id: string;
  /** The operation's command, such as `migrate old --to new`. */
  command: string;
  /** The whole request as a command line, with every option that is not a default. */
  request: string;
  /** The shell command that runs for each emptied node, if there is one. */
  after_node: string | null;
  /** Whether `undo` will know that id: not if the pools were already cordoned and lifted. */
  undoable: boolean;
  /** Whether nothing was written. */
  dry_run: boolean;
  /** Every node of the pools to empty. */
  nodes: NodeCordon[];
  /** The nodes of the targets that an earlier operation cordoned, and that this one uncordons. */
  uncordoned: string[];
  /** The NodePools that get `limits.cpu: "0"`, so that Karpenter does not grow them again. */
  capped: string[];
  /**
   * The NodePools among the targets that an earlier operation capped, and that this one lets
   * grow.
   */
  uncapped: string[];
  /**
   * The nodes that the cluster autoscaler and Karpenter must leave alone while they are
   * emptied.
   */
  paused: string[];
  /** The spot pools that are tainted for the run, so that no on-demand pod lands there. */
  kept_out: string[];
  /** The edit of the priority ConfigMap. Null if Karpenter scales every target. */
  priorities: PriorityChange | null;
  /** Where each pod can go. */
  moves: Move[];
  /** The pools that must add nodes. */
  growth: Growth[];
  /** How many placeholder pods bring the new nodes up before any pod is moved. */
  placeholders: number;
  /**
   * The Deployments whose replacement is available before their old pod goes, as
   * `namespace/name`.
   */
  surges: string[];
  /** The pods that run to completion, and are waited for, as `namespace/name`. */
  awaited: string[];
  /** The cost now, and once the emptied nodes are gone and the new ones there. */
  cost: CostChange;
  /** What would go wrong, the gravest first. An error stops the migration before any write. */
  findings: Finding[];
  /** The pods that this run moved off the pools, as `namespace/name`. */
  evicted: string[];
  /** The pods that `skip_blocked` leaves where they are. */
  stayed: string[];
  /** What the plan comes to, in a few sentences. */
  summary: string[];
  /** The cluster, and the harm that the plan may do there. */
  approval: Approval;
}

/** A rollback's plan and, once it has run, its result. */
export interface Rollback {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** The migration that is rolled back. Null if there was none. */
  id: string | null;
  /** The pools that its pods go back to. */
  pools: string[];
  /**
   * How the pods move back. Null if there was no migration, or if its records do not tell its
   * pools.
   */
  migration: Migration | null;
  /** What there is to know, apart from the findings of `migration`. */
  findings: Finding[];
}

/** What a taint edit does to one node. */
export interface NodeTaints {
  /** The node's name. */
  name: string;
  /** Whether its taints are any different. */
  changed: boolean;
  /** Its taints after the edit. */
  taints: Taint[];
  /** The taints that are new, or have a new value. */
  added: Taint[];
  /** The taints that are gone, or were replaced. */
  removed: Taint[];
}

/** What a taint edit did, or would do. */
export interface TaintReport {
  /** Whether nothing was written. */
  dry_run: boolean;
  /**
   * The id to give to `undo`. It is `unchanged` if there is nothing to undo, and null in a
   * plan.
   */
  id: string | null;
  /** Each chosen node, sorted by name. */
  nodes: NodeTaints[];
}

/** What one pass did, or would do. */
export interface AnnotateReport {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** Whether the pass takes annotations away. */
  undo: boolean;
  /** The pods that changed, as `namespace/name`, sorted. */
  changed: string[];
  /** How many pods already had a value or, in an undo, had none of ours. */
  unchanged: number;
  /** How many pods were left alone, by reason. */
  skipped: Record<string, number>;
}

/**
 * How a run of an operation stands.
 *
 * - `running`: It is running.
 * - `died`: It has stopped showing that it is alive, without saying how it ended.
 * - `succeeded`: It did all its work.
 * - `incomplete`: It did what it could, and left some pods where they were.
 * - `failed`: It stopped with an error.
 * - `cancelled`: Its user stopped it.
 * - `undone`: It was undone.
 * - `finished`: It is over for good, and has left nothing to undo.
 */
export type Outcome = "running" | "died" | "succeeded" | "incomplete" | "failed" | "cancelled" | "undone" | "finished";

/** One run of an operation, or its undoing or finishing. */
export interface LogEntry {
  /** The operation's id. */
  id: string;
  /** The operation's command, such as `migrate old --to new`. */
  command: string;
  /** Who ran it, as the API server knows them. Null if the server did not say. */
  user: string | null;
  /** When it began. */
  started: string;
  /** When it ended, or last showed that it was alive. */
  updated: string;
  /** How far it came, such as `soak`. Null unless it moves pods. */
  phase: string | null;
  /** How it stands. */
  outcome: Outcome;
  /** How many pods it has moved. */
  moved: number;
  /** How many pods it has yet to move. */
  remaining: number;
  /** Why it failed. */
  error: string | null;
  /** The pools that it empties or cordons. */
  pools: string[];
  /** The pools that it fills or uncordons. */
  targets: string[];
}

/** An operation whose records are in the cluster. */
export interface PastOperation {
  /** What to give to `undo`. */
  id: string;
  /** The command that it was, such as `cordon old --prioritize new`. */
  command: string;
  /** When it last changed something. */
  time: string;
  /** The nodes that it holds a record on. */
  nodes: string[];
  /** Whether it edited the priority ConfigMap. */
  priorities: boolean;
  /** The Deployments that still have its extra replica, as `namespace/name`. */
  surged: string[];
  /** The NodePools whose CPU limit it changed. */
  node_pools: string[];
}

/** The operations that can be undone. */
export interface History {
  /** The latest first. */
  operations: PastOperation[];
  /**
   * The operation log, the latest first. It also has what was undone or finished. Empty for a
   * file.
   */
  log: LogEntry[];
  /** Records that cannot be read. */
  findings: Finding[];
}

/** Why one node would not take a pod. */
export interface NodeRefusal {
  /** The node's name. */
  node: string;
  /** The stable name of the first rule that fails, such as `taint` or `topology-spread`. */
  rule: string;
  /** The reason, as the scheduler words it. */
  reason: string;
}

/**
 * Whether any node would take a pod.
 *
 * - `fits`: At least one would.
 * - `does_not_fit`: None would.
 * - `unknown`: Some pass every rule that is modelled, but the pod uses something that is not.
 */
export type FitVerdict = "fits" | "does_not_fit" | "unknown";

/** Where a pod fits. */
export interface FitReport {
  /** The pod, as `namespace/name`. */
  pod: string;
  /** Whether any node would take it. */
  verdict: FitVerdict;
  /** One line in the scheduler's style: `0/3 nodes are available: 3 Insufficient cpu`. */
  summary: string;
  /** The nodes that pass every rule that is modelled. */
  nodes: string[];
  /** If there are none: the nodes on which it would fit by preempting pods of lower priority. */
  by_preemption: string[];
  /** The nodes that would not take it as they are. */
  refusals: NodeRefusal[];
  /** What the pod uses that is not modelled, or not in the snapshot. */
  unmodelled: string[];
}

/**
 * Where a flag's value comes from.
 *
 * - `given`: The request.
 * - `cluster`: The autoscaler's command line in the snapshot.
 * - `default`: The autoscaler's own default.
 * - `provider`: The default of the platform that runs it.
 */
export type FlagSource = "given" | "cluster" | "default" | "provider";

/** One flag of the autoscaler. */
export interface AutoscalerFlag {
  /** Its name, without dashes in front. */
  name: string;
  /** The value that was used. */
  value: string;
  /** Where that value comes from. */
  source: FlagSource;
}

/** The autoscaler that a report assumes. */
export interface AutoscalerSettings {
  /**
   * What runs it, such as `Deployment kube-system/cluster-autoscaler`, if the snapshot has
   * that.
   */
  object: string | null;
  /** Otherwise the platform that is taken to run it, such as `GKE`. */
  provider: string | null;
  /** Its version. */
  version: string;
  /** Whether the version is unknown, so that the newest rules were followed. */
  version_assumed: boolean;
  /** Every flag that bears on the answer. */
  flags: AutoscalerFlag[];
}

/** A change to one object. */
export interface BlockerFix {
  /** The object to change or create. */
  object: string;
  /** A JSON merge patch or, for an object to create, its whole manifest. */
  patch: string;
  /** A `kubectl` line for a POSIX shell. None for a Job, whose pod template cannot be changed. */
  command: string | null;
  /** Whether it changes a pod template, and so restarts the workload's pods. */
  restarts_pods: boolean;
}

/** One thing that holds underused nodes. A node with several causes counts in each. */
export interface BlockerCause {
  /** The code of the reason that these nodes share. */
  code: Code;
  /** The object at fault, such as `Deployment shop/web`. */
  object: string | null;
  /** What holds them, such as ``the emptyDir `cache` of Deployment shop/web``. */
  held_by: string;
  /** The nodes' names. */
  nodes: string[];
  /** How many of them nothing else holds. */
  only_cause_of: number;
  /**
   * The nodes that could really go, or be replaced, if this alone were lifted. They are beyond
   * the removable ones.
   */
  frees: string[];
  /** What that would save a month, in dollars, on those that have a price. Null if none has. */
  frees_monthly: number | null;
  /** The nodes, their cost and what holds them, in a line. */
  headline: string;
  /** What lifting it would free, in a sentence. */
  frees_text: string;
  /** What those that have a price add to a month's bill, in dollars. Null if none has. */
  monthly: number | null;
  /** How many have no price. */
  unpriced: number;
  /** What the user can do about it. */
  help: string | null;
  /** The narrowest change that lifts it, where there is one. */
  fix: BlockerFix | null;
  /** Every change that it takes, `fix` first. A sidecar's volumes take one for each workload. */
  fixes: BlockerFix[];
}

/**
 * Where a node stands with the autoscaler.
 *
 * - `removable`: Nothing keeps it.
 * - `held`: It is underused, but something keeps it.
 * - `busy`: It is used too well to be removed, whatever else keeps it.
 * - `leaving`: It is being removed already.
 * - `unknown`: Nothing is known to keep it, but whether its pods fit elsewhere cannot be told.
 * - `unmanaged`: It is a control-plane, serverless or virtual node, which no autoscaler
 * removes.
 * - `replaceable`: Its pods need a node, and Karpenter can replace it with a cheaper one.
 */
export type ScaleDownState = "removable" | "held" | "busy" | "leaving" | "unknown" | "unmanaged" | "replaceable";

/** Whether one node could be removed. */
export interface ScaleDownNode {
  /** The node's name. */
  name: string;
  /** Its pool. */
  pool: string | null;
  /** Whether it could go, along with every other removable node. */
  removable: boolean;
  /** The same in more detail. */
  state: ScaleDownState;
  /** Requests over allocatable, from 0 to 1, as the autoscaler reckons it. */
  utilization: number | null;
  /** What it costs a month, in dollars, if it has a price. */
  monthly: number | null;
  /** Every reason for which it stays, in the autoscaler's order. Empty if it is removable. */
  reasons: Finding[];
}

/** One file of a Kustomize component. */
export interface PatchFile {
  /** Its name, which has no folder in it. */
  name: string;
  /** Its YAML. */
  text: string;
}

/** Which nodes the autoscaler could remove, and what holds the others. */
export interface BlockersReport {
  /** The version and flags whose rules were followed. */
  autoscaler: AutoscalerSettings;
  /** Each node, sorted by name. */
  nodes: ScaleDownNode[];
  /** What holds the nodes whose state is `held`, the dearest first. */
  causes: BlockerCause[];
  /** Annotations that have no effect, and what could not be checked. */
  findings: Finding[];
  /** What removing the removable nodes would save a month, in dollars. Null if that is unknown. */
  removable_monthly: number | null;
  /** The same for the held nodes, counting each once. */
  held_monthly: number | null;
  /** What Karpenter would save a month by replacing the replaceable nodes, in dollars. */
  replaceable_monthly: number | null;
  /** The verdict in a line, which says what is unknown. */
  headline: string;
  /** The rules and the rates that it rests on, in sentences. */
  notes: string[];
  /** The fixes as files for a GitOps repository, if they were asked for. */
  patch_files: PatchFile[];
  /** The date of the oldest rate used. */
  rates_date: string;
}

/**
 * What to share the cost out by.
 *
 * - `pool`: The pool of a pod's node.
 * - `node`: A pod's node.
 * - `namespace`: A pod's namespace.
 * - `workload`: A pod's Deployment, StatefulSet or other owner.
 * - `label`: The value of a label on a pod or, failing that, on its namespace.
 */
export type CostGrouping = "pool" | "node" | "namespace" | "workload" | "label";

/** What one node is, and what it costs. */
export interface NodeCost {
  /** The node's name. */
  name: string;
  /** Its pool. */
  pool: string | null;
  /** Its machine type. */
  machine_type: string | null;
  /** Its region. */
  region: string | null;
  /** Whether it is spot or preemptible. */
  spot: boolean;
  /** The model of its GPUs or TPUs. */
  accelerator: string | null;
  /** How many GPUs it has. */
  gpus: number;
  /** An hour of it, with its share of the commitments that it uses. Null if it is unpriced. */
  hourly: number | null;
  /** The same for 730 hours. */
  monthly: number | null;
  /** The part of an hour that no pod asks for. */
  idle_hourly: number | null;
  /** The part of an hour that its pods use, on average. Null without the history of their usage. */
  used_hourly: number | null;
}

/** What one pool's nodes cost. */
export interface PoolCost {
  /** Its name, or `(no pool)`. */
  name: string;
  /** How many nodes it has. */
  nodes: number;
  /** How many of them are unpriced. */
  unpriced: number;
  /** A month of it in words, such as `$140`, `at least $140` or `unknown`. */
  monthly_text: string;
  /** The priced ones, for an hour. Null if there are none. */
  hourly: number | null;
  /** The same for 730 hours. */
  monthly: number | null;
  /** The part of an hour that no pod asks for. */
  idle_hourly: number | null;
  /** The part of an hour that its pods use, on average. Null without the history of their usage. */
  used_hourly: number | null;
}

/** One group's share of the nodes' cost. */
export interface CostRow {
  /** The pool, node, namespace, workload or label's value. */
  name: string;
  /** Its pods' requests, for an hour. Null if they are all on unpriced nodes. */
  hourly: number | null;
  /** The same for 730 hours. */
  monthly: number | null;
  /** The part of an hour that its pods use, on average. Null without the history of their usage. */
  used_hourly: number | null;
  /** How many pods it has. */
  pods: number;
  /** How many of them are on unpriced nodes. */
  unpriced_pods: number;
  /** A month of it in words, such as `$140`, `at least $140` or `unknown`. */
  monthly_text: string;
}

/** What a cluster's nodes cost, in US dollars. Unpriced nodes are in none of the sums. */
export interface CostReport {
  /** All the priced nodes and the commitments, for an hour. Null if no node has a price. */
  total_hourly: number | null;
  /** The same for 730 hours. */
  total_monthly: number | null;
  /** The part of an hour that is paid for commitments which no node uses. It counts as idle. */
  unused_commitments_hourly: number;
  /** The part of an hour that pods ask for. Null if the pods or the total are unknown. */
  requested_hourly: number | null;
  /** The part of an hour that pods use, on average. Null without the history of their usage. */
  used_hourly: number | null;
  /** How many pods that history does not cover. They count as using all that they ask for. */
  pods_without_usage: number;
  /** The part of an hour that no pod asks for. Null if the pods or the total are unknown. */
  idle_hourly: number | null;
  /** That part, from 0 to 1. */
  idle_share: number | null;
  /** Whether a node is unpriced, so that the real total is higher. */
  partial: boolean;
  /** The total, in a sentence. */
  headline: string;
  /** What the figures rest on, in sentences. */
  notes: string[];
  /** The date of the oldest rate used. */
  rates_date: string;
  /** What `rows` go by. */
  by: CostGrouping;
  /** The key of the label that they go by. */
  label: string | null;
  /** What the pods ask for, the dearest first. With `idle_hourly`, these add up to the total. */
  rows: CostRow[];
  /** Each pool, sorted by name. */
  pools: PoolCost[];
  /** Each node, sorted by name. */
  nodes: NodeCost[];
  /** The names of the nodes that have no price. */
  unpriced: string[];
  /** Why they have none, and what else is unknown. */
  findings: Finding[];
}

/**
 * A way to create pools.
 *
 * - `commands`: Commands for gcloud, aws or az.
 * - `terraform`: Terraform resources.
 * - `karpenter`: Karpenter's NodePools.
 */
export type Recipe = "commands" | "terraform" | "karpenter";

/**
 * What to do about a container's requests.
 *
 * - `raise`: It uses more of a resource than it asks for.
 * - `lower`: It asks for too much, and is in one of the edits.
 * - `saves_nothing`: It asks for too much, but less would free no node.
 * - `keep`: Its requests are right, or cannot be changed safely.
 */
export type RequestAction = "raise" | "lower" | "saves_nothing" | "keep";

/** One resource of one container. */
export interface RequestChange {
  /** Its request today. Zero if it has none. */
  current: number;
  /** The request that it should have. */
  recommended: number;
  /** Of memory, the peak. Of CPU, the 95th percentile of the busiest day. Null if unknown. */
  used: number | null;
  /** What it uses on average. Null if unknown. */
  mean: number | null;
  /** Its limit, which stays. */
  limit: number | null;
}

/** What one container of a workload should request. */
export interface ContainerRecommendation {
  /** Its workload, such as `Deployment shop/web`. */
  workload: string;
  /** Its name. */
  container: string;
  /** How many pods the workload has. */
  replicas: number;
  /** What to do about it. */
  action: RequestAction;
  /** Its CPU. */
  cpu_millicores: RequestChange;
  /** Its memory. */
  memory_bytes: RequestChange;
  /** For how many hours there are samples of it. */
  history_hours: number;
  /** Its usage, and whatever else decided, in a few words. */
  evidence: string;
}

/** A pool of one machine type. */
export interface PoolSummary {
  /** Its name. */
  name: string;
  /** Its machine type. Empty if today's nodes do not tell theirs. */
  machine_type: string;
  /** Whether its machines are spot ones. */
  spot: boolean;
  /** Whether it has to be created. */
  is_new: boolean;
  /** How many nodes it has. */
  nodes: number;
  /** The fewest nodes that its autoscaler may leave it. Null if that is unknown. */
  min_nodes: number | null;
  /** The most that it may have. Null if that is unknown, or it has no limit. */
  max_nodes: number | null;
  /** What they cost. Null if they have no price. */
  monthly: number | null;
  /** The zones of its nodes. */
  zones: string[];
  /** The labels that a proposed pool has to be given. */
  labels: Record<string, string>;
  /** The taints that it has to be given, each as `key=value:Effect`. */
  taints: string[];
  /** The pools that its pods come from. */
  replaces: string[];
}

/** A utilization target that changes, so that pods are added at the same usage as before. */
export interface TargetChange {
  /** The HorizontalPodAutoscaler. */
  autoscaler: string;
  /** `cpu` or `memory`. */
  resource: string;
  /** Its target today, in percent. */
  current: number;
  /** The target that goes with the new requests. */
  recommended: number;
}

/** The change of one workload. It restarts the workload's pods. */
export interface RequestEdit {
  /** The workload. */
  workload: string;
  /** Whether it raises a request. */
  raises: boolean;
  /** The targets of its HorizontalPodAutoscaler that change with it. */
  targets: TargetChange[];
  /** The `kubectl` commands that make it. */
  commands: string[];
}

/** One node of a proposed pool. */
export interface ProposedNode {
  /** Its name or, for a new node, a name to tell it by. */
  name: string;
  /** Its pool. */
  pool: string;
  /** Its machine type. */
  machine_type: string;
  /** Its zone. */
  zone: string | null;
  /** The pods that it would hold besides its daemons, as `namespace/name`. */
  pods: string[];
}

/** How a cluster stands once the scheduler and the autoscalers have done what they can. */
export interface Scenario {
  /** What happens, such as `hpa-max,lose-zone=us-east-1a`. */
  name: string;
  /** Whether none of its findings is an error. */
  survives: boolean;
  /**
   * Whether it would survive if the scheduler took the pods in the best order. The rest then
   * tells of a bad one.
   */
  depends_on_order: boolean;
  /**
   * The workloads that stay down: they have no pod left, or are StatefulSets without a
   * majority.
   */
  down: string[];
  /** The workloads that are down in the moment of the loss, whether or not they come back. */
  down_at_once: string[];
  /** The workloads of which some pod finds no node. */
  pending: string[];
  /** The nodes that are lost. */
  nodes_lost: string[];
  /** How many nodes are added, within the pools' bounds. */
  nodes_added: number;
  /** The same for each pool that grows. */
  growth: Record<string, number>;
  /** How many more nodes each pool would add, if its maximum allowed it. */
  beyond_maximum: Record<string, number>;
  /** What the nodes cost then, without the lost ones. Null if a lost or added node has no price. */
  monthly_after: number | null;
  /** Why each workload is down or Pending, with the narrowest fix. */
  findings: Finding[];
}

/**
 * The cheapest pools that were found. Amounts are US dollars a month, for the pools that were
 * asked about. Those that begin with `monthly` are for machines alone.
 */
export interface Optimization {
  /** What they cost today. Null if one of their nodes has no price. */
  monthly_before: number | null;
  /** What the proposed pools cost, with those of `kept_nodes` that have a price. */
  monthly_after: number;
  /**
   * What no answer with these machine types and this headroom can cost less than, even with
   * fractions of nodes.
   */
  monthly_lower_bound: number;
  /** How far `monthly_after` is above that, as a share of it. */
  gap: number;
  /**
   * Today's cost less the proposed one. Null if a node that goes has no price, or the dump has
   * only some of the pods.
   */
  monthly_saving: number | null;
  /** The saving after each day on which commitments expire. */
  later_savings: LaterSaving[];
  /** What commitments add to the rates of today's pools. Negative if they lower the bill. */
  commitments_before: number;
  /** The same with the proposed pools. */
  commitments_after: number;
  /** About what the boot disks and the attached local SSDs of today's nodes cost. */
  disks_monthly_before: number;
  /** The same with the proposed pools. */
  disks_monthly_after: number;
  /** The nodes that stay and have no price. They are in no amount. */
  unpriced_nodes: string[];
  /** False if today's pools are within 5% of the proposed ones. There are then no steps. */
  worth_moving: boolean;
  /** How much more would be saved with Arm machines allowed. */
  arm_monthly_saving: number;
  /** How much more would be saved with `spot`. */
  spot_monthly_saving: number;
  /** False if those two are zero only because there are too many pods to solve for them too. */
  further_savings_known: boolean;
  /** The verdict, in a sentence. */
  headline: string;
  /** Why it is cheaper, and what else would save money. */
  summary: string[];
  /** What the answer assumes. */
  notes: string[];
  /** Today's pools, with one entry for each machine type that a pool has. */
  current_pools: PoolSummary[];
  /** The proposed pools: new ones, and those of today that stay or are only resized. */
  pools: PoolSummary[];
  /** Their nodes, with a place for every pod that moves. */
  nodes: ProposedNode[];
  /**
   * Today's nodes that stay, with all their pods, because one of those cannot be placed or the
   * node is paid for in any case.
   */
  kept_nodes: string[];
  /** Those nodes, by pool and machine type. */
  kept_pools: PoolSummary[];
  /**
   * With `rightsize`, the edits of requests that the proposal rests on. They come before all
   * other steps.
   */
  edits: RequestEdit[];
  /** With `rightsize`, what each container should request. */
  containers: ContainerRecommendation[];
  /**
   * How the cluster fares in each scenario of `survive`: with the proposed pools or, if those
   * are not worth moving to, with today's. Their amounts are for all its nodes.
   */
  scenarios: Scenario[];
  /** The commands to run first, which describe the old pools and check the zones. */
  prepare: string[];
  /**
   * For each new pool, the command, resource or manifest that creates it. Words in capitals are
   * to be filled in.
   */
  create: string[];
  /** The commands that then move the pods. */
  migrate: string[];
  /** The commands that then remove the old pools, or set the minimums of those that stay. */
  finish: string[];
  /** The pods that stay or need a change, and what is unknown. */
  findings: Finding[];
}

/**
 * A migration, a drain or a proposal, with what its reviewer agrees to. Applying it plans
 * again, and refuses if that would do more harm. The client's `propose_migration` and
 * `propose_drain` make one.
 */
export interface Plan {
  /** The version of this format, which is 1. */
  format: number;
  /**
   * What is to run: one key, `migrate`, `drain`, `proposal` or `rebalance`, that holds the
   * request.
   */
  request: Json;
  /** The label that named the pools, if one was given. */
  pool_label: string | null;
  /** The autoscaler's namespace, if one was given. */
  autoscaler_namespace: string | null;
  /** The autoscaler's version, if one was given. */
  autoscaler_version: string | null;
  /** The harm that it may do. */
  approval: Approval;
  /** What it comes to, in a few sentences. */
  summary: string[];
  /** The whole plan, for a pull request. */
  markdown: string;
}

/**
 * What the containers should request, and which of those edits are worth making. Amounts are US
 * dollars a month.
 */
export interface RightsizeReport {
  /**
   * What the `edits` take off the bill, beyond what could be saved without them. Negative if
   * raised requests need more nodes, and null if a node that goes or comes has no price.
   */
  monthly_saving: number | null;
  /** What all the priced nodes cost today. */
  monthly_before: number | null;
  /** What they cost once the edits are made and the `spare_nodes` are gone. */
  monthly_after: number | null;
  /** The saving after each day on which commitments expire. */
  later_savings: LaterSaving[];
  /** How many fewer nodes are needed with the edits than without. */
  nodes_saved: number;
  /** The nodes whose pods fit on the others after the edits, and that nothing else holds. */
  spare_nodes: string[];
  /** How many nodes each pool has to add, for the raised requests. */
  growth: Record<string, number>;
  /** The edits to make: all that raise a request, and the few others that free nodes. */
  edits: RequestEdit[];
  /** The command that empties the spare nodes afterwards, if the edits free any. */
  drain: string | null;
  /**
   * Every container of every workload: first those that ask for too little, then the others of
   * `edits`, then those whose lower requests would save nothing, and last those that stay.
   */
  containers: ContainerRecommendation[];
  /** The edits as a Kustomize component, if that was asked for. */
  patch_files: PatchFile[];
  /** The verdict, in a sentence. */
  headline: string;
  /** What else there is to say of the edits. */
  summary: string[];
  /** What the answer assumes. */
  notes: string[];
  /** What is unknown, and what needs more than a new request. */
  findings: Finding[];
}

/**
 * How a cluster fares in some scenarios. Amounts are US dollars a month, for all its priced
 * nodes.
 */
export interface WhatIfReport {
  /** Whether it survives them all. */
  survives: boolean;
  /** What the nodes cost today. Null if none has a price. */
  monthly_before: number | null;
  /** One for each zone if each is to be lost in turn, and otherwise one. */
  scenarios: Scenario[];
  /** The verdict, in a sentence. */
  headline: string;
  /** What the answer assumes. */
  notes: string[];
  /** What could not be checked. */
  findings: Finding[];
}

/**
 * An Autopilot compute class.
 *
 * - `general-purpose`: The default, on x86 or Arm. Billed by the pod.
 * - `balanced`: For larger pods. Billed by the pod.
 * - `scale-out`: One thread a core, on x86. Billed by the pod.
 * - `scale-out-arm64`: The same on Arm.
 * - `performance`: A chosen machine series. Billed by the node.
 * - `accelerator`: GPUs and TPUs, including all that the retired GPU Pod class ran. Billed by
 * the node.
 */
export type ComputeClass = "general-purpose" | "balanced" | "scale-out" | "scale-out-arm64" | "performance" | "accelerator";

/** One pod on Autopilot. */
export interface AutopilotPod {
  /** The pod, as `namespace/name`. */
  pod: string;
  /** Its Deployment or other owner, such as `Deployment shop/web`. */
  workload: string;
  /** The node that it is on today. */
  node: string;
  /** How many containers it has, apart from init containers. */
  containers: number;
  /** The class that it selects, or needs. */
  class: ComputeClass;
  /** Whether it is priced as a Spot pod. */
  spot: boolean;
  /** Its CPU request, as Autopilot would adjust it. */
  cpu: string;
  /** Its memory request, likewise. */
  memory: string;
  /** Its ephemeral storage request, likewise. */
  ephemeral_storage: string;
  /** How many GPUs it asks for. */
  gpus: number;
  /** Their model. */
  accelerator: string | null;
  /** In a class that is billed by the node, the machine that it would pay its share of. */
  machine: string | null;
  /** What it would cost. Null if it is unpriced or rejected. */
  hourly: number | null;
  /** What was adjusted or assumed, and why. */
  adjustments: string[];
}

/** One way to pay for the cluster. */
export interface AutopilotTotal {
  /** What it is called. */
  name: string;
  /** What it costs. Null if that is unknown. */
  hourly: number | null;
  /** A month of it in words, such as `$140`, `at least $140` or `unknown`. */
  monthly_text: string;
}

/** What a cluster's pods would cost on GKE Autopilot, in US dollars an hour. */
export interface AutopilotReport {
  /** The priced pods and the cluster fee. Null, like its parts, if no pod to bill has a price. */
  total_hourly: number | null;
  /** The same for 730 hours. */
  total_monthly: number | null;
  /** The total with a flexible commitment for one year. */
  one_year_hourly: number | null;
  /** The total with one for three years. */
  three_year_hourly: number | null;
  /** The part of the total that is Spot pods' CPU, memory and machines. */
  spot_hourly: number | null;
  /** The part that is ephemeral storage. */
  storage_hourly: number | null;
  /** The part that is the cluster fee. */
  cluster_fee_hourly: number;
  /**
   * Whether a pod is unpriced, rejected or missing from the input, so that the real total is
   * higher.
   */
  partial: boolean;
  /** Today's priced nodes and the same fee. Null if no node is priced. */
  standard_hourly: number | null;
  /** Whether one of today's nodes is unpriced. */
  standard_partial: boolean;
  /** The date of the oldest rate used. */
  rates_date: string;
  /** Whether measured usage went into it. */
  usage: boolean;
  /** How many pods are in system namespaces, and so left out. */
  system_pods: number;
  /** Each billable pod, sorted by namespace and name. */
  pods: AutopilotPod[];
  /** The pods that have no price, as `namespace/name`, apart from the rejected. */
  unpriced: string[];
  /** The pods that Autopilot would reject, and why. */
  rejected: Finding[];
  /** What else to know. */
  findings: Finding[];
  /** The totals side by side: today's nodes, Autopilot, and Autopilot with each commitment. */
  totals: AutopilotTotal[];
  /** What the totals rest on. */
  notes: string[];
}

/** How some operations stand. */
export interface OperationStatus {
  /** The latest first. Empty if the log is. */
  operations: LogEntry[];
}

/** Some kubelets' settings, and where they differ. */
export interface KubeletReport {
  /** By node name. */
  nodes: Record<string, KubeletConfig>;
  /** The settings that are not the same on all of them. */
  differences: KubeletDifference[];
  /** An error for each kubelet that could not be read. */
  findings: Finding[];
}

/** What one pass of a resizer did, or would do. */
export interface ResizeReport {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** The Deployment, as `namespace/name`. */
  deployment: string;
  /** Its container. */
  container: string;
  /** How many nodes, or containers, the cluster has. */
  size: number;
  /** What the container had. */
  before: ContainerResources;
  /** What that called for. */
  decision: ResizeDecision;
  /** The field managers that had set its amounts, the latest first. */
  managers: string[];
}

/** An operation that can no longer be undone. */
export interface Finished {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** The operation. */
  id: string;
  /** The command that it was. */
  command: string;
  /** The pools that it has emptied. */
  pools: string[];
  /**
   * The provider's commands that remove those pools, where the provider is known. Words in
   * capitals are to be filled in.
   */
  removal_commands: string[];
  /** The objects whose records are removed. */
  cleared: string[];
}

/** What an undo does to one object. */
export interface Restoration {
  /** Such as `Node a`. */
  object: string;
  /** Such as `uncordoned`. */
  change: string;
}

/** What an undo restored, or would restore. */
export interface Undone {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** The operation. Null if there was none to undo. */
  id: string | null;
  /** The command that it was. */
  command: string | null;
  /** The cluster that it is in. */
  cluster: ClusterIdentity;
  /** What happens to each object. */
  changes: Restoration[];
  /** What undoing does not bring back. */
  findings: Finding[];
}

/** What an edit does to one node. */
export interface ConditionChange {
  /** The node's name. */
  name: string;
  /** Whether the condition is any different. */
  changed: boolean;
  /** The condition as it was, if the node had it. */
  before: NodeCondition | null;
  /** The condition as it becomes, unless it is removed. */
  after: NodeCondition | null;
}

/** What a condition edit did, or would do. */
export interface ConditionReport {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** Each chosen node, sorted by name. */
  nodes: ConditionChange[];
}

/** The annotator as a controller. */
export interface AnnotatorConfig {
  /** Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods. */
  all_pods?: boolean | undefined;
  /** Only pods whose namespace has these labels, written as for `kubectl -l`. Default: all. */
  namespace_selector?: string | null | undefined;
}

/** The webhook that starts a Deployment's replacement before anybody evicts its only pod. */
export interface EvictionWebhookConfig {
  /** Where to serve `/evictions`. Default: `:8443`. */
  listen?: string | null | undefined;
  /** How long an eviction may be held for its replacement. Default: `5m`. */
  max_wait?: string | null | undefined;
  /** The file with the serving certificate, in PEM. It is read again when it changes. */
  tls_cert_file?: string | undefined;
  /** The file with that certificate's key. */
  tls_key_file?: string | undefined;
}

/** How replicas agree, through a Lease, on which of them acts. */
export interface LeaderElectionConfig {
  /** Default: true. Without an election, every replica acts. */
  enabled?: boolean | undefined;
  /** How soon another replica takes over from a leader that has died. Default: `15s`. */
  lease_duration?: string | null | undefined;
  /** The Lease's name. Default: `poolwright`. */
  name?: string | null | undefined;
  /** The Lease's namespace. Default: that of the context, or of the pod. */
  namespace?: string | null | undefined;
  /** How long a leader that cannot renew the Lease keeps acting. Default: `10s`. */
  renew_deadline?: string | null | undefined;
  /** The time between attempts to take or renew the Lease. Default: `2s`. */
  retry_period?: string | null | undefined;
}

/** Rebalancing as a controller, which makes a pass on a schedule. */
export interface RebalanceConfig {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacity_timeout?: string | number | null | undefined;
  /**
   * How long to make no pass after one that has moved pods. `15m` when absent. A number is
   * seconds.
   */
  cool_down?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  delete_emptydir_data?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  delete_emptydir_volumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dry_run?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  exclude_namespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The most nodes to empty in one pass. 5 when absent. */
  max_nodes?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  max_unavailable?: number | string | null | undefined;
  /** How old a node must be. `10m` when absent. A number is seconds. */
  min_node_age?: string | number | null | undefined;
  /**
   * By how many dollars a month the bill must fall for each node that is emptied. 10 when
   * absent.
   */
  min_saving?: number | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  no_downtime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  no_reserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  no_surge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  no_wait?: boolean | undefined;
  /** What to do if a pass fails. `rollback` uncordons its nodes. It stops when absent. */
  on_failure?: OnFailure | undefined;
  /** What the nodes of those that have none will be, each as `POOL=TYPE,spot`. */
  pool_shapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  ready_timeout?: string | number | null | undefined;
  /**
   * When to make a pass: five cron fields in UTC, `@hourly` and the like, or `@every 10m`,
   * which is the default.
   */
  schedule?: string | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skip_blocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /** More labels that mark a spot node, each as `key` or `key=value`. */
  spot_labels?: readonly string[] | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** The spot pools to move to. All that the cluster has when absent. */
  to?: readonly string[] | undefined;
  /**
   * How long the autoscaler has to remove an emptied node, before a pass uncordons it. `30m`
   * when absent. A number is seconds.
   */
  uncordon_after?: string | number | null | undefined;
}

/** Asks for a container of a Deployment to be sized by a policy. */
export interface ResizeRequest {
  /** The name of one of its containers or init containers. */
  container?: string | undefined;
  /** The Deployment's name. */
  deployment?: string | undefined;
  /** Say what would change, and write nothing. */
  dry_run?: boolean | undefined;
  /** The Deployment's namespace. Default: that of the context, or of the pod. */
  namespace?: string | null | undefined;
  /**
   * A ConfigMap in the same namespace whose `NannyConfiguration` overrides the policy's
   * amounts.
   */
  nanny_config_map?: string | null | undefined;
  /** How much the container needs. */
  policy?: ResizePolicyInput | ResizePolicy | undefined;
  /** The time between passes, for a resizer that keeps going. Default: `10s`. */
  poll_period?: string | null | undefined;
  /** Take the number of nodes from the API server's `/metrics`, and read no nodes. */
  use_metrics?: boolean | undefined;
}

/** What the controllers did before they were stopped. */
export interface ControllersReport {
  /** How many pods they annotated. */
  annotated: number;
  /** How many times they resized a container. */
  resized: number;
  /** How many pods the webhook surged. */
  surged: number;
  /** How many on-demand nodes they emptied. */
  rebalanced: number;
}

/** The options of `showPriorities`. */
export interface ShowPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
}

/** The options of `lintPriorities`. */
export interface LintPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
}

/** The options of `rankPriorities`. */
export interface RankPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
}

/** The options of `addPriorities`. */
export interface AddPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
  /** Patterns, exactly as they are to be read. */
  patterns?: readonly string[] | undefined;
  /** Pools, each of which stands for the pattern that matches its groups. */
  pools?: readonly string[] | undefined;
  /** Where to add them (100 when absent) or to remove them (everywhere when absent). */
  priority?: number | null | undefined;
}

/** The options of `removePriorities`. */
export interface RemovePrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
  /** Patterns, exactly as they are to be read. */
  patterns?: readonly string[] | undefined;
  /** Pools, each of which stands for the pattern that matches its groups. */
  pools?: readonly string[] | undefined;
  /** Where to add them (100 when absent) or to remove them (everywhere when absent). */
  priority?: number | null | undefined;
}

/** The options of `previewPriorities`. */
export interface PreviewPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The pools to cordon. Their own rules at `priority` go. */
  cordon?: readonly string[] | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
  /** The pools to give `priority`. */
  prioritize?: readonly string[] | undefined;
  /** 100 when absent. */
  priority?: number | null | undefined;
}

/** The options of `prioritiesManifest`. */
export interface PrioritiesManifestOptions {
  /** The autoscaler's namespace. `kube-system` when absent. */
  namespace?: string | null | undefined;
}

/** The options of `poolPattern`. */
export interface PoolPatternOptions {
  /** The ids of all groups, this pool's and the others'. The snapshot's when empty. */
  groups?: readonly string[] | undefined;
}

/** The options of `diffTaints`. */
export interface DiffTaintsOptions {
  /** Let a taint replace one with the same key and effect but another value. */
  overwrite?: boolean | undefined;
  /** Let a taint replace every other with its key, whatever their effect. */
  replaceByKey?: boolean | undefined;
}

/** The options of `diffConditions`. */
export interface DiffConditionsOptions {
  /** The time to write. Required unless the edit removes. */
  now?: string | null | undefined;
}

/** The options of `decideResize`. */
export interface DecideResizeOptions {
  /** The time, in milliseconds since the resizer started. */
  nowMs?: number | undefined;
  /** The `state` of the last decision that was carried out. */
  state?: ResizerStateInput | ResizerState | undefined;
}

/** The options of `applyNannyConfig`. */
export interface ApplyNannyConfigOptions {
  /** The policy that the flags give. */
  policy?: ResizePolicyInput | ResizePolicy | undefined;
}

/** The options of `parseCatalog`. */
export interface ParseCatalogOptions {
  /** Write YAML in place of CSV. */
  yaml?: boolean | undefined;
}

/** The options of `machines`. */
export interface MachinesOptions {
  /** The version of Kubernetes, such as `1.34`, on which reservations depend. */
  kubernetesVersion?: string | null | undefined;
  /** The most pods on a node. The platform's default when absent. */
  maxPods?: number | null | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /** The cloud. The region tells it when absent. */
  provider?: Provider | null | undefined;
}

/** The options of `dumpCommand`. */
export interface DumpCommandOptions {
  /** Make it fail on a cluster without Karpenter. Its kinds are dumped wherever they exist. */
  karpenter?: boolean | undefined;
}

/** The options of `showPriorities`. */
export interface SnapshotShowPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
  /** The bare priorities, a manifest, Helm values or a dump. The snapshot's own when absent. */
  text?: string | null | undefined;
}

/** The options of `lintPriorities`. */
export interface SnapshotLintPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
  /** The bare priorities, a manifest, Helm values or a dump. The snapshot's own when absent. */
  text?: string | null | undefined;
}

/** The options of `rankPriorities`. */
export interface SnapshotRankPrioritiesOptions {
  /** The autoscaler's version, such as `1.34`. With none known, the rules must suit every one. */
  autoscalerVersion?: string | null | undefined;
  /** The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes. */
  groups?: readonly string[] | undefined;
  /** The bare priorities, a manifest, Helm values or a dump. The snapshot's own when absent. */
  text?: string | null | undefined;
}

/** The options of `poolPattern`. */
export interface SnapshotPoolPatternOptions {
  /** The ids of all groups, this pool's and the others'. The snapshot's when empty. */
  groups?: readonly string[] | undefined;
}

/** The options of `planCordon`. */
export interface SnapshotPlanCordonOptions {
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** Accept a pool to lift that has no nodes, no known group, and nearly another's name. */
  force?: boolean | undefined;
  /** The pools to lift in the priority ConfigMap. With none, it is left alone. */
  prioritize?: readonly string[] | undefined;
  /** The priority to lift them to. 100 when absent. */
  priority?: number | null | undefined;
}

/** The options of `planUncordon`. */
export interface SnapshotPlanUncordonOptions {
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
}

/** The options of `planMigration`. */
export interface SnapshotPlanMigrationOptions {
  /** The pools for the autoscaler to prefer. They need have no nodes yet. */
  to: readonly string[];
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if the migration fails. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /**
   * What the nodes of targets that have none will be, each as `POOL=TYPE`, such as
   * `new=e2-standard-8`. After that may come `,spot`, `,label:KEY=VALUE` and
   * `,taint:KEY=VALUE:EFFECT`.
   */
  poolShapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /** The priority to lift them to. 100 when absent. */
  priority?: number | null | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `planDrain`. */
export interface SnapshotPlanDrainOptions {
  /**
   * A shell command to run for each emptied node, whose name it finds in `POOLWRIGHT_NODE`. If
   * it fails, the drain stops.
   */
  afterNode?: string | null | undefined;
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How many nodes to drain at a time. All of them when absent. */
  batch?: number | null | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /**
   * How long after the start a new batch may still begin, such as `2h`. No limit when absent. A
   * number is seconds.
   */
  deadline?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The seconds that each pod gets to shut down, in place of its own grace period. */
  gracePeriod?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if the drain fails. `rollback` uncordons the nodes. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /** Move only the pods that this label selector matches. */
  podSelector?: string | null | undefined;
  /** Only the nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Only the nodes that this label selector matches. */
  selector?: string | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** Only the nodes in these zones. */
  zones?: readonly string[] | undefined;
}

/** The options of `planRebalance`. */
export interface SnapshotPlanRebalanceOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The most nodes to empty in one pass. 5 when absent. */
  maxNodes?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** How old a node must be. `10m` when absent. A number is seconds. */
  minNodeAge?: string | number | null | undefined;
  /**
   * By how many dollars a month the bill must fall for each node that is emptied. 10 when
   * absent.
   */
  minSaving?: number | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if a pass fails. `rollback` uncordons its nodes. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /** What the nodes of those that have none will be, each as `POOL=TYPE,spot`. */
  poolShapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** The spot pools to move to. All that the cluster has when absent. */
  to?: readonly string[] | undefined;
  /**
   * How long the autoscaler has to remove an emptied node, before a pass uncordons it. `30m`
   * when absent. A number is seconds.
   */
  uncordonAfter?: string | number | null | undefined;
}

/** The options of `planRollback`. */
export interface SnapshotPlanRollbackOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Delete the pods that are not Ready if their disruption budgets refuse to let them go. */
  deleteUnhealthyPods?: boolean | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `planTaints`. */
export interface SnapshotPlanTaintsOptions {
  /** Say what would change, and write nothing. */
  dryRun?: boolean | undefined;
  /** The nodes, by name. Give these, or else `pools` or `selector`. */
  nodes?: readonly string[] | undefined;
  /** Let a taint replace one with the same key and effect but another value. */
  overwrite?: boolean | undefined;
  /** The nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** Let a taint replace every other with its key, whatever their effect. */
  replaceByKey?: boolean | undefined;
  /** How often to read a node again and retry after a conflict. Default: 50. */
  retries?: number | null | undefined;
  /** The nodes with these labels, written as for `kubectl -l`. */
  selector?: string | null | undefined;
}

/** The options of `planAnnotations`. */
export interface SnapshotPlanAnnotationsOptions {
  /** Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods. */
  allPods?: boolean | undefined;
  /** Say what would change, and write nothing. */
  dryRun?: boolean | undefined;
  /** Only pods whose namespace has these labels, written as for `kubectl -l`. Default: all. */
  namespaceSelector?: string | null | undefined;
  /** Take away the annotations that poolwright added, and add none. */
  undo?: boolean | undefined;
}

/** The options of `fit`. */
export interface SnapshotFitOptions {
  /** The YAML or JSON of one Pod, or of one workload whose pod template is meant. */
  manifest?: string | null | undefined;
  /** A pod in the snapshot, as `namespace/name`. It is taken off its node first. */
  pod?: string | null | undefined;
}

/** The options of `blockers`. */
export interface SnapshotBlockersOptions {
  /**
   * Autoscaler flags to assume over those in the snapshot, such as
   * `{"skip-nodes-with-local-storage": "false"}`.
   */
  flags?: Record<string, string> | undefined;
  /** The time, for a dump that does not record its own. Without it, that of its newest object. */
  now?: string | null | undefined;
  /** The nodes or pools to report on; all if empty. The whole cluster is simulated regardless. */
  only?: readonly string[] | undefined;
  /** Also give the fixes as the files of a Kustomize component. */
  patchFiles?: boolean | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
}

/** The options of `cost`. */
export interface SnapshotCostOptions {
  /** What `rows` go by. Default: `pool`. */
  by?: CostGrouping | undefined;
  /** The key of the label, if `rows` go by one. */
  label?: string | null | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
}

/** The options of `optimize`. */
export interface SnapshotOptimizeOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** The architectures to choose from: `amd64` or `arm64`. Each pod's present one when empty. */
  arch?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /**
   * The text of the old pools' descriptions, as gcloud, aws, az or kubectl prints them. The new
   * pools get their settings.
   */
  descriptions?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /**
   * How to write down the new pools. When absent, as NodePools where Karpenter runs the old
   * ones, and otherwise as commands.
   */
  emit?: Recipe | null | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The percentage of each node's room to leave free. 10 when absent. */
  headroom?: number | null | undefined;
  /**
   * The types to choose from, with `*` and `?` as wildcards. When empty, the current
   * general-purpose, compute and memory families, in sizes of which a pool can spare one.
   */
  machineTypes?: readonly string[] | undefined;
  /**
   * The most pools for each set of pods that stays apart. When absent it is 3, and each further
   * pool must save 3% and $50 a month.
   */
  maxPools?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** The pools whose pods to find new pools for. Every autoscaled pool when empty. */
  pools?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Choose the requests too, by the snapshot's usage. The edits are then the first step. */
  rightsize?: boolean | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /** Move the pods that can stand it to spot machines. */
  spot?: boolean | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * Scenarios that the pools have to survive: `lose-zone`, `lose-zone=ZONE`, `lose-nodes=N`,
   * `lose-spot` or `hpa-max`, with commas between those that happen together.
   */
  survive?: readonly string[] | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `proposeOptimization`. */
export interface SnapshotProposeOptimizationOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** The architectures to choose from: `amd64` or `arm64`. Each pod's present one when empty. */
  arch?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /**
   * The text of the old pools' descriptions, as gcloud, aws, az or kubectl prints them. The new
   * pools get their settings.
   */
  descriptions?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /**
   * How to write down the new pools. When absent, as NodePools where Karpenter runs the old
   * ones, and otherwise as commands.
   */
  emit?: Recipe | null | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The percentage of each node's room to leave free. 10 when absent. */
  headroom?: number | null | undefined;
  /**
   * The types to choose from, with `*` and `?` as wildcards. When empty, the current
   * general-purpose, compute and memory families, in sizes of which a pool can spare one.
   */
  machineTypes?: readonly string[] | undefined;
  /**
   * The most pools for each set of pods that stays apart. When absent it is 3, and each further
   * pool must save 3% and $50 a month.
   */
  maxPools?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** The pools whose pods to find new pools for. Every autoscaled pool when empty. */
  pools?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Choose the requests too, by the snapshot's usage. The edits are then the first step. */
  rightsize?: boolean | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /** Move the pods that can stand it to spot machines. */
  spot?: boolean | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * Scenarios that the pools have to survive: `lose-zone`, `lose-zone=ZONE`, `lose-nodes=N`,
   * `lose-spot` or `hpa-max`, with commas between those that happen together.
   */
  survive?: readonly string[] | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `rightsize`. */
export interface SnapshotRightsizeOptions {
  /**
   * The namespace whose workloads may be edited; all when absent. The whole cluster is placed
   * regardless.
   */
  namespace?: string | null | undefined;
  /** Also give the edits as the files of a Kustomize component. */
  patchFiles?: boolean | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
}

/** The options of `whatIf`. */
export interface SnapshotWhatIfOptions {
  /** The text of manifests to apply, new or changed. */
  apply?: readonly string[] | undefined;
  /** Scale every workload that has a HorizontalPodAutoscaler to its maximum. */
  hpaMax?: boolean | undefined;
  /** How many nodes to lose. The worst that can be found are chosen. */
  loseNodes?: number | null | undefined;
  /** Lose every spot node, with no new ones to be had. */
  loseSpot?: boolean | undefined;
  /** A zone to lose, or `each` for a scenario for each zone. */
  loseZone?: string | null | undefined;
  /** The namespace of the manifests that name none. `default` when absent. */
  namespace?: string | null | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
}

/** The options of `autopilot`. */
export interface SnapshotAutopilotOptions {
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /** The Google Cloud region to price in. That of each pod's node when absent. */
  region?: string | null | undefined;
  /**
   * The namespaces that are not billed; a last `*` stands for any ending. When absent:
   * `kube-system`, `gke-gmp-system`, `gmp-system` and `gke-managed-*`.
   */
  systemNamespaces?: readonly string[] | null | undefined;
  /** Take the greater of each container's request and its measured usage. */
  usage?: boolean | undefined;
}

/** The options of `proposeMigration`. */
export interface ClusterProposeMigrationOptions {
  /** The pools for the autoscaler to prefer. They need have no nodes yet. */
  to: readonly string[];
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if the migration fails. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /**
   * What the nodes of targets that have none will be, each as `POOL=TYPE`, such as
   * `new=e2-standard-8`. After that may come `,spot`, `,label:KEY=VALUE` and
   * `,taint:KEY=VALUE:EFFECT`.
   */
  poolShapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /** The priority to lift them to. 100 when absent. */
  priority?: number | null | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `proposeDrain`. */
export interface ClusterProposeDrainOptions {
  /**
   * A shell command to run for each emptied node, whose name it finds in `POOLWRIGHT_NODE`. If
   * it fails, the drain stops.
   */
  afterNode?: string | null | undefined;
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How many nodes to drain at a time. All of them when absent. */
  batch?: number | null | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /**
   * How long after the start a new batch may still begin, such as `2h`. No limit when absent. A
   * number is seconds.
   */
  deadline?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The seconds that each pod gets to shut down, in place of its own grace period. */
  gracePeriod?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if the drain fails. `rollback` uncordons the nodes. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /** Move only the pods that this label selector matches. */
  podSelector?: string | null | undefined;
  /** Only the nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Only the nodes that this label selector matches. */
  selector?: string | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** Only the nodes in these zones. */
  zones?: readonly string[] | undefined;
}

/** The options of `proposeRebalance`. */
export interface ClusterProposeRebalanceOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The most nodes to empty in one pass. 5 when absent. */
  maxNodes?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** How old a node must be. `10m` when absent. A number is seconds. */
  minNodeAge?: string | number | null | undefined;
  /**
   * By how many dollars a month the bill must fall for each node that is emptied. 10 when
   * absent.
   */
  minSaving?: number | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if a pass fails. `rollback` uncordons its nodes. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /** What the nodes of those that have none will be, each as `POOL=TYPE,spot`. */
  poolShapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** The spot pools to move to. All that the cluster has when absent. */
  to?: readonly string[] | undefined;
  /**
   * How long the autoscaler has to remove an emptied node, before a pass uncordons it. `30m`
   * when absent. A number is seconds.
   */
  uncordonAfter?: string | number | null | undefined;
}

/** The options of `kubeletConfigs`. */
export interface ClusterKubeletConfigsOptions {
  /** The nodes, by name. Give these, or else `pools` or `selector`. */
  nodes?: readonly string[] | undefined;
  /** The nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** The nodes with these labels, written as for `kubectl -l`. */
  selector?: string | null | undefined;
}

/** The options of `resize`. */
export interface ClusterResizeOptions {
  /** How much the container needs. */
  policy: ResizePolicyInput | ResizePolicy;
  /** Say what would change, and write nothing. */
  dryRun?: boolean | undefined;
  /** The Deployment's namespace. Default: that of the context, or of the pod. */
  namespace?: string | null | undefined;
  /**
   * A ConfigMap in the same namespace whose `NannyConfiguration` overrides the policy's
   * amounts.
   */
  nannyConfigMap?: string | null | undefined;
  /** The time between passes, for a resizer that keeps going. Default: `10s`. */
  pollPeriod?: string | null | undefined;
  /** Take the number of nodes from the API server's `/metrics`, and read no nodes. */
  useMetrics?: boolean | undefined;
}

/** The options of `cordon`. */
export interface ClusterCordonOptions {
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** Accept a pool to lift that has no nodes, no known group, and nearly another's name. */
  force?: boolean | undefined;
  /** The pools to lift in the priority ConfigMap. With none, it is left alone. */
  prioritize?: readonly string[] | undefined;
  /** The priority to lift them to. 100 when absent. */
  priority?: number | null | undefined;
}

/** The options of `uncordon`. */
export interface ClusterUncordonOptions {
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
}

/** The options of `migrate`. */
export interface ClusterMigrateOptions {
  /** The pools for the autoscaler to prefer. They need have no nodes yet. */
  to: readonly string[];
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if the migration fails. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /**
   * What the nodes of targets that have none will be, each as `POOL=TYPE`, such as
   * `new=e2-standard-8`. After that may come `,spot`, `,label:KEY=VALUE` and
   * `,taint:KEY=VALUE:EFFECT`.
   */
  poolShapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /** The priority to lift them to. 100 when absent. */
  priority?: number | null | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `drain`. */
export interface ClusterDrainOptions {
  /**
   * A shell command to run for each emptied node, whose name it finds in `POOLWRIGHT_NODE`. If
   * it fails, the drain stops.
   */
  afterNode?: string | null | undefined;
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How many nodes to drain at a time. All of them when absent. */
  batch?: number | null | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /**
   * How long after the start a new batch may still begin, such as `2h`. No limit when absent. A
   * number is seconds.
   */
  deadline?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The seconds that each pod gets to shut down, in place of its own grace period. */
  gracePeriod?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if the drain fails. `rollback` uncordons the nodes. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /** Move only the pods that this label selector matches. */
  podSelector?: string | null | undefined;
  /** Only the nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Only the nodes that this label selector matches. */
  selector?: string | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** Only the nodes in these zones. */
  zones?: readonly string[] | undefined;
}

/** The options of `rebalance`. */
export interface ClusterRebalanceOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /** The most nodes to empty in one pass. 5 when absent. */
  maxNodes?: number | null | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** How old a node must be. `10m` when absent. A number is seconds. */
  minNodeAge?: string | number | null | undefined;
  /**
   * By how many dollars a month the bill must fall for each node that is emptied. 10 when
   * absent.
   */
  minSaving?: number | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /** What to do if a pass fails. `rollback` uncordons its nodes. It stops when absent. */
  onFailure?: OnFailure | undefined;
  /** What the nodes of those that have none will be, each as `POOL=TYPE,spot`. */
  poolShapes?: readonly string[] | undefined;
  /** Prices and a discount, over the built-in rates. */
  pricing?: Pricing | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
  /** The spot pools to move to. All that the cluster has when absent. */
  to?: readonly string[] | undefined;
  /**
   * How long the autoscaler has to remove an emptied node, before a pass uncordons it. `30m`
   * when absent. A number is seconds.
   */
  uncordonAfter?: string | number | null | undefined;
}

/** The options of `finish`. */
export interface ClusterFinishOptions {
  /** Check, and write nothing. */
  dryRun?: boolean | undefined;
}

/** The options of `rollback`. */
export interface ClusterRollbackOptions {
  /**
   * Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
   * one.
   */
  allow?: readonly string[] | undefined;
  /** How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds. */
  capacityTimeout?: string | number | null | undefined;
  /** Evict pods whose emptyDir data is lost with them. */
  deleteEmptydirData?: boolean | undefined;
  /** The names of emptyDir volumes whose data may be lost, if not all may be. */
  deleteEmptydirVolumes?: readonly string[] | undefined;
  /** Delete the pods that are not Ready if their disruption budgets refuse to let them go. */
  deleteUnhealthyPods?: boolean | undefined;
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** The namespaces whose pods stay where they are. */
  excludeNamespaces?: readonly string[] | undefined;
  /**
   * Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept
   * a name that is nearly another's. Disruption budgets still hold.
   */
  force?: boolean | undefined;
  /**
   * The most pods that may be without a Ready replacement at once: a number, or a percentage of
   * the pods to move. `25%` when absent.
   */
  maxUnavailable?: number | string | null | undefined;
  /** Refuse any workload that would be down while its only pod is replaced. */
  noDowntime?: boolean | undefined;
  /** Do not bring the new nodes up with placeholder pods first. */
  noReserve?: boolean | undefined;
  /** Evict a Deployment's only pod without starting its replacement first. */
  noSurge?: boolean | undefined;
  /** End as soon as the pods have left, without waiting for the last replacements to be Ready. */
  noWait?: boolean | undefined;
  /**
   * How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
   * is seconds.
   */
  readyTimeout?: string | number | null | undefined;
  /** Leave the pods that cannot move where they are, and move the rest. */
  skipBlocked?: boolean | undefined;
  /**
   * How long the first replacement must stay Ready before any other pod is moved. When absent,
   * `30s`, or a tenth of `timeout` if that is less. A number is seconds.
   */
  soak?: string | number | null | undefined;
  /**
   * Refuse a single-replica Deployment that cannot be surged. The others are surged in any
   * case.
   */
  surge?: boolean | undefined;
  /**
   * The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
   * `30m` when absent. A number is seconds.
   */
  timeout?: string | number | null | undefined;
}

/** The options of `undo`. */
export interface ClusterUndoOptions {
  /** Say what would be restored, and write nothing. */
  dryRun?: boolean | undefined;
}

/** The options of `undoCordon`. */
export interface ClusterUndoCordonOptions {
  /** Plan, and write nothing. */
  dryRun?: boolean | undefined;
  /** Accept a pool to lift that has no nodes, no known group, and nearly another's name. */
  force?: boolean | undefined;
  /** The pools to lift in the priority ConfigMap. With none, it is left alone. */
  prioritize?: readonly string[] | undefined;
  /** The priority to lift them to. 100 when absent. */
  priority?: number | null | undefined;
}

/** The options of `addPriorities`. */
export interface ClusterAddPrioritiesOptions {
  /** Whether to work out the change and write nothing. */
  dryRun?: boolean | undefined;
  /** Patterns, exactly as they are to be read. */
  patterns?: readonly string[] | undefined;
  /** Where to add them (100 when absent) or to remove them (everywhere when absent). */
  priority?: number | null | undefined;
}

/** The options of `removePriorities`. */
export interface ClusterRemovePrioritiesOptions {
  /** Whether to work out the change and write nothing. */
  dryRun?: boolean | undefined;
  /** Patterns, exactly as they are to be read. */
  patterns?: readonly string[] | undefined;
  /** Where to add them (100 when absent) or to remove them (everywhere when absent). */
  priority?: number | null | undefined;
}

/** The options of `taint`. */
export interface ClusterTaintOptions {
  /** Say what would change, and write nothing. */
  dryRun?: boolean | undefined;
  /** The nodes, by name. Give these, or else `pools` or `selector`. */
  nodes?: readonly string[] | undefined;
  /** Let a taint replace one with the same key and effect but another value. */
  overwrite?: boolean | undefined;
  /** The nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** Let a taint replace every other with its key, whatever their effect. */
  replaceByKey?: boolean | undefined;
  /** How often to read a node again and retry after a conflict. Default: 50. */
  retries?: number | null | undefined;
  /** The nodes with these labels, written as for `kubectl -l`. */
  selector?: string | null | undefined;
}

/** The options of `setCondition`. */
export interface ClusterSetConditionOptions {
  /** Say what would change, and write nothing. */
  dryRun?: boolean | undefined;
  /** The nodes, by name. Give these, or else `pools` or `selector`. */
  nodes?: readonly string[] | undefined;
  /** The nodes of these pools. */
  pools?: readonly string[] | undefined;
  /** How often to read a node again and retry after a conflict. Default: 50. */
  retries?: number | null | undefined;
  /** The nodes with these labels, written as for `kubectl -l`. */
  selector?: string | null | undefined;
}

/** The options of `annotate`. */
export interface ClusterAnnotateOptions {
  /** Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods. */
  allPods?: boolean | undefined;
  /** Say what would change, and write nothing. */
  dryRun?: boolean | undefined;
  /** Only pods whose namespace has these labels, written as for `kubectl -l`. Default: all. */
  namespaceSelector?: string | null | undefined;
  /** Take away the annotations that poolwright added, and add none. */
  undo?: boolean | undefined;
}

/** The options of `runControllers`. */
export interface ClusterRunControllersOptions {
  /** The safe-to-evict annotator, if it is to run. */
  annotator?: AnnotatorConfig | null | undefined;
  /** Log what would change, write nothing, and take no part in the election. */
  dryRun?: boolean | undefined;
  /** The webhook that surges for everybody's evictions, if it is to run. */
  evictionWebhook?: EvictionWebhookConfig | null | undefined;
  /** How replicas agree on which of them acts. */
  leaderElection?: LeaderElectionConfig | undefined;
  /** Where to serve `/healthz`, `/readyz` and `/metrics`, such as `:8080`. Default: nowhere. */
  listen?: string | null | undefined;
  /** A second address at which to serve the same. */
  metricsListen?: string | null | undefined;
  /** Moving pods back to spot, if that is to run. */
  rebalance?: RebalanceConfig | null | undefined;
  /** The containers to resize. */
  resizers?: readonly ResizeRequest[] | undefined;
  /** The version of this format: 1. */
  version?: number | undefined;
}
