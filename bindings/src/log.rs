//! Turns what a job logs into messages, for the host language's own logging.

use std::fmt::{self, Write};

use serde_json::{Value, json};
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    layer::{Context, SubscriberExt},
};

pub(crate) fn to(send: impl Fn(Value) + Send + Sync + 'static) -> impl Subscriber + Send + Sync {
    // Only our own lines: those of the HTTP libraries can quote headers.
    let ours = Targets::new().with_target("poolwright", Level::INFO);
    tracing_subscriber::registry().with(Forward(send)).with(ours)
}

struct Forward<F>(F);

impl<S: Subscriber, F: Fn(Value) + 'static> Layer<S> for Forward<F> {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "info",
        };
        self.0(json!({ "log": { "level": level, "message": message } }));
    }
}
