//! The priority expander's ConfigMap, read as the cluster autoscaler reads it.
//!
//! Each operation takes a text (the bare `priorities`, a ConfigMap manifest, a dump that holds
//! one, or the values of the autoscaler's Helm chart), a [`Snapshot`](crate::Snapshot), or both.
//! With both, the text gives the rules and the snapshot gives the groups and the autoscaler.
//!
//! ```
//! use poolwright_core::priorities::{self, PrioritiesRequest};
//! let request = PrioritiesRequest::default()
//!     .text("10: ['.*']\n50: ['.*spot.*']")
//!     .groups(["on-demand-a", "spot-a"]);
//! assert_eq!(priorities::rank(None, &request)?.winners, ["spot-a"]);
//! assert!(priorities::lint(None, &request)?.findings.is_empty());
//! # Ok::<(), poolwright_core::Error>(())
//! ```

mod candidates;
mod cluster_checks;
mod edit;
mod embedded;
mod helm_values;
mod input;
mod line_diff;
mod lint;
mod manifest;
mod messages;
mod own_snapshot;
mod pattern;
mod pool_pattern;
mod ranking;
mod rules;
mod show;
mod to_manifest;
mod yaml;

pub(crate) use self::cluster_checks::owning_tool;
pub use self::{
    edit::{
        DEFAULT_PRIORITY, EditRequest, EditTextRequest, EditedPriorities, PriorityChange,
        PriorityPreviewRequest, add, preview, remove,
    },
    input::{PrioritiesRequest, TextKind},
    lint::{PriorityLint, lint},
    pattern::quote_meta,
    pool_pattern::{PoolPattern, PoolPatternRequest, pattern_for},
    ranking::{PriorityRanking, RankedGroup, rank},
    show::{PriorityList, show},
    to_manifest::{ManifestRequest, to_manifest},
};
pub(crate) use self::{
    edit::{RuleChange, RuleDiff, TextEdit, change, edit_cluster, is_rule_for, rules_in},
    ranking::pool_priorities,
    rules::is_empty,
};
pub use crate::snapshot::autoscaler::PRIORITIES_NAME;
