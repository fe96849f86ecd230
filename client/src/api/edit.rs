//! Read, decide, write; and after a conflict, all three again.

use poolwright_core::{Result, steps::Write};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Api, Call, Failure, Path, backoff};

/// Enough for dozens of writers at one object, each of which wins in its turn.
pub(crate) const CONFLICT_RETRIES: u32 = 50;

/// How an edit ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Edited {
    Written,
    /// There was nothing to write, or a write whose reply was lost had gone through.
    Unchanged,
    Gone,
}

impl Api {
    /// Sends one write to the object at `path`.
    pub async fn write(&self, path: &Path, write: &Write) -> Result<(), Failure> {
        let collection = Path { name: None, ..path.clone() };
        let call = match write {
            Write::Create(object) => Call::create(&collection, object),
            Write::Patch(patch) => Call::merge(path, patch),
            Write::StrategicPatch(patch) => Call::strategic_merge(path, patch),
            Write::Delete(version) => return self.delete(path, version).await,
        };
        self.send::<IgnoredAny>(call.metadata_only()).await.map(drop)
    }

    /// Writes what `decide` makes of an object: of `known` first, and of a fresh read after that.
    pub async fn edit<T: DeserializeOwned>(
        &self,
        path: &Path,
        mut known: Option<&T>,
        retries: u32,
        mut decide: impl FnMut(&T) -> Result<Option<Write>>,
    ) -> Result<Edited> {
        let whole = Path { subresource: None, ..path.clone() };
        let mut conflicts = 0;
        loop {
            let write = match known.take() {
                Some(object) => decide(object)?,
                None => match self.get(&whole).await? {
                    Some(object) => decide(&object)?,
                    None => return Ok(Edited::Gone),
                },
            };
            let Some(write) = write else { return Ok(Edited::Unchanged) };
            match self.write(path, &write).await {
                Ok(()) => return Ok(Edited::Written),
                Err(failure) if failure.is_not_found() => return Ok(Edited::Gone),
                Err(failure) if failure.is_conflict() && conflicts < retries => conflicts += 1,
                Err(failure) => return Err(failure.into()),
            }
            pause_after(conflicts).await;
        }
    }
}

/// Spreads out writers that collide.
pub(crate) async fn pause_after(conflicts: u32) {
    tokio::time::sleep(backoff(conflicts.min(4))).await;
}
