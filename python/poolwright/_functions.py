# Generated from bindings/src/operations.rs. Do not edit.
"""The plain functions."""

from collections.abc import Mapping, Sequence
from typing import cast

from . import _calls, types

__all__ = [
    "add_priorities",
    "apply_nanny_config",
    "compare_kubelets",
    "compare_quantities",
    "decide_resize",
    "diff_conditions",
    "diff_taints",
    "dump_command",
    "estimate_resources",
    "lint_priorities",
    "machines",
    "matches_selector",
    "numa_zone",
    "parse_catalog",
    "parse_gke_context",
    "parse_kubelet_config",
    "parse_quantity",
    "parse_taints",
    "pool_pattern",
    "preview_priorities",
    "priorities_manifest",
    "rank_priorities",
    "remove_priorities",
    "show_priorities",
    "sum_quantities",
    "topology_awareness",
]


def show_priorities(
    text: str | None = None,
    *,
    autoscaler_version: str | None = None,
    groups: Sequence[str] | None = None,
) -> types.PriorityList:
    """Gives the rules in a text as the autoscaler reads them.

    Args:
        text: The bare priorities, a manifest, Helm values or a dump. The snapshot's own when
            absent.
        autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the rules
            must suit every one.
        groups: The groups' ids. When empty, those in the status ConfigMap, or else those of the
            nodes.
    """
    _request: dict[str, object] = {
        "text": text,
        "autoscaler_version": autoscaler_version,
        "groups": groups,
    }
    _answer = _calls.call("show_priorities", _request)
    return cast("types.PriorityList", _answer)


def lint_priorities(
    text: str | None = None,
    *,
    autoscaler_version: str | None = None,
    groups: Sequence[str] | None = None,
) -> types.PriorityLint:
    """Finds what is wrong or doubtful in some priorities, each with its line and column.

    Args:
        text: The bare priorities, a manifest, Helm values or a dump. The snapshot's own when
            absent.
        autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the rules
            must suit every one.
        groups: The groups' ids. When empty, those in the status ConfigMap, or else those of the
            nodes.
    """
    _request: dict[str, object] = {
        "text": text,
        "autoscaler_version": autoscaler_version,
        "groups": groups,
    }
    _answer = _calls.call("lint_priorities", _request)
    return cast("types.PriorityLint", _answer)


def rank_priorities(
    text: str | None = None,
    *,
    autoscaler_version: str | None = None,
    groups: Sequence[str] | None = None,
) -> types.PriorityRanking:
    """Gives each group's priority, the rule that gives it, and who wins.

    Args:
        text: The bare priorities, a manifest, Helm values or a dump. The snapshot's own when
            absent.
        autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the rules
            must suit every one.
        groups: The groups' ids. When empty, those in the status ConfigMap, or else those of the
            nodes.
    """
    _request: dict[str, object] = {
        "text": text,
        "autoscaler_version": autoscaler_version,
        "groups": groups,
    }
    _answer = _calls.call("rank_priorities", _request)
    return cast("types.PriorityRanking", _answer)


def add_priorities(
    text: str,
    *,
    autoscaler_version: str | None = None,
    groups: Sequence[str] | None = None,
    patterns: Sequence[str] | None = None,
    pools: Sequence[str] | None = None,
    priority: int | None = None,
) -> types.EditedPriorities:
    """Adds rules to a text. Comments, order, quoting and line ends stay.

    Args:
        text: The bare priorities, a manifest, Helm values or a dump.
        autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the rules
            must suit every one.
        groups: The groups' ids. When empty, those in the status ConfigMap, or else those of the
            nodes.
        patterns: Patterns, exactly as they are to be read.
        pools: Pools, each of which stands for the pattern that matches its groups.
        priority: Where to add them (100 when absent) or to remove them (everywhere when
            absent).
    """
    _request: dict[str, object] = {
        "text": text,
        "autoscaler_version": autoscaler_version,
        "groups": groups,
        "patterns": patterns,
        "pools": pools,
        "priority": priority,
    }
    _answer = _calls.call("add_priorities", _request)
    return cast("types.EditedPriorities", _answer)


def remove_priorities(
    text: str,
    *,
    autoscaler_version: str | None = None,
    groups: Sequence[str] | None = None,
    patterns: Sequence[str] | None = None,
    pools: Sequence[str] | None = None,
    priority: int | None = None,
) -> types.EditedPriorities:
    """Removes rules from a text.

    Args:
        text: The bare priorities, a manifest, Helm values or a dump.
        autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the rules
            must suit every one.
        groups: The groups' ids. When empty, those in the status ConfigMap, or else those of the
            nodes.
        patterns: Patterns, exactly as they are to be read.
        pools: Pools, each of which stands for the pattern that matches its groups.
        priority: Where to add them (100 when absent) or to remove them (everywhere when
            absent).
    """
    _request: dict[str, object] = {
        "text": text,
        "autoscaler_version": autoscaler_version,
        "groups": groups,
        "patterns": patterns,
        "pools": pools,
        "priority": priority,
    }
    _answer = _calls.call("remove_priorities", _request)
    return cast("types.EditedPriorities", _answer)


def preview_priorities(
    text: str,
    *,
    autoscaler_version: str | None = None,
    cordon: Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    prioritize: Sequence[str] | None = None,
    priority: int | None = None,
) -> types.EditedPriorities:
    """Says what cordoning would do to the priorities in a text.

    Args:
        text: The bare priorities, a manifest, Helm values or a dump. Empty where there are none
            yet.
        autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the rules
            must suit every one.
        cordon: The pools to cordon. Their own rules at `priority` go.
        groups: The groups' ids. When empty, those in the status ConfigMap, or else those of the
            nodes.
        prioritize: The pools to give `priority`.
        priority: 100 when absent.
    """
    _request: dict[str, object] = {
        "text": text,
        "autoscaler_version": autoscaler_version,
        "cordon": cordon,
        "groups": groups,
        "prioritize": prioritize,
        "priority": priority,
    }
    _answer = _calls.call("preview_priorities", _request)
    return cast("types.EditedPriorities", _answer)


def priorities_manifest(text: str, *, namespace: str | None = None) -> str | None:
    """Gives bare priorities as a ConfigMap manifest, or null if they are in a larger file.

    Args:
        text: The priorities.
        namespace: The autoscaler's namespace. `kube-system` when absent.
    """
    _request: dict[str, object] = {"text": text, "namespace": namespace}
    _answer = _calls.call("priorities_manifest", _request)
    return cast("str | None", _answer)


def pool_pattern(pool: str, *, groups: Sequence[str] | None = None) -> types.PoolPattern:
    """Gives the simplest pattern that matches one pool's groups, and no others.

    Args:
        pool: The pool's name.
        groups: The ids of all groups, this pool's and the others'. The snapshot's when empty.
    """
    _request: dict[str, object] = {"pool": pool, "groups": groups}
    _answer = _calls.call("pool_pattern", _request)
    return cast("types.PoolPattern", _answer)


def parse_taints(specs: Sequence[str]) -> types.TaintEdit:
    """Reads and checks taints in kubectl's syntax.

    Args:
        specs: As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-`
            removes.
    """
    _request: dict[str, object] = {"specs": specs}
    _answer = _calls.call("parse_taints", _request)
    return cast("types.TaintEdit", _answer)


def diff_taints(
    taints: Sequence[types.TaintInput | types.Taint] | Sequence[types.KubernetesModel | Mapping[str, object]] | None,
    specs: Sequence[str],
    *,
    overwrite: bool = False,
    replace_by_key: bool = False,
) -> types.TaintDiff:
    """Says what some specs do to a list of taints.

    Args:
        taints: The node's taints now.
        specs: As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-`
            removes.
        overwrite: Let a taint replace one with the same key and effect but another value.
        replace_by_key: Let a taint replace every other with its key, whatever their effect.
    """
    _request: dict[str, object] = {
        "taints": taints,
        "specs": specs,
        "overwrite": overwrite,
        "replace_by_key": replace_by_key,
    }
    _answer = _calls.call("diff_taints", _request)
    return cast("types.TaintDiff", _answer)


def diff_conditions(
    conditions: Sequence[types.NodeConditionInput | types.NodeCondition] | Sequence[types.KubernetesModel | Mapping[str, object]] | None,
    edit: types.ConditionEdit,
    *,
    now: str | None = None,
) -> types.ConditionDiff:
    """Says what an edit does to a list of node conditions.

    Args:
        conditions: The node's conditions now.
        edit: The change.
        now: The time to write. Required unless the edit removes.
    """
    _request: dict[str, object] = {"conditions": conditions, "edit": edit, "now": now}
    _answer = _calls.call("diff_conditions", _request)
    return cast("types.ConditionDiff", _answer)


def parse_kubelet_config(text: str) -> types.KubeletConfig:
    """Reads the reply of a kubelet's `/configz`.

    Args:
        text: The body of the reply: `{"kubeletconfig": {…}}`.
    """
    _request: dict[str, object] = {"text": text}
    _answer = _calls.call("parse_kubelet_config", _request)
    return cast("types.KubeletConfig", _answer)


def compare_kubelets(nodes: Mapping[str, Mapping[str, object]]) -> types.KubeletComparison:
    """Finds the settings in which some kubelets differ.

    Args:
        nodes: Each node's `settings`, by node name.
    """
    _request: dict[str, object] = {"nodes": nodes}
    _answer = _calls.call("compare_kubelets", _request)
    return cast("types.KubeletComparison", _answer)


def topology_awareness(attributes: Mapping[str, str]) -> types.TopologyAwareness:
    """Reads crane's topology-awareness attribute.

    Args:
        attributes: The object's labels or annotations.
    """
    _request: dict[str, object] = {"attributes": attributes}
    _answer = _calls.call("topology_awareness", _request)
    return cast("types.TopologyAwareness", _answer)


def numa_zone(id: int) -> types.NumaZone:
    """Gives the name of a NUMA zone.

    Args:
        id: The NUMA node's number.
    """
    _request: dict[str, object] = {"id": id}
    _answer = _calls.call("numa_zone", _request)
    return cast("types.NumaZone", _answer)


def estimate_resources(
    policy: types.ResizePolicyInput | types.ResizePolicy,
    size: int,
) -> types.ResourceEstimate:
    """Works out what a container needs in a cluster of some size.

    Args:
        policy: How much the container needs.
        size: The number of nodes, or of containers if the policy counts those.
    """
    _request: dict[str, object] = {"policy": policy, "size": size}
    _answer = _calls.call("estimate_resources", _request)
    return cast("types.ResourceEstimate", _answer)


def decide_resize(
    policy: types.ResizePolicyInput | types.ResizePolicy,
    size: int,
    current: types.ContainerResourcesInput | types.ContainerResources,
    *,
    now_ms: int = 0,
    state: types.ResizerStateInput | types.ResizerState | None = None,
) -> types.ResizeDecision:
    """Decides one pass of a resizer.

    Args:
        policy: How much the container needs.
        size: The number of nodes, or of containers if the policy counts those.
        current: What the container has now.
        now_ms: The time, in milliseconds since the resizer started.
        state: The `state` of the last decision that was carried out.
    """
    _request: dict[str, object] = {
        "policy": policy,
        "size": size,
        "current": current,
        "now_ms": now_ms,
        "state": state,
    }
    _answer = _calls.call("decide_resize", _request)
    return cast("types.ResizeDecision", _answer)


def apply_nanny_config(
    text: str,
    *,
    policy: types.ResizePolicyInput | types.ResizePolicy | None = None,
) -> types.ResizePolicy:
    """Lays a `NannyConfiguration` over a resizer's policy.

    Args:
        text: The file's text.
        policy: The policy that the flags give.
    """
    _request: dict[str, object] = {"text": text, "policy": policy}
    _answer = _calls.call("apply_nanny_config", _request)
    return cast("types.ResizePolicy", _answer)


def parse_catalog(pages: Sequence[str], *, yaml: bool = False) -> types.PriceList:
    """Turns pages of Google's, Azure's or AWS's price lists into a price file.

    Args:
        pages: The JSON of each page: of Google's `services.skus.list`, of Azure's Retail Prices
            API, of `aws ec2 describe-spot-price-history`, or of `aws pricing get-products`.
        yaml: Write YAML in place of CSV.
    """
    _request: dict[str, object] = {"pages": pages, "yaml": yaml}
    _answer = _calls.call("parse_catalog", _request)
    return cast("types.PriceList", _answer)


def machines(
    region: str,
    *,
    kubernetes_version: str | None = None,
    max_pods: int | None = None,
    pricing: types.Pricing | None = None,
    provider: types.Provider | None = None,
) -> types.MachineList:
    """Lists a region's machine types, with their prices and their room for pods.

    Args:
        region: The region, such as `us-central1`, `eu-west-2` or `uksouth`.
        kubernetes_version: The version of Kubernetes, such as `1.34`, on which reservations
            depend.
        max_pods: The most pods on a node. The platform's default when absent.
        pricing: Prices and a discount, over the built-in rates.
        provider: The cloud. The region tells it when absent.
    """
    _request: dict[str, object] = {
        "region": region,
        "kubernetes_version": kubernetes_version,
        "max_pods": max_pods,
        "pricing": pricing,
        "provider": provider,
    }
    _answer = _calls.call("machines", _request)
    return cast("types.MachineList", _answer)


def dump_command(*, karpenter: bool = False) -> str:
    """Gives the kubectl command that makes a complete dump of a cluster.

    Args:
        karpenter: Make it fail on a cluster without Karpenter. Its kinds are dumped wherever
            they exist.
    """
    _request: dict[str, object] = {"karpenter": karpenter}
    _answer = _calls.call("dump_command", _request)
    return cast("str", _answer)


def parse_gke_context(name: str) -> types.GkeContext:
    """Reads the project, location and cluster out of a context name of gcloud's.

    Args:
        name: Such as `gke_shop_us-central1-a_prod`.
    """
    _request: dict[str, object] = {"name": name}
    _answer = _calls.call("parse_gke_context", _request)
    return cast("types.GkeContext", _answer)


def parse_quantity(text: str) -> types.ParsedQuantity:
    """Reads a Kubernetes quantity exactly.

    Args:
        text: A quantity, such as `250m` or `1.5Gi`.
    """
    _request: dict[str, object] = {"text": text}
    _answer = _calls.call("parse_quantity", _request)
    return cast("types.ParsedQuantity", _answer)


def sum_quantities(quantities: Sequence[str]) -> types.ParsedQuantity:
    """Adds quantities exactly.

    Args:
        quantities: The quantities to add. A leading `-` subtracts one.
    """
    _request: dict[str, object] = {"quantities": quantities}
    _answer = _calls.call("sum_quantities", _request)
    return cast("types.ParsedQuantity", _answer)


def compare_quantities(left: str, right: str) -> int:
    """Gives -1, 0 or 1 as the first quantity is less than, equal to or more than the second.

    Args:
        left: A quantity.
        right: The quantity to compare it with.
    """
    _request: dict[str, object] = {"left": left, "right": right}
    _answer = _calls.call("compare_quantities", _request)
    return cast("int", _answer)


def matches_selector(selector: str, labels: Mapping[str, str]) -> bool:
    """Says whether labels meet a selector.

    Args:
        selector: A label selector as kubectl takes it, such as `app=web,tier notin (cache)`.
        labels: An object's labels.
    """
    _request: dict[str, object] = {"selector": selector, "labels": labels}
    _answer = _calls.call("matches_selector", _request)
    return cast("bool", _answer)
