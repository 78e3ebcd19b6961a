//! Writing files.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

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
    Replacement::prepare(path, content)?.map_or(Ok(()), Replacement::commit)
}

/// A file's new content, waiting beside it. Dropping it leaves the file as it was.
pub(crate) struct Replacement {
    file: NamedTempFile,
    path: PathBuf,
}

impl Replacement {
    /// None for a device or a pipe, which is written at once: renaming would destroy it.
    pub fn prepare(
        path: &Path,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Option<Self>> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return write_buffered(File::create(path)?, content).map(|()| None);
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
        Ok(Some(Self { file, path }))
    }

    pub fn commit(self) -> io::Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|fault| fault.error)
    }
}
