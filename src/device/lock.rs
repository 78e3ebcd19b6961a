//! The host lock (RapidIO 4.1 Part 3, §3.5.3).
//!
//! Writing the holder's ID frees the lock and writing any ID takes a free one, so a write is
//! never repeated without reading first.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Registers;
use crate::error::{Diagnostic, Error, Result};
use crate::regs::standard::HostLock;

const FREE: u16 = 0xffff;
const PAUSE: Duration = Duration::from_millis(20);
/// How often to write a lock that does not take what is written.
const MOST_WRITES: u32 = 3;

/// The ID of the host that holds the lock, if one does.
pub(crate) fn holder(bus: &mut dyn Registers) -> Result<Option<u16>> {
    Ok(Some(HostLock(bus.read(HostLock::OFFSET)?).holder()).filter(|&holder| holder != FREE))
}

/// Takes the lock, and waits for another holder to free it. A lock that already has our ID was
/// left by a run that was killed, and is ours. After an error the lock may be held, so `release` is
/// due either way.
pub(crate) fn take(
    bus: &mut dyn Registers,
    name: &str,
    host_id: u16,
    wait: Duration,
) -> Result<()> {
    let deadline = Instant::now() + wait;
    let mut writes = 0;
    loop {
        match holder(bus)? {
            Some(holder) if holder == host_id => return Ok(()),
            Some(holder) if Instant::now() >= deadline => {
                let cause = format!("`{name}` is locked by the host with ID {holder:#04x}");
                return Err(Diagnostic::error("locked", cause)
                    .note(format!("it kept the lock for all of {wait:?}"))
                    .help("let that host finish; if it is gone, `rioroute unlock` clears its locks")
                    .into_device_error());
            }
            Some(_) => sleep(PAUSE),
            None if writes == MOST_WRITES => return Err(is_stuck(name)),
            None => {
                writes += 1;
                bus.write(HostLock::OFFSET, host_id.into())?;
            }
        }
    }
}

/// Frees the lock if `host_id` holds it.
pub(crate) fn release(bus: &mut dyn Registers, name: &str, host_id: u16) -> Result<()> {
    for _ in 0..MOST_WRITES {
        if holder(bus)? != Some(host_id) {
            return Ok(());
        }
        bus.write(HostLock::OFFSET, host_id.into())?;
    }
    Err(is_stuck(name))
}

fn is_stuck(name: &str) -> Error {
    Diagnostic::error(
        "read-back",
        format!("the host lock of `{name}` does not take what is written"),
    )
    .help("writes are being lost; check the link and the host's controller")
    .into_device_error()
}
