//! One line to the child and one line back, each within a deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::limits::LINE_BYTES;
use crate::text::without_byte_order_mark;
use crate::transport::signals::{PAUSE, is_signalled};

/// When a wait for the child ends.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub deadline: Instant,
    pub ends_on_signal: bool,
}

/// Why a conversation cannot go on.
pub(super) enum Breakdown {
    Silent,
    Interrupted,
    Closed,
    Endless,
    OutOfTurn(String),
    Nonsense(String),
    Pipe(io::Error),
}

pub(super) fn send(
    input: &mut ChildStdin,
    mut bytes: &[u8],
    patience: Patience,
) -> Result<(), Breakdown> {
    while !bytes.is_empty() {
        match input.write(bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(fault) => match fault.kind() {
                ErrorKind::WouldBlock => wait_for(input.as_fd(), PollFlags::POLLOUT, patience)?,
                ErrorKind::BrokenPipe => return Err(Breakdown::Closed),
                _ => return Err(Breakdown::Pipe(fault)),
            },
        }
    }
    Ok(())
}

/// The next line that is not blank, trimmed.
pub(super) fn receive(output: &mut ChildStdout, patience: Patience) -> Result<String, Breakdown> {
    let mut received = Vec::new();
    let mut chunk = [0; 512];
    while !received.trim_ascii_start().contains(&b'\n') {
        if received.len() > LINE_BYTES {
            return Err(Breakdown::Endless);
        }
        wait_for(output.as_fd(), PollFlags::POLLIN, patience)?;
        match output.read(&mut chunk).map_err(Breakdown::Pipe)? {
            0 => return Err(Breakdown::Closed),
            length => received.extend_from_slice(&chunk[..length]),
        }
    }
    let text = without_byte_order_mark(&String::from_utf8_lossy(&received)).trim().to_owned();
    if text.contains('\n') { Err(Breakdown::OutOfTurn(text)) } else { Ok(text) }
}

/// Waits until a pipe is ready. No other call sleeps on a pipe, so only this one looks for signals.
fn wait_for(pipe: BorrowedFd, event: PollFlags, patience: Patience) -> Result<(), Breakdown> {
    loop {
        let left =
            patience.deadline.checked_duration_since(Instant::now()).ok_or(Breakdown::Silent)?;
        // A signal may come to another thread, or just before the call, and so not interrupt it.
        let left = PollTimeout::try_from(left.min(PAUSE) + Duration::from_millis(1));
        match poll(&mut [PollFd::new(pipe, event)], left.unwrap_or(PollTimeout::MAX)) {
            Ok(0) if patience.ends_on_signal && is_signalled() => {
                return Err(Breakdown::Interrupted);
            }
            Ok(0) | Err(Errno::EINTR) => {}
            Ok(_) => return Ok(()),
            Err(errno) => return Err(Breakdown::Pipe(errno.into())),
        }
    }
}
