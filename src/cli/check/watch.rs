//! Runs the check again whenever a file is saved.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::cli::exit::Status;
use crate::cli::output;
use crate::error::{Error, Result};
use crate::text::is_standard_stream;

/// Looking at the name, not the open file, also follows editors that save by renaming, and
/// works on network file systems.
const INTERVAL: Duration = Duration::from_millis(100);

/// The inode, length and time of a file; none while it is missing.
type Version = Option<(u64, u64, SystemTime)>;

/// Returns only for bad usage. Every other error is told, since the next save may mend it.
pub(super) fn watch(files: &[&PathBuf], check: impl Fn() -> Result<Status>) -> Result<Status> {
    if files.iter().any(|path| is_standard_stream(path)) {
        return Err(Error::usage(
            "standard input cannot be watched",
            "give --watch the names of files",
        ));
    }
    let versions = || -> Vec<Version> { files.iter().map(|path| version(path)).collect() };
    let mut checked = versions();
    loop {
        if let Err(error) = check() {
            if error.diagnostics().iter().any(|fault| fault.code() == "usage") {
                return Err(error);
            }
            output::tell_each(error.diagnostics());
        }
        output::tell("--- waiting for a change; Ctrl-C ends this ---\n");
        // A file that is still being written would show faults that it does not have.
        let mut previous = checked.clone();
        checked = loop {
            std::thread::sleep(INTERVAL);
            let now = versions();
            if now != checked && now == previous {
                break now;
            }
            previous = now;
        };
    }
}

fn version(path: &Path) -> Version {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.ino(), metadata.len(), metadata.modified().ok()?))
}
