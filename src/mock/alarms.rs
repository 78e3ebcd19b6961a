//! What a switch does when a link fails or returns: it latches the event, discards the port's
//! traffic if it was armed to, and sends a port-write if those are enabled.
//!
//! Sources: RapidIO 4.1 Part 8, §1.2.4; `*_EM.c` of IDT's library; Tsi578 user manual, pp. 59-64.
//! Where they are silent, the mock takes the harder case: a latch outlasts the outage, and cannot
//! be cleared before its cause is.

use super::Mock;
use super::port::{LOCKOUT, PORT_ERROR};
use super::recovery::TSI_MODE;
use crate::fabric::{Device, End, Family};

// Bits of Error and Status.
const OUTPUT_FAILED: u32 = 0x200_0000;
const REPORT_PENDING: u32 = 0x10;
const REPORTS_OFF: u32 = 0x20;
// Bits of Control.
const STOP_ON_FAILURE: u32 = 0x8;
pub(super) const DISCARD_ON_FAILURE: u32 = STOP_ON_FAILURE | 0x4;

// Registers of port 0, in the Error Management block.
const RATE_ENABLE: u32 = 0x44;
const RATE: u32 = 0x68;
const THRESHOLDS: u32 = 0x6c;
const DISCARD_TIMER: u32 = 0x70;
pub(super) const PORT_SETTINGS: [u32; 4] = [RATE_ENABLE, RATE, THRESHOLDS, DISCARD_TIMER];
const VENDOR_ERROR: u32 = 0x8000_0000;

const CPS_OPERATIONS: u32 = 0xf4_0004;
const CPS_SENDS_REPORTS: u32 = 0x800_0000;
const CPS_REPORT_ENABLE: u32 = 0x3_1044;
const CPS_VENDOR_REPORT_ENABLE: u32 = 0x3_104c;
const CPS_LANE_DETECT: u32 = 0xff_800c;
const CPS_LANE_RATE_ENABLE: u32 = 0xff_8010;
const CPS_LANE_IS_LOST: u32 = 0x3;
const CPS_1848: u32 = 0x0374_0038;
const CPS_1432: u32 = 0x0375_0038;

const RXS_REPORT_ENABLE: u32 = 0x1_0118;
const RXS_REPORTS_HELD: u32 = 0x34;
const RXS_DOWN: u32 = 0x4000_0000;
const RXS_TIMER_RAN_OUT: u32 = 0x2000_0000;
const RXS_DOWN_IS_FATAL: u32 = 0x2000;
const RXS_TIMER_IS_FATAL: u32 = 0x800;

const TSI_REPORTS_OFF: u32 = 0x800_0000;
const TSI_REPORT_ENABLE: u32 = 0x1_3004;
const TSI_TIMER_IS_ON: u32 = 0x8000_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alarm {
    Down,
    Up,
    PortError,
}

impl Mock {
    /// Raises the alarms of a link, if it has gone down or come up since it was last looked at.
    pub(super) fn notice_link(&mut self, end: End) {
        for end in self.link_ends(end) {
            let is_down = self.trained_partner(end).is_none();
            if std::mem::replace(&mut self.socket_mut(end).was_down, is_down) != is_down {
                self.raise(end, if is_down { Alarm::Down } else { Alarm::Up });
            }
        }
    }

    pub(super) fn notice_links(&mut self, device: Device) {
        let ends: Vec<End> = self.ports_of(device).collect();
        ends.into_iter().for_each(|end| self.notice_link(end));
    }

    /// A device that is reset takes its links down for a moment.
    pub(super) fn drop_links(&mut self, device: Device) {
        self.chips[device.index()] = None;
        self.notice_links(device);
    }

    pub(super) fn raise(&mut self, end: End, alarm: Alarm) {
        if self.port(end).is_off {
            return;
        }
        let code = match self.family(end.device) {
            Some(Family::CpsGen2) => self.raise_on_cps(end, alarm),
            Some(Family::Rxs) => self.raise_on_rxs(end, alarm),
            Some(Family::Tsi57x) => self.raise_on_tsi(end, alarm),
            _ => None,
        };
        let port = self.port_mut(end);
        if let Some(code) = code
            && port.latched & REPORT_PENDING == 0
            && port.status_settings & REPORTS_OFF == 0
        {
            port.latched |= REPORT_PENDING;
            self.send_port_write(end, code);
        }
    }

    /// A register that only holds what is written, in a set with one for each port.
    fn setting(&self, end: End, first: u32, stride: u32) -> u32 {
        self.register(end, first + stride * u32::from(end.port))
    }

    fn error_register(&self, end: End, first: u32) -> u32 {
        let block = self.chip(end.device).map_or(0, |chip| chip.error_block);
        block + first + 0x40 * u32::from(end.port)
    }

    fn error_setting(&self, end: End, first: u32) -> u32 {
        self.register(end, self.error_register(end, first))
    }

    fn store(&mut self, device: Device, offset: u32, value: u32) {
        self.chips[device.index()].iter_mut().for_each(|chip| chip.write(offset, value));
    }

    /// A lane that a CPS port has in some configuration of its quadrant (IDT's `CPS_PC.c`).
    fn cps_lane(&self, end: End) -> u32 {
        match (self.register(end, 0), u32::from(end.port)) {
            (CPS_1848, port @ ..12) | (CPS_1432, port @ ..8) => 4 * port,
            (CPS_1848, port @ 16..) => 4 * (port - 8) + 2,
            (CPS_1432, port @ ..12) => 4 * (port - 4) + 2,
            (CPS_1848 | CPS_1432, port) => 4 * (port % 4) + 2,
            (_, port) => port,
        }
    }

    fn is_at_threshold(&self, end: End) -> bool {
        (1..=self.error_setting(end, RATE) & 0xff)
            .contains(&(self.error_setting(end, THRESHOLDS) >> 24))
    }

    /// Latches an alarm on a CPS, and returns the code of its port-write if one is enabled. A CPS
    /// has no event for a link that goes down, but can count a lost lane as an error.
    fn raise_on_cps(&mut self, end: End, alarm: Alarm) -> Option<u32> {
        if alarm == Alarm::Down {
            let lane = 0x100 * self.cps_lane(end);
            let is_counted = self.register(end, CPS_LANE_RATE_ENABLE + lane) & CPS_LANE_IS_LOST
                != 0
                && self.register(end, CPS_LANE_DETECT + lane) == 0
                && self.error_setting(end, RATE_ENABLE) & VENDOR_ERROR != 0;
            if !is_counted {
                return None;
            }
            self.store(end.device, CPS_LANE_DETECT + lane, CPS_LANE_IS_LOST);
            self.store(
                end.device,
                self.error_register(end, RATE),
                self.error_setting(end, RATE) | 1,
            );
            self.port_mut(end).link.detected |= VENDOR_ERROR;
            if !self.is_at_threshold(end) {
                return None;
            }
            self.port_mut(end).latched |= OUTPUT_FAILED;
        }
        let (enable, code) = match alarm {
            Alarm::Down => (0x8000_0000, 0xa700),
            Alarm::Up => (0x20, 0x8500),
            Alarm::PortError => (0x4000, 0x8b00),
        };
        let is_reported = self.setting(end, CPS_OPERATIONS, 0x100) & CPS_SENDS_REPORTS != 0
            && self.setting(end, CPS_REPORT_ENABLE, 0x40) & VENDOR_ERROR != 0
            && self.setting(end, CPS_VENDOR_REPORT_ENABLE, 0x40) & enable != 0;
        is_reported.then_some(code)
    }

    fn raise_on_rxs(&mut self, end: End, alarm: Alarm) -> Option<u32> {
        let has_timer = self.error_setting(end, DISCARD_TIMER) != 0;
        let code = match alarm {
            Alarm::Down if has_timer => RXS_DOWN | RXS_TIMER_RAN_OUT,
            Alarm::Down => RXS_DOWN,
            Alarm::Up => 0x1000_0000,
            Alarm::PortError => 0x800_0000,
        };
        let port = self.port_mut(end);
        port.events |= code;
        let fatal = RXS_DOWN_IS_FATAL | if has_timer { RXS_TIMER_IS_FATAL } else { 0 };
        if alarm == Alarm::Down && port.vendor_control & fatal != 0 {
            port.latched |= OUTPUT_FAILED;
        }
        let block = self.chip(end.device)?.error_block;
        let is_reported = self.setting(end, RXS_REPORT_ENABLE, 0x100) & code != 0
            && self.register(end, block + RXS_REPORTS_HELD) & 1 == 0;
        is_reported.then_some(code)
    }

    /// A Tsi57x shows a dead link as Port Error, and reports a new one only while it is locked out.
    fn raise_on_tsi(&mut self, end: End, alarm: Alarm) -> Option<u32> {
        let even = End { port: end.port & !1, ..end };
        let has_timer = self.port(even).vendor_control & TSI_TIMER_IS_ON != 0;
        let port = self.port_mut(end);
        let (enable, code) = match alarm {
            Alarm::Down if has_timer => {
                port.latched |= PORT_ERROR;
                (0x8_0000, 0x800)
            }
            Alarm::Up if port.control & LOCKOUT != 0 => {
                port.events |= 0x2_0000;
                (0x2_0000, 0x4_0000)
            }
            Alarm::PortError => (0x8_0000, 0x800),
            Alarm::Down | Alarm::Up => return None,
        };
        let is_reported = self.setting(end, TSI_MODE, 0x100) & TSI_REPORTS_OFF == 0
            && self.setting(end, TSI_REPORT_ENABLE, 0x100) & enable != 0;
        is_reported.then_some(code)
    }

    /// Clears the latched bits that a write to Error and Status names, unless their causes stand.
    pub(super) fn clear_latches(&mut self, end: End, value: u32) {
        let port = self.port(end);
        let kept = match self.family(end.device) {
            Some(Family::CpsGen2) if self.is_at_threshold(end) => OUTPUT_FAILED,
            Some(Family::Rxs) if port.events & (RXS_DOWN | RXS_TIMER_RAN_OUT) != 0 => OUTPUT_FAILED,
            Some(Family::Tsi57x) if port.link.detected != 0 => REPORT_PENDING,
            _ => 0,
        };
        self.port_mut(end).latched &= !value | kept;
    }

    /// Whether a latched failure keeps a port from sending, even if its link is back.
    pub(super) fn is_failed(&self, end: End) -> bool {
        let port = self.port(end);
        port.latched & PORT_ERROR != 0
            || (port.latched & OUTPUT_FAILED != 0 && port.control & STOP_ON_FAILURE != 0)
    }
}
