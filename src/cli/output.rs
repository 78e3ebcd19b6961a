//! Results go to standard output or a file, everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Diagnostic, Result};
use crate::text::{is_standard_stream, replace_file, write_buffered};

/// Writes a result to a file, or to standard output for none or `-`. A file is replaced
/// whole or not at all. A reader that closes its pipe early has what it wanted.
pub(super) fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.filter(|path| !is_standard_stream(path));
    let written = match path {
        None => write_buffered(io::stdout().lock(), content),
        Some(path) => replace_file(path, content),
    };
    match written {
        Err(fault) if fault.kind() != io::ErrorKind::BrokenPipe => {
            let name = path.map_or("standard output".to_owned(), |path| path.display().to_string());
            Err(Diagnostic::error("unwritable", format!("cannot write {name}: {fault}"))
                .help("check that the folder exists, may be written and has room")
                .into_input_error())
        }
        _ => Ok(()),
    }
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
