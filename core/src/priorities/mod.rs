//! The priority expander's ConfigMap, read as the cluster autoscaler reads it.
//!
//! Each operation takes a text (the bare `priorities`, a ConfigMap manifest, or a dump that holds
//! one), a [`Snapshot`](crate::Snapshot), or both. With both, the text gives the rules and the
//! snapshot gives the groups and the autoscaler.
//!
//! ```
//! use poolwright_core::priorities::{self, PrioritiesRequest};
//! let mut request = PrioritiesRequest::default();
//! request.text = Some("10: ['.*']\n50: ['.*spot.*']".into());
//! request.groups = vec!["on-demand-a".into(), "spot-a".into()];
//! assert_eq!(priorities::rank(None, &request)?.winners, ["spot-a"]);
//! assert!(priorities::lint(None, &request)?.findings.is_empty());
//! # Ok::<(), poolwright_core::Error>(())
//! ```

mod advice;
mod candidates;
mod change;
mod dialect;
mod diff;
mod edit;
mod editor;
mod input;
mod lint;
mod manifest;
mod pattern;
mod pool_pattern;
mod ranking;
mod rules;
mod setup;
mod text_edit;
mod tree;

pub use self::{
    change::PriorityChange,
    edit::{
        DEFAULT_PRIORITY, EditRequest, EditTextRequest, EditedPriorities, PriorityPreviewRequest,
        add, preview, remove,
    },
    input::{PrioritiesRequest, PriorityList, TextKind, show},
    lint::{PriorityLint, lint},
    pattern::quote_meta,
    pool_pattern::{PoolPattern, PoolPatternRequest, pattern_for},
    ranking::{PriorityRanking, RankedGroup, rank},
};
pub(crate) use self::{
    change::{RuleChange, change},
    edit::edit_cluster,
    ranking::pool_priorities,
    rules::is_empty,
    text_edit::TextEdit,
};
pub use crate::snapshot::autoscaler::PRIORITIES_NAME;
