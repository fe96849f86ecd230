//! Following and stopping a long operation.

use std::{fmt, sync::Arc};

use poolwright_core::{
    Error, ErrorKind, Result, Text, codes,
    migration::PodCounts,
    steps::{Mention, Spelling},
};
use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

/// What a [`Progress`] event reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// The priority ConfigMap was edited.
    Prioritized,
    /// A node was cordoned.
    Cordoned,
    /// A node was uncordoned.
    Uncordoned,
    /// A Deployment's replacement was started before its old pod goes.
    Surged,
    /// A pod's eviction was accepted.
    Evicted,
    /// Nothing has moved for a while, or another run has the turn; the message says why.
    Waiting,
    /// A node has no more pods to move.
    Drained,
    /// An object was put back as it was.
    Restored,
    /// A page of prices was read.
    Fetched,
    /// An object was changed in some other way.
    Changed,
    /// Placeholder pods are waiting for new nodes; `done` of them have one.
    Reserving,
    /// The first replacement is Ready, and is watched before any other pod is moved.
    Soaking,
    /// A replacement has become Ready.
    Ready,
    /// Something is amiss, and the operation goes on. It is among the result's findings too.
    Warning,
}

/// One event in a long operation.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Progress {
    /// What happened.
    pub step: Step,
    /// The object that it happened to, such as `Node a`.
    pub object: String,
    /// The event in words.
    pub message: String,
    /// How many steps of this sort are done.
    pub done: usize,
    /// How many are expected; 0 if there is no telling.
    pub total: usize,
    /// Where the pods stand, during a migration or a rollback.
    pub pods: Option<PodCounts>,
}

/// Lets a caller follow and cancel an operation. Clones control the same one.
///
/// ```
/// let control = poolwright_client::Control::default().on_progress(|p| eprintln!("{}", p.message));
/// control.clone().cancel();
/// assert!(control.is_cancelled());
/// ```
#[derive(Clone, Default)]
pub struct Control {
    token: CancellationToken,
    listener: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    spelling: Option<Spelling>,
}

impl Control {
    /// Calls `listener` at each event. The operation waits for it, so it should be quick.
    pub fn on_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Spells the options in events and logs for another front end than Rust.
    #[doc(hidden)]
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self { spelling: Some(spelling), ..self }
    }

    /// One that is cancelled with this one, but can be cancelled alone.
    pub(crate) fn child(&self) -> Self {
        Self { token: self.token.child_token(), ..self.clone() }
    }

    pub(crate) fn spell(&self, text: &Text) -> String {
        text.spelt(self.spelling.unwrap_or(Mention::in_rust))
    }

    /// Stops the operation at once. What it did is recorded, and running it again carries on.
    pub fn cancel(&self) {
        self.token.cancel();
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.token.is_cancelled()
    }

    pub(crate) async fn cancelled(&self) {
        self.token.cancelled().await;
    }

    /// Runs `work`, dropping it if cancelled. That is safe because each write stands alone.
    pub(crate) async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.cancelled() => Err(cancelled()),
            outcome = work => outcome,
        }
    }

    pub(crate) fn report_change(&self, object: String, count: (usize, usize)) {
        let message = format!("changed {object}");
        self.report(Step::Changed, object, message, count);
    }

    /// `count` is what is done, and out of how many.
    pub(crate) fn report(
        &self,
        step: Step,
        object: String,
        message: String,
        count: (usize, usize),
    ) {
        self.send(Progress { step, object, message, done: count.0, total: count.1, pods: None });
    }

    /// The message may mention options, as a [`Text`] does.
    pub(crate) fn send(&self, progress: Progress) {
        if let Some(listener) = &self.listener {
            listener(Progress { message: self.spell(&progress.message.into()), ..progress });
        }
    }
}

pub(crate) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, codes::CANCELLED, "stopped before the work was done")
        .with_help("run the same command again to carry on")
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control")
            .field("is_cancelled", &self.is_cancelled())
            .finish_non_exhaustive()
    }
}
