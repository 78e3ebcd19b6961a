//! What the path of an output leads to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

/// As many as Linux follows (path_resolution(7)).
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// A file that this process was given open, as by `/dev/stdout` or `/dev/fd/3`. Whoever
    /// opened it has already chosen whether to empty it.
    Descriptor(u32),
    /// A device or a pipe, which renaming would destroy.
    Stream,
    /// A regular file, or the place for a new one. The path is no symbolic link.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        let is_stream = path.metadata().is_ok_and(|it| !it.is_file());
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            if let Some(number) = descriptor(&path) {
                return Ok(Self::Descriptor(number));
            }
            match fs::read_link(&path) {
                Ok(link) => path.set_file_name(link),
                Err(_) if is_stream => return Ok(Self::Stream),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(Errno::ELOOP.into())
    }
}

fn descriptor(path: &Path) -> Option<u32> {
    let (folder, number) = (path.parent()?, path.file_name()?.to_str()?.parse().ok()?);
    let real_folder = folder.canonicalize().ok();
    // The plain comparison serves a system on which /proc is not mounted.
    let is_it = |own: &Path| {
        folder == own || real_folder.is_some() && real_folder == own.canonicalize().ok()
    };
    ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"]
        .map(Path::new)
        .into_iter()
        .any(is_it)
        .then_some(number)
}
