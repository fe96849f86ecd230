//! The verdict in a line, and the rules that it follows.

use super::{
    causes::price,
    report::{AutoscalerSettings, BlockersReport, FlagSource, ScaleDownState},
};
use crate::{Snapshot, diagnostics::counted, snapshot::Kind};

impl ScaleDownState {
    /// Its name, as in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Removable => "removable",
            Self::Held => "held",
            Self::Busy => "busy",
            Self::Leaving => "leaving",
            Self::Unknown => "unknown",
            Self::Unmanaged => "unmanaged",
            Self::Replaceable => "replaceable",
        }
    }
}

/// Such as `9 nodes: 3 removable ($293 a month), 1 held ($97.82 a month), 5 busy`.
pub(super) fn headline(report: &BlockersReport, snapshot: &Snapshot) -> String {
    use ScaleDownState::*;
    let all = counted(report.nodes.len(), "node");
    if !snapshot.has_all_pods() {
        return format!("{all}: unknown, as {}", lack_of_pods(snapshot));
    }
    let describe = |state: ScaleDownState| {
        let nodes = report.nodes.iter().filter(|node| node.state == state);
        let unpriced = nodes.clone().filter(|node| node.monthly.is_none()).count();
        let count = nodes.count();
        let price = match state {
            Removable => price(report.removable_monthly, count, unpriced),
            Held => price(report.held_monthly, count, unpriced),
            Replaceable => price(report.replaceable_monthly, count, unpriced)
                .map(|price| format!("saving {price}")),
            _ => None,
        };
        let price = price.map(|price| format!(" ({price})")).unwrap_or_default();
        (count > 0 || matches!(state, Removable | Held))
            .then(|| format!("{count} {}{price}", state.name()))
    };
    let parts = [Removable, Replaceable, Held, Busy, Leaving, Unknown, Unmanaged]
        .into_iter()
        .filter_map(describe);
    format!("{all}: {}", Vec::from_iter(parts).join(", "))
}

pub(super) fn lack_of_pods(snapshot: &Snapshot) -> &'static str {
    if snapshot.has(Kind::Pod) { "the input lacks some pods" } else { "the input holds no pods" }
}

/// Whose rules were followed.
pub(super) fn rules(autoscaler: &AutoscalerSettings, snapshot: &Snapshot) -> Vec<String> {
    let (karpenters, others): (Vec<_>, Vec<_>) =
        snapshot.nodes.iter().partition(|node| node.is_karpenter());
    let mut notes = Vec::new();
    if !karpenters.is_empty() {
        notes.push(format!(
            "Rules of Karpenter 1.14, for its {}.",
            counted(karpenters.len(), "node")
        ));
    }
    if karpenters.is_empty() || others.iter().any(|node| node.unscaled_role().is_none()) {
        notes.push(autoscaler.describe());
    }
    notes
}

impl AutoscalerSettings {
    fn describe(&self) -> String {
        let assumed = if self.version_assumed { " (assumed)" } else { "" };
        let source = match (&self.object, self.provider) {
            (Some(object), _) => format!("the flags of {object}"),
            (None, Some(provider)) => {
                format!("{provider}'s defaults, as {provider} is taken to run it")
            }
            (None, None) => "its default flags, as no Deployment of it was found".into(),
        };
        let mut text =
            format!("Rules of cluster autoscaler {}{assumed}, with {source}", self.version);
        for (source, lead) in [
            (FlagSource::Cluster, ":"),
            (FlagSource::Provider, ":"),
            (FlagSource::Given, "; given:"),
        ] {
            let flags = self.flags.iter().filter(|flag| flag.source == source);
            let flags: String =
                flags.map(|flag| format!(" --{}={}", flag.name, flag.value)).collect();
            if !flags.is_empty() {
                text.extend([lead, &flags]);
            }
        }
        text
    }
}
