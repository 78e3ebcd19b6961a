//! Receiving port-writes through `rio_mport_cdev`.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::ioctl;
use crate::error::TransportError;

/// `RIO_PORTWRITE`, which is both a bit of the event mask and the header of an event.
const PORT_WRITE: u32 = 2;
/// The size of `struct rio_event`. A longer read spins in the kernel until more events arrive
/// (Linux `mport_read`).
const EVENT_BYTES: usize = 72;

/// The first filter of a port turns its reception on. A filter that is not removed leaves its
/// handler registered after the device is closed (Linux `rio_mport_add_pw_filter` and
/// `mport_cdev_release`).
pub(super) fn set_reception(device: &File, is_on: bool) -> Result<(), TransportError> {
    let mask = if is_on { PORT_WRITE } else { 0 };
    let outcome =
        ioctl::set_event_mask(device, mask).and_then(|()| ioctl::pass_port_writes(device, is_on));
    outcome.map_err(|errno| failure(if is_on { "start" } else { "stop" }, errno))
}

/// The next port-write, if one arrives within `wait` and no signal comes first.
pub(super) fn next(mut device: &File, wait: Duration) -> Result<Option<[u32; 4]>, TransportError> {
    let timeout = PollTimeout::try_from(wait).unwrap_or(PollTimeout::MAX);
    match poll(&mut [PollFd::new(device.as_fd(), PollFlags::POLLIN)], timeout) {
        Ok(0) | Err(Errno::EINTR) => return Ok(None),
        Ok(_) => {}
        Err(errno) => return Err(failure("continue", errno)),
    }
    let mut event = [[0; 4]; EVENT_BYTES / 4];
    device.read_exact(event.as_flattened_mut()).map_err(|it| TransportError::unusable(&it))?;
    // A Tsi721 fills only four words of the payload (Linux `tsi721_pw_handler`).
    let [header, tag, detected, port, logical, ..] = event.map(u32::from_ne_bytes);
    Ok((header == PORT_WRITE).then_some([tag, detected, port, logical]))
}

fn failure(verb: &str, errno: Errno) -> TransportError {
    let reason = format!("the mport cannot {verb} receiving port-writes ({errno})");
    let fault = match errno {
        Errno::ENODEV => TransportError::fatal(reason),
        _ => TransportError::refused(reason),
    };
    fault.with_errno(errno as i32)
}
