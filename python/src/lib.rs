//! `poolwright._native`: passes JSON text between the Python package and `poolwright-bindings`.

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::{
        sync::{Mutex, PoisonError, mpsc},
        time::Duration,
    };

    use poolwright_bindings::{self as bindings, Call, Event, in_python};
    use pyo3::{prelude::*, pybacked::PyBackedBytes};

    /// How long a wait lasts before Python gets the chance to handle a signal.
    const TICK: Duration = Duration::from_millis(50);

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs an operation that needs only its request.
    #[pyfunction]
    fn call(py: Python<'_>, name: &str, request: &str) -> String {
        py.detach(|| bindings::reply(bindings::call_pure(name, request, in_python), in_python))
    }

    /// A snapshot or a connection.
    #[pyclass(frozen, module = "poolwright._native")]
    struct Handle(bindings::Handle);

    /// Work that runs in the background.
    #[pyclass(frozen, module = "poolwright._native")]
    struct Job {
        job: bindings::Job,
        events: Mutex<mpsc::Receiver<Event>>,
    }

    #[pymethods]
    impl Job {
        #[new]
        fn new(
            receiver: Option<&Handle>,
            name: String,
            request: String,
            sources: Vec<PyBackedBytes>,
        ) -> Self {
            let receiver = receiver.map(|handle| handle.0.clone());
            let sources = sources.iter().map(|source| source.to_vec()).collect();
            let (sender, events) = mpsc::channel();
            let call = Call { receiver, name, request, sources, spelling: in_python };
            let job = bindings::Job::start(call, move |event| drop(sender.send(event)));
            Self { job, events: Mutex::new(events) }
        }

        /// Waits a moment for events. Gives `None` once the job has ended and none are left.
        fn poll(&self, py: Python<'_>) -> Option<Vec<(String, Option<Handle>)>> {
            py.detach(|| {
                let events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
                let first = match events.recv_timeout(TICK) {
                    Err(mpsc::RecvTimeoutError::Disconnected) => return None,
                    first => first.ok(),
                };
                let waiting = first.into_iter().chain(events.try_iter());
                Some(waiting.map(|(message, handle)| (message, handle.map(Handle))).collect())
            })
        }

        /// Answers the job's request for a token.
        fn give_token(&self, token: Option<String>) {
            self.job.give_token(token);
        }

        /// Asks the job to stop.
        fn cancel(&self) {
            self.job.cancel();
        }
    }
}
