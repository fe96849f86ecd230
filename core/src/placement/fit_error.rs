//! Why a node refuses a pod.

use std::fmt;

use super::profile::PodProfile;

/// One way in which a rule refuses a node. In its texts, `$1` and `$2` are the error's subjects.
pub(crate) struct Reason {
    /// The stable name that `fit` reports.
    pub name: &'static str,
    /// The words of the scheduler's own events, which operators search for.
    pub wording: &'static str,
    /// What would get the pod onto a migration's target.
    pub remedy: &'static str,
    /// What `blockers` says holds the pod's node, and what would free it.
    pub blame: &'static str,
    pub relief: &'static str,
    /// Whether taking other pods off the node might get the pod past it.
    pub yields_to_preemption: bool,
    /// Whether all the nodes of a pool and zone that have the same taints refuse alike. It is given
    /// the first subject, and a test for the labels in which they differ.
    pub is_shared: fn(&PodProfile<'_>, &str, Varies<'_>) -> bool,
}

pub(crate) type Varies<'a> = &'a dyn Fn(&str) -> bool;
pub(crate) type Verdict<'a> = Result<(), FitError<'a>>;

/// The refusal of the first rule that fails.
#[derive(Clone, Copy)]
pub(crate) struct FitError<'a> {
    pub reason: &'static Reason,
    /// What it is about, such as a resource, a topology key, or a taint's key and value.
    pub subjects: [&'a str; 2],
    pub(super) stage: u8,
}

impl Reason {
    pub fn about<'a>(&'static self, subject: &'a str) -> FitError<'a> {
        FitError { reason: self, subjects: [subject, ""], stage: 0 }
    }

    pub fn error(&'static self) -> FitError<'static> {
        self.about("")
    }
}

impl<'a> FitError<'a> {
    pub fn and(self, second: &'a str) -> Self {
        Self { subjects: [self.subjects[0], second], ..self }
    }

    pub fn is(self, reason: &'static Reason) -> bool {
        std::ptr::eq(self.reason, reason)
    }

    /// How far through the rules the pod got.
    pub fn stage(self) -> u8 {
        self.stage
    }

    pub fn remedy(self) -> String {
        self.fill(self.reason.remedy)
    }

    fn fill(self, text: &str) -> String {
        text.replace("$2", self.subjects[1]).replace("$1", self.subjects[0])
    }
}

impl PartialEq for FitError<'_> {
    fn eq(&self, other: &Self) -> bool {
        // Most subjects are empty, and memcmp is slow on the address that an empty string has.
        let is_same = |(ours, theirs): (&str, &str)| {
            ours.len() == theirs.len() && (ours.is_empty() || ours == theirs)
        };
        self.is(other.reason) && self.subjects.into_iter().zip(other.subjects).all(is_same)
    }
}

impl fmt::Display for FitError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fill(self.reason.wording))
    }
}

/// How many nodes refuse a pod for each reason.
#[derive(Default)]
pub(crate) struct Diagnosis<'a>(Vec<(FitError<'a>, usize)>);

impl<'a> Diagnosis<'a> {
    pub fn add(&mut self, fit_error: FitError<'a>, nodes: usize) {
        match self.0.iter_mut().find(|(known, _)| *known == fit_error) {
            Some((_, count)) => *count += nodes,
            None if nodes > 0 => self.0.push((fit_error, nodes)),
            None => {}
        }
    }

    /// The scheduler's summary: `0/3 nodes are available: 3 Insufficient cpu`.
    pub fn summary(&self, total: usize) -> String {
        let refused: usize = self.0.iter().map(|(_, count)| count).sum();
        let mut reasons: Vec<_> = self.0.iter().map(|(why, n)| format!("{n} {why}")).collect();
        reasons.sort();
        let colon = if reasons.is_empty() { "" } else { ": " };
        let available = total.saturating_sub(refused);
        format!("{available}/{total} nodes are available{colon}{}", reasons.join(", "))
    }
}
