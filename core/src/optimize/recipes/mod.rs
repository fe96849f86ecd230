//! The way to the proposed pools: the checks, what creates them, the plan that fills them, and
//! what then becomes of the old ones.

mod commands;
mod draft;
mod karpenter;
mod place;
mod terraform;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use self::{draft::Draft, place::Place, words::Command};
use super::{
    answer::Optimization,
    labels::Maker,
    pools::{NewPool, Pools},
    proposal::Proposal,
    request::{OptimizeRequest, Recipe},
    scope::Scope,
};
use crate::{
    cost::provider_of,
    diagnostics::{naming_pool, path_operand},
    machine_types::Provider,
    snapshot::Node,
};

const PLAN_FILE: &str = "plan.json";

pub(super) fn add_steps(
    answer: &mut Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &Pools<'_>,
    waivers: &[String],
) {
    answer.prepare = describe(scope, &pools.new);
    answer.prepare.extend(check_zones(scope, &pools.new));
    answer.create = pools.new.iter().map(|pool| create(scope, pool)).collect();
    answer.migrate = save_and_apply(scope, waivers);
    answer.finish = finish(scope, proposal, pools);
}

fn create(scope: &Scope<'_>, pool: &NewPool<'_>) -> String {
    let is_karpenter = pool.solved.set.role.maker == Maker::Karpenter;
    match scope.request.emit.unwrap_or(if is_karpenter {
        Recipe::Karpenter
    } else {
        Recipe::Commands
    }) {
        Recipe::Commands => commands::of(&Draft::new(scope, pool)),
        Recipe::Terraform => terraform::of(&Draft::new(scope, pool)),
        Recipe::Karpenter => karpenter::of(scope, pool),
    }
}

/// A command of kubectl's or ours, led to the cluster that was asked about.
fn connected(scope: &Scope<'_>, command: Command) -> Command {
    let flags = connection_flags(scope.request);
    command.words(flags.trim_start(), !flags.is_empty())
}

/// The flags that do that, each after a space.
pub(super) fn connection_flags(request: &OptimizeRequest) -> String {
    let given = &request.command_line;
    Command::new("")
        .values("--kubeconfig", &given.kubeconfig)
        .values("--context", &given.context)
        .finish()
}

/// The commands that save the description of each old pool that has none.
fn describe(scope: &Scope<'_>, pools: &[NewPool<'_>]) -> Vec<String> {
    let snapshot = scope.snapshot;
    let old = pools.iter().flat_map(|pool| {
        pool.summary.replaces.iter().map(|name| (name, pool.solved.set.role.maker))
    });
    let command = |(name, maker): (&String, Maker)| {
        let command = match maker {
            Maker::Karpenter if snapshot.node_pool(name).is_none() => {
                connected(scope, Command::new("kubectl get nodepools.karpenter.sh").operand(name))
                    .value("--output", "json")
            }
            Maker::Managed(provider) if snapshot.described_pool(name).is_none() => {
                Place::of(scope, provider, name)
                    .command(["describe", "describe-nodegroup", "show"], name)
                    .value(if provider == Provider::Gcp { "--format" } else { "--output" }, "json")
            }
            _ => return None,
        };
        Some(command.value(">", path_operand(&format!("{name}.json"))).finish())
    };
    BTreeMap::from_iter(old).into_iter().filter_map(command).collect()
}

/// Not every zone offers every type, and only the cloud can tell.
fn check_zones(scope: &Scope<'_>, pools: &[NewPool<'_>]) -> Vec<String> {
    let mut by_region = BTreeMap::<_, (BTreeSet<_>, BTreeSet<_>, _)>::new();
    for pool in pools {
        let role = &pool.solved.set.role;
        let (types, zones, _) = by_region.entry((role.provider, role.region)).or_insert((
            BTreeSet::new(),
            BTreeSet::new(),
            pool.model,
        ));
        types.insert(pool.summary.machine_type.as_str());
        zones.extend(pool.zones.iter().copied());
    }
    let mut commands = Vec::new();
    for ((provider, region), (types, zones, model)) in by_region {
        let (types, zones, account) = (
            Vec::from_iter(types),
            Vec::from_iter(zones),
            Place::of(scope, provider, model).account,
        );
        match provider {
            Provider::Gcp => commands.push(
                Command::new("gcloud compute machine-types list")
                    .values("--project", &account)
                    .list("--zones", zones)
                    .value("--filter", format!("name=({})", types.join(" "))),
            ),
            Provider::Aws => {
                let filters = [("instance-type", types), ("location", zones)]
                    .into_iter()
                    .filter(|(_, values)| !values.is_empty());
                commands.push(
                    Command::new("aws ec2 describe-instance-type-offerings --location-type availability-zone")
                        .value("--region", region)
                        .values("--filters", filters.map(|(name, values)| format!("Name={name},Values={}", values.join(","))))
                        .value("--output", "table"),
                );
            }
            Provider::Azure => commands.extend(types.into_iter().map(|name| {
                Command::new("az vm list-skus --all --resource-type virtualMachines")
                    .values("--subscription", &account)
                    .value("--location", region)
                    .value("--size", name)
                    .value("--output", "table")
            })),
        }
    }
    commands.into_iter().map(Command::finish).collect()
}

/// The command that saves this very proposal, unless that is being done, and the one that carries it out.
fn save_and_apply(scope: &Scope<'_>, waivers: &[String]) -> Vec<String> {
    let (request, given, options) =
        (scope.request, &scope.request.command_line, &scope.snapshot.options);
    let file = given.plan_file.as_deref().unwrap_or(PLAN_FILE);
    let apply =
        connected(scope, Command::new("poolwright apply").operand(&path_operand(file))).finish();
    if given.plan_file.is_some() && waivers.is_empty() && !scope.awaits_edits {
        return vec![apply];
    }
    // A library is given the files' text, and not their paths.
    let paths = |paths: &[String], texts: &[String], word: &str| {
        Vec::from_iter(
            (0..texts.len()).map(|at| paths.get(at).map_or(word, String::as_str).to_owned()),
        )
    };
    let pools = BTreeSet::from_iter(scope.nodes.iter().map(|&node| scope.pool_of(node)));
    let pricing = &request.pricing;
    let save = pools
        .into_iter()
        .fold(Command::new("poolwright optimize"), Command::operand)
        .values("--headroom", request.headroom)
        .values("--max-pools", request.max_pools)
        .list("--machine-type", &request.machine_types)
        .list("--arch", &request.arch)
        .words("--spot", request.spot)
        .words("--emit karpenter", request.emit == Some(Recipe::Karpenter))
        .repeated(
            "--describe",
            paths(&given.description_files, &request.descriptions, "DESCRIPTION_FILE"),
        )
        .repeated("--prices", paths(&given.price_files, &pricing.prices, "PRICE_FILE"))
        .values("--discount", Some(pricing.discount).filter(|it| *it > 0.0))
        .words("--no-sustained-use", pricing.no_sustained_use)
        .values("--pool-label", &options.pool_label)
        .repeated("--spot-label", &options.spot_labels)
        .values("--autoscaler-namespace", &options.autoscaler_namespace)
        .values("--autoscaler-version", &options.autoscaler_version)
        .words(&given.usage_flags, !given.usage_flags.is_empty())
        .repeated("--survive", &request.survive)
        .repeated("--allow", waivers)
        .value("--save-plan", file);
    let policy = request.run_policy().flags();
    let save = save.words(&policy.join(" "), !policy.is_empty());
    vec![connected(scope, save).finish(), apply]
}

/// Removes each old pool that is left with nothing, and sets the bounds of each that needs others.
fn finish(scope: &Scope<'_>, proposal: &Proposal<'_>, pools: &Pools<'_>) -> Vec<String> {
    let (snapshot, staying) = (scope.snapshot, proposal.staying_nodes());
    let mut emptied = BTreeMap::<_, (usize, &Node)>::new();
    for &id in &scope.nodes {
        emptied.entry(scope.pool_of(id)).or_insert((0, &snapshot.nodes[id])).0 +=
            usize::from(!staying.contains(&id));
    }
    let command = |(name, (count, node)): (&str, (usize, &Node))| {
        let left = snapshot.nodes_in(name).count().saturating_sub(count);
        let resized = pools.resized.iter().filter(|pool| pool.name == name);
        let place = Place::of(scope, provider_of(node.region()?, None).ok()?, name);
        let is_managed =
            node.label(place.provider.pool_label()) == Some(name) && !node.is_karpenter();
        if left == 0 && resized.clone().next().is_none() {
            return remove(scope, name, node, is_managed.then_some(&place));
        }
        let (least, most) = scope.limits_of(name);
        let raised =
            resized.clone().filter_map(|pool| pool.max_nodes).max().filter(|it| Some(*it) > most);
        let wanted = resized
            .filter_map(|pool| pool.min_nodes)
            .reduce(usize::saturating_add)
            .or(least)?
            .min(left);
        if least == Some(wanted) && raised.is_none() || node.is_karpenter() {
            return None;
        }
        let update = place.command(["update", "update-nodegroup-config", "update"], name);
        let most = raised.or(most).map_or("MAX_NODES".into(), |most| most.to_string());
        let command = match place.provider {
            _ if !is_managed => {
                let template = node.platform()?.lower_minimum.filter(|_| wanted == 0)?;
                return Some(naming_pool(&template.replace("{max}", &most), name));
            }
            Provider::Gcp => update
                .value("--enable-autoscaling --total-min-nodes", wanted)
                .value("--total-max-nodes", most),
            Provider::Aws => {
                let sizes = [format!("minSize={wanted}")]
                    .into_iter()
                    .chain(raised.map(|it| format!("maxSize={it}")));
                update.list("--scaling-config", sizes)
            }
            Provider::Azure => update
                .value("--update-cluster-autoscaler --min-count", wanted)
                .value("--max-count", most),
        };
        Some(command.finish())
    };
    emptied.into_iter().filter_map(command).collect()
}

fn remove(scope: &Scope<'_>, name: &str, node: &Node, managed: Option<&Place>) -> Option<String> {
    if let Some(place) = managed {
        return Some(place.command(["delete", "delete-nodegroup", "delete"], name).finish());
    }
    if !node.is_karpenter() {
        return Some(naming_pool(node.platform()?.remove?, name));
    }
    // Auto Mode would make its own NodePools again. The plan's cap keeps those empty.
    let manager = scope
        .snapshot
        .node_pool(name)
        .and_then(|pool| pool.metadata.labels.get("app.kubernetes.io/managed-by"));
    (manager != Some("eks")).then(|| {
        connected(scope, Command::new("kubectl delete nodepools.karpenter.sh").operand(name))
            .finish()
    })
}
