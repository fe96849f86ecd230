# Generated from bindings/src/operations.rs. Do not edit.
"""The operations on a snapshot."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import cast

from . import _calls, types


class SnapshotMethods(_calls.Receiver):
    __slots__ = ()

    def dump(self) -> str:
        """Writes the snapshot as JSON text: a Kubernetes `List` with no secrets in it."""
        _request: dict[str, object] = {}
        _answer = _calls.run(self, "dump", _request)
        return cast("str", _answer)

    def pools(self) -> types.PoolReport:
        """Describes each pool."""
        _request: dict[str, object] = {}
        _answer = _calls.run(self, "pools", _request)
        return cast("types.PoolReport", _answer)

    def show_priorities(
        self,
        *,
        autoscaler_version: str | None = None,
        groups: Sequence[str] | None = None,
        text: str | None = None,
    ) -> types.PriorityList:
        """Gives the rules of the priority ConfigMap as the autoscaler reads them.

        Args:
            autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the
                rules must suit every one.
            groups: The groups' ids. When empty, those in the status ConfigMap, or else those of
                the nodes.
            text: The bare priorities, a manifest, Helm values or a dump. The snapshot's own
                when absent.
        """
        _request: dict[str, object] = {
            "autoscaler_version": autoscaler_version,
            "groups": groups,
            "text": text,
        }
        _answer = _calls.run(self, "show_priorities", _request)
        return cast("types.PriorityList", _answer)

    def lint_priorities(
        self,
        *,
        autoscaler_version: str | None = None,
        groups: Sequence[str] | None = None,
        text: str | None = None,
    ) -> types.PriorityLint:
        """Finds what is wrong or doubtful in the priorities.

        Args:
            autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the
                rules must suit every one.
            groups: The groups' ids. When empty, those in the status ConfigMap, or else those of
                the nodes.
            text: The bare priorities, a manifest, Helm values or a dump. The snapshot's own
                when absent.
        """
        _request: dict[str, object] = {
            "autoscaler_version": autoscaler_version,
            "groups": groups,
            "text": text,
        }
        _answer = _calls.run(self, "lint_priorities", _request)
        return cast("types.PriorityLint", _answer)

    def rank_priorities(
        self,
        *,
        autoscaler_version: str | None = None,
        groups: Sequence[str] | None = None,
        text: str | None = None,
    ) -> types.PriorityRanking:
        """Gives each group's priority, the rule that gives it, and who wins.

        Args:
            autoscaler_version: The autoscaler's version, such as `1.34`. With none known, the
                rules must suit every one.
            groups: The groups' ids. When empty, those in the status ConfigMap, or else those of
                the nodes.
            text: The bare priorities, a manifest, Helm values or a dump. The snapshot's own
                when absent.
        """
        _request: dict[str, object] = {
            "autoscaler_version": autoscaler_version,
            "groups": groups,
            "text": text,
        }
        _answer = _calls.run(self, "rank_priorities", _request)
        return cast("types.PriorityRanking", _answer)

    def pool_pattern(
        self,
        pool: str,
        *,
        groups: Sequence[str] | None = None,
    ) -> types.PoolPattern:
        """Gives the simplest pattern that matches one pool's groups, and no others.

        Args:
            pool: The pool's name.
            groups: The ids of all groups, this pool's and the others'. The snapshot's when
                empty.
        """
        _request: dict[str, object] = {"pool": pool, "groups": groups}
        _answer = _calls.run(self, "pool_pattern", _request)
        return cast("types.PoolPattern", _answer)

    def plan_cordon(
        self,
        pools: Sequence[str],
        *,
        dry_run: bool = False,
        force: bool = False,
        prioritize: Sequence[str] | None = None,
        priority: int | None = None,
    ) -> types.Cordon:
        """Says what cordoning would do.

        Args:
            pools: The pools whose nodes take no more pods.
            dry_run: Plan, and write nothing.
            force: Accept a pool to lift that has no nodes, no known group, and nearly another's
                name.
            prioritize: The pools to lift in the priority ConfigMap. With none, it is left
                alone.
            priority: The priority to lift them to. 100 when absent.
        """
        _request: dict[str, object] = {
            "pools": pools,
            "dry_run": dry_run,
            "force": force,
            "prioritize": prioritize,
            "priority": priority,
        }
        _answer = _calls.run(self, "plan_cordon", _request)
        return cast("types.Cordon", _answer)

    def plan_uncordon(self, pools: Sequence[str], *, dry_run: bool = False) -> types.Cordon:
        """Says what uncordoning would do.

        Args:
            pools: The pools whose nodes take pods again, whoever cordoned them.
            dry_run: Plan, and write nothing.
        """
        _request: dict[str, object] = {"pools": pools, "dry_run": dry_run}
        _answer = _calls.run(self, "plan_uncordon", _request)
        return cast("types.Cordon", _answer)

    def plan_migration(
        self,
        pools: Sequence[str],
        *,
        to: Sequence[str],
        allow: Sequence[str] | None = None,
        capacity_timeout: str | float | timedelta | None = None,
        delete_emptydir_data: bool = False,
        delete_emptydir_volumes: Sequence[str] | None = None,
        dry_run: bool = False,
        exclude_namespaces: Sequence[str] | None = None,
        force: bool = False,
        max_unavailable: int | str | None = None,
        no_downtime: bool = False,
        no_reserve: bool = False,
        no_surge: bool = False,
        no_wait: bool = False,
        on_failure: types.OnFailure | None = None,
        pool_shapes: Sequence[str] | None = None,
        pricing: types.Pricing | None = None,
        priority: int | None = None,
        ready_timeout: str | float | timedelta | None = None,
        skip_blocked: bool = False,
        soak: str | float | timedelta | None = None,
        surge: bool = False,
        timeout: str | float | timedelta | None = None,
    ) -> types.Migration:
        """Says where each pod would go, how many nodes that takes, and what would go wrong.

        Args:
            pools: The pools to cordon and drain.
            to: The pools for the autoscaler to prefer. They need have no nodes yet.
            allow: Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help
                gives the exact one.
            capacity_timeout: How long to wait for new nodes; `0` for no limit. `10m` when
                absent. A number is seconds.
            delete_emptydir_data: Evict pods whose emptyDir data is lost with them.
            delete_emptydir_volumes: The names of emptyDir volumes whose data may be lost, if
                not all may be.
            dry_run: Plan, and write nothing.
            exclude_namespaces: The namespaces whose pods stay where they are.
            force: Evict bare pods, pods that ask not to be, last Ready replicas and running
                Jobs, and accept a name that is nearly another's. Disruption budgets still hold.
            max_unavailable: The most pods that may be without a Ready replacement at once: a
                number, or a percentage of the pods to move. `25%` when absent.
            no_downtime: Refuse any workload that would be down while its only pod is replaced.
            no_reserve: Do not bring the new nodes up with placeholder pods first.
            no_surge: Evict a Deployment's only pod without starting its replacement first.
            no_wait: End as soon as the pods have left, without waiting for the last
                replacements to be Ready.
            on_failure: What to do if the migration fails. It stops when absent.
            pool_shapes: What the nodes of targets that have none will be, each as `POOL=TYPE`,
                such as `new=e2-standard-8`. After that may come `,spot`, `,label:KEY=VALUE` and
                `,taint:KEY=VALUE:EFFECT`.
            pricing: Prices and a discount, over the built-in rates.
            priority: The priority to lift them to. 100 when absent.
            ready_timeout: How long each replacement has to become Ready; `0` for no limit. `5m`
                when absent. A number is seconds.
            skip_blocked: Leave the pods that cannot move where they are, and move the rest.
            soak: How long the first replacement must stay Ready before any other pod is moved.
                When absent, `30s`, or a tenth of `timeout` if that is less. A number is
                seconds.
            surge: Refuse a single-replica Deployment that cannot be surged. The others are
                surged in any case.
            timeout: The time limit for the whole run, or for each batch of a drain, such as
                `1h`; `0` for none. `30m` when absent. A number is seconds.
        """
        _request: dict[str, object] = {
            "pools": pools,
            "to": to,
            "allow": allow,
            "capacity_timeout": capacity_timeout,
            "delete_emptydir_data": delete_emptydir_data,
            "delete_emptydir_volumes": delete_emptydir_volumes,
            "dry_run": dry_run,
            "exclude_namespaces": exclude_namespaces,
            "force": force,
            "max_unavailable": max_unavailable,
            "no_downtime": no_downtime,
            "no_reserve": no_reserve,
            "no_surge": no_surge,
            "no_wait": no_wait,
            "on_failure": on_failure,
            "pool_shapes": pool_shapes,
            "pricing": pricing,
            "priority": priority,
            "ready_timeout": ready_timeout,
            "skip_blocked": skip_blocked,
            "soak": soak,
            "surge": surge,
            "timeout": timeout,
        }
        _answer = _calls.run(self, "plan_migration", _request)
        return cast("types.Migration", _answer)

    def plan_drain(
        self,
        nodes: Sequence[str],
        *,
        after_node: str | None = None,
        allow: Sequence[str] | None = None,
        batch: int | None = None,
        capacity_timeout: str | float | timedelta | None = None,
        deadline: str | float | timedelta | None = None,
        delete_emptydir_data: bool = False,
        delete_emptydir_volumes: Sequence[str] | None = None,
        dry_run: bool = False,
        exclude_namespaces: Sequence[str] | None = None,
        force: bool = False,
        grace_period: int | None = None,
        max_unavailable: int | str | None = None,
        no_downtime: bool = False,
        no_reserve: bool = False,
        no_surge: bool = False,
        no_wait: bool = False,
        on_failure: types.OnFailure | None = None,
        pod_selector: str | None = None,
        pools: Sequence[str] | None = None,
        pricing: types.Pricing | None = None,
        ready_timeout: str | float | timedelta | None = None,
        selector: str | None = None,
        skip_blocked: bool = False,
        soak: str | float | timedelta | None = None,
        surge: bool = False,
        timeout: str | float | timedelta | None = None,
        zones: Sequence[str] | None = None,
    ) -> types.Migration:
        """Says how a drain would go.

        Args:
            nodes: The nodes' names.
            after_node: A shell command to run for each emptied node, whose name it finds in
                `POOLWRIGHT_NODE`. If it fails, the drain stops.
            allow: Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help
                gives the exact one.
            batch: How many nodes to drain at a time. All of them when absent.
            capacity_timeout: How long to wait for new nodes; `0` for no limit. `10m` when
                absent. A number is seconds.
            deadline: How long after the start a new batch may still begin, such as `2h`. No
                limit when absent. A number is seconds.
            delete_emptydir_data: Evict pods whose emptyDir data is lost with them.
            delete_emptydir_volumes: The names of emptyDir volumes whose data may be lost, if
                not all may be.
            dry_run: Plan, and write nothing.
            exclude_namespaces: The namespaces whose pods stay where they are.
            force: Evict bare pods, pods that ask not to be, last Ready replicas and running
                Jobs, and accept a name that is nearly another's. Disruption budgets still hold.
            grace_period: The seconds that each pod gets to shut down, in place of its own grace
                period.
            max_unavailable: The most pods that may be without a Ready replacement at once: a
                number, or a percentage of the pods to move. `25%` when absent.
            no_downtime: Refuse any workload that would be down while its only pod is replaced.
            no_reserve: Do not bring the new nodes up with placeholder pods first.
            no_surge: Evict a Deployment's only pod without starting its replacement first.
            no_wait: End as soon as the pods have left, without waiting for the last
                replacements to be Ready.
            on_failure: What to do if the drain fails. `rollback` uncordons the nodes. It stops
                when absent.
            pod_selector: Move only the pods that this label selector matches.
            pools: Only the nodes of these pools.
            pricing: Prices and a discount, over the built-in rates.
            ready_timeout: How long each replacement has to become Ready; `0` for no limit. `5m`
                when absent. A number is seconds.
            selector: Only the nodes that this label selector matches.
            skip_blocked: Leave the pods that cannot move where they are, and move the rest.
            soak: How long the first replacement must stay Ready before any other pod is moved.
                When absent, `30s`, or a tenth of `timeout` if that is less. A number is
                seconds.
            surge: Refuse a single-replica Deployment that cannot be surged. The others are
                surged in any case.
            timeout: The time limit for the whole run, or for each batch of a drain, such as
                `1h`; `0` for none. `30m` when absent. A number is seconds.
            zones: Only the nodes in these zones.
        """
        _request: dict[str, object] = {
            "nodes": nodes,
            "after_node": after_node,
            "allow": allow,
            "batch": batch,
            "capacity_timeout": capacity_timeout,
            "deadline": deadline,
            "delete_emptydir_data": delete_emptydir_data,
            "delete_emptydir_volumes": delete_emptydir_volumes,
            "dry_run": dry_run,
            "exclude_namespaces": exclude_namespaces,
            "force": force,
            "grace_period": grace_period,
            "max_unavailable": max_unavailable,
            "no_downtime": no_downtime,
            "no_reserve": no_reserve,
            "no_surge": no_surge,
            "no_wait": no_wait,
            "on_failure": on_failure,
            "pod_selector": pod_selector,
            "pools": pools,
            "pricing": pricing,
            "ready_timeout": ready_timeout,
            "selector": selector,
            "skip_blocked": skip_blocked,
            "soak": soak,
            "surge": surge,
            "timeout": timeout,
            "zones": zones,
        }
        _answer = _calls.run(self, "plan_drain", _request)
        return cast("types.Migration", _answer)

    def plan_rebalance(
        self,
        *,
        allow: Sequence[str] | None = None,
        capacity_timeout: str | float | timedelta | None = None,
        delete_emptydir_data: bool = False,
        delete_emptydir_volumes: Sequence[str] | None = None,
        dry_run: bool = False,
        exclude_namespaces: Sequence[str] | None = None,
        force: bool = False,
        max_nodes: int | None = None,
        max_unavailable: int | str | None = None,
        min_node_age: str | float | timedelta | None = None,
        min_saving: float | None = None,
        no_downtime: bool = False,
        no_reserve: bool = False,
        no_surge: bool = False,
        no_wait: bool = False,
        on_failure: types.OnFailure | None = None,
        pool_shapes: Sequence[str] | None = None,
        pricing: types.Pricing | None = None,
        ready_timeout: str | float | timedelta | None = None,
        skip_blocked: bool = False,
        soak: str | float | timedelta | None = None,
        surge: bool = False,
        timeout: str | float | timedelta | None = None,
        to: Sequence[str] | None = None,
        uncordon_after: str | float | timedelta | None = None,
    ) -> types.Migration:
        """Says which on-demand nodes would be emptied onto spot, and why each other would be left.

        Args:
            allow: Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help
                gives the exact one.
            capacity_timeout: How long to wait for new nodes; `0` for no limit. `10m` when
                absent. A number is seconds.
            delete_emptydir_data: Evict pods whose emptyDir data is lost with them.
            delete_emptydir_volumes: The names of emptyDir volumes whose data may be lost, if
                not all may be.
            dry_run: Plan, and write nothing.
            exclude_namespaces: The namespaces whose pods stay where they are.
            force: Evict bare pods, pods that ask not to be, last Ready replicas and running
                Jobs, and accept a name that is nearly another's. Disruption budgets still hold.
            max_nodes: The most nodes to empty in one pass. 5 when absent.
            max_unavailable: The most pods that may be without a Ready replacement at once: a
                number, or a percentage of the pods to move. `25%` when absent.
            min_node_age: How old a node must be. `10m` when absent. A number is seconds.
            min_saving: By how many dollars a month the bill must fall for each node that is
                emptied. 10 when absent.
            no_downtime: Refuse any workload that would be down while its only pod is replaced.
            no_reserve: Do not bring the new nodes up with placeholder pods first.
            no_surge: Evict a Deployment's only pod without starting its replacement first.
            no_wait: End as soon as the pods have left, without waiting for the last
                replacements to be Ready.
            on_failure: What to do if a pass fails. `rollback` uncordons its nodes. It stops
                when absent.
            pool_shapes: What the nodes of those that have none will be, each as
                `POOL=TYPE,spot`.
            pricing: Prices and a discount, over the built-in rates.
            ready_timeout: How long each replacement has to become Ready; `0` for no limit. `5m`
                when absent. A number is seconds.
            skip_blocked: Leave the pods that cannot move where they are, and move the rest.
            soak: How long the first replacement must stay Ready before any other pod is moved.
                When absent, `30s`, or a tenth of `timeout` if that is less. A number is
                seconds.
            surge: Refuse a single-replica Deployment that cannot be surged. The others are
                surged in any case.
            timeout: The time limit for the whole run, or for each batch of a drain, such as
                `1h`; `0` for none. `30m` when absent. A number is seconds.
            to: The spot pools to move to. All that the cluster has when absent.
            uncordon_after: How long the autoscaler has to remove an emptied node, before a pass
                uncordons it. `30m` when absent. A number is seconds.
        """
        _request: dict[str, object] = {
            "allow": allow,
            "capacity_timeout": capacity_timeout,
            "delete_emptydir_data": delete_emptydir_data,
            "delete_emptydir_volumes": delete_emptydir_volumes,
            "dry_run": dry_run,
            "exclude_namespaces": exclude_namespaces,
            "force": force,
            "max_nodes": max_nodes,
            "max_unavailable": max_unavailable,
            "min_node_age": min_node_age,
            "min_saving": min_saving,
            "no_downtime": no_downtime,
            "no_reserve": no_reserve,
            "no_surge": no_surge,
            "no_wait": no_wait,
            "on_failure": on_failure,
            "pool_shapes": pool_shapes,
            "pricing": pricing,
            "ready_timeout": ready_timeout,
            "skip_blocked": skip_blocked,
            "soak": soak,
            "surge": surge,
            "timeout": timeout,
            "to": to,
            "uncordon_after": uncordon_after,
        }
        _answer = _calls.run(self, "plan_rebalance", _request)
        return cast("types.Migration", _answer)

    def plan_rollback(
        self,
        id: str | None = None,
        *,
        allow: Sequence[str] | None = None,
        capacity_timeout: str | float | timedelta | None = None,
        delete_emptydir_data: bool = False,
        delete_emptydir_volumes: Sequence[str] | None = None,
        delete_unhealthy_pods: bool = False,
        dry_run: bool = False,
        exclude_namespaces: Sequence[str] | None = None,
        force: bool = False,
        max_unavailable: int | str | None = None,
        no_downtime: bool = False,
        no_reserve: bool = False,
        no_surge: bool = False,
        no_wait: bool = False,
        ready_timeout: str | float | timedelta | None = None,
        skip_blocked: bool = False,
        soak: str | float | timedelta | None = None,
        surge: bool = False,
        timeout: str | float | timedelta | None = None,
    ) -> types.Rollback:
        """Says how a migration would be undone, and its pods moved back.

        Args:
            id: The migration's id, from its answer, its error or `history`. The latest when
                absent.
            allow: Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help
                gives the exact one.
            capacity_timeout: How long to wait for new nodes; `0` for no limit. `10m` when
                absent. A number is seconds.
            delete_emptydir_data: Evict pods whose emptyDir data is lost with them.
            delete_emptydir_volumes: The names of emptyDir volumes whose data may be lost, if
                not all may be.
            delete_unhealthy_pods: Delete the pods that are not Ready if their disruption
                budgets refuse to let them go.
            dry_run: Plan, and write nothing.
            exclude_namespaces: The namespaces whose pods stay where they are.
            force: Evict bare pods, pods that ask not to be, last Ready replicas and running
                Jobs, and accept a name that is nearly another's. Disruption budgets still hold.
            max_unavailable: The most pods that may be without a Ready replacement at once: a
                number, or a percentage of the pods to move. `25%` when absent.
            no_downtime: Refuse any workload that would be down while its only pod is replaced.
            no_reserve: Do not bring the new nodes up with placeholder pods first.
            no_surge: Evict a Deployment's only pod without starting its replacement first.
            no_wait: End as soon as the pods have left, without waiting for the last
                replacements to be Ready.
            ready_timeout: How long each replacement has to become Ready; `0` for no limit. `5m`
                when absent. A number is seconds.
            skip_blocked: Leave the pods that cannot move where they are, and move the rest.
            soak: How long the first replacement must stay Ready before any other pod is moved.
                When absent, `30s`, or a tenth of `timeout` if that is less. A number is
                seconds.
            surge: Refuse a single-replica Deployment that cannot be surged. The others are
                surged in any case.
            timeout: The time limit for the whole run, or for each batch of a drain, such as
                `1h`; `0` for none. `30m` when absent. A number is seconds.
        """
        _request: dict[str, object] = {
            "id": id,
            "allow": allow,
            "capacity_timeout": capacity_timeout,
            "delete_emptydir_data": delete_emptydir_data,
            "delete_emptydir_volumes": delete_emptydir_volumes,
            "delete_unhealthy_pods": delete_unhealthy_pods,
            "dry_run": dry_run,
            "exclude_namespaces": exclude_namespaces,
            "force": force,
            "max_unavailable": max_unavailable,
            "no_downtime": no_downtime,
            "no_reserve": no_reserve,
            "no_surge": no_surge,
            "no_wait": no_wait,
            "ready_timeout": ready_timeout,
            "skip_blocked": skip_blocked,
            "soak": soak,
            "surge": surge,
            "timeout": timeout,
        }
        _answer = _calls.run(self, "plan_rollback", _request)
        return cast("types.Rollback", _answer)

    def plan_taints(
        self,
        specs: Sequence[str],
        *,
        dry_run: bool = False,
        nodes: Sequence[str] | None = None,
        overwrite: bool = False,
        pools: Sequence[str] | None = None,
        replace_by_key: bool = False,
        retries: int | None = None,
        selector: str | None = None,
    ) -> types.TaintReport:
        """Says what a taint edit would do.

        Args:
            specs: As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or
                `key-` removes.
            dry_run: Say what would change, and write nothing.
            nodes: The nodes, by name. Give these, or else `pools` or `selector`.
            overwrite: Let a taint replace one with the same key and effect but another value.
            pools: The nodes of these pools.
            replace_by_key: Let a taint replace every other with its key, whatever their effect.
            retries: How often to read a node again and retry after a conflict. Default: 50.
            selector: The nodes with these labels, written as for `kubectl -l`.
        """
        _request: dict[str, object] = {
            "specs": specs,
            "dry_run": dry_run,
            "nodes": nodes,
            "overwrite": overwrite,
            "pools": pools,
            "replace_by_key": replace_by_key,
            "retries": retries,
            "selector": selector,
        }
        _answer = _calls.run(self, "plan_taints", _request)
        return cast("types.TaintReport", _answer)

    def plan_annotations(
        self,
        *,
        all_pods: bool = False,
        dry_run: bool = False,
        namespace_selector: str | None = None,
        undo: bool = False,
    ) -> types.AnnotateReport:
        """Says which pods the annotator would mark.

        Args:
            all_pods: Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods.
            dry_run: Say what would change, and write nothing.
            namespace_selector: Only pods whose namespace has these labels, written as for
                `kubectl -l`. Default: all.
            undo: Take away the annotations that poolwright added, and add none.
        """
        _request: dict[str, object] = {
            "all_pods": all_pods,
            "dry_run": dry_run,
            "namespace_selector": namespace_selector,
            "undo": undo,
        }
        _answer = _calls.run(self, "plan_annotations", _request)
        return cast("types.AnnotateReport", _answer)

    def history(self) -> types.History:
        """Lists the operations that can be undone."""
        _request: dict[str, object] = {}
        _answer = _calls.run(self, "history", _request)
        return cast("types.History", _answer)

    def fit(self, *, manifest: str | None = None, pod: str | None = None) -> types.FitReport:
        """Says on which nodes a pod fits, and why not on the others.

        Args:
            manifest: The YAML or JSON of one Pod, or of one workload whose pod template is
                meant.
            pod: A pod in the snapshot, as `namespace/name`. It is taken off its node first.
        """
        _request: dict[str, object] = {"manifest": manifest, "pod": pod}
        _answer = _calls.run(self, "fit", _request)
        return cast("types.FitReport", _answer)

    def blockers(
        self,
        *,
        flags: Mapping[str, str] | None = None,
        now: str | None = None,
        only: Sequence[str] | None = None,
        patch_files: bool = False,
        pricing: types.Pricing | None = None,
    ) -> types.BlockersReport:
        """Says for each node whether the autoscaler could remove it and, if not, why.

        Args:
            flags: Autoscaler flags to assume over those in the snapshot, such as
                `{"skip-nodes-with-local-storage": "false"}`.
            now: The time, for a dump that does not record its own. Without it, that of its
                newest object.
            only: The nodes or pools to report on; all if empty. The whole cluster is simulated
                regardless.
            patch_files: Also give the fixes as the files of a Kustomize component.
            pricing: Prices and a discount, over the built-in rates.
        """
        _request: dict[str, object] = {
            "flags": flags,
            "now": now,
            "only": only,
            "patch_files": patch_files,
            "pricing": pricing,
        }
        _answer = _calls.run(self, "blockers", _request)
        return cast("types.BlockersReport", _answer)

    def cost(
        self,
        *,
        by: types.CostGrouping | None = None,
        label: str | None = None,
        pricing: types.Pricing | None = None,
    ) -> types.CostReport:
        """Prices the nodes, and shares that out by their pods' requests.

        Args:
            by: What `rows` go by. Default: `pool`.
            label: The key of the label, if `rows` go by one.
            pricing: Prices and a discount, over the built-in rates.
        """
        _request: dict[str, object] = {"by": by, "label": label, "pricing": pricing}
        _answer = _calls.run(self, "cost", _request)
        return cast("types.CostReport", _answer)

    def optimize(
        self,
        *,
        allow: Sequence[str] | None = None,
        arch: Sequence[str] | None = None,
        capacity_timeout: str | float | timedelta | None = None,
        delete_emptydir_data: bool = False,
        delete_emptydir_volumes: Sequence[str] | None = None,
        descriptions: Sequence[str] | None = None,
        dry_run: bool = False,
        emit: types.Recipe | None = None,
        exclude_namespaces: Sequence[str] | None = None,
        force: bool = False,
        headroom: float | None = None,
        machine_types: Sequence[str] | None = None,
        max_pools: int | None = None,
        max_unavailable: int | str | None = None,
        no_downtime: bool = False,
        no_reserve: bool = False,
        no_surge: bool = False,
        no_wait: bool = False,
        pools: Sequence[str] | None = None,
        pricing: types.Pricing | None = None,
        ready_timeout: str | float | timedelta | None = None,
        rightsize: bool = False,
        skip_blocked: bool = False,
        soak: str | float | timedelta | None = None,
        spot: bool = False,
        surge: bool = False,
        survive: Sequence[str] | None = None,
        timeout: str | float | timedelta | None = None,
    ) -> types.Optimization:
        """Finds the cheapest pools that the pods really fit on, and the way there.

        Args:
            allow: Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help
                gives the exact one.
            arch: The architectures to choose from: `amd64` or `arm64`. Each pod's present one
                when empty.
            capacity_timeout: How long to wait for new nodes; `0` for no limit. `10m` when
                absent. A number is seconds.
            delete_emptydir_data: Evict pods whose emptyDir data is lost with them.
            delete_emptydir_volumes: The names of emptyDir volumes whose data may be lost, if
                not all may be.
            descriptions: The text of the old pools' descriptions, as gcloud, aws, az or kubectl
                prints them. The new pools get their settings.
            dry_run: Plan, and write nothing.
            emit: How to write down the new pools. When absent, as NodePools where Karpenter
                runs the old ones, and otherwise as commands.
            exclude_namespaces: The namespaces whose pods stay where they are.
            force: Evict bare pods, pods that ask not to be, last Ready replicas and running
                Jobs, and accept a name that is nearly another's. Disruption budgets still hold.
            headroom: The percentage of each node's room to leave free. 10 when absent.
            machine_types: The types to choose from, with `*` and `?` as wildcards. When empty,
                the current general-purpose, compute and memory families, in sizes of which a
                pool can spare one.
            max_pools: The most pools for each set of pods that stays apart. When absent it is
                3, and each further pool must save 3% and $50 a month.
            max_unavailable: The most pods that may be without a Ready replacement at once: a
                number, or a percentage of the pods to move. `25%` when absent.
            no_downtime: Refuse any workload that would be down while its only pod is replaced.
            no_reserve: Do not bring the new nodes up with placeholder pods first.
            no_surge: Evict a Deployment's only pod without starting its replacement first.
            no_wait: End as soon as the pods have left, without waiting for the last
                replacements to be Ready.
            pools: The pools whose pods to find new pools for. Every autoscaled pool when empty.
            pricing: Prices and a discount, over the built-in rates.
            ready_timeout: How long each replacement has to become Ready; `0` for no limit. `5m`
                when absent. A number is seconds.
            rightsize: Choose the requests too, by the snapshot's usage. The edits are then the
                first step.
            skip_blocked: Leave the pods that cannot move where they are, and move the rest.
            soak: How long the first replacement must stay Ready before any other pod is moved.
                When absent, `30s`, or a tenth of `timeout` if that is less. A number is
                seconds.
            spot: Move the pods that can stand it to spot machines.
            surge: Refuse a single-replica Deployment that cannot be surged. The others are
                surged in any case.
            survive: Scenarios that the pools have to survive: `lose-zone`, `lose-zone=ZONE`,
                `lose-nodes=N`, `lose-spot` or `hpa-max`, with commas between those that happen
                together.
            timeout: The time limit for the whole run, or for each batch of a drain, such as
                `1h`; `0` for none. `30m` when absent. A number is seconds.
        """
        _request: dict[str, object] = {
            "allow": allow,
            "arch": arch,
            "capacity_timeout": capacity_timeout,
            "delete_emptydir_data": delete_emptydir_data,
            "delete_emptydir_volumes": delete_emptydir_volumes,
            "descriptions": descriptions,
            "dry_run": dry_run,
            "emit": emit,
            "exclude_namespaces": exclude_namespaces,
            "force": force,
            "headroom": headroom,
            "machine_types": machine_types,
            "max_pools": max_pools,
            "max_unavailable": max_unavailable,
            "no_downtime": no_downtime,
            "no_reserve": no_reserve,
            "no_surge": no_surge,
            "no_wait": no_wait,
            "pools": pools,
            "pricing": pricing,
            "ready_timeout": ready_timeout,
            "rightsize": rightsize,
            "skip_blocked": skip_blocked,
            "soak": soak,
            "spot": spot,
            "surge": surge,
            "survive": survive,
            "timeout": timeout,
        }
        _answer = _calls.run(self, "optimize", _request)
        return cast("types.Optimization", _answer)

    def propose_optimization(
        self,
        *,
        allow: Sequence[str] | None = None,
        arch: Sequence[str] | None = None,
        capacity_timeout: str | float | timedelta | None = None,
        delete_emptydir_data: bool = False,
        delete_emptydir_volumes: Sequence[str] | None = None,
        descriptions: Sequence[str] | None = None,
        dry_run: bool = False,
        emit: types.Recipe | None = None,
        exclude_namespaces: Sequence[str] | None = None,
        force: bool = False,
        headroom: float | None = None,
        machine_types: Sequence[str] | None = None,
        max_pools: int | None = None,
        max_unavailable: int | str | None = None,
        no_downtime: bool = False,
        no_reserve: bool = False,
        no_surge: bool = False,
        no_wait: bool = False,
        pools: Sequence[str] | None = None,
        pricing: types.Pricing | None = None,
        ready_timeout: str | float | timedelta | None = None,
        rightsize: bool = False,
        skip_blocked: bool = False,
        soak: str | float | timedelta | None = None,
        spot: bool = False,
        surge: bool = False,
        survive: Sequence[str] | None = None,
        timeout: str | float | timedelta | None = None,
    ) -> types.Plan:
        """Gives the proposal of `optimize` as a plan, and changes nothing. `apply` runs the plan.

        Args:
            allow: Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help
                gives the exact one.
            arch: The architectures to choose from: `amd64` or `arm64`. Each pod's present one
                when empty.
            capacity_timeout: How long to wait for new nodes; `0` for no limit. `10m` when
                absent. A number is seconds.
            delete_emptydir_data: Evict pods whose emptyDir data is lost with them.
            delete_emptydir_volumes: The names of emptyDir volumes whose data may be lost, if
                not all may be.
            descriptions: The text of the old pools' descriptions, as gcloud, aws, az or kubectl
                prints them. The new pools get their settings.
            dry_run: Plan, and write nothing.
            emit: How to write down the new pools. When absent, as NodePools where Karpenter
                runs the old ones, and otherwise as commands.
            exclude_namespaces: The namespaces whose pods stay where they are.
            force: Evict bare pods, pods that ask not to be, last Ready replicas and running
                Jobs, and accept a name that is nearly another's. Disruption budgets still hold.
            headroom: The percentage of each node's room to leave free. 10 when absent.
            machine_types: The types to choose from, with `*` and `?` as wildcards. When empty,
                the current general-purpose, compute and memory families, in sizes of which a
                pool can spare one.
            max_pools: The most pools for each set of pods that stays apart. When absent it is
                3, and each further pool must save 3% and $50 a month.
            max_unavailable: The most pods that may be without a Ready replacement at once: a
                number, or a percentage of the pods to move. `25%` when absent.
            no_downtime: Refuse any workload that would be down while its only pod is replaced.
            no_reserve: Do not bring the new nodes up with placeholder pods first.
            no_surge: Evict a Deployment's only pod without starting its replacement first.
            no_wait: End as soon as the pods have left, without waiting for the last
                replacements to be Ready.
            pools: The pools whose pods to find new pools for. Every autoscaled pool when empty.
            pricing: Prices and a discount, over the built-in rates.
            ready_timeout: How long each replacement has to become Ready; `0` for no limit. `5m`
                when absent. A number is seconds.
            rightsize: Choose the requests too, by the snapshot's usage. The edits are then the
                first step.
            skip_blocked: Leave the pods that cannot move where they are, and move the rest.
            soak: How long the first replacement must stay Ready before any other pod is moved.
                When absent, `30s`, or a tenth of `timeout` if that is less. A number is
                seconds.
            spot: Move the pods that can stand it to spot machines.
            surge: Refuse a single-replica Deployment that cannot be surged. The others are
                surged in any case.
            survive: Scenarios that the pools have to survive: `lose-zone`, `lose-zone=ZONE`,
                `lose-nodes=N`, `lose-spot` or `hpa-max`, with commas between those that happen
                together.
            timeout: The time limit for the whole run, or for each batch of a drain, such as
                `1h`; `0` for none. `30m` when absent. A number is seconds.
        """
        _request: dict[str, object] = {
            "allow": allow,
            "arch": arch,
            "capacity_timeout": capacity_timeout,
            "delete_emptydir_data": delete_emptydir_data,
            "delete_emptydir_volumes": delete_emptydir_volumes,
            "descriptions": descriptions,
            "dry_run": dry_run,
            "emit": emit,
            "exclude_namespaces": exclude_namespaces,
            "force": force,
            "headroom": headroom,
            "machine_types": machine_types,
            "max_pools": max_pools,
            "max_unavailable": max_unavailable,
            "no_downtime": no_downtime,
            "no_reserve": no_reserve,
            "no_surge": no_surge,
            "no_wait": no_wait,
            "pools": pools,
            "pricing": pricing,
            "ready_timeout": ready_timeout,
            "rightsize": rightsize,
            "skip_blocked": skip_blocked,
            "soak": soak,
            "spot": spot,
            "surge": surge,
            "survive": survive,
            "timeout": timeout,
        }
        _answer = _calls.run(self, "propose_optimization", _request)
        return cast("types.Plan", _answer)

    def rightsize(
        self,
        *,
        namespace: str | None = None,
        patch_files: bool = False,
        pricing: types.Pricing | None = None,
    ) -> types.RightsizeReport:
        """Recommends requests from the snapshot's usage, and picks the few edits that free nodes.

        Args:
            namespace: The namespace whose workloads may be edited; all when absent. The whole
                cluster is placed regardless.
            patch_files: Also give the edits as the files of a Kustomize component.
            pricing: Prices and a discount, over the built-in rates.
        """
        _request: dict[str, object] = {
            "namespace": namespace,
            "patch_files": patch_files,
            "pricing": pricing,
        }
        _answer = _calls.run(self, "rightsize", _request)
        return cast("types.RightsizeReport", _answer)

    def what_if(
        self,
        *,
        apply: Sequence[str] | None = None,
        hpa_max: bool = False,
        lose_nodes: int | None = None,
        lose_spot: bool = False,
        lose_zone: str | None = None,
        namespace: str | None = None,
        pricing: types.Pricing | None = None,
    ) -> types.WhatIfReport:
        """Says whether the cluster survives lost nodes, a rush of pods or new manifests, and what
        it costs then.

        Args:
            apply: The text of manifests to apply, new or changed.
            hpa_max: Scale every workload that has a HorizontalPodAutoscaler to its maximum.
            lose_nodes: How many nodes to lose. The worst that can be found are chosen.
            lose_spot: Lose every spot node, with no new ones to be had.
            lose_zone: A zone to lose, or `each` for a scenario for each zone.
            namespace: The namespace of the manifests that name none. `default` when absent.
            pricing: Prices and a discount, over the built-in rates.
        """
        _request: dict[str, object] = {
            "apply": apply,
            "hpa_max": hpa_max,
            "lose_nodes": lose_nodes,
            "lose_spot": lose_spot,
            "lose_zone": lose_zone,
            "namespace": namespace,
            "pricing": pricing,
        }
        _answer = _calls.run(self, "what_if", _request)
        return cast("types.WhatIfReport", _answer)

    def preview_plan(self, plan: object) -> types.Migration:
        """Says how applying a saved plan would go.

        Args:
            plan: What one of the `propose_` calls gave, or the JSON of a saved plan.
        """
        _request: dict[str, object] = {"plan": plan}
        _answer = _calls.run(self, "preview_plan", _request)
        return cast("types.Migration", _answer)

    def autopilot(
        self,
        *,
        pricing: types.Pricing | None = None,
        region: str | None = None,
        system_namespaces: Sequence[str] | None = None,
        usage: bool = False,
    ) -> types.AutopilotReport:
        """Prices the pods on GKE Autopilot.

        Args:
            pricing: Prices and a discount, over the built-in rates.
            region: The Google Cloud region to price in. That of each pod's node when absent.
            system_namespaces: The namespaces that are not billed; a last `*` stands for any
                ending. When absent: `kube-system`, `gke-gmp-system`, `gmp-system` and
                `gke-managed-*`.
            usage: Take the greater of each container's request and its measured usage.
        """
        _request: dict[str, object] = {
            "pricing": pricing,
            "region": region,
            "system_namespaces": system_namespaces,
            "usage": usage,
        }
        _answer = _calls.run(self, "autopilot", _request)
        return cast("types.AutopilotReport", _answer)
