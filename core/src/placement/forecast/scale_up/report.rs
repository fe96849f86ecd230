//! Says how far each pool has to grow.

use std::collections::{BTreeMap, BTreeSet};

use super::{AddedNode, ScaleUp};
use crate::{
    Finding, codes,
    diagnostics::{counted, options::TO},
    node_template::NodeTemplate,
    placement::forecast::{Growth, findings::Findings},
};

impl ScaleUp<'_> {
    /// What each pool must add, and the nodes that the limits do allow.
    pub fn report(&self, findings: &mut Findings<'_>) -> (Vec<Growth>, Vec<NodeTemplate>) {
        let mut by_pool: BTreeMap<&str, Vec<&AddedNode>> = BTreeMap::new();
        for added in self.added.values() {
            by_pool.entry(&added.template.pool).or_default().push(added);
        }
        let mut all = Vec::new();
        for (pool, nodes) in by_pool {
            let machine_types: BTreeSet<_> =
                nodes.iter().filter_map(|it| it.template.node.machine_type()).collect();
            let growth = Growth {
                pool: pool.into(),
                nodes: nodes.len() as u32,
                beyond_maximum: nodes.iter().filter(|it| !it.is_allowed).count() as u32,
                current: self.snapshot.nodes_in(pool).count() as u32,
                maximum: self.maximum(pool),
                machine_types: machine_types.into_iter().map(String::from).collect(),
                estimated: nodes.iter().any(|it| it.template.is_estimate()),
            };
            findings.add(self.describe(&growth, &nodes).on(format_args!("Pool {pool}")));
            all.push(growth);
        }
        (
            all,
            self.added.values().filter(|it| it.is_allowed).map(|it| it.template.clone()).collect(),
        )
    }

    fn describe(&self, growth: &Growth, nodes: &[&AddedNode]) -> Finding {
        let Growth { pool, current, beyond_maximum, .. } = growth;
        let about = if growth.estimated { "an estimated " } else { "" };
        let needs = format!("pool {pool} needs {about}{}", counted(nodes.len(), "more node"));
        if let Some(capped) = nodes.iter().find(|it| !it.is_allowed) {
            let message =
                format!("{needs}, but {} leaves it {beyond_maximum} short", self.limit_on(capped));
            let raise = match self.provisioner_of(pool) {
                Some(_) => "let the NodePool grow further".into(),
                None => format!("raise the maximum by {beyond_maximum}"),
            };
            return Finding::error(codes::POOL_AT_MAXIMUM, message)
                .with_help(format!("{raise}, or add a pool to {TO}"));
        }
        if nodes.iter().any(|it| self.options[it.option].provisioner.is_some()) {
            let message =
                format!("{needs}, of the cheapest types that fit; Karpenter may choose others");
            return Finding::info(codes::NEEDS_MORE_NODES, message);
        }
        if let Some(most) = growth.maximum {
            return Finding::info(
                codes::NEEDS_MORE_NODES,
                format!("{needs}: it has {current}, and may have up to {most}"),
            );
        }
        let (detail, help) = if nodes.iter().any(|it| it.template.node.is_karpenter()) {
            (
                " of the sizes that it has; Karpenter may choose others",
                "check the NodePool's limits",
            )
        } else if !nodes.iter().all(|it| self.is_fixed(&self.options[it.option].sort)) {
            (", and its maximum is unknown", "check that it can scale that far, or add them first")
        } else if growth.estimated {
            (
                ", and the autoscaler does not know it yet",
                "create it with autoscaling on, before you migrate",
            )
        } else {
            (
                ", and the autoscaler does not manage it",
                "add them first, or turn on its autoscaling",
            )
        };
        Finding::warning(codes::NEEDS_MORE_NODES, needs + detail).with_help(help)
    }

    /// What forbids a node.
    fn limit_on(&self, added: &AddedNode) -> String {
        let NodeTemplate { pool, node, .. } = &added.template;
        if let Some(provisioner) = self.provisioner_of(pool) {
            return match provisioner.exceeded_limit(node).or(provisioner
                .pool
                .spec
                .limits
                .iter()
                .next()
                .map(|(name, _)| name))
            {
                Some(name) if provisioner.pool.provisions() => {
                    format!(
                        "the NodePool's `limits.{name}` of {}",
                        provisioner.pool.spec.limits.amount(name)
                    )
                }
                _ => "its NodePool, which is static, not Ready or being deleted,".into(),
            };
        }
        let group = self.options[added.option]
            .sort
            .group
            .filter(|&group| self.headroom.groups[group] == Some(0));
        match group.map(|group| &self.groups.all[group]) {
            Some(group) => format!(
                "the maximum of {} for the group {}",
                group.status.max_size.unwrap_or_default(),
                group.id()
            ),
            None if self.headroom.total == Some(0) => "the autoscaler's --max-nodes-total".into(),
            None => format!("its maximum of {}", self.maximum(pool).unwrap_or_default()),
        }
    }
}
