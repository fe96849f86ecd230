//! The table of operations. One entry adds an operation to Python, Node and Wasm; then run
//! `cargo run --package poolwright-generate`. `table.rs` explains the syntax.

#[cfg(feature = "client")]
use poolwright_client::Cluster;
#[cfg(feature = "client")]
use poolwright_client::Control;
#[cfg(feature = "client")]
use poolwright_client::Scope;
#[cfg(feature = "client")]
use poolwright_client::nodes;
use poolwright_core::{
    Result, Snapshot, annotator, conditions, cost, kubelet, migration, optimize, placement, pools,
    priorities, resizer, rightsize, scale_down, taints, topology, undo, what_if,
};

#[cfg(feature = "client")]
use crate::Description;
#[cfg(feature = "client")]
use crate::Receiver;
use crate::{
    Spelling,
    message::{decode, encode, unknown_operation},
    primitives,
    table::{Nothing, operations},
};

/// The plan stays JSON until its version has been checked.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApplyRequest {
    /// What one of the `propose_` calls gave, or the JSON of a saved plan.
    plan: serde_json::Value,
}

operations! {
    priorities |request| {
        /// Gives the rules in a text as the autoscaler reads them.
        show_priorities(text): priorities::PrioritiesRequest = priorities::show(None, request);
        /// Finds what is wrong or doubtful in some priorities, each with its line and column.
        lint_priorities(text): priorities::PrioritiesRequest = priorities::lint(None, request);
        /// Gives each group's priority, the rule that gives it, and who wins.
        rank_priorities(text): priorities::PrioritiesRequest = priorities::rank(None, request);
        /// Adds rules to a text. Comments, order, quoting and line ends stay.
        add_priorities(text): priorities::EditTextRequest = priorities::add(None, request);
        /// Removes rules from a text.
        remove_priorities(text): priorities::EditTextRequest = priorities::remove(None, request);
        /// Says what cordoning would do to the priorities in a text.
        preview_priorities(text): priorities::PriorityPreviewRequest = priorities::preview(request);
        /// Gives bare priorities as a ConfigMap manifest, or null if they are in a larger file.
        priorities_manifest(text): priorities::ManifestRequest = priorities::to_manifest(request);
        /// Gives the simplest pattern that matches one pool's groups, and no others.
        pool_pattern(pool): priorities::PoolPatternRequest = priorities::pattern_for(None, request);
    }

    pure |request| {
        /// Reads and checks taints in kubectl's syntax.
        parse_taints(specs): taints::ParseTaintsRequest = taints::parse_taints(request);
        /// Says what some specs do to a list of taints.
        diff_taints(taints, specs): taints::DiffTaintsRequest = taints::diff_taints(request);
        /// Says what an edit does to a list of node conditions.
        diff_conditions(conditions, edit): conditions::DiffConditionsRequest =
            conditions::diff_conditions(request);
        /// Reads the reply of a kubelet's `/configz`.
        parse_kubelet_config(text): kubelet::ParseKubeletConfigRequest =
            kubelet::parse_kubelet_config(request);
        /// Finds the settings in which some kubelets differ.
        compare_kubelets(nodes): kubelet::CompareKubeletsRequest = kubelet::compare_kubelets(request);
        /// Reads crane's topology-awareness attribute.
        topology_awareness(attributes): topology::TopologyAwarenessRequest =
            topology::topology_awareness(request);
        /// Gives the name of a NUMA zone.
        numa_zone(id): topology::NumaZoneRequest = topology::numa_zone(request);
        /// Works out what a container needs in a cluster of some size.
        estimate_resources(policy, size): resizer::EstimateRequest =
            resizer::estimate_resources(request);
        /// Decides one pass of a resizer.
        decide_resize(policy, size, current): resizer::DecideResizeRequest =
            resizer::decide_resize(request);
        /// Lays a `NannyConfiguration` over a resizer's policy.
        apply_nanny_config(text): resizer::NannyConfigRequest = resizer::apply_nanny_config(request);
        /// Turns pages of Google's, Azure's or AWS's price lists into a price file.
        parse_catalog(pages): cost::CatalogRequest = cost::parse_catalog(request);
        /// Lists a region's machine types, with their prices and their room for pods.
        machines(region): cost::MachinesRequest = cost::machines(request);
        /// Gives the kubectl command that makes a complete dump of a cluster.
        dump_command(): primitives::DumpCommandRequest = primitives::dump_command(request);
        /// Reads the project, location and cluster out of a context name of gcloud's.
        parse_gke_context(name): cost::GkeContextRequest = cost::parse_gke_context(request);
        /// Reads a Kubernetes quantity exactly.
        parse_quantity(text): primitives::ParseQuantityRequest =
            primitives::parse_quantity(request);
        /// Adds quantities exactly.
        sum_quantities(quantities): primitives::SumQuantitiesRequest =
            primitives::sum_quantities(request);
        /// Gives -1, 0 or 1 as the first quantity is less than, equal to or more than the second.
        compare_quantities(left, right): primitives::CompareQuantitiesRequest =
            primitives::compare_quantities(request);
        /// Says whether labels meet a selector.
        matches_selector(selector, labels): primitives::MatchSelectorRequest =
            primitives::matches_selector(request);
    }

    snapshot |snapshot, request| {
        /// Writes the snapshot as JSON text: a Kubernetes `List` with no secrets in it.
        dump(): Nothing = primitives::dump(snapshot);
        /// Describes each pool.
        pools(): Nothing = pools::pools(snapshot), live Scope::Pools;
        /// Gives the rules of the priority ConfigMap as the autoscaler reads them.
        show_priorities(): priorities::PrioritiesRequest =
            priorities::show(Some(snapshot), request), live Scope::Priorities;
        /// Finds what is wrong or doubtful in the priorities.
        lint_priorities(): priorities::PrioritiesRequest =
            priorities::lint(Some(snapshot), request), live Scope::Priorities;
        /// Gives each group's priority, the rule that gives it, and who wins.
        rank_priorities(): priorities::PrioritiesRequest =
            priorities::rank(Some(snapshot), request), live Scope::Priorities;
        /// Gives the simplest pattern that matches one pool's groups, and no others.
        pool_pattern(pool): priorities::PoolPatternRequest =
            priorities::pattern_for(Some(snapshot), request), live Scope::Priorities;
        /// Says what cordoning would do.
        plan_cordon(pools): migration::CordonRequest = migration::plan_cordon(snapshot, request);
        /// Says what uncordoning would do.
        plan_uncordon(pools): migration::UncordonRequest = migration::plan_uncordon(snapshot, request);
        /// Says where each pod would go, how many nodes that takes, and what would go wrong.
        plan_migration(pools; to): migration::MigrationRequest =
            migration::plan_migration(snapshot, request);
        /// Says how a drain would go.
        plan_drain(nodes): migration::DrainRequest = migration::plan_drain(snapshot, request);
        /// Says which on-demand nodes would be emptied onto spot, and why each other would be left.
        plan_rebalance(): migration::RebalanceRequest = migration::plan_rebalance(snapshot, request);
        /// Says how a migration would be undone, and its pods moved back.
        plan_rollback(id): migration::RollbackRequest = migration::plan_rollback(snapshot, request);
        /// Says what a taint edit would do.
        plan_taints(specs): taints::TaintRequest = taints::plan_taints(snapshot, request);
        /// Says which pods the annotator would mark.
        plan_annotations(): annotator::AnnotateRequest = annotator::plan_annotations(snapshot, request);
        /// Lists the operations that can be undone.
        history(): Nothing = Result::<_>::Ok(undo::history(snapshot));
        /// Says on which nodes a pod fits, and why not on the others.
        fit(): placement::FitRequest = placement::fit(snapshot, request), live Scope::Everything;
        /// Says for each node whether the autoscaler could remove it and, if not, why.
        blockers(): scale_down::BlockersRequest =
            scale_down::blockers(snapshot, request), live Scope::Everything;
        /// Prices the nodes, and shares that out by their pods' requests.
        cost(): cost::CostRequest = cost::cost(snapshot, request), live Scope::Everything;
        /// Finds the cheapest pools that the pods really fit on, and the way there.
        optimize(): optimize::OptimizeRequest =
            optimize::optimize(snapshot, request), live Scope::EverythingWithUsage;
        /// Gives the proposal of `optimize` as a plan, and changes nothing. `apply` runs the plan.
        propose_optimization(): optimize::OptimizeRequest =
            optimize::propose_optimization(snapshot, request), live Scope::EverythingWithUsage;
        /// Recommends requests from the snapshot's usage, and picks the few edits that free nodes.
        rightsize(): rightsize::RightsizeRequest = rightsize::rightsize(snapshot, request);
        /// Says whether the cluster survives lost nodes, a rush of pods or new manifests, and what it costs then.
        what_if(): what_if::WhatIfRequest = what_if::what_if(snapshot, request), live Scope::EverythingWithUsage;
        /// Says how applying a saved plan would go.
        preview_plan(plan): ApplyRequest = migration::Plan::from_value(&request.plan)?.preview(snapshot);
        /// Prices the pods on GKE Autopilot.
        autopilot(): cost::AutopilotRequest = cost::autopilot(snapshot, request),
            live if request.usage { Scope::EverythingWithUsage } else { Scope::Pools };
    }

    cluster |cluster, request| {
        /// Lists the operations that can be undone, the latest first.
        history(): Nothing = cluster.history();
        /// Says how an operation stands, even one that somebody else is running.
        status(id): undo::StatusRequest = cluster.status(request);
        /// Plans a migration for review, and changes nothing. `apply` runs the plan.
        propose_migration(pools; to): migration::MigrationRequest = cluster.propose_migration(request);
        /// Plans a drain for review, and changes nothing. `apply` runs the plan.
        propose_drain(nodes): migration::DrainRequest = cluster.propose_drain(request);
        /// Plans a pass of `rebalance` for review, and changes nothing. `apply` runs the plan.
        propose_rebalance(): migration::RebalanceRequest = cluster.propose_rebalance(request);
        /// Reads kubelets' running settings, and says where they differ.
        kubelet_configs(): nodes::KubeletRequest = cluster.kubelet_configs(request);
        /// Makes one pass of a resizer.
        resize(deployment, container; policy): resizer::ResizeRequest = cluster.resize(request);
    }

    followed |cluster, request, control| {
        /// Lifts some pools in the priority ConfigMap, and then cordons others.
        cordon(pools): migration::CordonRequest = cluster.cordon(request, control);
        /// Uncordons every node of some pools, whoever cordoned it.
        uncordon(pools): migration::UncordonRequest = cluster.uncordon(request, control);
        /// Moves the pods of some pools to others: it reserves the new nodes, moves a canary, and
        /// returns once every replacement is Ready. If it is cut short, the same call carries on.
        migrate(pools; to): migration::MigrationRequest = cluster.migrate(request, control);
        /// Empties some nodes with all the care of a migration.
        drain(nodes): migration::DrainRequest = cluster.drain(request, control);
        /// Moves the pods of some on-demand nodes to spot pools, where that lowers the bill.
        rebalance(): migration::RebalanceRequest = cluster.rebalance(request, control);
        /// Runs a plan, unless it would now do more harm than was approved.
        apply(plan): ApplyRequest = async { cluster.apply(&migration::Plan::from_value(&request.plan)?, control).await };
        /// Checks that an operation's old nodes are empty, and removes its undo records.
        finish(id): undo::FinishRequest = cluster.finish(request, control);
        /// Undoes a migration, and moves its pods back with the same care.
        rollback(id): migration::RollbackRequest = cluster.rollback(request, control);
        /// Takes back what one operation changed, and only that. Pods do not move back.
        undo(id): undo::UndoRequest = cluster.undo(request, control);
        /// Undoes a cordon that is known by its pools, even one that k8s-nodepool-cordon made.
        undo_cordon(pools): migration::CordonRequest = cluster.undo_cordon(request, control);
        /// Adds rules to the priority ConfigMap.
        add_priorities(pools): priorities::EditRequest = cluster.add_priorities(request, control);
        /// Removes rules from the priority ConfigMap.
        remove_priorities(pools): priorities::EditRequest = cluster.remove_priorities(request, control);
        /// Adds and removes taints.
        taint(specs): taints::TaintRequest = cluster.taint(request, control);
        /// Sets or removes a node condition.
        set_condition(edit): nodes::ConditionRequest = cluster.set_condition(request, control);
        /// Marks pods as safe for the autoscaler to evict, in one pass.
        annotate(): annotator::AnnotateRequest = cluster.annotate(request, control);
        /// Runs the controllers until it is stopped.
        run_controllers(): poolwright_core::controllers::ControllersConfig = cluster.run_controllers(request, control);
    }
}
