//! The rules that the autoscaler goes by.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::input::{Input, PrioritiesRequest};
use crate::{Finding, Result, Snapshot};

/// The rules that the autoscaler goes by.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriorityList {
    /// The patterns at each priority that has any.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    pub priorities: BTreeMap<i64, Vec<String>>,
    /// Where the text is missing, or is read differently by different versions.
    pub findings: Vec<Finding>,
}

/// The rules that the autoscaler goes by. Priorities that it would refuse are an error.
///
/// ```
/// use poolwright_core::priorities::{PrioritiesRequest, show};
/// let request = PrioritiesRequest::default().text("10: [.*]\n50: [.*spot.*]");
/// assert_eq!(show(None, &request)?.priorities[&50], [".*spot.*"]);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn show(snapshot: Option<&Snapshot>, request: &PrioritiesRequest) -> Result<PriorityList> {
    let input = Input::of(snapshot, request)?;
    input.require_valid()?;
    let mut priorities = BTreeMap::<_, Vec<_>>::new();
    for rule in input.rules.all() {
        priorities.entry(rule.priority).or_default().push(rule.pattern.clone());
    }
    Ok(PriorityList { priorities, findings: input.findings(Vec::new()) })
}
