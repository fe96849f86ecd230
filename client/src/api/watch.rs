//! kube's watcher, over the lean types.

use std::{borrow::Cow, fmt::Debug};

use futures::{StreamExt, stream::BoxStream};
use kube::{
    core::{DynamicResourceScope, ObjectMeta},
    runtime::watcher::{self, watcher},
};
use poolwright_core::snapshot::Object;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};

use super::{Api, Cause, Failure, Path, Query, backoff};

/// `Init`, an `InitApply` for each object and `InitDone`, whenever it lists; then the changes.
pub(crate) type Change<T> = watcher::Event<T>;

/// A lean object.
pub(crate) trait Watchable:
    Object + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<T: Object + Clone + Debug + DeserializeOwned + Send + Sync + 'static> Watchable for T {}

impl Api {
    /// Lists, then watches for ever. After an error it pauses and carries on by itself, from where
    /// it was if the server still can.
    pub fn watch<T: Watchable>(
        &self,
        path: &Path,
        query: &Query,
    ) -> BoxStream<'static, Result<Change<T>, Failure>> {
        let changes = match query.metadata_only {
            true => self.changes::<T, true>(path, query),
            false => self.changes::<T, false>(path, query),
        };
        let action = format!("watch {path}");
        futures::stream::unfold((changes, 0), move |(mut changes, failures)| {
            let action = action.clone();
            async move {
                if failures > 0 {
                    tokio::time::sleep(backoff(failures)).await;
                }
                let change = changes.next().await?;
                let failures = match change {
                    Err(_) => u32::saturating_add(failures, 1),
                    // It is sent before each try at listing, and so proves nothing.
                    Ok(Change::Init) => failures,
                    Ok(_) => 0,
                };
                let change = change.map_err(|error| Failure { action, cause: cause(error) });
                Some((change, (changes, failures)))
            }
        })
        .boxed()
    }

    fn changes<T: Watchable, const METADATA_ONLY: bool>(
        &self,
        path: &Path,
        query: &Query,
    ) -> BoxStream<'static, watcher::Result<Change<T>>> {
        let client = self.client.clone();
        let api: kube::Api<Watched<T, METADATA_ONLY>> = match &path.namespace {
            Some(namespace) => kube::Api::namespaced_with(client, namespace, path),
            None => kube::Api::all_with(client, path),
        };
        // Short watches, renewed without a list, are how a silent connection gets noticed.
        let config = watcher::Config {
            label_selector: query.labels.clone(),
            field_selector: query.fields.clone(),
            timeout: Some(self.timeout.as_secs().clamp(1, 290) as u32),
            page_size: Some(query.page_size),
            ..Default::default()
        };
        let unwrap = |change: Change<Watched<T, METADATA_ONLY>>| match change {
            Change::Init => Change::Init,
            Change::InitApply(watched) => Change::InitApply(watched.object),
            Change::InitDone => Change::InitDone,
            Change::Apply(watched) => Change::Apply(watched.object),
            Change::Delete(watched) => Change::Delete(watched.object),
        };
        watcher(api, config).map(move |change| change.map(unwrap)).boxed()
    }
}

fn cause(error: watcher::Error) -> Cause {
    use watcher::Error::*;
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
        WatchError(status) => Cause::Refused { status, retry_after: None },
        other => Cause::BadReply(other.to_string()),
    }
}

/// A lean object, with as much `ObjectMeta` as the watcher needs to resume.
#[derive(Clone, Debug)]
struct Watched<T, const METADATA_ONLY: bool> {
    meta: Box<ObjectMeta>,
    object: T,
}

impl<'de, T: Object + Deserialize<'de>, const M: bool> Deserialize<'de> for Watched<T, M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = T::deserialize(deserializer)?;
        let resource_version = Some(object.metadata().resource_version().into());
        Ok(Self { meta: Box::new(ObjectMeta { resource_version, ..Default::default() }), object })
    }
}

impl<T, const METADATA_ONLY: bool> kube::Resource for Watched<T, METADATA_ONLY> {
    type DynamicType = Path;
    type Scope = DynamicResourceScope;

    fn kind(path: &Path) -> Cow<'_, str> {
        path.plural.into()
    }

    fn group(path: &Path) -> Cow<'_, str> {
        path.group().into()
    }

    fn version(path: &Path) -> Cow<'_, str> {
        path.api_version.rsplit('/').next().unwrap_or_default().into()
    }

    fn plural(path: &Path) -> Cow<'_, str> {
        path.plural.into()
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
