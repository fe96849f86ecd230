//! The signals that ask a command to clean up and stop.

use std::sync::atomic::AtomicBool;

/// Whether one of them has cancelled the command.
pub static HAS_CANCELLED: AtomicBool = AtomicBool::new(false);

/// Resolves at Ctrl-C, SIGTERM or SIGHUP. It starts listening at once, rather than when awaited.
#[cfg(unix)]
pub fn stop_signal() -> impl Future<Output = ()> {
    use std::{future::poll_fn, task::Poll};

    use tokio::signal::unix::{SignalKind, signal};

    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    if !is_hangup_ignored() {
        kinds.push(SignalKind::hangup());
    }
    let mut signals: Vec<_> = kinds.into_iter().filter_map(|kind| signal(kind).ok()).collect();
    poll_fn(move |context| {
        let has_come = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if has_come { Poll::Ready(()) } else { Poll::Pending }
    })
}

/// Whether the process runs under `nohup`, whose purpose a handler would defeat.
#[cfg(unix)]
fn is_hangup_ignored() -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        // SIGHUP is signal 1, and so the lowest bit.
        Some(ignored) => ignored & 1 == 1,
        // Only Linux tells. Elsewhere the sign is that `nohup` takes stderr off the terminal.
        None => !std::io::stderr().is_terminal(),
    }
}

/// Resolves at Ctrl-C.
#[cfg(not(unix))]
pub async fn stop_signal() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
