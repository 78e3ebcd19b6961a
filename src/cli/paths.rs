//! Files that one command would use for two things.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::text::is_standard_stream;

/// Refuses an output that would replace an input or another output, and a standard stream that
/// is given two jobs. A device such as /dev/null can take any number.
pub(super) fn refuse_clashes(inputs: &[Option<&Path>], outputs: &[Option<&Path>]) -> Result<()> {
    for (paths, stream) in [(inputs, "input"), (outputs, "output")] {
        if paths.iter().flatten().filter(|path| is_standard_stream(path)).count() > 1 {
            let cause = format!("two files cannot both be standard {stream}");
            return Err(Error::usage(cause, "name a file for one of them"));
        }
    }
    let mut taken: Vec<PathBuf> = inputs.iter().flatten().filter_map(|it| file_at(it)).collect();
    for path in outputs.iter().flatten() {
        let Some(file) = file_at(path) else { continue };
        if taken.contains(&file) {
            let cause = format!(
                "the output `{}` would replace an input, or another output",
                path.display()
            );
            return Err(Error::usage(cause, "give each output a file of its own"));
        }
        taken.push(file);
    }
    Ok(())
}

/// Refuses an output that would replace one of these chip files.
pub(super) fn spare_chip_files(files: &[PathBuf], outputs: &[Option<&Path>]) -> Result<()> {
    refuse_clashes(&files.iter().map(|it| Some(it.as_path())).collect::<Vec<_>>(), outputs)
}

/// One spelling for each regular file, whether or not it exists yet.
fn file_at(path: &Path) -> Option<PathBuf> {
    if is_standard_stream(path) || path.metadata().is_ok_and(|it| !it.is_file()) {
        return None;
    }
    path.canonicalize().ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}
