//! Results go to standard output or a file, everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Diagnostic, Error, Result};
use crate::text::{
    Content, Replacement, Source, is_sealed, is_standard_stream, seal, would_replace,
    write_buffered,
};

/// Writes a result to a file, or to standard output for none or `-`. A file is replaced
/// whole or not at all. A reader that closes its pipe early has what it wanted.
pub(super) fn write(path: Option<&Path>, content: Content<'_>) -> Result<()> {
    prepare(path, content)?.commit()
}

/// Writes a second result, if it is asked for. Its file is replaced only by `commit`, so that it
/// stays as it was if the main result cannot be written.
pub(super) fn prepare_extra<'a>(
    path: Option<&'a Path>,
    content: Content<'_>,
) -> Result<Prepared<'a>> {
    if path.is_some() { prepare(path, content) } else { Ok(Prepared { path, replacement: None }) }
}

/// Whether writing to `path` would take the place of a file.
pub(super) fn replaces_a_file(path: &Path) -> bool {
    !is_standard_stream(path) && would_replace(path)
}

/// Where a command puts a fabric file. People edit those, so without `--force` it replaces only
/// an empty file, or one that the same command wrote and that is unchanged since.
pub(super) struct FabricOutput<'a> {
    /// None or `-` is standard output.
    pub path: Option<&'a Path>,
    /// The command's name, such as `discover`.
    pub command: &'static str,
    pub force: bool,
}

impl<'a> FabricOutput<'a> {
    /// `write` and `prepare` ask this too. Ask first if it takes long to make the file.
    pub fn require_replaceable(&self) -> Result<()> {
        let Some(path) = self.path else { return Ok(()) };
        let is_no_loss =
            |old: Source| old.text.trim().is_empty() || is_sealed(self.command, &old.text);
        if self.force
            || is_standard_stream(path)
            || !would_replace(path)
            || Source::read(path).is_ok_and(is_no_loss)
        {
            return Ok(());
        }
        let cause = format!("{} exists already, and may have been written by hand", path.display());
        Err(Diagnostic::error("exists", cause)
            .help("name another file, or add --force to replace it")
            .into_input_error())
    }

    pub fn write(&self, fabric: &dyn Display) -> Result<()> {
        self.prepare(fabric)?.commit()
    }

    /// As `prepare_extra`, but no path is standard output.
    pub fn prepare(&self, fabric: &dyn Display) -> Result<Prepared<'a>> {
        self.require_replaceable()?;
        let text = fabric.to_string();
        prepare(self.path, &|out| writeln!(out, "{text}\n{}", seal(self.command, &text)))
    }
}

fn prepare<'a>(path: Option<&'a Path>, content: Content<'_>) -> Result<Prepared<'a>> {
    let path = path.filter(|path| !is_standard_stream(path));
    let written = match path {
        None => write_buffered(&mut io::stdout().lock(), content).map(|()| None),
        Some(path) => Replacement::prepare(path, content),
    };
    match written {
        Ok(replacement) => Ok(Prepared { path, replacement }),
        Err(fault) if fault.kind() == io::ErrorKind::BrokenPipe => {
            Ok(Prepared { path, replacement: None })
        }
        Err(fault) => Err(unwritable(path, &fault)),
    }
}

#[must_use]
pub(super) struct Prepared<'a> {
    path: Option<&'a Path>,
    replacement: Option<Replacement>,
}

impl Prepared<'_> {
    pub fn commit(self) -> Result<()> {
        if let (Some(path), Some(_)) = (self.path, &self.replacement) {
            log::info!("Write {}", path.display());
        }
        let replaced = self.replacement.map_or(Ok(()), Replacement::commit);
        replaced.map_err(|fault| unwritable(self.path, &fault))
    }
}

pub(super) fn unwritable(path: Option<&Path>, fault: &io::Error) -> Error {
    let name = path.map_or("standard output".to_owned(), |path| path.display().to_string());
    let remedy = match fault.kind() {
        io::ErrorKind::PermissionDenied => {
            "name another file, or allow writing to this one and to its folder"
        }
        _ => "check that the folder exists, may be written and has room",
    };
    Diagnostic::error("unwritable", format!("cannot write {name}: {fault}"))
        .help(remedy)
        .into_input_error()
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Leaves out all further notes and warnings.
pub(super) fn tell_only_errors() {
    IS_QUIET.store(true, Ordering::Relaxed);
}

/// Says something that is not an error on standard error.
pub(super) fn tell(message: impl Display) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        write_to_standard_error(&message);
    }
}

pub(super) fn tell_each<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        if !(diagnostic.is_warning() && IS_QUIET.load(Ordering::Relaxed)) {
            write_to_standard_error(&format_args!("{diagnostic}\n"));
        }
    }
}

/// If standard error is closed there is nobody left to tell.
fn write_to_standard_error(message: &dyn Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
