//! Says what has become of each workload, and what would have saved it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Trial, census::Service, report::Scenario};
use crate::{
    Finding, Severity, codes,
    cost::{self, NodeChange},
    diagnostics::counted,
    placement::{NodeId, Obstacle, PodId, Rescheduled, Stage},
    snapshot::Owner,
};

/// Each pod's node, at the moments that matter before the end.
pub(super) struct Moments {
    /// Before any pod was created.
    pub at_first: Vec<Option<NodeId>>,
    pub before_loss: Vec<Option<NodeId>>,
    pub at_loss: Vec<Option<NodeId>>,
    pub nodes_lost: Vec<String>,
}

pub(super) fn of(
    name: String,
    stage: &Stage<'_>,
    services: &[Service<'_>],
    moments: Moments,
    end: Rescheduled,
) -> Trial {
    let snapshot = stage.snapshot;
    let mut pending = BTreeMap::<Owner<'_>, Vec<(PodId, &Obstacle)>>::new();
    for (pod, obstacle) in &end.pending {
        pending.entry(snapshot.workload_of(stage.pod(*pod))).or_default().push((*pod, obstacle));
    }
    let pending_names = pending.keys().map(Owner::to_string).collect();
    let (mut down, mut down_at_once, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for service in services {
        let was_up = service.is_up(&moments.before_loss);
        let is_hit = was_up && !service.is_up(&moments.at_loss);
        let is_down =
            (was_up || service.is_up(&moments.at_first)) && !service.is_up(&end.locations);
        let waiting = pending.remove(&service.owner).unwrap_or_default();
        let own = Fate { stage, end: &end, waiting: &waiting };
        let finding = match (is_down, waiting.is_empty()) {
            (true, _) => Some(own.stays_down(service)),
            (false, false) => {
                Some(own.stays_pending(service.needed > 1 && service.is_up(&end.locations)))
            }
            (false, true) => None,
        };
        let interruption = (is_hit && !is_down).then(|| interrupted(service));
        findings.extend(finding.into_iter().chain(interruption).map(|it| it.on(service.owner)));
        down.extend(is_down.then(|| service.owner.to_string()));
        down_at_once.extend(is_hit.then(|| service.owner.to_string()));
    }
    for (daemon_set, waiting) in &pending {
        findings.push(Fate { stage, end: &end, waiting }.stays_pending(false).on(daemon_set));
    }
    let doubts: BTreeSet<_> = end
        .doubts
        .iter()
        .map(|(pod, what)| (snapshot.workload_of(stage.pod(*pod)), what))
        .collect();
    findings.extend(doubts.into_iter().map(|(owner, what)| {
        Finding::warning(
            codes::PLACEMENT_UNKNOWN,
            format!("whether it fits also depends on {what}"),
        )
        .on(owner)
    }));
    findings.extend(end.unbounded.iter().map(|pool| {
        let message = format!(
            "pool {pool} is taken to add {}, but its maximum is unknown",
            counted(end.growth[pool], "node")
        );
        let help = "add the autoscaler's status ConfigMap, or the pool's description, to the input";
        Finding::warning(codes::NOT_CHECKED, message).with_help(help)
    }));
    findings.sort_by_key(|finding| finding.severity);

    let removed: Vec<_> = end.gone.iter().map(|&id| &snapshot.nodes[id]).collect();
    let added = end.new_nodes.iter().map(|it| (&it.node, it.pool.as_str(), 1)).collect();
    let change = NodeChange { removed: &removed, added, is_complete: true, is_estimate: false };
    let in_outage = end.pending.iter().filter_map(|(_, obstacle)| match obstacle {
        Obstacle::OnlyInOutage { pool, is_spot: false } => Some(pool.clone()),
        _ => None,
    });
    Trial {
        pending_pods: end.pending.len(),
        one_zone_pools: in_outage.collect(),
        scenario: Scenario {
            name,
            survives: !findings.iter().any(Finding::is_error),
            depends_on_order: false,
            down,
            down_at_once,
            pending: pending_names,
            nodes_lost: moments.nodes_lost,
            nodes_added: end.growth.values().sum(),
            monthly_after: cost::change(snapshot, stage.rates, &change).monthly_after,
            growth: end.growth,
            beyond_maximum: end.shortfalls,
            findings,
        },
    }
}

fn interrupted(service: &Service<'_>) -> Finding {
    let (lost, help) = match (service.needed, service.pods.len()) {
        (_, 1) if service.owner.kind == "StatefulSet" => (
            "its only member",
            "run three members, and spread them with a topology spread constraint",
        ),
        (_, 1) => (
            "its only pod",
            "run a second replica, and spread the two with a topology spread constraint",
        ),
        (2.., 2) => (
            "its majority",
            "run a third member, and spread them with a topology spread constraint",
        ),
        (2.., _) => ("its majority", "spread its members with a topology spread constraint"),
        _ => ("all its pods", "spread its pods with a topology spread constraint"),
    };
    Finding::warning(
        codes::DOWN_AT_ONCE,
        format!("it loses {lost}, and is down until that is made good"),
    )
    .with_help(help)
}

/// The pods of one workload that have found no node.
struct Fate<'s, 'a> {
    stage: &'s Stage<'a>,
    end: &'s Rescheduled,
    waiting: &'s [(PodId, &'s Obstacle)],
}

impl Fate<'_, '_> {
    fn stays_down(&self, service: &Service<'_>) -> Finding {
        let (cause, help) = self.cause();
        let state = match service.running(&self.end.locations) {
            0 => "it has no pod left".into(),
            left => format!(
                "it has {} left, of the {} that make a majority",
                counted(left, "member"),
                service.needed
            ),
        };
        Finding::error(codes::STAYS_DOWN, format!("{state}: {cause}")).with_help(help)
    }

    fn stays_pending(&self, keeps_majority: bool) -> Finding {
        let (cause, help) = self.cause();
        let count = self.waiting.len();
        let message = format!(
            "{} {} Pending: {cause}",
            counted(count, "pod"),
            if count == 1 { "stays" } else { "stay" }
        );
        let mut all = self.waiting.iter();
        if keeps_majority && all.clone().all(|(_, obstacle)| **obstacle == Obstacle::LostVolume) {
            return Finding::warning(
                codes::STAYS_PENDING,
                format!("{message}; the others keep their majority"),
            );
        }
        let is_harmless = all.all(|(pod, _)| self.stage.pod(*pod).only_holds_room());
        Finding::new(
            if is_harmless { Severity::Warning } else { Severity::Error },
            codes::STAYS_PENDING,
            message,
        )
        .with_help(help)
    }

    /// Why, and the narrowest fix. A lost volume has the widest, so any other obstacle is told first.
    fn cause(&self) -> (String, String) {
        let first =
            self.waiting.iter().min_by_key(|(_, obstacle)| **obstacle == Obstacle::LostVolume);
        match first {
            Some((pod, obstacle)) => obstacle.explain(self.stage, *pod, self.end),
            None => ("nothing makes a bare pod again".into(), "run it in a Deployment".into()),
        }
    }
}
