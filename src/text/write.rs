//! Writing files.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use tempfile::NamedTempFile;

use super::destination::Destination;

/// Writes a file's content. It is no type parameter, since a copy of this module for each caller
/// would take room on a board.
pub(crate) type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

pub(crate) fn write_buffered(out: &mut dyn Write, content: Content<'_>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    content(&mut out)?;
    out.flush()
}

/// Replaces a file whole or not at all.
pub(crate) fn replace_file(path: &Path, content: Content<'_>) -> io::Result<()> {
    Replacement::prepare(path, content)?.map_or(Ok(()), Replacement::commit)
}

/// Whether writing to `path` would take the place of a file that is there.
pub(crate) fn would_replace(path: &Path) -> bool {
    matches!(Destination::of(path), Ok(Destination::File(path)) if path.exists())
}

/// A file's new content, waiting beside it. Dropping it leaves the file as it was.
pub(crate) struct Replacement {
    file: NamedTempFile,
    path: PathBuf,
}

impl Replacement {
    /// None for a device, a pipe or an open descriptor, which is written at once.
    pub fn prepare(path: &Path, content: Content<'_>) -> io::Result<Option<Self>> {
        let written = match Destination::of(path)? {
            Destination::File(path) => return Self::beside(path, content).map(Some),
            Destination::Stream => write_buffered(&mut File::create(path)?, content),
            Destination::Descriptor(1) => write_buffered(&mut io::stdout().lock(), content),
            Destination::Descriptor(2) => write_buffered(&mut io::stderr().lock(), content),
            Destination::Descriptor(number) => {
                write_buffered(&mut reopen_to_append(number)?, content)
            }
        };
        written.map(|()| None)
    }

    fn beside(path: PathBuf, content: Content<'_>) -> io::Result<Self> {
        let existing = fs::metadata(&path).ok();
        if let Some(existing) = &existing {
            // Renaming asks only for the folder's permission, and root needs none.
            require_write_permission(existing)?;
            access(&path, AccessFlags::W_OK)?;
        }
        let directory = path.parent().unwrap_or(&path);
        let file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(directory)?;
        if let Some(existing) = existing {
            // Only root can give a file away, and for anyone else it is no fault to own it.
            let _ = fchown(file.as_file(), Some(existing.uid()), Some(existing.gid()));
            file.as_file().set_permissions(existing.permissions())?;
        }
        write_buffered(&mut file.as_file(), content)?;
        file.as_file().sync_all()?;
        Ok(Self { file, path })
    }

    pub fn commit(self) -> io::Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|fault| fault.error)
    }
}

fn reopen_to_append(descriptor: u32) -> io::Result<File> {
    let link = format!("/proc/self/fd/{descriptor}");
    // The link has the mode with which the descriptor was opened (proc_pid_fd(5)).
    require_write_permission(&fs::symlink_metadata(&link)?)?;
    File::options().append(true).open(link)
}

fn require_write_permission(file: &Metadata) -> io::Result<()> {
    if file.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    Ok(())
}
