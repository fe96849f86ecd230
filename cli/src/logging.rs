//! Logs, on stderr.

use tracing::Level;
use tracing_subscriber::{
    Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};

/// Who reads the log.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Style {
    /// A person running one command: warnings, with no timestamps.
    #[value(skip)]
    Terminal,
    /// Lines of text
    Text,
    /// One JSON object a line
    Json,
}

/// Starts logging; only the first call counts. Libraries stay silent: they may quote credentials.
pub fn start(style: Style, verbosity: u8) {
    // A controller logs what it does even without `-v`.
    let verbosity = if style == Style::Terminal { verbosity } else { verbosity.saturating_add(1) };
    let level = match verbosity {
        0 => Level::WARN,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let layer = fmt::layer().with_writer(std::io::stderr).with_ansi(false).with_target(false);
    // Reporting a closed stderr would write to it again, and panic.
    let layer = layer.log_internal_errors(false);
    let layer = match style {
        Style::Terminal => layer.without_time().boxed(),
        Style::Text => layer.boxed(),
        Style::Json => layer.json().flatten_event(true).boxed(),
    };
    let ours = Targets::new().with_target("poolwright", level);
    let _ = tracing_subscriber::registry().with(layer).with(ours).try_init();
}
