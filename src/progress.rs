//! A progress bar on standard error, for work that takes long enough to need one.

use std::sync::atomic::{AtomicBool, Ordering};

static WANTED: AtomicBool = AtomicBool::new(false);

/// Only the command calls this, so the library never draws on its caller's terminal.
pub(crate) fn show_on_terminal() {
    WANTED.store(true, Ordering::Relaxed);
}

/// Cleared when dropped.
pub(crate) struct Progress {
    #[cfg(feature = "progress")]
    bar: indicatif::ProgressBar,
}

#[cfg(feature = "progress")]
impl Progress {
    pub fn new(activity: &'static str, total: usize) -> Self {
        use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
        if !WANTED.load(Ordering::Relaxed) {
            return Self { bar: ProgressBar::hidden() };
        }
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("a fixed template");
        let bar = ProgressBar::new(total as u64).with_style(style).with_message(activity);
        Self { bar: bar.with_finish(ProgressFinish::AndClear) }
    }

    pub fn advance(&self, done: usize) {
        self.bar.inc(done as u64);
    }

    /// For work whose size shows only as it goes.
    pub fn extend(&self, more: usize) {
        self.bar.inc_length(more as u64);
    }
}

#[cfg(not(feature = "progress"))]
impl Progress {
    pub fn new(_activity: &'static str, _total: usize) -> Self {
        Self {}
    }

    pub fn advance(&self, _done: usize) {}

    pub fn extend(&self, _more: usize) {}
}
