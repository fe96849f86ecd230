//! Work that runs on background threads, and tells a listener how it goes.

use std::{
    process,
    sync::{Arc, Mutex, PoisonError},
};

use poolwright_client::{Control, Error, ErrorKind, Result};
use poolwright_core::codes;
use serde_json::{Value, json};
use tokio::{
    runtime::{self, Runtime},
    sync::watch,
};
use tokio_util::sync::CancellationToken;
use tracing::instrument::WithSubscriber;

use crate::{
    Call, Handle, Spelling, log,
    message::{encode, internal, reply},
    operations::is_followed,
    token_callback::TokenCallback,
    work::Output,
};

/// A message from a job. The last may come with the handle that the job made.
pub type Event = (String, Option<Handle>);

/// A running [`Call`]. It goes on if this is dropped.
#[derive(Default)]
pub struct Job {
    control: Control,
    abandon: CancellationToken,
    tokens: watch::Sender<Option<String>>,
}

impl Job {
    /// Starts `call`. The listener is dropped after its last event, an `answer` or an `error`.
    pub fn start(call: Call, listener: impl Fn(Event) + Send + 'static) -> Self {
        let (job, outbox) = (Self::default(), Outbox::new(listener));
        let (progress, logs, questions) = (outbox.clone(), outbox.clone(), outbox.clone());
        let ask = move || questions.send(json!({ "token": null }));
        let tokens = TokenCallback::new(ask, job.tokens.subscribe());
        let spelling = call.spelling;
        let control = job.control.clone().spelling(spelling);
        let control = control.on_progress(move |event| progress.send(json!({ "progress": event })));
        let abandon = job.abandon.clone();
        let work = async move {
            if is_followed(&call.name) {
                return call.run(&control, tokens).await;
            }
            abandon.run_until_cancelled(call.run(&control, tokens)).await.unwrap_or_else(|| {
                Err(Error::new(
                    ErrorKind::Cancelled,
                    codes::CANCELLED,
                    "stopped before the work was done",
                ))
            })
        };
        match runtime() {
            Ok(runtime) => {
                // In a task of its own, so that even a panic ends in a reply.
                let work =
                    runtime.spawn(work.with_subscriber(log::to(move |line| logs.send(line))));
                runtime.spawn(async move {
                    outbox.close(work.await.map_err(internal).flatten(), spelling)
                });
            }
            Err(error) => outbox.close(Err(error), spelling),
        }
        job
    }

    /// Answers a `token` message, with `None` if the callback failed.
    pub fn give_token(&self, token: Option<String>) {
        self.tokens.send_replace(token);
    }

    /// Asks the job to stop. Its last event still comes.
    pub fn cancel(&self) {
        self.control.cancel();
        self.abandon.cancel();
    }
}

type Listener = Box<dyn Fn(Event) + Send>;

/// Lets go of the listener when the job ends, whoever still holds a clone: a Node process cannot
/// exit while a callback is held.
#[derive(Clone)]
struct Outbox(Arc<Mutex<Option<Listener>>>);

impl Outbox {
    fn new(listener: impl Fn(Event) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Some(Box::new(listener)))))
    }

    fn send(&self, message: Value) {
        if let Some(listener) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            listener((message.to_string(), None));
        }
    }

    fn close(self, outcome: Result<Output>, spelling: Spelling) {
        let last = match outcome {
            Ok(Output::Json(answer)) => (reply(Ok(answer), spelling), None),
            Ok(Output::Handle(handle)) => (reply(encode(&(), spelling), spelling), Some(handle)),
            Err(error) => (reply(Err(error), spelling), None),
        };
        if let Some(listener) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            listener(last);
        }
    }
}

/// The runtime of this process. A forked child has none of its parent's threads, so it starts its
/// own. None is ever shut down, which would wait for those threads.
fn runtime() -> Result<&'static Runtime> {
    static CURRENT: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, runtime)) = current.filter(|(owner, _)| *owner == process::id()) {
        return Ok(runtime);
    }
    poolwright_client::silence_caught_panics();
    let mut builder = runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("poolwright").thread_stack_size(8 << 20).enable_all();
    let runtime = &*Box::leak(Box::new(builder.build().map_err(internal)?));
    *current = Some((process::id(), runtime));
    Ok(runtime)
}
