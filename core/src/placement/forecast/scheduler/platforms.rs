//! Warns of pods that may land on another architecture or operating system, which their images may lack.

use rustc_hash::FxHashMap;

use super::Scheduler;
use crate::{
    Finding, codes,
    machine_types::{ARCH, OS},
    placement::{
        candidate::Candidate,
        forecast::{PodToMove, findings::Findings},
        presence::NodeId,
        rules::node_affinity::NodeRequirements,
    },
    snapshot::Node,
};

impl<'a> Scheduler<'a> {
    fn sort<'n>(&self, ids: impl IntoIterator<Item = &'n NodeId>) -> Vec<Vec<NodeId>> {
        let mut sorts = FxHashMap::<_, Vec<_>>::default();
        for &id in ids {
            let node = self.simulation.node(id);
            let platform = [ARCH, OS].map(|key| node.label(key));
            let key = (self.snapshot.pool_of(node), node.zone(), platform, &node.spec.taints);
            sorts.entry(key).or_default().push(id);
        }
        sorts.into_values().collect()
    }

    pub(super) fn report_platforms(&self, pods: &[PodToMove<'a>], findings: &mut Findings<'a>) {
        let first_open =
            |sort: &Vec<NodeId>| sort.iter().copied().find(|&id| !self.is_set_aside(id));
        let existing =
            self.sorts.get_or_init(|| self.sort(&self.open_nodes)).iter().filter_map(first_open);
        let added = self.sort(self.used_nodes.range(self.snapshot.nodes.len()..));
        let nodes =
            existing.chain(added.iter().filter_map(first_open)).map(|id| self.simulation.node(id));
        let destinations: Vec<&Node> =
            nodes.chain(self.scale_up.target_templates().map(|it| &it.node)).collect();

        for (key, what) in [(ARCH, "architecture"), (OS, "operating system")] {
            let mut by_value: FxHashMap<&str, Vec<&Node>> = FxHashMap::default();
            for (value, node) in
                destinations.iter().filter_map(|node| Some((node.label(key)?, *node)))
            {
                by_value.entry(value).or_default().push(node);
            }
            let mut verdicts = FxHashMap::default();
            for moving in pods.iter().filter(|it| it.is_expected()) {
                let Some(own) = self.snapshot.nodes[moving.from].label(key) else { continue };
                let other = *verdicts
                    .entry((self.simulation.profile_id(moving.replacement), own))
                    .or_insert_with(|| {
                        let candidate = Candidate::new(&self.simulation, moving.replacement);
                        let reachable = by_value.iter().filter(|(value, nodes)| {
                            **value != own && nodes.iter().any(|node| candidate.accepts(node))
                        });
                        reachable.map(|(value, _)| *value).min().filter(|_| {
                            !NodeRequirements::of(&candidate.pod().spec).tests_label(key)
                        })
                    });
                if let Some(other) = other {
                    let message = format!(
                        "it runs on {own}, and nothing keeps its replacement off {other} nodes"
                    );
                    let help = format!(
                        "check that its images support that {what}, or have it select `{key}: {own}`"
                    );
                    findings.about(
                        moving.pod,
                        Finding::warning(codes::PLATFORM_CHANGES, message).with_help(help),
                    );
                }
            }
        }
    }
}
