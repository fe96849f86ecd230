//! The nodes that a run reserves one by one: those of a proposal, or those that the packer finds
//! for an empty target.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{chosen_nodes::ChosenNodes, work::RunWork};
use crate::{
    Finding, Snapshot, codes,
    cost::Rates,
    diagnostics::counted,
    machine_types::{INSTANCE_TYPE, MachineType, Provider, ZONE},
    node_template::{NodeTemplate, Surroundings, lasting_taints},
    packing::{Choice, Item, Packer, Preference, size_of, total},
    placement::{Daemons, Forecast, Layout, PodId, Presence, Simulation, Site},
    snapshot::Node,
};

/// Where packing onto the fewest nodes fails, it starts again with so many greater counts.
const FURTHER_COUNTS: usize = 4;

/// A node that a placeholder of its own brings up and holds, whatever the pods' placeholders do.
#[derive(Debug)]
pub(super) struct Anchor {
    pub pool: String,
    /// The labels that name that pool on the node.
    pub keys: Vec<String>,
    /// What it selects besides its pool, and what it tolerates.
    pub node_selector: Value,
    pub tolerations: Value,
}

/// The proposal's nodes. Those that a new pool has already count towards them.
pub(super) fn of_proposal(
    snapshot: &Snapshot,
    chosen: &ChosenNodes,
    sources: &[&Node],
    rates: &Rates,
) -> Vec<(Site, Vec<PodId>)> {
    let mut unclaimed = BTreeMap::<_, Vec<_>>::new();
    let mut models = BTreeMap::new();
    for (id, node) in snapshot.nodes.iter().enumerate().filter(|(_, node)| !node.is_down()) {
        if let Some(pool) = snapshot.pool_of(node).filter(|pool| chosen.new_pool(pool).is_some()) {
            unclaimed.entry(pool).or_default().push(id);
            models.insert(pool, id);
        }
    }
    let mut sites: Vec<_> = chosen
        .layout
        .iter()
        .map(|planned| {
            let existing = unclaimed.get_mut(&*planned.pool).and_then(|ids| {
                let at = ids
                    .iter()
                    .position(|&id| snapshot.nodes[id].zone() == planned.zone.as_deref())?;
                Some(ids.remove(at))
            });
            let named = planned
                .name
                .as_deref()
                .and_then(|name| snapshot.nodes.binary_search_by(|it| it.name().cmp(name)).ok());
            named.or(existing).map(Site::Existing)
        })
        .collect();

    let surroundings = Surroundings::new(snapshot, sources);
    for (site, planned) in sites
        .iter_mut()
        .zip(&chosen.layout)
        .filter(|(site, it)| site.is_none() && it.name.is_none())
    {
        let zone = planned.zone.as_deref();
        // Where the cloud chooses the zones, a node in any of them will do.
        let is_chosen = |id: &mut usize| !takes_a_zone(&snapshot.nodes[*id]);
        if let Some(id) = unclaimed.get_mut(&*planned.pool).and_then(|ids| ids.pop_if(is_chosen)) {
            *site = Some(Site::Existing(id));
        } else if let Some(&model) = models.get(&*planned.pool) {
            *site = Some(Site::New(NodeTemplate::of_node(snapshot, model, zone, rates).into()));
        } else if let Some(pool) = chosen.new_pool(&planned.pool) {
            let estimate = |machine| {
                NodeTemplate::of_machine_type(
                    &machine,
                    &pool.settings(),
                    zone,
                    &surroundings,
                    rates,
                )
            };
            *site = MachineType::find(&pool.machine_type)
                .map(|machine| Site::New(estimate(machine).into()));
        }
    }
    let id_of = |name: &String| {
        let key = name.split_once('/')?;
        snapshot.pods.binary_search_by(|pod| pod.metadata.key().cmp(&key)).ok()
    };
    let planned = sites.into_iter().zip(&chosen.layout);
    planned
        .filter_map(|(site, it)| Some((site?, it.pods.iter().filter_map(id_of).collect())))
        .collect()
}

/// A forecast moves pods one at a time, and adds a node whenever one has no room. For an empty
/// target, this packs the same pods all at once. It gives nothing unless that takes fewer nodes.
pub(super) fn tighter(
    snapshot: &Snapshot,
    work: &RunWork,
    sources: &[&Node],
    forecast: &Forecast,
) -> Option<Vec<(Site, Vec<PodId>)>> {
    let [growth] = &forecast.growth[..] else { return None };
    let is_empty_target = growth.current == 0 && work.targets.contains(&growth.pool);
    if !is_empty_target || forecast.added.len() < 2 || snapshot.node_pool(&growth.pool).is_some() {
        return None;
    }
    let by_zone: BTreeMap<_, _> = forecast.added.iter().map(|it| (it.node.zone(), it)).collect();
    let templates: Vec<_> = by_zone.into_values().cloned().collect();
    let (daemons, zones) = (Daemons::of(snapshot), templates.len());
    let free = templates
        .iter()
        .map(|it| daemons.room_on(&it.node))
        .min_by_key(|it| (it.cpu, it.memory))?;
    let choices = [Choice { hourly: 1.0, room: size_of(&free), free, templates: templates.into() }];

    let pods = forecast
        .expectations
        .iter()
        .filter(|it| it.needs_new_node && it.is_on_target && it.is_reservable);
    let pods: Vec<_> = pods.map(|expected| expected.pod).collect();
    let mut replacements = Vec::new();
    let changed = snapshot.replacements(pods.iter().map(|&id| &snapshot.pods[id]));
    let number = |(replacement, &id): (Option<_>, &PodId)| {
        let number = replacement.as_ref().map_or(id, |_| snapshot.pods.len() + replacements.len());
        replacements.extend(replacement);
        number
    };
    let numbers: Vec<_> = changed.into_iter().zip(&pods).map(number).collect();
    let mut simulation = Simulation::new(snapshot, &replacements, &|pod| !pod.is_placeholder());
    let id_of = |name: &str| snapshot.nodes.binary_search_by(|it| it.name().cmp(name)).ok();
    for &pod in &pods {
        simulation.unbind(pod, id_of(&snapshot.pods[pod].node_name)?);
    }
    for id in sources.iter().filter_map(|node| id_of(node.name())) {
        simulation.set_presence(id, Presence::Absent);
    }

    let items: Vec<_> = numbers.iter().map(|&pod| Item::new(&simulation, pod, &choices)).collect();
    let fewest = choices[0].nodes_for(&total(items.iter().map(|item| &item.size))).ceil() as usize;
    let mut packer = Packer::new(&mut simulation, &daemons, &choices, &items, zones);
    packer.least_nodes = zones;
    let (mut best, mut to_beat) = (None, forecast.added.len());
    let step = to_beat.saturating_sub(fewest).div_ceil(FURTHER_COUNTS).max(1);
    for count in (fewest.max(zones)..to_beat).step_by(step) {
        if count >= to_beat {
            break;
        }
        let packing = packer.pack(&vec![(0, count)], Preference::LeastWaste);
        if packing.stuck.is_empty() && packing.added().count() < to_beat {
            (to_beat, best) = (packing.added().count(), Some(packing));
        }
    }
    let best = best?;
    let site = |zone: usize| Site::New(choices[0].templates[zone].clone().into());
    Some(
        best.added()
            .map(|node| (site(node.zone), node.items.iter().map(|&at| pods[at]).collect()))
            .collect(),
    )
}

/// Whether a pool can be asked for a node in a given zone. An empty group of EKS or AKS is modelled
/// in only one of its zones, and the cloud spreads its nodes itself.
fn takes_a_zone(node: &Node) -> bool {
    node.is_karpenter() || node.label(Provider::Gcp.pool_label()).is_some()
}

/// One for each node of the pools that have to add any, as an anchor may land on one that is there.
pub(super) fn anchors(snapshot: &Snapshot, layout: &Layout) -> Vec<Anchor> {
    let growing: BTreeSet<_> = new_nodes(layout).map(|template| template.pool.as_str()).collect();
    let anchor = |(site, _): &(Site, _)| {
        let (node, pool) = match site {
            Site::New(template) => (&template.node, template.pool.as_str()),
            Site::Existing(id) => (&snapshot.nodes[*id], snapshot.pool_of(&snapshot.nodes[*id])?),
        };
        let zone = node.zone().filter(|_| takes_a_zone(node)).map(|zone| (ZONE, zone));
        // Karpenter would launch the smallest type that holds the anchor.
        let machine_type =
            node.machine_type().filter(|_| node.is_karpenter()).map(|it| (INSTANCE_TYPE, it));
        let tolerations = lasting_taints(snapshot, node)
            .map(|taint| json!({ "key": taint.key, "operator": "Exists" }));
        growing.contains(pool).then(|| Anchor {
            pool: pool.into(),
            keys: node
                .labels()
                .iter()
                .filter(|(_, value)| *value == pool)
                .map(|(key, _)| key.into())
                .collect(),
            node_selector: json!(BTreeMap::from_iter(zone.into_iter().chain(machine_type))),
            tolerations: tolerations.collect(),
        })
    };
    layout.iter().filter_map(anchor).collect()
}

fn new_nodes(layout: &Layout) -> impl Iterator<Item = &NodeTemplate> {
    layout.iter().filter_map(|(site, _)| match site {
        Site::New(template) => Some(&**template),
        Site::Existing(_) => None,
    })
}

/// The warning for a proposal whose nodes no longer hold the pods.
pub(super) fn beyond_proposal(layout: &Layout, forecast: &Forecast) -> Option<Finding> {
    let more =
        forecast.added.len().checked_sub(new_nodes(layout).count()).filter(|more| *more > 0)?;
    let message = format!(
        "the pods now need {} than the proposal has, and the cost counts that",
        counted(more, "more node")
    );
    let help = "make the changes that `optimize` asked for or, if the workloads have grown, make a new proposal";
    Some(Finding::warning(codes::NEEDS_MORE_NODES, message).with_help(help))
}
