//! A mock whose state lasts in a file: the fabric, the seed, and a line for each change since.
//!
//! A change is appended before its access is answered, so a process can be killed at any moment.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Deref;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use super::Mock;
use super::record::{check_unfinished_line, read_file, replay_events, write_event, write_header};
use crate::error::{Diagnostic, Result, TransportError};
use crate::fabric::{Fabric, I2cAddress, IdWidth};
use crate::limits::LINE_BYTES;
use crate::text::{FileKind, Lines, replace_file, unreadable};
use crate::transport::{DEFAULT_TIMEOUT, I2cMaster, Maintenance, Target, exclude_others, share};

type Access<T> = std::result::Result<T, TransportError>;

/// A [`Mock`] that keeps its state in a file. Only one process at a time can use it; the
/// others wait until that one closes it or is [idle](Maintenance::set_idle).
#[derive(Debug)]
pub struct StoredMock {
    mock: Mock,
    file: File,
    name: String,
    timeout: Duration,
    /// While other processes may append to the file: the length that it had.
    idle_from: Option<u64>,
    /// After a failed append the file lacks a change, and nothing more may follow.
    breakdown: Option<TransportError>,
}

impl StoredMock {
    /// Makes or replaces a mock file: fresh from reset, or with the garbage of a seed.
    pub fn create(path: impl AsRef<Path>, fabric: &Fabric, garbage: Option<u64>) -> Result<()> {
        let path = path.as_ref();
        replace_file(path, &|out| write_header(out, fabric, garbage))
            .map_err(|fault| unwritable(&path.display().to_string(), &fault).into_input_error())
    }

    /// Opens a mock file, waiting up to 15 s for another process to close it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_within(path, DEFAULT_TIMEOUT)
    }

    /// As [`open`](Self::open), waiting up to `timeout`.
    pub fn open_within(path: impl AsRef<Path>, timeout: Duration) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let file = open_file(path, true)?;
        exclude_others(&file, path, timeout)?;
        let (mock, whole_bytes) = replay(&file, &name)?;
        file.set_len(whole_bytes).map_err(|fault| unwritable(&name, &fault).into_input_error())?;
        Ok(Self { mock, file, name, timeout, idle_from: None, breakdown: None })
    }

    /// Changes the mock, as by [`Mock::cut`], and saves the change. The counts of reads, writes
    /// and requests are not saved.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Mock) -> Result<T>) -> Result<T> {
        self.saving(change)?
    }

    /// Opens a mock file, makes a [`change`](Self::change), and closes it with the change on disk.
    pub fn change_file<T>(
        path: impl AsRef<Path>,
        change: impl FnOnce(&mut Mock) -> Result<T>,
    ) -> Result<T> {
        let mut stored = Self::open(path.as_ref())?;
        let value = stored.change(change)?;
        stored.finish()?;
        Ok(value)
    }

    fn saving<T>(&mut self, act: impl FnOnce(&mut Mock) -> T) -> Access<T> {
        if let Some(fault) = &self.breakdown {
            return Err(fault.clone());
        }
        self.mock.unsaved = Some(Vec::new());
        let result = act(&mut self.mock);
        let mut lines = Vec::new();
        let written = (self.mock.unsaved.take().into_iter().flatten())
            .try_for_each(|event| write_event(&mut lines, &self.mock.fabric, event))
            .and_then(|()| self.file.write_all(&lines));
        self.breakdown = written.err().map(|fault| self.failure(&fault));
        self.breakdown.clone().map_or(Ok(result), Err)
    }

    /// Takes in the changes that other processes have appended after `start`.
    fn catch_up(&mut self, start: u64) -> Result<()> {
        let (mut file, name) = (&self.file, &self.name);
        let (end, _) = whole_lines(file).map_err(|fault| unreadable(name, &fault))?;
        (file.set_len(end).and_then(|()| file.seek(SeekFrom::Start(start))))
            .map_err(|fault| unreadable(name, &fault))?;
        let text = BufReader::new(file.take(end.saturating_sub(start)));
        replay_events(&mut self.mock, name, &mut Lines::new(name, text))
    }

    fn length(&self) -> Access<u64> {
        self.file.metadata().map(|it| it.len()).map_err(|fault| self.failure(&fault))
    }

    fn failure(&self, fault: &io::Error) -> TransportError {
        TransportError::fatal(unwritable(&self.name, fault).message())
            .with_errno(fault.raw_os_error())
    }
}

impl Mock {
    /// The state that a mock file holds now, even while another process has it open. Changes to
    /// the result are not saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        replay(&open_file(path, false)?, &path.display().to_string()).map(|(mock, _)| mock)
    }
}

fn open_file(path: &Path, appends: bool) -> Result<File> {
    let cannot_open = |cause: &io::Error| {
        Diagnostic::error("unreadable", format!("cannot open {}: {cause}", path.display()))
            .help("`rioroute mock new FABRIC -o FILE` makes a mock file")
            .caused_by(TransportError::unusable(cause))
            .into_input_error()
    };
    // Opening a pipe could block for ever.
    if !path.metadata().map_err(|fault| cannot_open(&fault))?.is_file() {
        return Err(cannot_open(&io::Error::other("it is not a regular file")));
    }
    File::options().read(true).append(appends).open(path).map_err(|fault| cannot_open(&fault))
}

/// The mock, and how many bytes the file's whole lines take.
fn replay(file: &File, name: &str) -> Result<(Mock, u64)> {
    let (whole_bytes, rest) = whole_lines(file).map_err(|fault| unreadable(name, &fault))?;
    let text = BufReader::with_capacity(1 << 16, file.take(whole_bytes));
    let mock = FileKind::Mock.read_stream(name, text, |text| read_file(name, text))?;
    check_unfinished_line(name, &String::from_utf8_lossy(&rest))?;
    Ok((mock, whole_bytes))
}

/// How many bytes the whole lines of a file take, and the bytes after them.
fn whole_lines(file: &File) -> io::Result<(u64, Vec<u8>)> {
    let length = file.metadata()?.len();
    let start = length.saturating_sub(LINE_BYTES as u64);
    let mut tail = vec![0; (length - start) as usize];
    file.read_exact_at(&mut tail, start)?;
    let rest = tail.split_off(memchr::memrchr(b'\n', &tail).map_or(tail.len(), |at| at + 1));
    Ok((length - rest.len() as u64, rest))
}

fn unwritable(name: &str, fault: &io::Error) -> Diagnostic {
    Diagnostic::error("unwritable", format!("cannot write {name}: {fault}"))
        .help("check that the folder exists, may be written and has room")
        .caused_by(TransportError::unusable(fault))
}

impl Deref for StoredMock {
    type Target = Mock;

    fn deref(&self) -> &Mock {
        &self.mock
    }
}

impl I2cMaster for StoredMock {
    fn transfer(&mut self, slave: I2cAddress, write: &[u8], read: &mut [u8]) -> Access<()> {
        self.saving(|mock| mock.transfer(slave, write, read))?
    }
}

impl Maintenance for StoredMock {
    fn set_id_width(&mut self, width: IdWidth) -> Access<()> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Access<u32> {
        self.saving(|mock| mock.read(target, offset))?
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Access<()> {
        self.saving(|mock| mock.write(target, offset, value))?
    }

    fn host_port(&self) -> Option<u8> {
        self.mock.host_port()
    }

    fn receive_port_writes(&mut self, is_on: bool) -> Access<bool> {
        self.mock.receive_port_writes(is_on)
    }

    fn next_port_write(&mut self, wait: Duration) -> Access<Option<[u32; 4]>> {
        self.mock.next_port_write(wait)
    }

    fn set_idle(&mut self, is_idle: bool) -> Access<()> {
        if is_idle && self.idle_from.is_none() {
            self.idle_from = Some(self.length()?);
        }
        share(&self.file, Path::new(&self.name), self.timeout, is_idle)?;
        match self.idle_from.take_if(|_| !is_idle) {
            Some(start) if self.length()? != start => {
                self.catch_up(start).map_err(|error| TransportError::fatal(error.to_string()))
            }
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> Access<()> {
        self.file.sync_data().map_err(|fault| self.failure(&fault))
    }
}
