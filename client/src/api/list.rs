//! Paged lists.

use serde::{Deserialize, de::DeserializeOwned};

use super::{Api, Call, Cause, Failure, Path, path::escape};

const RESTARTS: u32 = 8;

/// Which objects to list or watch, and how much of each.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub page_size: u32,
    pub metadata_only: bool,
}

impl Default for Query {
    fn default() -> Self {
        Self { labels: None, fields: None, page_size: 500, metadata_only: false }
    }
}

/// A step of a paged list.
pub(crate) enum Page<'a> {
    /// One page, as the server wrote it.
    Json(&'a [u8]),
    /// The server has forgotten the list. Drop the pages so far; it starts again.
    Restart,
}

impl Api {
    /// Every object that `query` selects.
    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &Path,
        query: &Query,
    ) -> Result<Vec<T>, Failure> {
        #[derive(Deserialize)]
        struct List<T> {
            items: Option<Vec<T>>,
        }
        let mut all = Vec::new();
        self.pages(path, query, |page| {
            match page {
                Page::Json(json) => {
                    let list: List<T> = serde_json::from_slice(json).map_err(|e| e.to_string())?;
                    all.extend(list.items.unwrap_or_default());
                }
                Page::Restart => all.clear(),
            }
            Ok(())
        })
        .await?;
        Ok(all)
    }

    /// As [`list`](Self::list), for objects that we can only have made if we may list them.
    pub async fn list_if_allowed<T: DeserializeOwned>(
        &self,
        path: &Path,
        query: &Query,
    ) -> Result<Vec<T>, Failure> {
        match self.list(path, query).await {
            Err(failure) if failure.is(403) || failure.is_not_found() => Ok(Vec::new()),
            outcome => outcome,
        }
    }

    /// Hands each page to `take`, so that only one is held at a time.
    pub async fn pages(
        &self,
        path: &Path,
        query: &Query,
        mut take: impl FnMut(Page<'_>) -> Result<(), String>,
    ) -> Result<(), Failure> {
        #[derive(Deserialize)]
        struct List {
            metadata: Position,
        }
        #[derive(Deserialize)]
        struct Position {
            r#continue: Option<String>,
        }
        let mut token = None;
        let mut restarts = 0;
        loop {
            let call = list_call(path, query, &token);
            let bad_reply = |reason| call.failed(Cause::BadReply(reason));
            match self.fetch(&call).await {
                Ok(json) => {
                    token =
                        call.parse::<List>(&json)?.metadata.r#continue.filter(|t| !t.is_empty());
                    take(Page::Json(&json)).map_err(bad_reply)?;
                    if token.is_none() {
                        return Ok(());
                    }
                }
                Err(failure) if failure.is(410) && restarts < RESTARTS => {
                    token = None;
                    restarts += 1;
                    take(Page::Restart).map_err(bad_reply)?;
                }
                Err(failure) => return Err(failure),
            }
        }
    }
}

fn list_call<'a>(path: &'a Path, query: &Query, token: &Option<String>) -> Call<'a> {
    let mut call =
        Call { verb: "list", query: format!("limit={}", query.page_size), ..Call::get(path) };
    for (name, value) in
        [("labelSelector", &query.labels), ("fieldSelector", &query.fields), ("continue", token)]
    {
        if let Some(value) = value {
            call.query += &format!("&{name}={}", escape(value));
        }
    }
    if query.metadata_only {
        call.accept =
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
    }
    call
}
