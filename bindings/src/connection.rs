//! A cluster that stays on the native side between calls.

use std::process;

use poolwright_client::{Cluster, ConnectOptions, Result};
use serde_json::{Value, json};

use crate::token_callback::TokenCallback;

/// A cluster, and what it takes to connect to it again.
#[derive(Debug)]
pub struct Connection {
    cluster: Cluster,
    options: ConnectOptions,
    has_token_callback: bool,
    process: u32,
}

impl Connection {
    pub(crate) async fn open(
        mut options: ConnectOptions,
        callback: Option<TokenCallback>,
    ) -> Result<Self> {
        // No path has a line break or starts as JSON does, and every kubeconfig's text does one.
        let is_text = |it: &mut String| it.trim().contains('\n') || it.trim().starts_with('{');
        options.kubeconfig_text = options.kubeconfig.take_if(is_text);
        let has_token_callback = callback.is_some();
        let cluster = connect(&options, callback).await?;
        // A forked child must reach this cluster, even if the current context has changed since.
        options.context = cluster.context().map(String::from);
        Ok(Self { cluster, options, has_token_callback, process: process::id() })
    }

    /// Connects anew if the tokens must come through this job's listener, or in a forked child,
    /// which lacks the threads that carry its parent's requests.
    pub(crate) async fn cluster(&self, callback: TokenCallback) -> Result<Cluster> {
        if self.process == process::id() && !self.has_token_callback {
            return Ok(self.cluster.clone());
        }
        connect(&self.options, self.has_token_callback.then_some(callback)).await
    }

    pub(crate) fn address(&self) -> Value {
        json!({ "server": self.cluster.server(), "context": self.cluster.context() })
    }
}

async fn connect(options: &ConnectOptions, callback: Option<TokenCallback>) -> Result<Cluster> {
    match callback {
        Some(callback) => {
            Cluster::connect_with_token_callback(options, move || callback.clone().call()).await
        }
        None => Cluster::connect(options).await,
    }
}
