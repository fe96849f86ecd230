//! Asks the host language for a token. Its own function so runs on the caller's thread or loop.

use std::sync::Arc;

use tokio::sync::watch;

/// Asks a job's listener for a token, and waits for `Job::give_token`.
#[derive(Clone)]
pub(crate) struct TokenCallback {
    ask: Arc<dyn Fn() + Send + Sync>,
    answers: watch::Receiver<Option<String>>,
}

impl TokenCallback {
    pub fn new(
        ask: impl Fn() + Send + Sync + 'static,
        answers: watch::Receiver<Option<String>>,
    ) -> Self {
        Self { ask: Arc::new(ask), answers }
    }

    pub async fn call(mut self) -> Result<String, &'static str> {
        self.answers.mark_unchanged();
        (self.ask)();
        self.answers.changed().await.map_err(|_| "its caller has gone")?;
        self.answers.borrow().clone().ok_or("it gave no token")
    }
}
