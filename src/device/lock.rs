//! The host lock (RapidIO 4.1 Part 3, §3.5.3).
//!
//! Writing the holder's ID frees the lock and writing any ID takes a free one, so a write is
//! never repeated without reading first.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{Registers, unless_lost};
use crate::error::{Diagnostic, Error, Result};
use crate::regs::standard::HostLock;

const FREE: u16 = 0xffff;
const PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// How often to write a lock that does not keep the value that is written to it.
const MOST_WRITES: u32 = 3;
/// The code of the error by which `take` tells `giving_way` that a higher ID holds a lock.
const OUTRANKED: &str = "outranked";

/// The ID of the host that holds the lock, if one does.
pub(crate) fn holder(bus: &mut dyn Registers) -> Result<Option<u16>> {
    bus.read(HostLock::OFFSET).map(holder_in)
}

pub(crate) fn holder_in(register: u32) -> Option<u16> {
    Some(HostLock(register).holder()).filter(|&holder| holder != FREE)
}

/// Takes the lock. It waits for a holder with a lower ID, and fails at once for a higher one, so
/// call it within `giving_way`. A lock that already has our ID was left by a run that was killed,
/// and is ours. After an error the lock may be held, so `release` is due either way.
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
            Some(holder) if holder > host_id => return Err(held_by(OUTRANKED, name, holder, wait)),
            Some(holder) if Instant::now() >= deadline => {
                return Err(held_by("locked", name, holder, wait));
            }
            Some(_) => sleep(PAUSE),
            None if writes == MOST_WRITES => {
                return if unjam(bus, host_id)? { Ok(()) } else { Err(stuck(name)) };
            }
            None => {
                writes += 1;
                toggle(bus, host_id)?;
            }
        }
    }
}

/// Takes a lock that reads as free and ignores our ID. A write of 0xFFFF takes a Tsi578's lock
/// (IDT's `riocp_pe_lock`), and another frees it. Returns whether we now hold it.
fn unjam(bus: &mut dyn Registers, host_id: u16) -> Result<bool> {
    // If that was not the cause, the first round has jammed the lock and the second frees it.
    for _ in 0..2 {
        toggle(bus, FREE)?;
        toggle(bus, host_id)?;
        if holder(bus)? == Some(host_id) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Frees a lock whoever holds it, and returns the holder's ID. `may_jam` is for a chip whose lock
/// can be held by the ID 0xFFFF. Such a lock reads as free, so only trying to take it shows that.
pub(crate) fn free(
    bus: &mut dyn Registers,
    name: &str,
    host_id: u16,
    may_jam: bool,
) -> Result<Option<u16>> {
    if let Some(holder) = holder(bus)? {
        return release(bus, name, holder).map(|()| Some(holder));
    }
    if !may_jam {
        return Ok(None);
    }
    toggle(bus, host_id)?;
    let was_jammed = holder(bus)?.is_none();
    take(bus, name, host_id, Duration::ZERO).map_err(as_locked)?;
    release(bus, name, host_id).map(|()| was_jammed.then_some(FREE))
}

/// Frees the lock if `host_id` holds it.
pub(crate) fn release(bus: &mut dyn Registers, name: &str, host_id: u16) -> Result<()> {
    for _ in 0..MOST_WRITES {
        if holder(bus)? != Some(host_id) {
            return Ok(());
        }
        toggle(bus, host_id)?;
    }
    if holder(bus)? == Some(host_id) { Err(stuck(name)) } else { Ok(()) }
}

fn toggle(bus: &mut dyn Registers, id: u16) -> Result<()> {
    unless_lost(bus.write(HostLock::OFFSET, id.into()))
}

/// Runs a visit that takes locks, and runs it again for as long as `wait` allows while a host with
/// a higher ID holds one. The visit has to release all of its own locks before it returns, so that
/// the other host can finish (RapidIO 4.1 Annex 1, §2.2).
pub(crate) fn giving_way<T>(wait: Duration, visit: &mut dyn FnMut() -> Result<T>) -> Result<T> {
    let (deadline, mut pause) = (Instant::now() + wait, PAUSE);
    loop {
        match visit() {
            Err(error) if is_outranked(&error) && Instant::now() < deadline => {}
            outcome => return outcome.map_err(as_locked),
        }
        sleep(pause.min(deadline.saturating_duration_since(Instant::now())));
        pause = (2 * pause).min(LONGEST_PAUSE);
    }
}

fn is_outranked(error: &Error) -> bool {
    error.diagnostics().first().is_some_and(|it| it.code() == OUTRANKED)
}

fn as_locked(error: Error) -> Error {
    if is_outranked(&error) { error.map_first(|it| it.with_code("locked")) } else { error }
}

/// The error of a lock that another host has kept for all of `wait`.
pub(crate) fn held_by(code: &'static str, name: &str, holder: u16, wait: Duration) -> Error {
    Diagnostic::error(code, format!("`{name}` is locked by the host with ID {holder:#04x}"))
        .note(format!("the lock was still held after a wait of {} s", wait.as_secs_f64()))
        .help("let that host finish, or wait longer with --lock-wait; if it is gone, `rioroute unlock` clears its locks")
        .into_device_error()
}

fn stuck(name: &str) -> Error {
    Diagnostic::error(
        "read-back",
        format!("the host lock of `{name}` does not take what is written"),
    )
    .help("writes are being lost; check the link and the host's controller")
    .into_device_error()
}
