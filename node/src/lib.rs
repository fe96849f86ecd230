//! Passes JSON text between the Node package and `poolwright-bindings`.

use napi::{
    Result,
    bindgen_prelude::{FnArgs, Function, Uint8Array},
    threadsafe_function::ThreadsafeFunctionCallMode,
};
use napi_derive::napi;
use poolwright_bindings::{self as bindings, Call, in_javascript};

/// Runs an operation that needs only its request.
#[napi(catch_unwind)]
pub fn call(name: String, request: String) -> String {
    bindings::reply(bindings::call_pure(&name, &request, in_javascript), in_javascript)
}

/// A snapshot or a connection.
#[napi]
pub struct Handle {
    inner: Option<bindings::Handle>,
}

#[napi]
impl Handle {
    /// Lets go now, since the garbage collector cannot tell how large a snapshot is.
    #[napi]
    pub fn free(&mut self) {
        self.inner = None;
    }
}

/// Work that runs in the background.
#[napi]
pub struct Job {
    inner: bindings::Job,
}

#[napi]
impl Job {
    /// Answers the job's request for a token.
    #[napi]
    pub fn give_token(&self, token: Option<String>) {
        self.inner.give_token(token);
    }

    /// Asks the job to stop.
    #[napi]
    pub fn cancel(&self) {
        self.inner.cancel();
    }
}

/// Starts a job, which keeps the process alive until `listener` has had its last event.
#[napi(catch_unwind)]
pub fn start(
    receiver: Option<&Handle>,
    name: String,
    request: String,
    sources: Vec<Uint8Array>,
    listener: Function<FnArgs<(String, Option<Handle>)>, ()>,
) -> Result<Job> {
    let listener = listener.build_threadsafe_function().build()?;
    let receiver = receiver.and_then(|handle| handle.inner.clone());
    let sources = sources.iter().map(|source| source.to_vec()).collect();
    let call = Call { receiver, name, request, sources, spelling: in_javascript };
    let inner = bindings::Job::start(call, move |(message, handle)| {
        let event = (message, handle.map(|handle| Handle { inner: Some(handle) }));
        listener.call(FnArgs::from(event), ThreadsafeFunctionCallMode::NonBlocking);
    });
    Ok(Job { inner })
}
