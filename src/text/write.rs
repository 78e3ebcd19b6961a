//! Writing files.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub(crate) fn write_buffered(
    out: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    content(&mut out)?;
    out.flush()
}

/// Replaces a file whole or not at all.
pub(crate) fn replace_file(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would destroy it.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write_buffered(File::create(path)?, content);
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
    write_buffered(file.as_file(), content)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|fault| fault.error)
}
