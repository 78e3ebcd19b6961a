//! Maintenance transactions through an outbound window, as Linux's `fsl_rio.c` makes them.

use std::ops::{Range, RangeInclusive};

use crate::devicetree::Region;
use crate::error::{Diagnostic, Error, TransportError, TransportErrorKind};
use crate::fabric::IdWidth;
use crate::regs::fsl_srio::{
    LogicalErrors, WindowAttributes, WindowBase, WindowTarget, WindowTargetExtension,
};
use crate::regs::standard::Features;
use crate::transport::host::HostPort;
use crate::transport::{Maintenance, Target};

/// Every controller's block is at least this large (Linux `fsl/srio.txt`).
pub(super) const REGISTER_BYTES: u32 = 0x1_1000;
/// The size of our window. It is the one that Linux uses, and so is known to work.
pub(super) const WINDOW_BYTES: u32 = 4 << 20;
/// The base register holds 36-bit addresses.
const ADDRESS_END: u64 = 1 << 36;
const PAGE_BITS: u32 = 12;
/// Window 0 takes the accesses that miss all others, and has no base.
const WINDOWS: RangeInclusive<u8> = 1..=8;
const MAINTENANCE_TYPE: u8 = 7;
const FAILURES: u32 = LogicalErrors::ERROR_RESPONSE | LogicalErrors::RESPONSE_TIMEOUT;

/// Device memory, whose loads and stores have effects. Values are in host byte order.
pub(super) trait Words {
    fn load(&self, offset: u32) -> u32;
    fn store(&self, offset: u32, value: u32);
}

pub(super) struct Window<W: Words> {
    registers: W,
    window: W,
    port: HostPort,
    number: u8,
    /// Offsets and values, in the order in which to put them back. Empty once that is done.
    found: Vec<(u32, u32)>,
}

impl<W: Words> Window<W> {
    /// Sets up a window within `range`, and calls `map` with its physical address.
    /// `index` counts ports from 0. Nothing is written before all checks have passed.
    pub fn set_up(
        registers: W,
        index: u8,
        range: Region,
        map: impl FnOnce(u64) -> Result<W, Error>,
    ) -> Result<Self, Error> {
        let is_wide = Features(registers.load(Features::OFFSET)).dev16();
        let width = if is_wide { IdWidth::Dev16 } else { IdWidth::Dev8 };
        let port = HostPort { index, width, local_bytes: REGISTER_BYTES };
        if !matches!(port.status_offset(&mut local_reader(port, &registers)), Ok(Some(_))) {
            return Err(Diagnostic::error("window", "the registers have no LP-Serial block")
                .help("check their address, and that the boot loader has not disabled RapidIO")
                .into_device_error());
        }
        let (number, start) = choose(&registers, index, range)?;
        let window = map(start)?;
        let settings = [
            (WindowTarget::offset(index, number), 0),
            (WindowTargetExtension::offset(index, number), 0),
            (WindowBase::offset(index, number), (start >> PAGE_BITS) as u32),
            (WindowAttributes::offset(index, number), attributes().0),
        ];
        // The window is enabled last, and disabled first.
        let found = settings.iter().rev().map(|&(at, _)| (at, registers.load(at))).collect();
        let this = Self { registers, window, port, number, found };
        this.store_checked(&settings)?;
        Ok(this)
    }

    /// Stores values and reads them back. That also makes sure that the stores have landed before the window is used.
    fn store_checked(&self, settings: &[(u32, u32)]) -> Result<(), TransportError> {
        settings.iter().for_each(|&(offset, value)| self.registers.store(offset, value));
        settings.iter().try_for_each(|&(offset, value)| match self.registers.load(offset) {
            found if found == value => Ok(()),
            found => Err(TransportError::fatal(format!(
                "the controller's register {offset:#x} reads {found:#010x}, not the {value:#010x} \
                 just written; is another program using its windows?"
            ))),
        })
    }

    fn access<T>(
        &self,
        target: Target,
        offset: u32,
        act: impl FnOnce(&W, u32) -> T,
    ) -> Result<T, TransportError> {
        if self.found.is_empty() {
            return Err(TransportError::fatal("the window has been closed"));
        }
        self.port.require_in_range(target, offset, 1)?;
        let Target::Remote { id, hops } = target else { return Ok(act(&self.registers, offset)) };
        self.port.require_link(local_reader(self.port, &self.registers))?;
        self.aim(id, hops, offset);
        // An earlier failure is not this access's.
        self.take_failures();
        let result = act(&self.window, offset % WINDOW_BYTES);
        let (kind, reason) = match self.take_failures() {
            0 => return Ok(result),
            LogicalErrors::ERROR_RESPONSE => {
                (TransportErrorKind::ErrorResponse, "an error response")
            }
            LogicalErrors::RESPONSE_TIMEOUT => (TransportErrorKind::Timeout, "no response"),
            // Other traffic has set one of the two bits, and nothing says which.
            _ => (TransportErrorKind::Unspecified, "no response"),
        };
        Err(TransportError::new(kind, reason))
    }

    fn aim(&self, id: u16, hops: u8, offset: u32) {
        let page = (offset >> PAGE_BITS) as u16;
        let target = WindowTarget(0).with_low_id(id & 0x3ff).with_hops(hops).with_page(page);
        let extension = WindowTargetExtension(0).with_high_id((id >> 10) as u8);
        let (port, number) = (self.port.index, self.number);
        self.registers.store(WindowTarget::offset(port, number), target.0);
        self.registers.store(WindowTargetExtension::offset(port, number), extension.0);
        // The stores must have landed before the window is touched.
        self.registers.load(WindowTargetExtension::offset(port, number));
    }

    /// Reads and clears the bits that show a failed access. Nothing else reports a failed store, or
    /// a failed load where machine checks are off.
    fn take_failures(&self) -> u32 {
        let errors = self.registers.load(LogicalErrors::OFFSET);
        if errors & FAILURES != 0 {
            self.registers.store(LogicalErrors::OFFSET, errors & !FAILURES);
        }
        errors & FAILURES
    }
}

impl<W: Words> Maintenance for Window<W> {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.port.require_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.access(target, offset, W::load)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.access(target, offset, |words, offset| words.store(offset, value))
    }

    fn host_port(&self) -> Option<u8> {
        Some(self.port.index)
    }

    fn finish(&mut self) -> Result<(), TransportError> {
        let found = std::mem::take(&mut self.found);
        self.store_checked(&found)
    }
}

impl<W: Words> Drop for Window<W> {
    fn drop(&mut self) {
        if let Err(fault) = self.finish() {
            log::warn!("{fault}");
        }
    }
}

fn local_reader(
    port: HostPort,
    registers: &impl Words,
) -> impl FnMut(u32) -> Result<u32, TransportError> {
    move |offset| port.require_in_range(Target::Local, offset, 1).map(|()| registers.load(offset))
}

fn attributes() -> WindowAttributes {
    WindowAttributes(0)
        .with_enabled(true)
        .with_read_type(MAINTENANCE_TYPE)
        .with_write_type(MAINTENANCE_TYPE)
        .with_size_code(WINDOW_BYTES.ilog2() as u8 - 1)
}

/// An outbound window as we find it.
struct Existing {
    number: u8,
    attributes: WindowAttributes,
    addresses: Range<u64>,
}

impl Existing {
    fn read(registers: &impl Words, port: u8, number: u8) -> Self {
        let attributes = WindowAttributes(registers.load(WindowAttributes::offset(port, number)));
        let base = WindowBase(registers.load(WindowBase::offset(port, number)));
        let start = u64::from(base.page()) << PAGE_BITS;
        let bytes = 2 << attributes.size_code().min(ADDRESS_END.ilog2() as u8);
        Self { number, attributes, addresses: start..start + bytes }
    }
}

/// Chooses a window's number and address, so that no other window is disturbed. A window that is
/// already set as we would set it was left by a run that was killed, and is taken over.
fn choose(registers: &impl Words, port: u8, range: Region) -> Result<(u8, u64), Error> {
    let (enabled, free): (Vec<_>, Vec<_>) = WINDOWS
        .map(|number| Existing::read(registers, port, number))
        .partition(|window| window.attributes.enabled());
    let bytes = u64::from(WINDOW_BYTES);
    let end = range.start.saturating_add(range.bytes).min(ADDRESS_END);
    let mut starts = (range.start.div_ceil(bytes)..end / bytes).map(|place| place * bytes);
    let chosen = starts.find_map(|start| {
        let overlaps =
            |it: &&Existing| it.addresses.start < start + bytes && start < it.addresses.end;
        match enabled.iter().filter(overlaps).collect::<Vec<_>>()[..] {
            [] => Some((free.first()?.number, start)),
            [left] if left.attributes.0 == attributes().0 && left.addresses.start == start => {
                Some((left.number, start))
            }
            _ => None,
        }
    });
    chosen.ok_or_else(|| {
        let Region { start, bytes } = range;
        Diagnostic::error("window", "there is no room for a maintenance window")
            .note(format!(
                "the port has {bytes:#x} bytes at {start:#x}, and {} of its 8 windows are in use",
                enabled.len()
            ))
            .help("free one outbound window, and an aligned 4 MiB of that range that no other window covers")
            .into_device_error()
    })
}
