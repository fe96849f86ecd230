# Generated from bindings/src/operations.rs. Do not edit.
"""The types of arguments and answers."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Literal, NotRequired, Protocol, TypeAlias, TypedDict

__all__ = [
    "AnnotateReport",
    "AnnotatorConfig",
    "Approval",
    "AutopilotPod",
    "AutopilotReport",
    "AutopilotTotal",
    "AutoscalerFlag",
    "AutoscalerSettings",
    "BlockerCause",
    "BlockerFix",
    "BlockersReport",
    "ClusterIdentity",
    "ComputeClass",
    "ConditionChange",
    "ConditionDiff",
    "ConditionEdit",
    "ConditionReport",
    "ConnectOptions",
    "ContainerRecommendation",
    "ContainerResources",
    "ContainerResourcesInput",
    "ControllersReport",
    "Cordon",
    "CostChange",
    "CostGrouping",
    "CostReport",
    "CostRow",
    "EditedPriorities",
    "ErrorKind",
    "Estimator",
    "EvictionWebhookConfig",
    "Finding",
    "Finished",
    "FitReport",
    "FitVerdict",
    "FlagSource",
    "GkeContext",
    "GroupSource",
    "Growth",
    "History",
    "Json",
    "KubeletComparison",
    "KubeletConfig",
    "KubeletDifference",
    "KubeletReport",
    "KubeletValue",
    "KubernetesModel",
    "LaterSaving",
    "LeaderElectionConfig",
    "Load",
    "LogEntry",
    "Machine",
    "MachineList",
    "Migration",
    "Move",
    "MoveOutcome",
    "NodeCondition",
    "NodeConditionInput",
    "NodeCordon",
    "NodeCost",
    "NodeRefusal",
    "NodeResources",
    "NodeTaints",
    "NumaZone",
    "OnFailure",
    "OperationState",
    "OperationStatus",
    "Optimization",
    "Outcome",
    "ParsedQuantity",
    "PastOperation",
    "PatchFile",
    "Plan",
    "PodCounts",
    "Pool",
    "PoolCost",
    "PoolNode",
    "PoolPattern",
    "PoolReport",
    "PoolSummary",
    "PriceList",
    "Pricing",
    "PriorityChange",
    "PriorityLint",
    "PriorityList",
    "PriorityRanking",
    "Progress",
    "PrometheusOptions",
    "ProposedNode",
    "Provider",
    "RankedGroup",
    "RebalanceConfig",
    "Recipe",
    "RequestAction",
    "RequestChange",
    "RequestEdit",
    "ResizeAction",
    "ResizeDecision",
    "ResizePolicy",
    "ResizePolicyInput",
    "ResizeReport",
    "ResizeRequest",
    "ResizeWait",
    "ResizerState",
    "ResizerStateInput",
    "ResourceEstimate",
    "ResourceRange",
    "Restoration",
    "RightsizeReport",
    "Rollback",
    "ScaleDownNode",
    "ScaleDownState",
    "ScalingMode",
    "Scenario",
    "Scope",
    "Severity",
    "SnapshotOptions",
    "Step",
    "Taint",
    "TaintDiff",
    "TaintEdit",
    "TaintEffect",
    "TaintInput",
    "TaintRemoval",
    "TaintReport",
    "TargetChange",
    "TopologyAwareness",
    "Undone",
    "WhatIfReport",
]

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
"""Any JSON value."""


class KubernetesModel(Protocol):
    """An object of the official Kubernetes client, such as a `V1Node`."""

    def to_dict(self) -> Mapping[str, object]: ...


class SnapshotOptions(TypedDict):
    """What a snapshot cannot always tell for itself."""

    autoscaler_namespace: NotRequired[str | None]
    """Where the cluster autoscaler keeps its ConfigMaps. Detected when absent."""
    autoscaler_version: NotRequired[str | None]
    """The cluster autoscaler's version, such as `1.34`. Read from its image when absent."""
    pool_label: NotRequired[str | None]
    """The node label that names a pool, or several with commas between them. Detected when absent."""
    spot_labels: NotRequired[Sequence[str]]
    """More labels that mark a spot node, each as `key` or `key=value`."""


class ConnectOptions(TypedDict):
    """How to reach a cluster, and what it cannot always tell about itself."""

    autoscaler_namespace: NotRequired[str | None]
    """Where the cluster autoscaler keeps its ConfigMaps. Detected when absent."""
    autoscaler_version: NotRequired[str | None]
    """The cluster autoscaler's version, such as `1.34`. Read from its image when absent."""
    certificate_authority: NotRequired[PathLike[str] | bytes | str | None]
    """What signed the certificate of `server`: PEM, PEM in base64, or the path of a file. By
    default the system's authorities.
    """
    concurrency: NotRequired[int | None]
    """How many writes may be in flight at once. By default 16."""
    context: NotRequired[str | None]
    """The kubeconfig context. By default its current one."""
    kubeconfig: NotRequired[PathLike[str] | Mapping[str, object] | bytes | str | None]
    """The kubeconfig file. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's own
    service account. It may also be a kubeconfig itself, as text or as a mapping.
    """
    pool_label: NotRequired[str | None]
    """The node label that names a pool, or several with commas between them. Detected when absent."""
    request_timeout: NotRequired[str | float | timedelta | None]
    """How long to wait for one reply, such as `1m`. By default `30s`. A number is seconds."""
    server: NotRequired[str | None]
    """The API server's URL, in place of a kubeconfig."""
    spot_labels: NotRequired[Sequence[str]]
    """More labels that mark a spot node, each as `key` or `key=value`."""
    token: NotRequired[Callable[[], str | Awaitable[str]] | str | None]
    """The bearer token for `server`. A function is called for one at the start of each operation,
    once a minute after that, and when the server refuses a token.
    """


class PrometheusOptions(TypedDict):
    """Where the containers' usage is recorded. Any server with Prometheus' query API will do."""

    address: str
    """Its URL, or `NAMESPACE/SERVICE:PORT` for a Service that is reached through the API server.
    Either may go on with a path, such as `/prometheus`.
    """
    certificate_authority: NotRequired[PathLike[str] | str | None]
    """What signed its certificate: PEM, PEM in base64, or the path of a file. By default the
    system's authorities.
    """
    headers: NotRequired[Sequence[str]]
    """More headers, each as `X-Scope-OrgID: team-a`."""
    history: NotRequired[str | None]
    """How far back to read, such as `4w`. By default `14d`."""
    matchers: NotRequired[Sequence[str]]
    """What picks this cluster's series out of a shared store, each as `cluster="prod"`."""
    password: NotRequired[str | None]
    """That user's password."""
    token: NotRequired[str | None]
    """A bearer token."""
    username: NotRequired[str | None]
    """The user, for basic authentication. The URL may hold it instead."""


Scope: TypeAlias = Literal["nodes", "priorities", "pools", "everything", "everything_with_usage"]
"""How much of a cluster to read. Less is quicker, and needs fewer permissions.

- `nodes`: Only the nodes.
- `priorities`: The nodes, the autoscaler's Deployment and ConfigMaps, and Karpenter's
NodePools.
- `pools`: Those and the pods.
- `everything`: All that any plan or report uses, but for measured usage.
- `everything_with_usage`: Everything, what else sets requests, and the pods' usage if the
cluster has a metrics API.
"""


Severity: TypeAlias = Literal["error", "warning", "info"]
"""How much a `Finding` matters. The gravest sorts first.

- `error`: Stops an operation before it writes.
- `warning`: Probably not what was meant, but stops nothing.
- `info`: Good to know.
"""


class Finding(TypedDict):
    """One observation about an object, or about a place in a text."""

    code: str
    """The stable, kebab-case name of this sort of finding."""
    severity: Severity
    """How much it matters."""
    message: str
    """What was found."""
    help: str | None
    """What the user can do about it."""
    object: str | None
    """The object concerned, such as `Pod shop/web-0` or `Node a`."""
    line: int | None
    """The line in the user's own text, counted from 1."""
    column: int | None
    """The column in that line, in characters, counted from 1."""
    length: int | None
    """How many characters the finding covers from there."""


ErrorKind: TypeAlias = Literal["input", "blocked", "cluster", "incomplete", "cancelled"]
"""What sort of failure an `Error` is, for callers that do not need its exact code.

- `input`: An argument or a file is wrong. Nothing was written.
- `blocked`: Findings of severity `error` stopped the operation. Nothing was written.
- `cluster`: A server could not be reached, or refused a request.
- `incomplete`: Some of the work is done. Running the operation again carries on.
- `cancelled`: The caller cancelled the operation. Running it again carries on.
"""


class PodCounts(TypedDict):
    """Where the pods of a migration stand."""

    moved: int
    """How many have a Ready replacement, or have left and need none."""
    starting: int
    """How many replacements have a node, and are not Ready yet."""
    pending: int
    """How many replacements have no node yet."""
    failing: int
    """How many replacements have crashed, cannot pull their image, or have stopped being Ready."""
    remaining: int
    """How many pods have yet to leave the old pools."""


Step: TypeAlias = Literal["prioritized", "cordoned", "uncordoned", "surged", "evicted", "waiting", "drained", "restored", "fetched", "changed", "reserving", "soaking", "ready", "warning"]
"""What a `Progress` event reports.

- `prioritized`: The priority ConfigMap was edited.
- `cordoned`: A node was cordoned.
- `uncordoned`: A node was uncordoned.
- `surged`: A Deployment's replacement was started before its old pod goes.
- `evicted`: A pod's eviction was accepted.
- `waiting`: Nothing has moved for a while, or another run has the turn; the message says why.
- `drained`: A node has no more pods to move.
- `restored`: An object was put back as it was.
- `fetched`: A page of prices was read.
- `changed`: An object was changed in some other way.
- `reserving`: Placeholder pods are waiting for new nodes; `done` of them have one.
- `soaking`: The first replacement is Ready, and is watched before any other pod is moved.
- `ready`: A replacement has become Ready.
- `warning`: Something is amiss, and the operation goes on. It is among the result's findings
too.
"""


class Progress(TypedDict):
    """One event in a long operation."""

    step: Step
    """What happened."""
    object: str
    """The object that it happened to, such as `Node a`."""
    message: str
    """The event in words."""
    done: int
    """How many steps of this sort are done."""
    total: int
    """How many are expected; 0 if there is no telling."""
    pods: PodCounts | None
    """Where the pods stand, during a migration or a rollback."""


class OperationState(TypedDict):
    """How far a migration or a rollback had come when it failed."""

    id: str
    """The id to give to `undo` or `rollback`."""
    phase: str
    """Where it stopped: `steer`, `reserve`, `cordon`, `canary`, `soak`, `move` or `verify`."""
    cordoned: list[str]
    """The nodes that this run cordoned."""
    evicted: list[str]
    """The pods that this run moved off the pools, as `namespace/name`."""
    reverted: bool
    """Whether all of that has been taken back, so that there is nothing left to undo."""
    is_drain: bool
    """Whether it is a drain, which can be undone but not rolled back."""


class PriorityList(TypedDict):
    """The rules that the autoscaler goes by."""

    priorities: dict[str, list[str]]
    """The patterns at each priority that has any."""
    findings: list[Finding]
    """Where the text is missing, or is read differently by different versions."""


class PriorityLint(TypedDict):
    """All that is wrong or doubtful about some priorities."""

    findings: list[Finding]
    """In the order of the file. With any error, the autoscaler ignores every rule."""


GroupSource: TypeAlias = Literal["given", "status", "nodes", "guessed"]
"""How a group's id is known.

- `given`: The caller gave it.
- `status`: The autoscaler's status ConfigMap lists it.
- `nodes`: Its nodes' provider ids or annotations spell it out.
- `guessed`: Only its shape is known: `<…>` stands for the parts that its nodes do not tell.
"""


class RankedGroup(TypedDict):
    """One group's place in a `PriorityRanking`."""

    id: str
    """What the patterns are matched against."""
    source: GroupSource
    """How the id is known."""
    pool: str | None
    """The pool that it scales, if that is known."""
    priority: int | None
    """The highest priority that it matches, if any."""
    pattern: str | None
    """The first pattern at that priority that matches it."""
    line: int | None
    """That pattern's line in the text. Null in the rankings of an edit."""
    wins: bool
    """Whether it is among the winners."""


class PriorityRanking(TypedDict):
    """Every group's priority, and who wins if all of them could take the pending pods."""

    groups: list[RankedGroup]
    """The groups, highest priority first."""
    winners: list[str]
    """The ids that the expander passes on: those tied at the top or, if no rule decides, all."""
    is_decided: bool
    """Whether a rule chose the winners."""
    findings: list[Finding]
    """What bears on reading this ranking."""


class PriorityChange(TypedDict):
    """An edit of the priorities, and what it does."""

    before: str | None
    """The `priorities` text as it is. Absent if there is no ConfigMap, or it lacks the key."""
    after: str
    """The text after the edit. Empty if there was none and none is needed."""
    diff: str
    """A unified diff of the two. Empty if nothing changes."""
    ranking_before: PriorityRanking
    """How the groups rank now."""
    ranking_after: PriorityRanking
    """How they rank after the edit."""
    findings: list[Finding]
    """Why the edit may not do what is meant."""


class EditedPriorities(TypedDict):
    """A file's text after an edit."""

    text: str
    """The whole file. Only the lines concerned differ."""
    change: PriorityChange
    """What changed in its priorities."""


class PoolPattern(TypedDict):
    """A pattern for a pool."""

    pattern: str
    """`.*name.*`, unless that would miss one of the pool's groups or match another's."""
    matches: list[str]
    """The ids of the known groups that it matches."""
    findings: list[Finding]
    """Why it may be wrong all the same."""


TaintEffect: TypeAlias = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
"""What a taint does to the pods that do not tolerate it.

- `NoSchedule`: They are not scheduled on the node.
- `PreferNoSchedule`: They are scheduled elsewhere if possible.
- `NoExecute`: They are not scheduled on the node, and those that run there are evicted.
"""


class Taint(TypedDict):
    """A taint. Its identity is its key plus its effect."""

    key: str
    """A name, with an optional DNS prefix and `/`."""
    value: str
    """May be empty."""
    effect: TaintEffect
    """What it does to pods."""
    time_added: str | None
    """When it was added, if its writer said so. Kubernetes' `timeAdded` is read too."""


class TaintRemoval(TypedDict):
    """The taints that a spec ending in `-` takes away."""

    key: str
    """Their key."""
    effect: TaintEffect | None
    """Their effect, or null for every effect."""


class TaintEdit(TypedDict):
    """Valid taint specs, none of which contradicts another."""

    add: list[Taint]
    """The taints to add."""
    remove: list[TaintRemoval]
    """The taints to take away."""


class TaintInput(TypedDict):
    """A taint. Its identity is its key plus its effect."""

    key: str
    """A name, with an optional DNS prefix and `/`."""
    effect: TaintEffect
    """What it does to pods."""
    time_added: NotRequired[str | None]
    """When it was added, if its writer said so. Kubernetes' `timeAdded` is read too."""
    value: NotRequired[str]
    """May be empty."""


class TaintDiff(TypedDict):
    """What an edit does to a list of taints."""

    changed: bool
    """Whether the list is any different."""
    taints: list[Taint]
    """The new list: the added taints, then the rest in their old order."""
    added: list[Taint]
    """The taints that are new, or have a new value."""
    removed: list[Taint]
    """The taints that are gone, or were replaced."""
    patch: Json
    """The patch that gives a node the new list, in Kubernetes' spelling."""


class NodeCondition(TypedDict):
    """A node condition. Kubernetes' camel-case names are read too."""

    type: str
    """What it is about, such as `KernelDeadlock`. A node has one condition of each type."""
    status: str
    """`True`, `False` or `Unknown`."""
    reason: str
    """Why, in one word for programs."""
    message: str
    """Why, for people."""
    last_heartbeat_time: str | None
    """When it was last written."""
    last_transition_time: str | None
    """When its status last changed."""


class NodeConditionInput(TypedDict):
    """A node condition. Kubernetes' camel-case names are read too."""

    last_heartbeat_time: NotRequired[str | None]
    """When it was last written."""
    last_transition_time: NotRequired[str | None]
    """When its status last changed."""
    message: NotRequired[str]
    """Why, for people."""
    reason: NotRequired[str]
    """Why, in one word for programs."""
    status: NotRequired[str]
    """`True`, `False` or `Unknown`."""
    type: NotRequired[str]
    """What it is about, such as `KernelDeadlock`. A node has one condition of each type."""


class ConditionEdit(TypedDict):
    """A change to one condition."""

    force: NotRequired[bool]
    """Allow one of the kubelet's own types, such as `Ready`."""
    heartbeat: NotRequired[bool]
    """Move the heartbeat time even when nothing else changes."""
    message: NotRequired[str | None]
    """Why, for people. If left out, the old one stays until the status changes."""
    reason: NotRequired[str | None]
    """Why, in one word for programs. If left out, the old one stays until the status changes."""
    remove: NotRequired[bool]
    """Take the condition away."""
    status: NotRequired[str | None]
    """`True`, `False` or `Unknown`, in any case. Required unless `remove` is set."""
    type: NotRequired[str]
    """The condition's type."""


class ConditionDiff(TypedDict):
    """What an edit does to a list of conditions."""

    changed: bool
    """Whether the list is any different."""
    conditions: list[NodeCondition]
    """The new list, in the old order. A new type goes last."""
    before: NodeCondition | None
    """The edited condition as it was, if the node had it."""
    after: NodeCondition | None
    """The edited condition as it becomes, unless it is removed."""
    patch: Json
    """The strategic merge patch of a node's status that makes this edit, in Kubernetes' spelling."""


class KubeletConfig(TypedDict):
    """A kubelet's configuration: typed fields for what bears on capacity and placement, and every
    setting, known or not, under `settings`.
    """

    max_pods: int | None
    """The most pods that it runs."""
    pods_per_core: int | None
    """The most pods that it runs for each core."""
    cgroup_driver: str | None
    """`cgroupfs` or `systemd`."""
    cpu_manager_policy: str | None
    """`none` or `static`."""
    memory_manager_policy: str | None
    """`None` or `Static`."""
    topology_manager_policy: str | None
    """`none`, `best-effort`, `restricted` or `single-numa-node`."""
    topology_manager_scope: str | None
    """`container` or `pod`."""
    reserved_system_cpus: str | None
    """The CPUs kept for the system, such as `0-1`."""
    kube_reserved: dict[str, str]
    """The resources kept for Kubernetes' daemons."""
    system_reserved: dict[str, str]
    """The resources kept for the system's daemons."""
    eviction_hard: dict[str, str]
    """The levels at which it evicts pods at once."""
    eviction_soft: dict[str, str]
    """The levels at which it evicts pods after a grace period."""
    feature_gates: dict[str, bool]
    """The feature gates that are set."""
    settings: dict[str, Json]
    """Every setting, under the kubelet's own names."""


class KubeletValue(TypedDict):
    """One value of a setting, and who has it."""

    value: Json
    """Null where the setting is absent."""
    nodes: list[str]
    """The nodes with that value, sorted."""


class KubeletDifference(TypedDict):
    """One setting that is not the same on every node."""

    setting: str
    """Its path, joined with dots: `evictionHard.memory.available`."""
    values: list[KubeletValue]
    """Its values, the most common first."""


class KubeletComparison(TypedDict):
    """The settings in which some kubelets differ."""

    differences: list[KubeletDifference]
    """Sorted by setting."""


class TopologyAwareness(TypedDict):
    """Whether an object wants NUMA-aware placement."""

    aware: bool | None
    """Null if the attribute is absent or is not one of Go's spellings of a boolean."""


class NumaZone(TypedDict):
    """A zone of a `NodeResourceTopology`."""

    name: str
    """Such as `node0`."""


Estimator: TypeAlias = Literal["range", "linear", "exponential"]
"""How the cluster's size becomes an amount.

- `range`: Accepts the amounts for a range of sizes around the real one, as addon-resizer 2
does.
- `linear`: The amount for the exact size, give or take a threshold, as addon-resizer 1.8 does.
- `exponential`: Like `linear`, with the size rounded up to steps that each grow by half.
"""


ScalingMode: TypeAlias = Literal["node-proportional", "container-proportional"]
"""What the cluster's size is a count of.

- `node-proportional`: Every node, ready or not.
- `container-proportional`: The regular, init and ephemeral containers of every unfinished pod.
"""


class ResizePolicy(TypedDict):
    """How much a container needs: a base, plus an extra for each node or container.

    A resource without a base is not managed.
    """

    cpu: str | None
    """The base amount of CPU, such as `100m`."""
    extra_cpu: str | None
    """The CPU to add for each node or container."""
    memory: str | None
    """The base amount of memory, such as `64Mi`."""
    extra_memory: str | None
    """The memory to add for each node or container."""
    storage: str | None
    """The base amount of `ephemeral-storage`."""
    extra_storage: str | None
    """The `ephemeral-storage` to add for each node or container."""
    estimator: Estimator | None
    """Default: `linear` if there is a threshold, or else `range`."""
    acceptance_offset: int | None
    """For `range`: by what percentage the size may be off before a resize. Default: 20."""
    recommendation_offset: int | None
    """For `range`: by what percentage the size that a resize aims at is off. Default: 10."""
    threshold: int | None
    """For `linear` and `exponential`: by what percentage an amount may be off. Default: 0."""
    min_cluster_size: int | None
    """For `exponential`: the first step, at least 2. Default: 16."""
    scaling_mode: ScalingMode
    """What to count."""
    requests_only: bool
    """Manage requests and leave limits alone. By default limits are set equal to requests."""
    scale_up_delay: str | None
    """How long after the last change to put off growing, such as `1m30s`."""
    scale_down_delay: str | None
    """How long after the last change to put off shrinking."""


class ResizePolicyInput(TypedDict):
    """How much a container needs: a base, plus an extra for each node or container.

    A resource without a base is not managed.
    """

    acceptance_offset: NotRequired[int | None]
    """For `range`: by what percentage the size may be off before a resize. Default: 20."""
    cpu: NotRequired[str | None]
    """The base amount of CPU, such as `100m`."""
    estimator: NotRequired[Estimator | None]
    """Default: `linear` if there is a threshold, or else `range`."""
    extra_cpu: NotRequired[str | None]
    """The CPU to add for each node or container."""
    extra_memory: NotRequired[str | None]
    """The memory to add for each node or container."""
    extra_storage: NotRequired[str | None]
    """The `ephemeral-storage` to add for each node or container."""
    memory: NotRequired[str | None]
    """The base amount of memory, such as `64Mi`."""
    min_cluster_size: NotRequired[int | None]
    """For `exponential`: the first step, at least 2. Default: 16."""
    recommendation_offset: NotRequired[int | None]
    """For `range`: by what percentage the size that a resize aims at is off. Default: 10."""
    requests_only: NotRequired[bool]
    """Manage requests and leave limits alone. By default limits are set equal to requests."""
    scale_down_delay: NotRequired[str | None]
    """How long after the last change to put off shrinking."""
    scale_up_delay: NotRequired[str | None]
    """How long after the last change to put off growing, such as `1m30s`."""
    scaling_mode: NotRequired[ScalingMode]
    """What to count."""
    storage: NotRequired[str | None]
    """The base amount of `ephemeral-storage`."""
    threshold: NotRequired[int | None]
    """For `linear` and `exponential`: by what percentage an amount may be off. Default: 0."""


class ResourceRange(TypedDict):
    """A range of amounts, both ends included."""

    lower: dict[str, str]
    """The least of each resource."""
    upper: dict[str, str]
    """The most of each resource."""


class ResourceEstimate(TypedDict):
    """What a container needs in a cluster of a given size."""

    acceptable: ResourceRange
    """Amounts within this range are left alone."""
    recommended: ResourceRange
    """A container that is too small gets the lower end; one that is too large, the upper."""
    findings: list[Finding]
    """What is doubtful in the policy."""


class ContainerResources(TypedDict):
    """A container's `resources`."""

    requests: dict[str, str]
    """What it asks for."""
    limits: dict[str, str]
    """What it may use."""


class ContainerResourcesInput(TypedDict):
    """A container's `resources`."""

    limits: NotRequired[Mapping[str, str]]
    """What it may use."""
    requests: NotRequired[Mapping[str, str]]
    """What it asks for."""


class ResizerState(TypedDict):
    """What a resizer remembers between passes. The default is that of one just started."""

    last_change_ms: int
    """When it last wrote."""
    written: ContainerResources | None
    """What it last wrote, until that is seen to be undone."""
    reverts: int
    """How many of its writes in a row were undone."""
    backoff_until_ms: int
    """It writes nothing before this time."""


class ResizerStateInput(TypedDict):
    """What a resizer remembers between passes. The default is that of one just started."""

    backoff_until_ms: NotRequired[int]
    """It writes nothing before this time."""
    last_change_ms: NotRequired[int]
    """When it last wrote."""
    reverts: NotRequired[int]
    """How many of its writes in a row were undone."""
    written: NotRequired[ContainerResourcesInput | ContainerResources | None]
    """What it last wrote, until that is seen to be undone."""


ResizeAction: TypeAlias = Literal["keep", "up", "down", "set"]
"""What the container's amounts call for.

- `keep`: They are acceptable.
- `up`: One is too small.
- `down`: One is too large.
- `set`: One is missing. No delay applies.
"""


ResizeWait: TypeAlias = Literal["delay", "backoff", "no_nodes"]
"""Why a resize is put off.

- `delay`: The scale-up or scale-down delay has not run out.
- `backoff`: Something keeps undoing the resizer's writes.
- `no_nodes`: The cluster has no nodes, which the range estimator takes for a fault.
"""


class ResizeDecision(TypedDict):
    """The outcome of one pass."""

    action: ResizeAction
    """What the amounts call for."""
    write: ContainerResources | None
    """The amounts to merge into the container's now. Null to keep them, or to wait."""
    wait: ResizeWait | None
    """Why the action is put off, if it is."""
    wait_ms: int
    """How much longer a delay or a back-off lasts."""
    reverted: bool
    """Whether this pass found the last write undone."""
    estimate: ResourceEstimate
    """The ranges for this size."""
    state: ResizerState
    """What to pass next time. If the write fails, pass the old state again."""


class PriceList(TypedDict):
    """A price file."""

    text: str
    """Its text, for `--prices` or `pricing.prices`."""
    rates: int
    """How many rates it holds."""
    date: str | None
    """The day on which the newest of them took effect."""
    findings: list[Finding]
    """The rates that were left out, and why."""


class Pricing(TypedDict):
    """Where prices come from, beyond the built-in list rates."""

    discount: NotRequired[float]
    """A percentage to take off every rate, from 0 to below 100."""
    no_sustained_use: NotRequired[bool]
    """Leave out Google's sustained-use discount, which invoiced accounts do not get."""
    prices: NotRequired[Sequence[str]]
    """The text of price files, each CSV or YAML. For one item, a later file wins over an earlier
    one, and any file over the built-in rates.
    """


Provider: TypeAlias = Literal["gcp", "aws", "azure"]
"""A cloud, with its managed Kubernetes.

- `gcp`: Google Cloud and GKE.
- `aws`: AWS and EKS.
- `azure`: Azure and AKS.
"""


class NodeResources(TypedDict):
    """Amounts of what pods request."""

    cpu_millicores: int
    """CPU."""
    memory_bytes: int
    """Memory."""
    ephemeral_storage_bytes: int
    """Room on the node's own disk."""
    pods: int
    """How many pods."""


class Machine(TypedDict):
    """One machine type."""

    machine_type: str
    """Its name, as in a node's instance-type label."""
    arch: str
    """`amd64` or `arm64`."""
    vcpus: float
    """How many vCPUs it has."""
    memory_gib: float
    """The memory that its provider advertises."""
    gpus: int
    """How many whole GPUs are built in."""
    gpu_model: str | None
    """Their model."""
    hourly: float | None
    """US dollars an hour on demand, if known."""
    sustained_hourly: float | None
    """The same less Google's sustained-use discount for a whole month. Null if none applies."""
    spot_hourly: float | None
    """US dollars an hour as a spot machine, if known."""
    capacity: NodeResources
    """What its kubelet would report. Memory and disk are estimates, on the low side."""
    allocatable: NodeResources
    """What pods may request of that."""
    volume_limit: int
    """How many of its provider's disks pods can attach."""
    recommended: bool
    """Whether `optimize` may choose it without being asked to."""


class MachineList(TypedDict):
    """A region's machine types."""

    provider: Provider
    """The cloud."""
    region: str
    """The region."""
    machines: list[Machine]
    """The types that have a price there, by family and then by size."""
    rates_date: str
    """The date of the oldest on-demand rate."""
    spot_rates_date: str | None
    """The date of the oldest spot rate. Null if the region has none."""
    notes: list[str]
    """What the figures rest on, in sentences."""


class GkeContext(TypedDict):
    """Where a GKE cluster is."""

    project: str
    """The project's id."""
    location: str
    """A zone or a region."""
    region: str
    """That region, or the zone's."""
    cluster: str
    """The cluster's name."""


class ParsedQuantity(TypedDict):
    """A Kubernetes quantity. JavaScript rounds numbers above 2^53; `canonical` is always exact."""

    canonical: str
    """As the API server would write it."""
    millis: int
    """In thousandths, such as millicores, rounded away from zero."""
    units: int
    """In whole units, such as bytes, rounded away from zero."""


class Load(TypedDict):
    """How much of a resource pods ask for, against how much there is."""

    requested: str | None
    """The pods' requests. Null if the input holds no pods, or only some."""
    allocatable: str
    """What pods may ask for."""
    share: float | None
    """The one over the other."""


class PoolNode(TypedDict):
    """One node of a `Pool`."""

    name: str
    """The node's name."""
    cordoned: bool
    """Whether it is cordoned."""
    spot: bool
    """Whether it is spot or preemptible."""
    pods: int
    """How many unfinished pods it has."""
    cpu: Load
    """Its CPU."""
    memory: Load
    """Its memory."""


class Pool(TypedDict):
    """One pool."""

    name: str | None
    """The value of its nodes' pool label."""
    nodes: list[PoolNode]
    """Its nodes. A pool that only the autoscaler's status, a NodePool or a description tells of
    has none.
    """
    cordoned: int
    """How many are cordoned."""
    spot: int
    """How many are spot or preemptible."""
    cpu: Load
    """Its CPU."""
    memory: Load
    """Its memory."""
    groups: list[str]
    """The ids of the autoscaler's groups for it, as far as they are known."""
    priority: int | None
    """The highest priority that one of its groups has."""


class PoolReport(TypedDict):
    """A cluster's pools."""

    pools: list[Pool]
    """Sorted by name. Nodes with no pool label come first, under a null name."""
    findings: list[Finding]
    """What the input leaves unknown."""


class NodeCordon(TypedDict):
    """One node of a cordoned or uncordoned pool."""

    name: str
    """The node's name."""
    pool: str
    """Its pool."""
    changed: bool
    """False if it already was as asked."""


class Cordon(TypedDict):
    """What a cordon or an uncordon did, or would do."""

    id: str
    """The id to give to `undo`."""
    undoable: bool
    """Whether `undo` will know that id: not if everything was already as asked."""
    dry_run: bool
    """Whether nothing was written."""
    nodes: list[NodeCordon]
    """Every node of the pools."""
    priorities: PriorityChange | None
    """The edit of the priority ConfigMap. Null if none is asked for."""
    findings: list[Finding]
    """What to know first."""


OnFailure: TypeAlias = Literal["stop", "rollback"]
"""What to do when a migration fails.

- `stop`: Evict no more pods, and leave the rest as it is. The same request carries on.
- `rollback`: Undo the migration, and move its pods back.
"""


class ClusterIdentity(TypedDict):
    """Which cluster something is about."""

    context: str | None
    """The kubeconfig's context, if one was used."""
    server: str | None
    """The API server's address, if it is known."""
    uid: str | None
    """The UID of the namespace `kube-system`, if it was read. It is the same from every machine."""


class Approval(TypedDict):
    """The harm that a plan may do. It names workloads and not pods, so ordinary churn leaves it as
    it is.
    """

    cluster: ClusterIdentity
    """The cluster that the plan was made on."""
    workloads: list[str]
    """The workloads whose pods move, such as `Deployment shop/web`."""
    waived: list[str]
    """The findings that would be errors without the request's consent."""
    restarts: list[str] | None
    """The workloads that are down while their only pod is replaced. Null in a plan that does not
    tell.
    """
    targets: list[str]
    """The target pools that have nodes, or that the autoscaler or Karpenter knows."""
    nodes: list[str]
    """The nodes that a drain empties. A migration empties its pools, whichever nodes they have."""


class LaterSaving(TypedDict):
    """What a change saves once some commitments have expired."""

    date: str
    """The last day of those commitments, as `2027-06-30`."""
    monthly_saving: float
    """US dollars a month after that day, if they are not renewed. Negative if it costs more."""


class CostChange(TypedDict):
    """What all of a cluster's nodes cost before and after a change, in US dollars."""

    monthly_before: float | None
    """A month of the priced nodes, as they are. Null if no node has a price."""
    monthly_after: float | None
    """A month of the priced nodes, once the change is made. Null if the difference is unknown."""
    partial: bool
    """Whether a node has no price, and is left out of these amounts."""
    difference_known: bool
    """Whether every removed and added node is known and has a price, so that the difference is
    right.
    """
    estimated: bool
    """Whether the added nodes are known only by their machine type, so that their number is an
    estimate.
    """
    later_savings: list[LaterSaving]
    """What the change saves after each day on which commitments end."""
    headline: str
    """All of that in a sentence, which says what is unknown."""
    rates_date: str
    """The date of the oldest rate used."""


class Growth(TypedDict):
    """How far one pool has to grow."""

    pool: str
    """The pool's name."""
    nodes: int
    """How many nodes it must add, allowing for their DaemonSets."""
    beyond_maximum: int
    """How many of those the autoscaler's limits forbid."""
    current: int
    """How many nodes it has now."""
    maximum: int | None
    """The most that it may have, where the autoscaler's status ConfigMap or its description tells."""
    machine_types: list[str]
    """The machine types of the nodes that it adds, as far as they are known."""
    estimated: bool
    """Whether those nodes are worked out from a description or a NodePool, and not copied from
    real ones.
    """


MoveOutcome: TypeAlias = Literal["existing_node", "new_node", "unknown", "not_replaced", "blocked"]
"""What becomes of a pod when its node is drained.

- `existing_node`: Its replacement fits on an existing node.
- `new_node`: Its replacement fits on a node that has to be added.
- `unknown`: Whether its replacement fits cannot be told. A warning says why.
- `not_replaced`: It needs no new node: it has finished, is terminating, has no controller, or
runs to completion and is waited for.
- `blocked`: It cannot be evicted, or its replacement fits nowhere. An error says why.
"""


Move = TypedDict("Move", {
    # The pod, as `namespace/name`.
    "pod": str,
    # The node that it is on.
    "from": str,
    # An existing node with room for its replacement. `outcome` says why there is none.
    "to": str | None,
    # The pool of that node, or of the new node that it needs.
    "pool": str | None,
    # What becomes of it.
    "outcome": MoveOutcome,
})
"""Where one pod can go. The scheduler may well choose another node that fits."""


class Migration(TypedDict):
    """A migration's plan and, once it has run, its result."""

    id: str
    """The id to give to `undo`."""
    command: str
    """The operation's command, such as `migrate old --to new`."""
    request: str
    """The whole request as a command line, with every option that is not a default."""
    after_node: str | None
    """The shell command that runs for each emptied node, if there is one."""
    undoable: bool
    """Whether `undo` will know that id: not if the pools were already cordoned and lifted."""
    dry_run: bool
    """Whether nothing was written."""
    nodes: list[NodeCordon]
    """Every node of the pools to empty."""
    uncordoned: list[str]
    """The nodes of the targets that an earlier operation cordoned, and that this one uncordons."""
    capped: list[str]
    """The NodePools that get `limits.cpu: "0"`, so that Karpenter does not grow them again."""
    uncapped: list[str]
    """The NodePools among the targets that an earlier operation capped, and that this one lets
    grow.
    """
    paused: list[str]
    """The nodes that the cluster autoscaler and Karpenter must leave alone while they are emptied."""
    kept_out: list[str]
    """The spot pools that are tainted for the run, so that no on-demand pod lands there."""
    priorities: PriorityChange | None
    """The edit of the priority ConfigMap. Null if Karpenter scales every target."""
    moves: list[Move]
    """Where each pod can go."""
    growth: list[Growth]
    """The pools that must add nodes."""
    placeholders: int
    """How many placeholder pods bring the new nodes up before any pod is moved."""
    surges: list[str]
    """The Deployments whose replacement is available before their old pod goes, as
    `namespace/name`.
    """
    awaited: list[str]
    """The pods that run to completion, and are waited for, as `namespace/name`."""
    cost: CostChange
    """The cost now, and once the emptied nodes are gone and the new ones there."""
    findings: list[Finding]
    """What would go wrong, the gravest first. An error stops the migration before any write."""
    evicted: list[str]
    """The pods that this run moved off the pools, as `namespace/name`."""
    stayed: list[str]
    """The pods that `skip_blocked` leaves where they are."""
    summary: list[str]
    """What the plan comes to, in a few sentences."""
    approval: Approval
    """The cluster, and the harm that the plan may do there."""


class Rollback(TypedDict):
    """A rollback's plan and, once it has run, its result."""

    dry_run: bool
    """Whether nothing was written."""
    id: str | None
    """The migration that is rolled back. Null if there was none."""
    pools: list[str]
    """The pools that its pods go back to."""
    migration: Migration | None
    """How the pods move back. Null if there was no migration, or if its records do not tell its
    pools.
    """
    findings: list[Finding]
    """What there is to know, apart from the findings of `migration`."""


class NodeTaints(TypedDict):
    """What a taint edit does to one node."""

    name: str
    """The node's name."""
    changed: bool
    """Whether its taints are any different."""
    taints: list[Taint]
    """Its taints after the edit."""
    added: list[Taint]
    """The taints that are new, or have a new value."""
    removed: list[Taint]
    """The taints that are gone, or were replaced."""


class TaintReport(TypedDict):
    """What a taint edit did, or would do."""

    dry_run: bool
    """Whether nothing was written."""
    id: str | None
    """The id to give to `undo`. It is `unchanged` if there is nothing to undo, and null in a plan."""
    nodes: list[NodeTaints]
    """Each chosen node, sorted by name."""


class AnnotateReport(TypedDict):
    """What one pass did, or would do."""

    dry_run: bool
    """Whether nothing was written."""
    undo: bool
    """Whether the pass takes annotations away."""
    changed: list[str]
    """The pods that changed, as `namespace/name`, sorted."""
    unchanged: int
    """How many pods already had a value or, in an undo, had none of ours."""
    skipped: dict[str, int]
    """How many pods were left alone, by reason."""


Outcome: TypeAlias = Literal["running", "died", "succeeded", "incomplete", "failed", "cancelled", "undone", "finished"]
"""How a run of an operation stands.

- `running`: It is running.
- `died`: It has stopped showing that it is alive, without saying how it ended.
- `succeeded`: It did all its work.
- `incomplete`: It did what it could, and left some pods where they were.
- `failed`: It stopped with an error.
- `cancelled`: Its user stopped it.
- `undone`: It was undone.
- `finished`: It is over for good, and has left nothing to undo.
"""


class LogEntry(TypedDict):
    """One run of an operation, or its undoing or finishing."""

    id: str
    """The operation's id."""
    command: str
    """The operation's command, such as `migrate old --to new`."""
    user: str | None
    """Who ran it, as the API server knows them. Null if the server did not say."""
    started: str
    """When it began."""
    updated: str
    """When it ended, or last showed that it was alive."""
    phase: str | None
    """How far it came, such as `soak`. Null unless it moves pods."""
    outcome: Outcome
    """How it stands."""
    moved: int
    """How many pods it has moved."""
    remaining: int
    """How many pods it has yet to move."""
    error: str | None
    """Why it failed."""
    pools: list[str]
    """The pools that it empties or cordons."""
    targets: list[str]
    """The pools that it fills or uncordons."""


class PastOperation(TypedDict):
    """An operation whose records are in the cluster."""

    id: str
    """What to give to `undo`."""
    command: str
    """The command that it was, such as `cordon old --prioritize new`."""
    time: str
    """When it last changed something."""
    nodes: list[str]
    """The nodes that it holds a record on."""
    priorities: bool
    """Whether it edited the priority ConfigMap."""
    surged: list[str]
    """The Deployments that still have its extra replica, as `namespace/name`."""
    node_pools: list[str]
    """The NodePools whose CPU limit it changed."""


class History(TypedDict):
    """The operations that can be undone."""

    operations: list[PastOperation]
    """The latest first."""
    log: list[LogEntry]
    """The operation log, the latest first. It also has what was undone or finished. Empty for a
    file.
    """
    findings: list[Finding]
    """Records that cannot be read."""


class NodeRefusal(TypedDict):
    """Why one node would not take a pod."""

    node: str
    """The node's name."""
    rule: str
    """The stable name of the first rule that fails, such as `taint` or `topology-spread`."""
    reason: str
    """The reason, as the scheduler words it."""


FitVerdict: TypeAlias = Literal["fits", "does_not_fit", "unknown"]
"""Whether any node would take a pod.

- `fits`: At least one would.
- `does_not_fit`: None would.
- `unknown`: Some pass every rule that is modelled, but the pod uses something that is not.
"""


class FitReport(TypedDict):
    """Where a pod fits."""

    pod: str
    """The pod, as `namespace/name`."""
    verdict: FitVerdict
    """Whether any node would take it."""
    summary: str
    """One line in the scheduler's style: `0/3 nodes are available: 3 Insufficient cpu`."""
    nodes: list[str]
    """The nodes that pass every rule that is modelled."""
    by_preemption: list[str]
    """If there are none: the nodes on which it would fit by preempting pods of lower priority."""
    refusals: list[NodeRefusal]
    """The nodes that would not take it as they are."""
    unmodelled: list[str]
    """What the pod uses that is not modelled, or not in the snapshot."""


FlagSource: TypeAlias = Literal["given", "cluster", "default", "provider"]
"""Where a flag's value comes from.

- `given`: The request.
- `cluster`: The autoscaler's command line in the snapshot.
- `default`: The autoscaler's own default.
- `provider`: The default of the platform that runs it.
"""


class AutoscalerFlag(TypedDict):
    """One flag of the autoscaler."""

    name: str
    """Its name, without dashes in front."""
    value: str
    """The value that was used."""
    source: FlagSource
    """Where that value comes from."""


class AutoscalerSettings(TypedDict):
    """The autoscaler that a report assumes."""

    object: str | None
    """What runs it, such as `Deployment kube-system/cluster-autoscaler`, if the snapshot has that."""
    provider: str | None
    """Otherwise the platform that is taken to run it, such as `GKE`."""
    version: str
    """Its version."""
    version_assumed: bool
    """Whether the version is unknown, so that the newest rules were followed."""
    flags: list[AutoscalerFlag]
    """Every flag that bears on the answer."""


class BlockerFix(TypedDict):
    """A change to one object."""

    object: str
    """The object to change or create."""
    patch: str
    """A JSON merge patch or, for an object to create, its whole manifest."""
    command: str | None
    """A `kubectl` line for a POSIX shell. None for a Job, whose pod template cannot be changed."""
    restarts_pods: bool
    """Whether it changes a pod template, and so restarts the workload's pods."""


class BlockerCause(TypedDict):
    """One thing that holds underused nodes. A node with several causes counts in each."""

    code: str
    """The code of the reason that these nodes share."""
    object: str | None
    """The object at fault, such as `Deployment shop/web`."""
    held_by: str
    """What holds them, such as ``the emptyDir `cache` of Deployment shop/web``."""
    nodes: list[str]
    """The nodes' names."""
    only_cause_of: int
    """How many of them nothing else holds."""
    frees: list[str]
    """The nodes that could really go, or be replaced, if this alone were lifted. They are beyond
    the removable ones.
    """
    frees_monthly: float | None
    """What that would save a month, in dollars, on those that have a price. Null if none has."""
    headline: str
    """The nodes, their cost and what holds them, in a line."""
    frees_text: str
    """What lifting it would free, in a sentence."""
    monthly: float | None
    """What those that have a price add to a month's bill, in dollars. Null if none has."""
    unpriced: int
    """How many have no price."""
    help: str | None
    """What the user can do about it."""
    fix: BlockerFix | None
    """The narrowest change that lifts it, where there is one."""
    fixes: list[BlockerFix]
    """Every change that it takes, `fix` first. A sidecar's volumes take one for each workload."""


ScaleDownState: TypeAlias = Literal["removable", "held", "busy", "leaving", "unknown", "unmanaged", "replaceable"]
"""Where a node stands with the autoscaler.

- `removable`: Nothing keeps it.
- `held`: It is underused, but something keeps it.
- `busy`: It is used too well to be removed, whatever else keeps it.
- `leaving`: It is being removed already.
- `unknown`: Nothing is known to keep it, but whether its pods fit elsewhere cannot be told.
- `unmanaged`: It is a control-plane, serverless or virtual node, which no autoscaler removes.
- `replaceable`: Its pods need a node, and Karpenter can replace it with a cheaper one.
"""


class ScaleDownNode(TypedDict):
    """Whether one node could be removed."""

    name: str
    """The node's name."""
    pool: str | None
    """Its pool."""
    removable: bool
    """Whether it could go, along with every other removable node."""
    state: ScaleDownState
    """The same in more detail."""
    utilization: float | None
    """Requests over allocatable, from 0 to 1, as the autoscaler reckons it."""
    monthly: float | None
    """What it costs a month, in dollars, if it has a price."""
    reasons: list[Finding]
    """Every reason for which it stays, in the autoscaler's order. Empty if it is removable."""


class PatchFile(TypedDict):
    """One file of a Kustomize component."""

    name: str
    """Its name, which has no folder in it."""
    text: str
    """Its YAML."""


class BlockersReport(TypedDict):
    """Which nodes the autoscaler could remove, and what holds the others."""

    autoscaler: AutoscalerSettings
    """The version and flags whose rules were followed."""
    nodes: list[ScaleDownNode]
    """Each node, sorted by name."""
    causes: list[BlockerCause]
    """What holds the nodes whose state is `held`, the dearest first."""
    findings: list[Finding]
    """Annotations that have no effect, and what could not be checked."""
    removable_monthly: float | None
    """What removing the removable nodes would save a month, in dollars. Null if that is unknown."""
    held_monthly: float | None
    """The same for the held nodes, counting each once."""
    replaceable_monthly: float | None
    """What Karpenter would save a month by replacing the replaceable nodes, in dollars."""
    headline: str
    """The verdict in a line, which says what is unknown."""
    notes: list[str]
    """The rules and the rates that it rests on, in sentences."""
    patch_files: list[PatchFile]
    """The fixes as files for a GitOps repository, if they were asked for."""
    rates_date: str
    """The date of the oldest rate used."""


CostGrouping: TypeAlias = Literal["pool", "node", "namespace", "workload", "label"]
"""What to share the cost out by.

- `pool`: The pool of a pod's node.
- `node`: A pod's node.
- `namespace`: A pod's namespace.
- `workload`: A pod's Deployment, StatefulSet or other owner.
- `label`: The value of a label on a pod or, failing that, on its namespace.
"""


class NodeCost(TypedDict):
    """What one node is, and what it costs."""

    name: str
    """The node's name."""
    pool: str | None
    """Its pool."""
    machine_type: str | None
    """Its machine type."""
    region: str | None
    """Its region."""
    spot: bool
    """Whether it is spot or preemptible."""
    accelerator: str | None
    """The model of its GPUs or TPUs."""
    gpus: int
    """How many GPUs it has."""
    hourly: float | None
    """An hour of it, with its share of the commitments that it uses. Null if it is unpriced."""
    monthly: float | None
    """The same for 730 hours."""
    idle_hourly: float | None
    """The part of an hour that no pod asks for."""
    used_hourly: float | None
    """The part of an hour that its pods use, on average. Null without the history of their usage."""


class PoolCost(TypedDict):
    """What one pool's nodes cost."""

    name: str
    """Its name, or `(no pool)`."""
    nodes: int
    """How many nodes it has."""
    unpriced: int
    """How many of them are unpriced."""
    monthly_text: str
    """A month of it in words, such as `$140`, `at least $140` or `unknown`."""
    hourly: float | None
    """The priced ones, for an hour. Null if there are none."""
    monthly: float | None
    """The same for 730 hours."""
    idle_hourly: float | None
    """The part of an hour that no pod asks for."""
    used_hourly: float | None
    """The part of an hour that its pods use, on average. Null without the history of their usage."""


class CostRow(TypedDict):
    """One group's share of the nodes' cost."""

    name: str
    """The pool, node, namespace, workload or label's value."""
    hourly: float | None
    """Its pods' requests, for an hour. Null if they are all on unpriced nodes."""
    monthly: float | None
    """The same for 730 hours."""
    used_hourly: float | None
    """The part of an hour that its pods use, on average. Null without the history of their usage."""
    pods: int
    """How many pods it has."""
    unpriced_pods: int
    """How many of them are on unpriced nodes."""
    monthly_text: str
    """A month of it in words, such as `$140`, `at least $140` or `unknown`."""


class CostReport(TypedDict):
    """What a cluster's nodes cost, in US dollars. Unpriced nodes are in none of the sums."""

    total_hourly: float | None
    """All the priced nodes and the commitments, for an hour. Null if no node has a price."""
    total_monthly: float | None
    """The same for 730 hours."""
    unused_commitments_hourly: float
    """The part of an hour that is paid for commitments which no node uses. It counts as idle."""
    requested_hourly: float | None
    """The part of an hour that pods ask for. Null if the pods or the total are unknown."""
    used_hourly: float | None
    """The part of an hour that pods use, on average. Null without the history of their usage."""
    pods_without_usage: int
    """How many pods that history does not cover. They count as using all that they ask for."""
    idle_hourly: float | None
    """The part of an hour that no pod asks for. Null if the pods or the total are unknown."""
    idle_share: float | None
    """That part, from 0 to 1."""
    partial: bool
    """Whether a node is unpriced, so that the real total is higher."""
    headline: str
    """The total, in a sentence."""
    notes: list[str]
    """What the figures rest on, in sentences."""
    rates_date: str
    """The date of the oldest rate used."""
    by: CostGrouping
    """What `rows` go by."""
    label: str | None
    """The key of the label that they go by."""
    rows: list[CostRow]
    """What the pods ask for, the dearest first. With `idle_hourly`, these add up to the total."""
    pools: list[PoolCost]
    """Each pool, sorted by name."""
    nodes: list[NodeCost]
    """Each node, sorted by name."""
    unpriced: list[str]
    """The names of the nodes that have no price."""
    findings: list[Finding]
    """Why they have none, and what else is unknown."""


Recipe: TypeAlias = Literal["commands", "terraform", "karpenter"]
"""A way to create pools.

- `commands`: Commands for gcloud, aws or az.
- `terraform`: Terraform resources.
- `karpenter`: Karpenter's NodePools.
"""


RequestAction: TypeAlias = Literal["raise", "lower", "saves_nothing", "keep"]
"""What to do about a container's requests.

- `raise`: It uses more of a resource than it asks for.
- `lower`: It asks for too much, and is in one of the edits.
- `saves_nothing`: It asks for too much, but less would free no node.
- `keep`: Its requests are right, or cannot be changed safely.
"""


class RequestChange(TypedDict):
    """One resource of one container."""

    current: int
    """Its request today. Zero if it has none."""
    recommended: int
    """The request that it should have."""
    used: int | None
    """Of memory, the peak. Of CPU, the 95th percentile of the busiest day. Null if unknown."""
    mean: int | None
    """What it uses on average. Null if unknown."""
    limit: int | None
    """Its limit, which stays."""


class ContainerRecommendation(TypedDict):
    """What one container of a workload should request."""

    workload: str
    """Its workload, such as `Deployment shop/web`."""
    container: str
    """Its name."""
    replicas: int
    """How many pods the workload has."""
    action: RequestAction
    """What to do about it."""
    cpu_millicores: RequestChange
    """Its CPU."""
    memory_bytes: RequestChange
    """Its memory."""
    history_hours: int
    """For how many hours there are samples of it."""
    evidence: str
    """Its usage, and whatever else decided, in a few words."""


class PoolSummary(TypedDict):
    """A pool of one machine type."""

    name: str
    """Its name."""
    machine_type: str
    """Its machine type. Empty if today's nodes do not tell theirs."""
    spot: bool
    """Whether its machines are spot ones."""
    is_new: bool
    """Whether it has to be created."""
    nodes: int
    """How many nodes it has."""
    min_nodes: int | None
    """The fewest nodes that its autoscaler may leave it. Null if that is unknown."""
    max_nodes: int | None
    """The most that it may have. Null if that is unknown, or it has no limit."""
    monthly: float | None
    """What they cost. Null if they have no price."""
    zones: list[str]
    """The zones of its nodes."""
    labels: dict[str, str]
    """The labels that a proposed pool has to be given."""
    taints: list[str]
    """The taints that it has to be given, each as `key=value:Effect`."""
    replaces: list[str]
    """The pools that its pods come from."""


class TargetChange(TypedDict):
    """A utilization target that changes, so that pods are added at the same usage as before."""

    autoscaler: str
    """The HorizontalPodAutoscaler."""
    resource: str
    """`cpu` or `memory`."""
    current: int
    """Its target today, in percent."""
    recommended: int
    """The target that goes with the new requests."""


class RequestEdit(TypedDict):
    """The change of one workload. It restarts the workload's pods."""

    workload: str
    """The workload."""
    raises: bool
    """Whether it raises a request."""
    targets: list[TargetChange]
    """The targets of its HorizontalPodAutoscaler that change with it."""
    commands: list[str]
    """The `kubectl` commands that make it."""


class ProposedNode(TypedDict):
    """One node of a proposed pool."""

    name: str
    """Its name or, for a new node, a name to tell it by."""
    pool: str
    """Its pool."""
    machine_type: str
    """Its machine type."""
    zone: str | None
    """Its zone."""
    pods: list[str]
    """The pods that it would hold besides its daemons, as `namespace/name`."""


class Scenario(TypedDict):
    """How a cluster stands once the scheduler and the autoscalers have done what they can."""

    name: str
    """What happens, such as `hpa-max,lose-zone=us-east-1a`."""
    survives: bool
    """Whether none of its findings is an error."""
    depends_on_order: bool
    """Whether it would survive if the scheduler took the pods in the best order. The rest then
    tells of a bad one.
    """
    down: list[str]
    """The workloads that stay down: they have no pod left, or are StatefulSets without a majority."""
    down_at_once: list[str]
    """The workloads that are down in the moment of the loss, whether or not they come back."""
    pending: list[str]
    """The workloads of which some pod finds no node."""
    nodes_lost: list[str]
    """The nodes that are lost."""
    nodes_added: int
    """How many nodes are added, within the pools' bounds."""
    growth: dict[str, int]
    """The same for each pool that grows."""
    beyond_maximum: dict[str, int]
    """How many more nodes each pool would add, if its maximum allowed it."""
    monthly_after: float | None
    """What the nodes cost then, without the lost ones. Null if a lost or added node has no price."""
    findings: list[Finding]
    """Why each workload is down or Pending, with the narrowest fix."""


class Optimization(TypedDict):
    """The cheapest pools that were found. Amounts are US dollars a month, for the pools that were
    asked about. Those that begin with `monthly` are for machines alone.
    """

    monthly_before: float | None
    """What they cost today. Null if one of their nodes has no price."""
    monthly_after: float
    """What the proposed pools cost, with those of `kept_nodes` that have a price."""
    monthly_lower_bound: float
    """What no answer with these machine types and this headroom can cost less than, even with
    fractions of nodes.
    """
    gap: float
    """How far `monthly_after` is above that, as a share of it."""
    monthly_saving: float | None
    """Today's cost less the proposed one. Null if a node that goes has no price, or the dump has
    only some of the pods.
    """
    later_savings: list[LaterSaving]
    """The saving after each day on which commitments expire."""
    commitments_before: float
    """What commitments add to the rates of today's pools. Negative if they lower the bill."""
    commitments_after: float
    """The same with the proposed pools."""
    disks_monthly_before: float
    """About what the boot disks and the attached local SSDs of today's nodes cost."""
    disks_monthly_after: float
    """The same with the proposed pools."""
    unpriced_nodes: list[str]
    """The nodes that stay and have no price. They are in no amount."""
    worth_moving: bool
    """False if today's pools are within 5% of the proposed ones. There are then no steps."""
    arm_monthly_saving: float
    """How much more would be saved with Arm machines allowed."""
    spot_monthly_saving: float
    """How much more would be saved with `spot`."""
    further_savings_known: bool
    """False if those two are zero only because there are too many pods to solve for them too."""
    headline: str
    """The verdict, in a sentence."""
    summary: list[str]
    """Why it is cheaper, and what else would save money."""
    notes: list[str]
    """What the answer assumes."""
    current_pools: list[PoolSummary]
    """Today's pools, with one entry for each machine type that a pool has."""
    pools: list[PoolSummary]
    """The proposed pools: new ones, and those of today that stay or are only resized."""
    nodes: list[ProposedNode]
    """Their nodes, with a place for every pod that moves."""
    kept_nodes: list[str]
    """Today's nodes that stay, with all their pods, because one of those cannot be placed or the
    node is paid for in any case.
    """
    kept_pools: list[PoolSummary]
    """Those nodes, by pool and machine type."""
    edits: list[RequestEdit]
    """With `rightsize`, the edits of requests that the proposal rests on. They come before all
    other steps.
    """
    containers: list[ContainerRecommendation]
    """With `rightsize`, what each container should request."""
    scenarios: list[Scenario]
    """How the cluster fares in each scenario of `survive`: with the proposed pools or, if those
    are not worth moving to, with today's. Their amounts are for all its nodes.
    """
    prepare: list[str]
    """The commands to run first, which describe the old pools and check the zones."""
    create: list[str]
    """For each new pool, the command, resource or manifest that creates it. Words in capitals are
    to be filled in.
    """
    migrate: list[str]
    """The commands that then move the pods."""
    finish: list[str]
    """The commands that then remove the old pools, or set the minimums of those that stay."""
    findings: list[Finding]
    """The pods that stay or need a change, and what is unknown."""


class Plan(TypedDict):
    """A migration, a drain or a proposal, with what its reviewer agrees to. Applying it plans
    again, and refuses if that would do more harm. The client's `propose_migration` and
    `propose_drain` make one.
    """

    format: int
    """The version of this format, which is 1."""
    request: Json
    """What is to run: one key, `migrate`, `drain`, `proposal` or `rebalance`, that holds the
    request.
    """
    pool_label: str | None
    """The label that named the pools, if one was given."""
    autoscaler_namespace: str | None
    """The autoscaler's namespace, if one was given."""
    autoscaler_version: str | None
    """The autoscaler's version, if one was given."""
    approval: Approval
    """The harm that it may do."""
    summary: list[str]
    """What it comes to, in a few sentences."""
    markdown: str
    """The whole plan, for a pull request."""


class RightsizeReport(TypedDict):
    """What the containers should request, and which of those edits are worth making. Amounts are
    US dollars a month.
    """

    monthly_saving: float | None
    """What the `edits` take off the bill, beyond what could be saved without them. Negative if
    raised requests need more nodes, and null if a node that goes or comes has no price.
    """
    monthly_before: float | None
    """What all the priced nodes cost today."""
    monthly_after: float | None
    """What they cost once the edits are made and the `spare_nodes` are gone."""
    later_savings: list[LaterSaving]
    """The saving after each day on which commitments expire."""
    nodes_saved: int
    """How many fewer nodes are needed with the edits than without."""
    spare_nodes: list[str]
    """The nodes whose pods fit on the others after the edits, and that nothing else holds."""
    growth: dict[str, int]
    """How many nodes each pool has to add, for the raised requests."""
    edits: list[RequestEdit]
    """The edits to make: all that raise a request, and the few others that free nodes."""
    drain: str | None
    """The command that empties the spare nodes afterwards, if the edits free any."""
    containers: list[ContainerRecommendation]
    """Every container of every workload: first those that ask for too little, then the others of
    `edits`, then those whose lower requests would save nothing, and last those that stay.
    """
    patch_files: list[PatchFile]
    """The edits as a Kustomize component, if that was asked for."""
    headline: str
    """The verdict, in a sentence."""
    summary: list[str]
    """What else there is to say of the edits."""
    notes: list[str]
    """What the answer assumes."""
    findings: list[Finding]
    """What is unknown, and what needs more than a new request."""


class WhatIfReport(TypedDict):
    """How a cluster fares in some scenarios. Amounts are US dollars a month, for all its priced
    nodes.
    """

    survives: bool
    """Whether it survives them all."""
    monthly_before: float | None
    """What the nodes cost today. Null if none has a price."""
    scenarios: list[Scenario]
    """One for each zone if each is to be lost in turn, and otherwise one."""
    headline: str
    """The verdict, in a sentence."""
    notes: list[str]
    """What the answer assumes."""
    findings: list[Finding]
    """What could not be checked."""


ComputeClass: TypeAlias = Literal["general-purpose", "balanced", "scale-out", "scale-out-arm64", "performance", "accelerator"]
"""An Autopilot compute class.

- `general-purpose`: The default, on x86 or Arm. Billed by the pod.
- `balanced`: For larger pods. Billed by the pod.
- `scale-out`: One thread a core, on x86. Billed by the pod.
- `scale-out-arm64`: The same on Arm.
- `performance`: A chosen machine series. Billed by the node.
- `accelerator`: GPUs and TPUs, including all that the retired GPU Pod class ran. Billed by the
node.
"""


AutopilotPod = TypedDict("AutopilotPod", {
    # The pod, as `namespace/name`.
    "pod": str,
    # Its Deployment or other owner, such as `Deployment shop/web`.
    "workload": str,
    # The node that it is on today.
    "node": str,
    # How many containers it has, apart from init containers.
    "containers": int,
    # The class that it selects, or needs.
    "class": ComputeClass,
    # Whether it is priced as a Spot pod.
    "spot": bool,
    # Its CPU request, as Autopilot would adjust it.
    "cpu": str,
    # Its memory request, likewise.
    "memory": str,
    # Its ephemeral storage request, likewise.
    "ephemeral_storage": str,
    # How many GPUs it asks for.
    "gpus": int,
    # Their model.
    "accelerator": str | None,
    # In a class that is billed by the node, the machine that it would pay its share of.
    "machine": str | None,
    # What it would cost. Null if it is unpriced or rejected.
    "hourly": float | None,
    # What was adjusted or assumed, and why.
    "adjustments": list[str],
})
"""One pod on Autopilot."""


class AutopilotTotal(TypedDict):
    """One way to pay for the cluster."""

    name: str
    """What it is called."""
    hourly: float | None
    """What it costs. Null if that is unknown."""
    monthly_text: str
    """A month of it in words, such as `$140`, `at least $140` or `unknown`."""


class AutopilotReport(TypedDict):
    """What a cluster's pods would cost on GKE Autopilot, in US dollars an hour."""

    total_hourly: float | None
    """The priced pods and the cluster fee. Null, like its parts, if no pod to bill has a price."""
    total_monthly: float | None
    """The same for 730 hours."""
    one_year_hourly: float | None
    """The total with a flexible commitment for one year."""
    three_year_hourly: float | None
    """The total with one for three years."""
    spot_hourly: float | None
    """The part of the total that is Spot pods' CPU, memory and machines."""
    storage_hourly: float | None
    """The part that is ephemeral storage."""
    cluster_fee_hourly: float
    """The part that is the cluster fee."""
    partial: bool
    """Whether a pod is unpriced, rejected or missing from the input, so that the real total is
    higher.
    """
    standard_hourly: float | None
    """Today's priced nodes and the same fee. Null if no node is priced."""
    standard_partial: bool
    """Whether one of today's nodes is unpriced."""
    rates_date: str
    """The date of the oldest rate used."""
    usage: bool
    """Whether measured usage went into it."""
    system_pods: int
    """How many pods are in system namespaces, and so left out."""
    pods: list[AutopilotPod]
    """Each billable pod, sorted by namespace and name."""
    unpriced: list[str]
    """The pods that have no price, as `namespace/name`, apart from the rejected."""
    rejected: list[Finding]
    """The pods that Autopilot would reject, and why."""
    findings: list[Finding]
    """What else to know."""
    totals: list[AutopilotTotal]
    """The totals side by side: today's nodes, Autopilot, and Autopilot with each commitment."""
    notes: list[str]
    """What the totals rest on."""


class OperationStatus(TypedDict):
    """How some operations stand."""

    operations: list[LogEntry]
    """The latest first. Empty if the log is."""


class KubeletReport(TypedDict):
    """Some kubelets' settings, and where they differ."""

    nodes: dict[str, KubeletConfig]
    """By node name."""
    differences: list[KubeletDifference]
    """The settings that are not the same on all of them."""
    findings: list[Finding]
    """An error for each kubelet that could not be read."""


class ResizeReport(TypedDict):
    """What one pass of a resizer did, or would do."""

    dry_run: bool
    """Whether nothing was written."""
    deployment: str
    """The Deployment, as `namespace/name`."""
    container: str
    """Its container."""
    size: int
    """How many nodes, or containers, the cluster has."""
    before: ContainerResources
    """What the container had."""
    decision: ResizeDecision
    """What that called for."""
    managers: list[str]
    """The field managers that had set its amounts, the latest first."""


class Finished(TypedDict):
    """An operation that can no longer be undone."""

    dry_run: bool
    """Whether nothing was written."""
    id: str
    """The operation."""
    command: str
    """The command that it was."""
    pools: list[str]
    """The pools that it has emptied."""
    removal_commands: list[str]
    """The provider's commands that remove those pools, where the provider is known. Words in
    capitals are to be filled in.
    """
    cleared: list[str]
    """The objects whose records are removed."""


class Restoration(TypedDict):
    """What an undo does to one object."""

    object: str
    """Such as `Node a`."""
    change: str
    """Such as `uncordoned`."""


class Undone(TypedDict):
    """What an undo restored, or would restore."""

    dry_run: bool
    """Whether nothing was written."""
    id: str | None
    """The operation. Null if there was none to undo."""
    command: str | None
    """The command that it was."""
    cluster: ClusterIdentity
    """The cluster that it is in."""
    changes: list[Restoration]
    """What happens to each object."""
    findings: list[Finding]
    """What undoing does not bring back."""


class ConditionChange(TypedDict):
    """What an edit does to one node."""

    name: str
    """The node's name."""
    changed: bool
    """Whether the condition is any different."""
    before: NodeCondition | None
    """The condition as it was, if the node had it."""
    after: NodeCondition | None
    """The condition as it becomes, unless it is removed."""


class ConditionReport(TypedDict):
    """What a condition edit did, or would do."""

    dry_run: bool
    """Whether nothing was written."""
    nodes: list[ConditionChange]
    """Each chosen node, sorted by name."""


class AnnotatorConfig(TypedDict):
    """The annotator as a controller."""

    all_pods: NotRequired[bool]
    """Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods."""
    namespace_selector: NotRequired[str | None]
    """Only pods whose namespace has these labels, written as for `kubectl -l`. Default: all."""


class EvictionWebhookConfig(TypedDict):
    """The webhook that starts a Deployment's replacement before anybody evicts its only pod."""

    listen: NotRequired[str | None]
    """Where to serve `/evictions`. Default: `:8443`."""
    max_wait: NotRequired[str | None]
    """How long an eviction may be held for its replacement. Default: `5m`."""
    tls_cert_file: NotRequired[str]
    """The file with the serving certificate, in PEM. It is read again when it changes."""
    tls_key_file: NotRequired[str]
    """The file with that certificate's key."""


class LeaderElectionConfig(TypedDict):
    """How replicas agree, through a Lease, on which of them acts."""

    enabled: NotRequired[bool]
    """Default: true. Without an election, every replica acts."""
    lease_duration: NotRequired[str | None]
    """How soon another replica takes over from a leader that has died. Default: `15s`."""
    name: NotRequired[str | None]
    """The Lease's name. Default: `poolwright`."""
    namespace: NotRequired[str | None]
    """The Lease's namespace. Default: that of the context, or of the pod."""
    renew_deadline: NotRequired[str | None]
    """How long a leader that cannot renew the Lease keeps acting. Default: `10s`."""
    retry_period: NotRequired[str | None]
    """The time between attempts to take or renew the Lease. Default: `2s`."""


class RebalanceConfig(TypedDict):
    """Rebalancing as a controller, which makes a pass on a schedule."""

    allow: NotRequired[Sequence[str]]
    """Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact
    one.
    """
    capacity_timeout: NotRequired[str | float | timedelta | None]
    """How long to wait for new nodes; `0` for no limit. `10m` when absent. A number is seconds."""
    cool_down: NotRequired[str | float | timedelta | None]
    """How long to make no pass after one that has moved pods. `15m` when absent. A number is
    seconds.
    """
    delete_emptydir_data: NotRequired[bool]
    """Evict pods whose emptyDir data is lost with them."""
    delete_emptydir_volumes: NotRequired[Sequence[str]]
    """The names of emptyDir volumes whose data may be lost, if not all may be."""
    dry_run: NotRequired[bool]
    """Plan, and write nothing."""
    exclude_namespaces: NotRequired[Sequence[str]]
    """The namespaces whose pods stay where they are."""
    force: NotRequired[bool]
    """Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and accept a
    name that is nearly another's. Disruption budgets still hold.
    """
    max_nodes: NotRequired[int | None]
    """The most nodes to empty in one pass. 5 when absent."""
    max_unavailable: NotRequired[int | str | None]
    """The most pods that may be without a Ready replacement at once: a number, or a percentage of
    the pods to move. `25%` when absent.
    """
    min_node_age: NotRequired[str | float | timedelta | None]
    """How old a node must be. `10m` when absent. A number is seconds."""
    min_saving: NotRequired[float | None]
    """By how many dollars a month the bill must fall for each node that is emptied. 10 when
    absent.
    """
    no_downtime: NotRequired[bool]
    """Refuse any workload that would be down while its only pod is replaced."""
    no_reserve: NotRequired[bool]
    """Do not bring the new nodes up with placeholder pods first."""
    no_surge: NotRequired[bool]
    """Evict a Deployment's only pod without starting its replacement first."""
    no_wait: NotRequired[bool]
    """End as soon as the pods have left, without waiting for the last replacements to be Ready."""
    on_failure: NotRequired[OnFailure]
    """What to do if a pass fails. `rollback` uncordons its nodes. It stops when absent."""
    pool_shapes: NotRequired[Sequence[str]]
    """What the nodes of those that have none will be, each as `POOL=TYPE,spot`."""
    pricing: NotRequired[Pricing]
    """Prices and a discount, over the built-in rates."""
    ready_timeout: NotRequired[str | float | timedelta | None]
    """How long each replacement has to become Ready; `0` for no limit. `5m` when absent. A number
    is seconds.
    """
    schedule: NotRequired[str | None]
    """When to make a pass: five cron fields in UTC, `@hourly` and the like, or `@every 10m`, which
    is the default.
    """
    skip_blocked: NotRequired[bool]
    """Leave the pods that cannot move where they are, and move the rest."""
    soak: NotRequired[str | float | timedelta | None]
    """How long the first replacement must stay Ready before any other pod is moved. When absent,
    `30s`, or a tenth of `timeout` if that is less. A number is seconds.
    """
    spot_labels: NotRequired[Sequence[str]]
    """More labels that mark a spot node, each as `key` or `key=value`."""
    surge: NotRequired[bool]
    """Refuse a single-replica Deployment that cannot be surged. The others are surged in any case."""
    timeout: NotRequired[str | float | timedelta | None]
    """The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for none.
    `30m` when absent. A number is seconds.
    """
    to: NotRequired[Sequence[str]]
    """The spot pools to move to. All that the cluster has when absent."""
    uncordon_after: NotRequired[str | float | timedelta | None]
    """How long the autoscaler has to remove an emptied node, before a pass uncordons it. `30m`
    when absent. A number is seconds.
    """


class ResizeRequest(TypedDict):
    """Asks for a container of a Deployment to be sized by a policy."""

    container: NotRequired[str]
    """The name of one of its containers or init containers."""
    deployment: NotRequired[str]
    """The Deployment's name."""
    dry_run: NotRequired[bool]
    """Say what would change, and write nothing."""
    namespace: NotRequired[str | None]
    """The Deployment's namespace. Default: that of the context, or of the pod."""
    nanny_config_map: NotRequired[str | None]
    """A ConfigMap in the same namespace whose `NannyConfiguration` overrides the policy's amounts."""
    policy: NotRequired[ResizePolicyInput | ResizePolicy]
    """How much the container needs."""
    poll_period: NotRequired[str | None]
    """The time between passes, for a resizer that keeps going. Default: `10s`."""
    use_metrics: NotRequired[bool]
    """Take the number of nodes from the API server's `/metrics`, and read no nodes."""


class ControllersReport(TypedDict):
    """What the controllers did before they were stopped."""

    annotated: int
    """How many pods they annotated."""
    resized: int
    """How many times they resized a container."""
    surged: int
    """How many pods the webhook surged."""
    rebalanced: int
    """How many on-demand nodes they emptied."""
