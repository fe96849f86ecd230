//! The boundary between poolwright and its Python, Node and Wasm packages.
//!
//! `operations.rs` holds the one table of operations. The packages' functions and types are
//! generated from it (see `tools/generate`), and their native halves only pass JSON text: a request
//! in, and a message out, which is an object with one of these keys.
//!
//! | Key | Holds |
//! |---|---|
//! | `answer` | What the operation returned |
//! | `error` | Why it failed |
//! | `progress` | An event of a job that is still running |
//! | `log` | The `level` and `message` of a line that a running job logged |
//! | `token` | Nothing. The job waits for `Job::give_token` |

#[cfg(feature = "client")]
mod connection;
#[cfg(feature = "client")]
mod description;
#[cfg(feature = "client")]
mod job;
#[cfg(feature = "client")]
mod log;
mod message;
mod operations;
mod primitives;
mod spelling;
mod table;
#[cfg(feature = "client")]
mod token_callback;
#[cfg(feature = "client")]
mod work;

pub use poolwright_core::steps::{Form, Mention, Spelling};

#[cfg(feature = "client")]
pub use crate::description::Description;
#[cfg(feature = "client")]
pub use crate::description::Receiver;
#[cfg(feature = "client")]
pub use crate::job::Event;
#[cfg(feature = "client")]
pub use crate::job::Job;
#[cfg(feature = "client")]
pub use crate::operations::describe;
#[cfg(feature = "client")]
pub use crate::work::Call;
#[cfg(feature = "client")]
pub use crate::work::Handle;
pub use crate::{
    message::{decode, reply},
    operations::{call_priorities, call_pure, call_snapshot},
    spelling::{in_javascript, in_python},
};
