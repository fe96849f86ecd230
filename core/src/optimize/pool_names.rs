//! Names for new pools, which the platform accepts and no other pool has.

use std::collections::BTreeSet;

use super::scope::Scope;
use crate::machine_types::{MachineType, Provider};

/// GKE may cut a name to this in its groups' ids, which must still tell two pools apart.
const GKE_SHORTEST_CUT: usize = 14;

pub(super) struct PoolNames<'s, 'a> {
    scope: &'s Scope<'a>,
    given: BTreeSet<String>,
}

impl<'s, 'a> PoolNames<'s, 'a> {
    pub fn new(scope: &'s Scope<'a>) -> Self {
        Self { scope, given: BTreeSet::new() }
    }

    /// The old pool's name and the new family, such as `web-e2`, `web-m7i-spot-a` or `webdasv5`.
    pub fn next(
        &mut self,
        replaced: &[&str],
        machine: &MachineType,
        spot: bool,
        zone: Option<&str>,
    ) -> String {
        let family: String =
            machine.family().to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let zone = zone.and_then(|zone| zone.chars().last()).map(String::from);
        let (joint, longest, spot_mark) = match machine.provider {
            Provider::Gcp => ("-", 40, "spot"),
            Provider::Aws => ("-", 63, "spot"),
            Provider::Azure => ("", 12, "s"),
        };
        let mut stem = self.stem(replaced);
        stem.retain(|c| c.is_ascii_alphanumeric() || joint.contains(c));
        let name = |number: usize| {
            let mut marks = vec![family.clone()];
            marks.extend(
                (spot && !stem.contains("spot"))
                    .then(|| spot_mark.into())
                    .into_iter()
                    .chain(zone.clone()),
            );
            marks.extend((number > 1).then(|| number.to_string()));
            // AKS has little room, and the old name matters more than the family's version.
            if machine.provider == Provider::Azure && stem.len() + marks.concat().len() > longest {
                marks[0].truncate(2);
            }
            let marks = marks.join(joint);
            let stem = stem[..stem.len().min(longest.saturating_sub(marks.len() + joint.len()))]
                .trim_end_matches('-');
            let is_cut_alike =
                machine.provider == Provider::Gcp && stem.len() >= GKE_SHORTEST_CUT - 1;
            if is_cut_alike { [&marks, stem] } else { [stem, &marks] }.join(joint)
        };
        let name = (1..).map(name).find(|name| self.is_free(name, machine)).unwrap_or_default();
        self.given.insert(name.clone());
        name
    }

    /// What the old names begin with, or else the first. A family that ends it is left off.
    fn stem(&self, replaced: &[&str]) -> String {
        let first = replaced.first().copied().unwrap_or_default();
        let mut starts = first.rmatch_indices('-').map(|(at, _)| &first[..=at]);
        let shared = starts
            .find(|start| replaced.len() > 1 && replaced.iter().all(|it| it.starts_with(start)));
        let old_family = self
            .scope
            .snapshot
            .nodes_in(first)
            .find_map(|node| MachineType::find(node.machine_type()?));
        let stem =
            shared.unwrap_or(first).trim_end_matches('-').to_lowercase().replace(['_', '.'], "-");
        let stem = old_family
            .and_then(|it| stem.strip_suffix(&format!("-{}", it.family())))
            .unwrap_or(&stem);
        if stem.starts_with(|c: char| c.is_ascii_lowercase()) {
            stem.into()
        } else {
            format!("pool{stem}")
        }
    }

    /// A pool that was created for an earlier run of the same proposal, and has no pods yet, keeps its name.
    fn is_free(&self, name: &str, machine: &MachineType) -> bool {
        let snapshot = self.scope.snapshot;
        let nodes: BTreeSet<_> = snapshot.nodes_in(name).map(|node| node.name()).collect();
        let described =
            snapshot.described_pool(name).into_iter().flat_map(|pool| &pool.machine_types);
        let requirements =
            snapshot.node_pool(name).map(|pool| &pool.spec.template.spec.requirements);
        let is_taken = self.given.contains(name)
            || self.scope.nodes.iter().any(|&node| self.scope.pool_of(node) == name)
            || snapshot.nodes_in(name).any(|node| node.machine_type() != Some(&machine.name))
            || described.into_iter().any(|it| *it != machine.name)
            || requirements
                .is_some_and(|all| !all.iter().any(|it| it.values.first() == Some(&machine.name)))
            || !nodes.is_empty()
                && snapshot
                    .pods
                    .iter()
                    .any(|pod| pod.is_drainable() && nodes.contains(pod.node_name.as_str()));
        !is_taken
    }
}
