//! Ends the surges whose evictor has gone away.

use std::{
    collections::HashSet,
    time::{Duration, SystemTime},
};

use futures::future::join_all;
use poolwright_core::{
    Result,
    snapshot::{Kind, Metadata},
    steps::{SurgeEnding, Write},
};

use super::{NAME, Webhook};
use crate::{api::Path, events::Notice};

const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Webhook {
    /// Runs until it is dropped.
    pub async fn keep_ending_surges(&self) {
        let mut refused = HashSet::new();
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if !self.is_ready() || self.dry_run {
                continue;
            }
            let was_refused = |pod: &Metadata| refused.contains(pod.uid());
            let endings = self.guard().abandoned(SystemTime::now(), &was_refused);
            let outcomes = join_all(endings.iter().map(|ending| self.end(ending))).await;
            refused = outcomes.into_iter().flatten().collect();
        }
    }

    /// Gives the pod's UID if it is still released.
    async fn end(&self, ending: &SurgeEnding) -> Option<String> {
        let (pod, outcome) = match ending {
            SurgeEnding::Finish(pod) => (pod, self.finish(pod).await),
            SurgeEnding::Cancel { pod, id, message, mark } => {
                (pod, self.cancel(pod, id, message, mark.as_ref()).await.map(|()| true))
            }
        };
        let has_ended = outcome.inspect_err(|error| self.status.failed(NAME, error));
        (!has_ended.unwrap_or(false)).then(|| pod.uid().into())
    }

    async fn finish(&self, pod: &Metadata) -> Result<bool> {
        let is_evicted = self.cluster.evict_if_allowed(pod).await?;
        if is_evicted {
            let message = "its replacement is available and its evictor has gone, so it is evicted";
            self.cluster.announce(&Notice::normal(Kind::Pod, pod, "SurgeFinished", message)).await;
            self.status.count_abandoned_surge("finished");
        }
        Ok(is_evicted)
    }

    async fn cancel(
        &self,
        pod: &Metadata,
        id: &str,
        why: &str,
        mark: Option<&Write>,
    ) -> Result<()> {
        if let Some(mark) = mark {
            // Without the mark, the next eviction is merely held again.
            let _ = self.cluster.api.write(&Path::object(Kind::Pod, pod), mark).await;
        }
        self.cluster.give_back_pods(id).await?;
        let message = format!("{why}, so the pod is given back to its ReplicaSet");
        self.cluster.announce(&Notice::warning(Kind::Pod, pod, "SurgeCancelled", &message)).await;
        self.status.count_abandoned_surge("cancelled");
        Ok(())
    }
}
