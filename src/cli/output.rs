//! Results go to standard output or a file, everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Diagnostic, Error, Result};
use crate::text::{Replacement, is_standard_stream, write_buffered};

/// Writes a result to a file, or to standard output for none or `-`. A file is replaced
/// whole or not at all. A reader that closes its pipe early has what it wanted.
pub(super) fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    prepare(path, content)?.commit()
}

/// Writes a second result, if it is asked for. Its file is replaced only by `commit`, so that it
/// stays as it was if the main result cannot be written.
pub(super) fn prepare_extra<'a>(
    path: Option<&'a Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Prepared<'a>> {
    if path.is_some() { prepare(path, content) } else { Ok(Prepared { path, replacement: None }) }
}

fn prepare<'a>(
    path: Option<&'a Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Prepared<'a>> {
    let path = path.filter(|path| !is_standard_stream(path));
    let written = match path {
        None => write_buffered(io::stdout().lock(), content).map(|()| None),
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
        let replaced = self.replacement.map_or(Ok(()), Replacement::commit);
        replaced.map_err(|fault| unwritable(self.path, &fault))
    }
}

fn unwritable(path: Option<&Path>, fault: &io::Error) -> Error {
    let name = path.map_or("standard output".to_owned(), |path| path.display().to_string());
    Diagnostic::error("unwritable", format!("cannot write {name}: {fault}"))
        .help("check that the folder exists, may be written and has room")
        .into_input_error()
}

/// Writes one value to standard output, followed by a line end.
pub(super) fn print(result: impl Display) -> Result<()> {
    write(None, |out| writeln!(out, "{result}"))
}

/// Says something on standard error. If that is closed there is nobody left to tell.
pub(super) fn tell(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub(super) fn tell_each<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    diagnostics.into_iter().for_each(|diagnostic| tell(format_args!("{diagnostic}\n")));
}
