//! What software can do to a link: control symbols, port resets and power.
//!
//! Sources: RapidIO 4.1 Part 6, §3.5.5; `*_rio_pc_clr_errs`, `*_rio_pc_reset_port` and
//! `*_dev_reset_config` of IDT's library; `tsi57x_em_handler` of kernel-rapidio.

use super::Mock;
use super::port::{INPUT_STOPPED, OUTPUT_STOPPED, PortState, RXS_RESETS_REGISTERS};
use crate::fabric::{Device, End, Family, Port};

// Commands of Link Maintenance Request.
const COMMAND: u32 = 0x7;
const RESET_PORT: u32 = 2;
const RESET_DEVICE: u32 = 3;
const INPUT_STATUS: u32 = 4;

// Fields of Link Maintenance Response.
const RESPONSE_IS_VALID: u32 = 0x8000_0000;
const PARTNER_IS_OK: u32 = 0x10;
const PARTNER_WAS_STOPPED: u32 = 0x5;

pub(super) const CPS_DEVICE_CONTROL: u32 = 0xf2_000c;
const CPS_RESETS_ONLY_PORT: u32 = 0x1;
const CPS_DO_RESET: u32 = 0x8000_0000;
const CPS_PORT_BITS: Port = 18;

const RXS_RESETS_CHIP: u32 = 0x10_0000;
const RXS_RESETS_ONLY_PORT: u32 = 0x20_0000;
const RXS_HOLD_IN_RESET: u32 = 0x200_0000;

pub(super) const TSI_MODE: u32 = 0x1_1004;
const TSI_OBEYS_RESET: u32 = 0x200_0000;
const TSI_EVEN_IS_DOWN: u32 = 0x4;
const TSI_ODD_IS_DOWN: u32 = 0x8;

impl Mock {
    /// Control symbols cross a link that is stopped or locked out, but not one that is down.
    pub(super) fn request_of_partner(&mut self, end: End, value: u32) {
        let Some(peer) = self.trained_partner(end) else { return };
        self.watch(end);
        if value & COMMAND == INPUT_STATUS {
            return self.ask_input_status(end, peer);
        }
        // After a command that has no response, the bit says that it was sent.
        self.port_mut(end).response = RESPONSE_IS_VALID;
        let has_map_two = |end: End| self.chip(end.device).is_some_and(|it| it.has_map_two());
        match value & COMMAND {
            RESET_DEVICE => self.obey_reset(peer),
            RESET_PORT if has_map_two(end) && has_map_two(peer) => {
                self.reset_port(end);
                self.reset_port(peer);
            }
            _ => {}
        }
    }

    /// An input of a CPS, and either side of an RXS port, stay stopped until the port is reset.
    fn ask_input_status(&mut self, end: End, peer: End) {
        self.take_link_response(end, peer);
        if !matches!(self.family(peer.device), Some(Family::CpsGen2 | Family::Rxs)) {
            self.port_mut(peer).link.errors &= !INPUT_STOPPED;
        }
        let is_stopped = self.port(end).link.errors & OUTPUT_STOPPED != 0;
        if is_stopped && self.family(end.device) != Some(Family::Rxs) {
            self.recover_output(end, peer);
        }
    }

    fn take_link_response(&mut self, end: End, peer: End) {
        let partner = self.port(peer).link;
        let is_stopped = partner.errors & INPUT_STOPPED != 0;
        let state = if is_stopped { PARTNER_WAS_STOPPED } else { PARTNER_IS_OK };
        self.port_mut(end).response = RESPONSE_IS_VALID | u32::from(partner.inbound) << 5 | state;
    }

    /// Makes each end ask for the other's status. It does nothing about their ackIDs.
    pub(super) fn free_both_ends(&mut self, end: End) {
        let Some(peer) = self.trained_partner(end) else { return };
        self.watch(end);
        self.take_link_response(end, peer);
        for (from, to) in [(end, peer), (peer, end)] {
            self.port_mut(to).link.errors &= !INPUT_STOPPED;
            self.recover_output(from, to);
        }
    }

    /// `end` has been asked by its partner to reset its device.
    fn obey_reset(&mut self, end: End) {
        let rxs_choice = self.port(end).vendor_control & (RXS_RESETS_CHIP | RXS_RESETS_ONLY_PORT);
        let tsi_mode = TSI_MODE + 0x100 * u32::from(end.port);
        match self.family(end.device) {
            Some(Family::CpsGen2)
                if self.register(end, CPS_DEVICE_CONTROL) & CPS_RESETS_ONLY_PORT != 0 =>
            {
                self.reset_port(end);
            }
            Some(Family::Rxs) if rxs_choice == RXS_RESETS_ONLY_PORT => self.reset_port(end),
            Some(Family::Tsi57x) if self.register(end, tsi_mode) & TSI_OBEYS_RESET == 0 => {}
            _ => self.restart(end.device),
        }
    }

    pub(super) fn reset_cps_ports(&mut self, device: Device, value: u32) {
        let count = (self.sockets[device.index()].len() as Port).min(CPS_PORT_BITS);
        for port in (0..count).filter(|port| value & CPS_DO_RESET != 0 && value >> port & 1 == 1) {
            self.reset_port(End { device, port });
            self.settle(End { device, port });
        }
    }

    pub(super) fn write_rxs_control(&mut self, end: End, value: u32) {
        let is_held = value & RXS_HOLD_IN_RESET != 0;
        if is_held {
            self.reset_port(end);
        }
        let port = self.port_mut(end);
        if is_held {
            (port.latched, port.events) = (0, 0);
        }
        if is_held && value & RXS_RESETS_REGISTERS != 0 {
            *port = PortState::new(Some(Family::Rxs));
        }
        (port.vendor_control, port.is_off) = (value, is_held);
    }

    /// Powering the even port down takes the odd one along.
    pub(super) fn write_tsi_mac(&mut self, even: End, value: u32) {
        self.set_power(even, value & TSI_EVEN_IS_DOWN == 0);
        let odd = End { port: even.port + 1, ..even };
        if usize::from(odd.port) < self.sockets[even.device.index()].len() {
            self.set_power(odd, value & (TSI_EVEN_IS_DOWN | TSI_ODD_IS_DOWN) == 0);
        }
        self.port_mut(even).vendor_control = value;
    }

    /// Sets or clears a Tsi57x port's own bit in its MAC register.
    pub(super) fn switch_tsi_port(&mut self, end: End, is_on: bool) {
        let even = End { port: end.port & !1, ..end };
        let bit = if end == even { TSI_EVEN_IS_DOWN } else { TSI_ODD_IS_DOWN };
        let others = self.port(even).vendor_control & !bit;
        self.write_tsi_mac(even, if is_on { others } else { others | bit });
    }

    fn set_power(&mut self, end: End, is_on: bool) {
        if self.port(end).is_off != is_on {
            return;
        }
        self.reset_port(end);
        if let Some(chip) = &mut self.chips[end.device.index()] {
            chip.set_power(end.port, is_on);
        }
        self.settle(end);
    }
}
