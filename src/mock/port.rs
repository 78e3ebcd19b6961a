//! What one port of a device holds (RapidIO 4.1 Part 6, §7.6; Part 8, §2.5).

use crate::fabric::Family;

// Bits of Control.
pub(super) const PORT_DISABLE: u32 = 0x80_0000;
pub(super) const OUTPUT_ENABLE: u32 = 0x40_0000;
pub(super) const INPUT_ENABLE: u32 = 0x20_0000;
pub(super) const LOCKOUT: u32 = 0x2;
pub(super) const ENABLES: u32 = OUTPUT_ENABLE | INPUT_ENABLE;
/// A serial port that has trained to four lanes. These bits cannot be written.
const PORT_KIND: u32 = 0xd000_0001;
const WRITABLE_CONTROL: u32 = 0x07ff_fffe;

// Bits of Error and Status.
pub(super) const PORT_ERROR: u32 = 0x4;
pub(super) const INPUT_STOPPED: u32 = 0x100;
pub(super) const INPUT_ERROR_SEEN: u32 = 0x200;
pub(super) const OUTPUT_STOPPED: u32 = 0x1_0000;
pub(super) const OUTPUT_ERROR_SEEN: u32 = 0x2_0000;
const CLEARED_BY_ONE: u32 = 0x0712_0214;
/// The enables of IDLE2, IDLE3 and DME, and the port-write disable.
const STATUS_SETTINGS: u32 = 0x4040_0060;

/// In an RXS port's own control register: a port reset takes the port's settings too.
pub(super) const RXS_RESETS_REGISTERS: u32 = 0x40_0000;
/// In a Tsi57x's MAC register: two ports of one lane each, at 3.125 Gbaud.
const TSI_TWO_PORTS: u32 = 0x402;

/// One end's share of the link protocol. A port reset returns it to its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LinkState {
    /// The ackID that the next packet to arrive must have.
    pub inbound: u16,
    /// The ackID of the oldest packet that has not been acknowledged, or else of the next one.
    pub outstanding: u16,
    /// A refused packet is kept, and sent again as soon as the link allows.
    pub has_unacknowledged: bool,
    /// After Port Error the port sends nothing, until software clears that bit or sets the ackIDs.
    pub is_halted: bool,
    /// The error bits of Error and Status.
    pub errors: u32,
    /// Error Detect.
    pub detected: u32,
    /// The ackID of the last refused packet, which only an RXS shows.
    pub captured: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PortState {
    pub control: u32,
    pub link: LinkState,
    /// Link Maintenance Response.
    pub response: u32,
    pub status_settings: u32,
    /// The bits of Error and Status that an alarm has set. They outlast the link's return.
    pub latched: u32,
    /// The event status of an RXS or Tsi57x port, whose bits a write of 1 clears.
    pub events: u32,
    /// An RXS port's own control register, or the MAC register of an even Tsi57x port.
    pub vendor_control: u32,
    /// It is powered down, or held in reset.
    pub is_off: bool,
    /// False on an RXS whose maintenance route enable is clear.
    pub passes_maintenance: bool,
}

impl PortState {
    /// A port fresh from reset. An endpoint has no family.
    pub fn new(family: Option<Family>) -> Self {
        let (enables, vendor_control) = match family {
            Some(Family::CpsGen2) => (OUTPUT_ENABLE, 0),
            Some(Family::Tsi568 | Family::Tsi57x) => (ENABLES, TSI_TWO_PORTS),
            // No source gives the reset value, so it is the one that software must change.
            Some(Family::Rxs) => (0, RXS_RESETS_REGISTERS),
            _ => (0, 0),
        };
        Self {
            control: PORT_KIND | enables,
            link: LinkState::default(),
            response: 0,
            status_settings: 0,
            latched: 0,
            events: 0,
            vendor_control,
            is_off: false,
            passes_maintenance: true,
        }
    }

    pub fn set_control(&mut self, value: u32) {
        self.control = PORT_KIND | value & WRITABLE_CONTROL;
    }

    pub fn write_status(&mut self, value: u32) {
        self.status_settings = value & STATUS_SETTINGS;
        if value & self.link.errors & PORT_ERROR != 0 {
            self.link.release();
        }
        self.link.errors &= !(value & CLEARED_BY_ONE);
    }

    pub fn is_open(&self) -> bool {
        self.control & (ENABLES | LOCKOUT) == ENABLES
    }
}

impl LinkState {
    /// Lets a port that Port Error has halted send again.
    pub fn release(&mut self) {
        if std::mem::take(&mut self.is_halted) {
            self.errors &= !OUTPUT_STOPPED;
        }
    }
}
