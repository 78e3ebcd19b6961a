//! Results go to standard output or a file, everything else to standard error.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Diagnostic, Result};
use crate::text::is_standard_stream;

/// Writes a result to a file, or to standard output for none or `-`. A file is replaced
/// whole or not at all. A reader that closes its pipe early has what it wanted.
pub(super) fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.filter(|path| !is_standard_stream(path));
    let written = match path {
        None => buffered(io::stdout().lock(), content),
        Some(path) => replace(path, content),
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

fn buffered(
    out: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    content(&mut out)?;
    out.flush()
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would destroy it.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return buffered(File::create(path)?, content);
    }
    let path =
        if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let directory = path.parent().unwrap_or(&path);
    let file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    buffered(file.as_file(), content)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|fault| fault.error)
}
