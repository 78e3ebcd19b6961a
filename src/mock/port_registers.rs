//! The registers that act on one port or its link, standard and vendors' alike.
//!
//! Sources: RapidIO 4.1 Part 6, §7.6; IDT's `CPS1848.h`, `RXS2448.h`, `Tsi578.h` and `Tsi721.h`.

use super::Mock;
use super::chip::Chip;
use super::port::LOCKOUT;
use crate::fabric::{End, EndpointModel, Family, Port};

pub(super) const FIRST_PORT: u32 = 0x40;
const ERROR_DETECT: u32 = 0x40;
const ERROR_STRIDE: u32 = 0x40;

const VENDOR_STRIDE: u32 = 0x100;
const RXS_CONTROL: u32 = 0x1_0100;
const RXS_EVENTS: u32 = 0x1_0110;
const RXS_CAPTURE: u32 = 0x1_016c;
pub(super) const RXS_MAINTENANCE_ENABLE: u32 = 0x1_4170;
const TSI_SYMBOL: u32 = 0x1_3014;
const TSI_EVENTS: u32 = 0x1_3018;
const TSI_MAC: u32 = 0x1_30c8;
const TSI721_SYMBOL: u32 = 0x1_00e0;
const CPS_PORT_RESET: u32 = 0xf2_0300;

// Packet-not-accepted together with a link request, in each chip's layout.
const TSI_FREEING_SYMBOL: u32 = 0x40fc_8000;
const TSI721_FREEING_SYMBOL: u32 = 0x2001_f044;

const VALID: u32 = 0x8000_0000;
const DISCARD: u32 = 0x8000_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PortRegister {
    LinkRequest,
    LinkResponse,
    /// All three ackIDs, in register map I.
    AckIds,
    OutboundAckId,
    InboundAckId,
    Status,
    Control,
    ErrorDetect,
    /// Sends a control symbol. Only the given one is modelled.
    Symbol(u32),
    /// The event status of an RXS or a Tsi57x.
    Events,
    RxsControl,
    RxsCapture,
    RxsMaintenanceEnable,
    TsiMac,
    /// One register for all ports.
    CpsPortReset,
}

impl Chip {
    pub fn port_register(&self, offset: u32) -> Option<(Port, PortRegister)> {
        let place = |first: u32, stride: u32| {
            let past = offset.checked_sub(first)?;
            (past / stride < self.ports.len() as u32)
                .then(|| ((past / stride) as Port, past % stride))
        };
        if let Some((port, within)) = place(self.lp_serial + FIRST_PORT, self.port_stride) {
            return Some((port, self.standard_register(within)?));
        }
        let at = |first: u32, stride: u32, register: PortRegister| match place(first, stride) {
            Some((port, 0)) => Some((port, register)),
            _ => None,
        };
        let vendor = |first: u32, register: PortRegister| at(first, VENDOR_STRIDE, register);
        let own = match (self.family, self.model) {
            (Some(Family::Rxs), _) => vendor(RXS_CONTROL, PortRegister::RxsControl)
                .or(vendor(RXS_EVENTS, PortRegister::Events))
                .or(vendor(RXS_CAPTURE, PortRegister::RxsCapture))
                .or(vendor(RXS_MAINTENANCE_ENABLE, PortRegister::RxsMaintenanceEnable)),
            (Some(Family::Tsi57x), _) => {
                let mac = vendor(TSI_MAC, PortRegister::TsiMac).filter(|(port, _)| port % 2 == 0);
                mac.or(vendor(TSI_SYMBOL, PortRegister::Symbol(TSI_FREEING_SYMBOL)))
                    .or(vendor(TSI_EVENTS, PortRegister::Events))
            }
            (Some(Family::CpsGen2), _) if offset == CPS_PORT_RESET => {
                Some((0, PortRegister::CpsPortReset))
            }
            (_, Some(EndpointModel::Tsi721)) if offset == TSI721_SYMBOL => {
                Some((0, PortRegister::Symbol(TSI721_FREEING_SYMBOL)))
            }
            _ => None,
        };
        // With very many ports, the error block runs into the next one.
        let detect = at(self.error_block + ERROR_DETECT, ERROR_STRIDE, PortRegister::ErrorDetect);
        own.or(if detect.is_some() && !self.has_register(offset) { detect } else { None })
    }

    fn standard_register(&self, within: u32) -> Option<PortRegister> {
        Some(match within {
            0x00 => PortRegister::LinkRequest,
            0x04 => PortRegister::LinkResponse,
            0x08 if !self.has_map_two() => PortRegister::AckIds,
            0x18 => PortRegister::Status,
            0x1c => PortRegister::Control,
            0x20 => PortRegister::OutboundAckId,
            0x24 => PortRegister::InboundAckId,
            _ => return None,
        })
    }
}

impl PortRegister {
    /// A Tsi57x port that is powered down has no others (Tsi578 user manual, p. 50).
    fn works_without_power(self) -> bool {
        matches!(self, Self::Status | Self::Control | Self::TsiMac)
    }
}

impl Mock {
    fn is_dead(&self, end: End, register: PortRegister) -> bool {
        let is_tsi = self.family(end.device) == Some(Family::Tsi57x);
        is_tsi && self.port(end).is_off && !register.works_without_power()
    }

    pub(super) fn read_port(&self, end: End, register: PortRegister) -> u32 {
        let port = self.port(end);
        let (inbound, outstanding) =
            (u32::from(port.link.inbound), u32::from(port.link.outstanding));
        let outbound = match port.link.has_unacknowledged {
            true => (outstanding + 1) & u32::from(self.ack_id_mask(end)),
            false => outstanding,
        };
        match register {
            _ if self.is_dead(end, register) => 0,
            PortRegister::LinkResponse => port.response,
            PortRegister::AckIds => inbound << 24 | outstanding << 8 | outbound,
            PortRegister::OutboundAckId => outstanding << 12 | outbound,
            PortRegister::InboundAckId => inbound,
            PortRegister::Status => self.port_status(end),
            PortRegister::Control => port.control,
            PortRegister::ErrorDetect => port.link.detected,
            PortRegister::RxsControl | PortRegister::TsiMac => port.vendor_control,
            PortRegister::Events => port.events,
            PortRegister::RxsCapture => port.link.captured,
            PortRegister::RxsMaintenanceEnable => port.passes_maintenance.into(),
            PortRegister::LinkRequest | PortRegister::Symbol(_) | PortRegister::CpsPortReset => 0,
        }
    }

    /// Does what a read does besides giving a value. True if that has to be replayed.
    pub(super) fn after_port_read(&mut self, end: End, register: PortRegister) -> bool {
        let take_valid = |word: &mut u32| std::mem::replace(word, *word & !VALID) & VALID != 0;
        match register {
            PortRegister::Status => self.note_poll(end),
            PortRegister::LinkResponse => take_valid(&mut self.port_mut(end).response),
            PortRegister::RxsCapture => take_valid(&mut self.port_mut(end).link.captured),
            PortRegister::AckIds | PortRegister::OutboundAckId | PortRegister::InboundAckId => {
                self.watch(end);
                false
            }
            _ => false,
        }
    }

    pub(super) fn write_port(&mut self, end: End, register: PortRegister, value: u32) {
        match register {
            _ if self.is_dead(end, register) => return,
            PortRegister::LinkRequest => self.request_of_partner(end, value),
            PortRegister::AckIds => {
                self.set_inbound(end, value >> 24 & 0x3f);
                self.set_outbound(end, value & 0x3f, value & DISCARD != 0);
            }
            PortRegister::OutboundAckId => {
                self.set_outbound(end, value & 0xfff, value & DISCARD != 0);
            }
            PortRegister::InboundAckId => self.set_inbound(end, value & 0xfff),
            PortRegister::Status => {
                self.port_mut(end).write_status(value);
                self.clear_latches(end, value);
            }
            PortRegister::Events => self.port_mut(end).events &= !value,
            PortRegister::Control => self.write_control(end, value),
            PortRegister::ErrorDetect => self.port_mut(end).link.detected = value,
            PortRegister::Symbol(freeing) if value == freeing => self.free_both_ends(end),
            PortRegister::RxsControl => self.write_rxs_control(end, value),
            PortRegister::RxsMaintenanceEnable => {
                self.port_mut(end).passes_maintenance = value & 1 == 1;
            }
            PortRegister::TsiMac => self.write_tsi_mac(end, value),
            PortRegister::CpsPortReset => return self.reset_cps_ports(end.device, value),
            PortRegister::LinkResponse | PortRegister::RxsCapture | PortRegister::Symbol(_) => {}
        }
        self.settle(end);
    }

    /// A value that is too wide for the link is kept, and then matches nothing.
    fn set_inbound(&mut self, end: End, ack_id: u32) {
        self.watch(end);
        self.port_mut(end).link.inbound = ack_id as u16;
    }

    fn set_outbound(&mut self, end: End, ack_id: u32, discards: bool) {
        self.watch(end);
        let link = &mut self.port_mut(end).link;
        link.outstanding = ack_id as u16;
        link.has_unacknowledged &= !discards;
        link.release();
    }

    fn write_control(&mut self, end: End, value: u32) {
        // Only these are known to discard on a lockout (Tsi578 user manual, p. 61).
        let flushes = matches!(self.family(end.device), Some(Family::CpsGen2 | Family::Tsi57x));
        let port = self.port_mut(end);
        port.set_control(value);
        port.link.has_unacknowledged &= !(flushes && value & LOCKOUT != 0);
    }
}
