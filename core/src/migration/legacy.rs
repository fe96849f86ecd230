//! Undoing a run of k8s-nodepool-cordon, which keeps no record of what it did.

use serde_json::json;

use super::CordonRequest;
use crate::{
    Finding, Result, Snapshot,
    apimachinery::write::Write,
    codes,
    priorities::{self, DEFAULT_PRIORITY, EditRequest, quote_meta},
    snapshot::{
        Kind, Metadata, Node,
        autoscaler::PRIORITIES_KEY,
        field_managers::{KUBECTL, NODEPOOL_CORDON},
    },
    undo::{Restoration, Undone, history, intent::Intent, record::Records},
};

/// What that program's `-undo` should have done.
#[derive(Debug)]
pub struct LegacyUndo<'a> {
    /// What happens.
    pub answer: Undone,
    /// The nodes to uncordon.
    pub nodes: Vec<&'a Node>,
    /// The edit of the priority ConfigMap.
    pub rules: Option<Write>,
}

impl<'a> LegacyUndo<'a> {
    /// The operation that poolwright itself recorded for this request, if it did.
    pub fn recorded(snapshot: &Snapshot, request: &CordonRequest) -> Option<String> {
        let command = Intent::Cordon(request.pool_change()).command();
        let mut operations = history(snapshot).operations.into_iter();
        operations.find(|past| past.command == command).map(|past| past.id)
    }

    /// Works out from the cluster what that program must have done.
    pub fn new(snapshot: &'a Snapshot, request: &CordonRequest) -> Result<Self> {
        let is_in_pools =
            |node: &&Node| request.pools.iter().any(|pool| snapshot.pool_of(node) == Some(pool));
        let mut nodes: Vec<_> = snapshot.nodes.iter().filter(is_in_pools).collect();
        let rules = Self::rules(snapshot, request)?;
        if let Some(pool) = request.pools.first().filter(|_| nodes.is_empty() && rules.is_none()) {
            return Err(snapshot.unknown_pool(pool));
        }
        nodes.retain(|node| Self::uncordon(node).is_some());
        let config_map = snapshot.priority_config_map().map(|config_map| &config_map.metadata);
        // Nodes bear its name only if the binary had it. Rules like its own may be anybody's.
        let has_signed_nodes = nodes.iter().any(|node| is_its_work(&node.metadata));
        let has_signed_rules = config_map.is_some_and(is_its_work)
            && (rules.is_some() || request.prioritize.is_empty());
        let rules = rules.filter(|_| has_signed_nodes || has_signed_rules);
        if has_signed_rules && !has_signed_nodes {
            nodes.retain(|node| !is_managed_by(&node.metadata, &KUBECTL));
        } else {
            nodes.retain(|node| is_its_work(&node.metadata));
        }

        let restored = |object, change: &str| Restoration { object, change: change.into() };
        let mut changes: Vec<_> =
            nodes.iter().map(|n| restored(n.metadata.describe(Kind::Node), "uncordoned")).collect();
        let config_map =
            config_map.filter(|_| rules.is_some()).map(|c| c.describe(Kind::ConfigMap));
        changes.extend(config_map.map(|object| restored(object, "rules removed")));
        let finding = match changes.is_empty() {
            true => Finding::info(
                codes::NOTHING_TO_UNDO,
                "nothing shows that these pools were cordoned this way",
            )
            .with_help(
                "if they were, run `poolwright uncordon` and `poolwright priorities remove`",
            ),
            false => Finding::warning(
                codes::NO_RECORD,
                format!(
                    "{NODEPOOL_CORDON} kept no record, so rules that it removed do not come back"
                ),
            ),
        };
        let answer = Undone {
            dry_run: request.dry_run,
            changes,
            findings: vec![finding],
            ..Undone::default()
        };
        Ok(Self { answer, nodes, rules })
    }

    /// Uncordons a node, unless one of poolwright's own operations holds it.
    pub fn uncordon(node: &Node) -> Option<Write> {
        let records = Records::of(&node.metadata);

        (node.spec.unschedulable && !records.holds_cordon())
            .then(|| Write::Patch(records.with(json!({ "spec": { "unschedulable": null } }))))
    }

    /// Removes the patterns that the program adds, unless one of poolwright's own edits is there.
    pub fn rules(snapshot: &Snapshot, request: &CordonRequest) -> Result<Option<Write>> {
        let Some(config_map) = snapshot.priority_config_map() else { return Ok(None) };
        let records = Records::of(&config_map.metadata);
        let is_ours = |pool: &&String| records.all.iter().any(|(_, r)| r.raises.contains(pool));
        let theirs = request.prioritize.iter().filter(|pool| !is_ours(pool));
        let patterns: Vec<_> = theirs.map(|pool| format!(".*{}.*", quote_meta(pool))).collect();
        if patterns.is_empty() {
            return Ok(None);
        }
        let priority = Some(request.priority.unwrap_or(DEFAULT_PRIORITY));
        let removal = EditRequest { patterns, priority, ..EditRequest::default() };
        let change = priorities::edit_cluster(snapshot, &removal, false)?;
        let patch = json!({ "data": { PRIORITIES_KEY: change.after } });
        Ok(change.is_needed().then(|| Write::Patch(records.with(patch))))
    }
}

fn is_its_work(metadata: &Metadata) -> bool {
    is_managed_by(metadata, &[NODEPOOL_CORDON])
}

fn is_managed_by(metadata: &Metadata, managers: &[&str]) -> bool {
    metadata.managed_fields.iter().any(|entry| managers.contains(&entry.manager.as_str()))
}
