//! Performing accesses on a transport.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::exclusion::Exclusion;
use super::{Bus, Site};
use crate::chip::{Image, Load};
use crate::device::{Access, Op, Registers, unless_lost};
use crate::error::{Diagnostic, Error, ErrorKind, Result, TransportError};
use crate::transport::Maintenance;

/// The most adjacent registers in one call, so that a signal does not wait long.
const MOST_ADJACENT: usize = 64;
/// How often a read is sent, so that one lost packet does not pass for a missing device.
pub(crate) const READ_ATTEMPTS: usize = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// The bus that performs each access on a transport.
pub(crate) struct Wire<'a> {
    transport: &'a mut dyn Maintenance,
    /// Once this is set, no further access begins.
    pub stop: Option<&'a AtomicBool>,
    /// The transport has said that it will never work again.
    pub is_broken: bool,
    /// From the first lock on, if the transport is shared.
    pub(super) exclusion: Option<Exclusion>,
}

impl<'a> Wire<'a> {
    pub fn new(transport: &'a mut dyn Maintenance, stop: Option<&'a AtomicBool>) -> Self {
        Self { transport, stop, is_broken: false, exclusion: None }
    }

    pub(super) fn is_shared(&self) -> bool {
        self.transport.is_shared()
    }

    /// Whether it is pointless to go on after an error.
    pub fn has_ended(&self) -> bool {
        self.is_broken || self.require_running().is_err()
    }

    fn require_running(&self) -> Result<()> {
        match self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            true => Err(Diagnostic::error("interrupted", "the command was stopped by a signal")
                .help("run it again to finish the work")
                .into_device_error()),
            false => Ok(()),
        }
    }

    fn failure(
        &mut self,
        verb: &str,
        site: Site<'_>,
        offset: u32,
        fault: &TransportError,
    ) -> Error {
        self.is_broken |= fault.is_fatal();
        Diagnostic::error(
            "access",
            format!("cannot {verb} register {offset:#x} of {site}: {fault}"),
        )
        .help("check the power, the cables and the fabric file; -vv logs every access")
        .caused_by(fault.clone())
        .into_device_error()
    }

    /// Reads a register, and tries again if that fails.
    pub fn read(&mut self, site: Site<'_>, offset: u32) -> Result<u32> {
        self.repeat(&mut |wire| wire.read_once(site, offset))
    }

    /// Reads with no second try. It is for a register that reading changes, or a device that is unlikely to answer.
    pub fn read_once(&mut self, site: Site<'_>, offset: u32) -> Result<u32> {
        self.require_running()?;
        let value = self.transport.read(site.target, offset);
        value.map_err(|fault| self.failure("read", site, offset, &fault))
    }

    fn repeat<T>(&mut self, read: &mut dyn FnMut(&mut Self) -> Result<T>) -> Result<T> {
        for _ in 1..READ_ATTEMPTS {
            match read(self) {
                Err(error) if error.is_lost_access() => {}
                outcome => return outcome,
            }
        }
        read(self)
    }

    fn write(&mut self, site: Site<'_>, offset: u32, values: &[u32]) -> Result<()> {
        for (values, offset) in
            values.chunks(MOST_ADJACENT).zip((offset..).step_by(4 * MOST_ADJACENT))
        {
            self.require_running()?;
            let written = self.transport.write_adjacent(site.target, offset, values);
            written.map_err(|fault| self.failure("write", site, offset, &fault))?;
        }
        Ok(())
    }

    /// Performs one access. `meaning` says what an `Expect` or `Poll` shows.
    pub fn access(&mut self, site: Site<'_>, access: Access, meaning: &str) -> Result<()> {
        let mismatch = |code: &'static str, offset: u32, found: u32, value: u32, mask: u32| {
            let cause = format!(
                "register {offset:#x} of {site} reads {found:#010x}, but {value:#010x} was expected under the mask {mask:#010x}"
            );
            let fault = Diagnostic::error(code, cause);
            if meaning.is_empty() { fault } else { fault.note(format!("expected: {meaning}")) }
        };
        match access {
            Access::Write { offset, value } => self.write(site, offset, &[value]),
            Access::Attempt { offset, value } => unless_lost(self.write(site, offset, &[value])),
            Access::Delay { micros } => {
                sleep(Duration::from_micros(micros.into()));
                Ok(())
            }
            Access::Modify { offset, value, mask } => {
                let old = self.read(site, offset)?;
                self.write(site, offset, &[old & !mask | value & mask])
            }
            Access::Expect { offset, value, mask } => match self.read(site, offset)? {
                found if (found ^ value) & mask == 0 => Ok(()),
                found => Err(mismatch("unexpected", offset, found, value, mask)
                    .help(
                        "the hardware is not as described; `rioroute verify` names the differences",
                    )
                    .into_verdict()),
            },
            Access::Poll { offset, value, mask, micros } => {
                let wait = Duration::from_micros(micros.into());
                let is_ready = |found: u32| (found ^ value) & mask == 0;
                match self.poll(site, offset, Instant::now() + wait, is_ready)? {
                    found if is_ready(found) => Ok(()),
                    found => Err(mismatch("timeout", offset, found, value, mask)
                        .note(format!("it still read so after a wait of {} s", wait.as_secs_f64()))
                        .help("check the link, or compile the script with a longer --wait")
                        .into_device_error()),
                }
            }
        }
    }

    /// Reads until a value `is_ready` or the time is up, and returns the last value.
    pub fn poll(
        &mut self,
        site: Site<'_>,
        offset: u32,
        deadline: Instant,
        is_ready: impl Fn(u32) -> bool,
    ) -> Result<u32> {
        let mut pause = POLL_INTERVAL;
        loop {
            let is_late = Instant::now() >= deadline;
            let value = self.read(site, offset)?;
            if is_ready(value) || is_late {
                return Ok(value);
            }
            sleep(pause);
            pause = (pause + POLL_INTERVAL / 10).min(50 * POLL_INTERVAL);
        }
    }

    /// Writes to rising offsets, as one call.
    pub fn write_run(&mut self, site: Site<'_>, run: impl Iterator<Item = Access>) -> Result<()> {
        let value = |access: Access| match access {
            Access::Write { offset, value } => Some((offset, value)),
            _ => None,
        };
        let (offsets, values): (Vec<u32>, Vec<u32>) = run.filter_map(value).unzip();
        offsets.first().map_or(Ok(()), |&offset| self.write(site, offset, &values))
    }
}

/// Whether two accesses can be part of one `write_run`.
pub(crate) fn is_adjacent(one: Access, next: Access) -> bool {
    matches!((one, next), (Access::Write { .. }, Access::Write { .. }))
        && one.offset() + 4 == next.offset()
}

fn not_kept(site: Site<'_>, detail: &str) -> Error {
    Diagnostic::error("read-back", format!("{site} did not keep what was written to it"))
        .note(detail)
        .help("a write was lost without an error, or another program is writing to the device; run the command again")
        .into_device_error()
}

impl Bus for Wire<'_> {
    fn perform(&mut self, site: Site<'_>, ops: Vec<Op>) -> Result<()> {
        ops.chunk_by(|one, next| is_adjacent(one.access, next.access)).try_for_each(|run| match run
        {
            [op] => self.access(site, op.access, &op.meaning),
            _ => self.write_run(site, run.iter().map(|op| op.access)),
        })
    }

    fn load(&mut self, site: Site<'_>, load: Load) -> Result<()> {
        self.perform(site, load.ops())?;
        let Load { chip, goal, .. } = load;
        let (mut registers, mut found) = (DeviceRegisters { wire: self, site }, Image::default());
        chip.assume_hidden_settings(&mut found, &goal);
        chip.read_ids(&mut registers, &mut found, &chip.assigned_ids().collect::<Vec<u16>>())?;
        chip.read_all(&mut registers, &mut found, &goal)?;
        let mismatches = chip.mismatches(&found, &goal);
        mismatches.first().map_or(Ok(()), |it| Err(not_kept(site, &chip.show_mismatch(it))))
    }

    fn confirm(&mut self, site: Site<'_>, checks: &dyn Fn() -> Vec<Op>) -> Result<()> {
        checks().iter().try_for_each(|op| match self.access(site, op.access, &op.meaning) {
            Err(error) if error.kind() == ErrorKind::Verdict => Err(not_kept(
                site,
                &format!(
                    "register {:#x} does not show what was expected: {}",
                    op.access.offset(),
                    op.meaning
                ),
            )),
            other => other,
        })
    }

    fn begin(&mut self, stage: &'static str) {
        log::info!("{stage}");
    }

    fn registers<'b>(&'b mut self, site: Site<'b>) -> Option<Box<dyn Registers + 'b>> {
        Some(Box::new(DeviceRegisters { wire: self, site }))
    }
}

/// The registers of the device at one site.
pub(crate) struct DeviceRegisters<'b, 'a> {
    pub wire: &'b mut Wire<'a>,
    pub site: Site<'b>,
}

impl Registers for DeviceRegisters<'_, '_> {
    fn read_adjacent(&mut self, offset: u32, values: &mut [u32]) -> Result<()> {
        let Self { wire, site } = self;
        for (values, offset) in
            values.chunks_mut(MOST_ADJACENT).zip((offset..).step_by(4 * MOST_ADJACENT))
        {
            wire.repeat(&mut |wire| {
                wire.require_running()?;
                let read = wire.transport.read_adjacent(site.target, offset, values);
                read.map_err(|fault| wire.failure("read", *site, offset, &fault))
            })?;
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<()> {
        self.wire.write(self.site, offset, &[value])
    }
}
