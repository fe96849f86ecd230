//! Sending what a drain orders.

use std::time::Duration;

use poolwright_core::{
    Result, codes,
    snapshot::{Kind, Object, Workload},
    steps::{Eviction, Operation, Order, Reply, Surge},
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::{
    Cluster,
    api::{CONFLICT_RETRIES, Call, Edited, Failure, Path, Query, backoff},
};

const SURGE_POLL: Duration = Duration::from_millis(250);

impl Cluster {
    /// An error ends the drain; whatever concerns only one pod or workload is a [`Reply`].
    pub(super) async fn obey(&self, order: &Order, operation: &Operation) -> Result<Reply> {
        let surge_step = match order {
            Order::Cordon(node) => {
                return self.cordon_node(node, operation, true).await.map(|_| Reply::Done);
            }
            Order::Evict(eviction) => return Ok(self.evict(eviction).await),
            Order::Recount(key, kind) => return Ok(self.recount(*kind, key.place()).await),
            Order::Raise(key) => self.raise(key.place(), operation).await,
            Order::Mark(_, pod) => {
                let path = Path::object(Kind::Pod, pod.metadata());
                match self.api.write(&path, &Surge::mark(pod)).await {
                    Err(failure) if !failure.is_not_found() => Err(failure.into()),
                    _ => Ok(Reply::Done),
                }
            }
            Order::Lower(key, available) => self.lower(key.place(), *available).await,
        };
        // What the server answers in passing has been tried again already.
        Ok(surge_step.unwrap_or_else(|error| match error.code() {
            codes::FORBIDDEN | codes::API_ERROR => Reply::Refused(error.to_string()),
            _ => Reply::Later(error.to_string(), Duration::from_secs(1)),
        }))
    }

    async fn evict(&self, eviction: &Eviction) -> Reply {
        let Eviction { namespace, name, uid, tries, .. } = eviction;
        let path = Path::of(Kind::Pod).within(namespace).named(name).sub("eviction");
        let body = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": { "name": name, "namespace": namespace },
            "deleteOptions": { "preconditions": { "uid": uid } },
        });
        match self.api.send_once::<IgnoredAny>(Call::create(&path, &body)).await {
            Ok(_) => Reply::Done,
            Err(failure) => setback(failure, *tries),
        }
    }

    /// Lists rather than gets, which takes no permission that the plan did not.
    async fn recount(&self, kind: Kind, (namespace, name): (&str, &str)) -> Reply {
        let query = Query { fields: Some(format!("metadata.name={name}")), ..Query::default() };
        match self.api.list::<Value>(&Path::of(kind).within(namespace), &query).await {
            Ok(found) => {
                let replicas =
                    found.first().and_then(|workload| workload["spec"]["replicas"].as_u64());
                replicas.map_or(Reply::Moot, |replicas| Reply::Replicas(replicas as usize))
            }
            Err(failure) => setback(failure, 1),
        }
    }

    async fn raise(&self, (namespace, name): (&str, &str), operation: &Operation) -> Result<Reply> {
        let (path, mut is_raised) = (deployment(namespace, name), false);
        let decide = |found: &Workload| {
            is_raised = Surge::is_raised(found);
            Ok(Surge::raise(found, operation))
        };
        let edited = self.api.edit(&path, None, CONFLICT_RETRIES, decide).await?;
        Ok(if edited == Edited::Written || is_raised { Reply::Done } else { Reply::Moot })
    }

    pub(super) async fn lower(
        &self,
        (namespace, name): (&str, &str),
        available: i32,
    ) -> Result<Reply> {
        let (path, mut is_raised, mut is_single) = (deployment(namespace, name), false, false);
        let decide = |found: &Workload| {
            (is_raised, is_single) = (Surge::is_raised(found), Surge::is_single(found));
            Ok(Surge::lower(found, available))
        };
        Ok(match self.api.edit(&path, None, CONFLICT_RETRIES, decide).await? {
            Edited::Unchanged if is_raised => Reply::Later(String::new(), SURGE_POLL),
            Edited::Gone => Reply::Moot,
            _ if is_raised || is_single => Reply::Done,
            _ => Reply::Moot,
        })
    }
}

fn deployment(namespace: &str, name: &str) -> Path {
    Path::of(Kind::Deployment).within(namespace).named(name)
}

fn setback(failure: Failure, tries: u32) -> Reply {
    if failure.is_not_found() {
        return Reply::Moot;
    }
    // A conflict is another pod of that name, or a race at the budget. The watch will tell which.
    let may_pass = failure.is_transient()
        || failure.is_conflict()
        || failure.is(401)
        || failure.has_cause("NamespaceTerminating");
    // The server asks for 10 s while a budget's status lags, which the next event mends.
    let asked = failure.retry_after().filter(|_| !failure.has_cause("DisruptionBudget"));
    let reason = poolwright_core::Error::from(failure).to_string();
    match may_pass {
        true => Reply::Later(reason, asked.unwrap_or_default() + backoff(tries)),
        false => Reply::Refused(reason),
    }
}
