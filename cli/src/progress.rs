//! Progress on stderr: a bar on a terminal, and plain lines anywhere else.

use indicatif::{ProgressBar, ProgressStyle};
use poolwright_client::{Control, Progress, Step};

use crate::{
    context::Context,
    output::{Page, Tone, clean},
};

/// Shows an operation's progress until it is dropped. Ctrl-C and SIGTERM cancel the operation.
pub struct Display {
    pub control: Control,
    bar: ProgressBar,
}

impl Display {
    pub fn new(context: &Context) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}");
        let bar = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let shown = bar.clone();
        Self { control: context.control().on_progress(move |event| show(&shown, &event)), bar }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn show(bar: &ProgressBar, event: &Progress) {
    let Progress { step, message, done, total, pods, .. } = event;
    let is_counted = *total > 0 && !matches!(step, Step::Waiting | Step::Prioritized);
    let is_about_pods = matches!(step, Step::Evicted | Step::Ready);
    if !bar.is_hidden() && is_counted && *step != Step::Drained {
        let pods = pods.filter(|_| is_about_pods);
        bar.set_length(*total as u64);
        bar.set_position(pods.map_or(*done, |pods| pods.moved) as u64);
        return bar.set_message(
            pods.map_or_else(|| clean(message).into_owned(), |pods| pods.to_string()),
        );
    }
    let mut page = Page::default();
    match (step, pods) {
        (Step::Waiting, None) => page.toned(Tone::Doubtful, message),
        (Step::Waiting, _) => page.labelled(Tone::Doubtful, "waiting", message),
        (Step::Warning, _) => page.labelled(Tone::Doubtful, "warning", message),
        (Step::Ready, Some(pods)) => page.toned(Tone::Faint, format!("{message} ({pods})")),
        (Step::Evicted | Step::Drained | Step::Reserving, _) => {
            page.toned(Tone::Faint, format!("{message} ({done}/{total})"))
        }
        // These are over in moments, and the answer lists them.
        _ if is_counted => return,
        _ => page.toned(Tone::Faint, message),
    }
    bar.suspend(|| page.eprint());
}
