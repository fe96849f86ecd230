//! Reads the history of the containers' usage from Prometheus.

mod endpoint;
mod options;
mod query;

use std::time::SystemTime;

use futures::{StreamExt, stream::FuturesUnordered};
use poolwright_core::{
    Result, Snapshot,
    steps::usage::{Reading, SeriesSelector, Tally, Window, windows},
};

pub use self::options::PrometheusOptions;
use self::{endpoint::Endpoint, query::Failure};
use crate::Cluster;

/// People's dashboards and alerts share the server.
const QUERIES_AT_ONCE: usize = 3;

/// A server to read usage from.
///
/// ```no_run
/// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
/// use poolwright_client::{Prometheus, PrometheusOptions, Scope, core::rightsize::rightsize};
/// let prometheus = Prometheus::new(&PrometheusOptions::new("monitoring/prometheus:9090"), Some(&cluster))?;
/// let mut snapshot = cluster.snapshot(Scope::EverythingWithUsage).await?;
/// prometheus.add_usage(&mut snapshot).await?;
/// println!("{}", rightsize(&snapshot, &Default::default())?.headline);
/// # Ok(()) }
/// ```
pub struct Prometheus {
    endpoint: Endpoint,
    selector: SeriesSelector,
    history: Option<String>,
}

impl Prometheus {
    /// Checks the options, and makes no request yet. Only a Service needs the cluster.
    pub fn new(options: &PrometheusOptions, cluster: Option<&Cluster>) -> Result<Self> {
        windows(options.history.as_deref(), SystemTime::now().into())?;
        let selector = SeriesSelector::new(&options.matchers)?;
        Ok(Self {
            endpoint: Endpoint::new(options, cluster)?,
            selector,
            history: options.history.clone(),
        })
    }

    /// Gives a snapshot a summary of its workloads' usage up to now, in place of any that it has.
    pub async fn add_usage(&self, snapshot: &mut Snapshot) -> Result<()> {
        let mut left = windows(self.history.as_deref(), SystemTime::now().into())?;
        let (mut tally, mut running) = (Tally::new(snapshot), FuturesUnordered::new());
        // The shortest window that has been too much for the server.
        let mut too_long = u32::MAX;
        loop {
            while running.len() < QUERIES_AT_ONCE
                && let Some(window) = left.pop()
            {
                match window.halves().filter(|_| window.hours() >= too_long) {
                    Some(halves) => left.extend(halves),
                    None => running.push(self.read(window)),
                }
            }
            match running.next().await {
                Some((_, Ok(reading))) => tally.add(&reading),
                Some((window, Err(Failure::TooLarge(error)))) => {
                    left.extend(window.halves().ok_or(error)?);
                    too_long = too_long.min(window.hours());
                }
                Some((_, Err(Failure::Passing(error) | Failure::Lasting(error)))) => {
                    return Err(error);
                }
                None => break,
            }
        }
        tally.finish().attach(snapshot);
        Ok(())
    }

    async fn read(&self, window: Window) -> (Window, Result<Reading<'_>, Failure>) {
        let mut reading = Reading::new(&self.selector, window);
        (window, self.endpoint.complete(&mut reading).await.map(|()| reading))
    }
}

impl std::fmt::Debug for Prometheus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.endpoint.name)
    }
}
