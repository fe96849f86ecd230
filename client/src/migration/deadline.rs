//! One time limit for the whole of a migration.

use std::time::Duration;

use poolwright_core::{Result, steps::timed_out};
use tokio::time::{Instant, timeout_at};

/// When time runs out, and how much there was. `None` for no limit.
pub(super) struct Deadline(Option<(Instant, Duration)>);

impl Deadline {
    pub fn new(limit: Option<Duration>) -> Self {
        Self(limit.and_then(|limit| Some((Instant::now().checked_add(limit)?, limit))))
    }

    /// The result of `work`, or `None` if time ran out first.
    pub async fn within<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        match self.0 {
            Some((at, _)) => timeout_at(at, work).await.ok(),
            None => Some(work.await),
        }
    }

    pub async fn bound<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.0.map_or(Duration::MAX, |(_, limit)| limit);
        self.within(work).await.unwrap_or_else(|| Err(timed_out(limit)))
    }
}
