//! How each family of switches detects a dead link, discards its traffic and reports it.

use super::ERROR_MANAGEMENT;
use crate::device::events::{Enabling, EventDriver, PortEvents};
use crate::device::{Access, Op, Register, Serial, register};
use crate::fabric::identity::{CPS_16_LANES, CPS_1432, CPS_1848};
use crate::fabric::{Device, Fabric, Family, Port};
use crate::regs::cps::{
    DeviceControl, ErrorReportEnable, LaneErrorDetect, LaneErrorRateEnable, PortOperations,
    PortWritePriority, VendorErrorDetect, VendorErrorRateEnable, VendorErrorReportEnable,
};
use crate::regs::rxs::{PhysicalControl, PhysicalEvents, PhysicalReportEnable};
use crate::regs::standard::{
    PortDiscardTimer, PortErrorDetect, PortErrorRate, PortErrorRateEnable, PortErrorThresholds,
    PortWriteControl,
};
use crate::regs::tsi::{IndependentControl, InterruptStatus, MacControl, PortMode};

/// A register of the Error Management block.
macro_rules! error_register {
    ($name:ident, $port:expr) => {
        Register::new($name::NAME, ERROR_MANAGEMENT + $name::offset($port))
    };
}

/// The events of a port. None for an endpoint, and for a chip whose registers for them are unknown.
pub(crate) fn port_events(
    fabric: &Fabric,
    device: Device,
    serial: Serial,
    number: Port,
) -> Option<PortEvents> {
    if !fabric.is_switch(device) {
        return None;
    }
    let model = &fabric.switch(device).model;
    let (driver, lanes): (&'static dyn EventDriver, _) = match model.family {
        Family::CpsGen2 => (&CpsEvents, possible_lanes(model.identity?, number)?),
        Family::Rxs => (&RxsEvents, Vec::new()),
        Family::Tsi57x => (&TsiEvents, Vec::new()),
        Family::GenericA | Family::GenericB | Family::CpsGen1 | Family::Tsi568 => return None,
    };
    Some(PortEvents { driver, serial, number, lanes })
}

/// The lanes that a CPS port has in any configuration of its quadrant, in groups of four
/// (`cps1848_cfg`, `cps1432_cfg` and `cps1616_cfg` in IDT's `CPS_PC.c`).
fn possible_lanes(identity: u32, port: Port) -> Option<Vec<u8>> {
    let fours = match (identity, port) {
        (CPS_1848, 16..) => vec![port - 16, port - 8],
        (CPS_1432, 10 | 11) => vec![port - 8, port - 4],
        (CPS_1848 | CPS_1432, 12..) => vec![port % 4],
        (CPS_1848 | CPS_1432, _) => vec![port],
        _ if CPS_16_LANES.contains(&identity) => vec![port / 4],
        _ => return None,
    };
    Some(fours.into_iter().flat_map(|four| 4 * four..4 * four + 4).collect())
}

fn clear_detected(port: Port) -> Op {
    error_register!(PortErrorDetect, port).write(0, "no error detected")
}

fn set(register: Register, bits: u32, meaning: &str) -> Op {
    register.modify(bits, bits, meaning)
}

/// A CPS Gen2 has no event for a link that goes down. It is made to count a lost lane as an error,
/// and to fail at the first one (IDT's `cps_em_f_los_ctl`, `cps_set_pw_cfg` and
/// `CPS_rio_em_clr_events`).
struct CpsEvents;

impl EventDriver for CpsEvents {
    fn arming(&self, port: &PortEvents) -> Enabling {
        /// No leak, and no limit on how far the count may pass the threshold.
        const KEEP_COUNT: u32 = 0x0003_0000;
        let number = port.number;
        let lost = LaneErrorRateEnable::LOST_SYNC | LaneErrorRateEnable::NOT_READY;
        let keeps_packets = DeviceControl::KEEPS_PACKETS_ON_PORT_ERROR;
        // No other error may be counted, since a single one would fail the port.
        let mut preparation = vec![
            register!(DeviceControl).modify(0, keeps_packets, "discard on Port Error"),
            error_register!(PortErrorRateEnable, number)
                .write(PortErrorRateEnable::VENDOR, "count the errors of the lanes"),
            register!(VendorErrorRateEnable, number)
                .write(VendorErrorRateEnable::LOST_ALIGNMENT, "count a loss of alignment"),
        ];
        for &lane in &port.lanes {
            preparation.push(register!(LaneErrorRateEnable, lane).write(lost, "count its loss"));
        }
        preparation.extend([clear_detected(number), clear_vendor_errors(number)]);
        preparation.push(error_register!(PortErrorRate, number).write(KEEP_COUNT, "no count"));
        let (first, field) = (PortErrorThresholds(0).with_failed(1).0, PortErrorThresholds::FAILED);
        let threshold = error_register!(PortErrorThresholds, number);
        let switches =
            vec![threshold.modify(first, field, "fail at once"), port.discard_on_failure()];
        Enabling { preparation, switches }
    }

    fn reporting(&self, port: &PortEvents) -> Enabling {
        let number = port.number;
        let urgent = PortWritePriority::PRIORITY | PortWritePriority::CRITICAL;
        let events = VendorErrorReportEnable::LINK_UP
            | VendorErrorReportEnable::THRESHOLD
            | VendorErrorReportEnable::FATAL_TIMEOUT;
        let preparation = vec![
            set(register!(PortWritePriority), urgent, "the highest priority"),
            set(register!(ErrorReportEnable, number), ErrorReportEnable::VENDOR, "report these"),
            // Nearly every event is on after a reset, each retry among them.
            register!(VendorErrorReportEnable, number).write(events, "only the link's events"),
        ];
        let send = set(register!(PortOperations, number), PortOperations::PORT_WRITES, "send them");
        Enabling { preparation, switches: vec![send] }
    }

    fn clearing(&self, port: &PortEvents) -> Vec<Op> {
        const AT_RESET: u32 = 0x8000_0000;
        let count = PortErrorRate::COUNT | PortErrorRate::PEAK;
        let lane = |&lane: &u8| register!(LaneErrorDetect, lane).write(0, "no error detected");
        let mut ops = Vec::from_iter(port.lanes.iter().map(lane));
        ops.extend([clear_detected(port.number), clear_vendor_errors(port.number)]);
        let offset = error_register!(PortErrorRate, port.number).offset;
        let access = Access::Modify { offset, value: AT_RESET, mask: count };
        ops.push(Op { access, register: PortErrorRate::NAME, meaning: "no count".to_owned() });
        ops
    }
}

fn clear_vendor_errors(port: Port) -> Op {
    register!(VendorErrorDetect, port).write(0, "no error detected")
}

/// An RXS has the standard's hot-swap events (IDT's `rxs_set_event_cfg_rio_em_f_los`; Linux's
/// `idtg3_em_init`). Unlike IDT, we do not let a link that has lost width fail, as it still works.
struct RxsEvents;

impl EventDriver for RxsEvents {
    fn arming(&self, port: &PortEvents) -> Enabling {
        /// One millisecond, in units of 595 ns.
        const TIMEOUT: u32 = 0x691;
        let number = port.number;
        let timer = PortDiscardTimer(0).with_timeout(TIMEOUT).0;
        let enable = error_register!(PortErrorRateEnable, number);
        let mut preparation = self.clearing(port);
        preparation.extend([
            set(enable, PortErrorRateEnable::DISCARDING, "detect a link that stays down"),
            error_register!(PortDiscardTimer, number).write(timer, "after 1 ms"),
        ]);
        let fatal = PhysicalControl::LINK_DOWN_IS_FATAL | PhysicalControl::TIMER_IS_FATAL;
        let fails = set(register!(PhysicalControl, number), fatal, "fail when the link is down");
        Enabling { preparation, switches: vec![fails, port.discard_on_failure()] }
    }

    fn reporting(&self, port: &PortEvents) -> Enabling {
        let number = port.number;
        let changes = PortErrorRateEnable::LINK_DOWN | PortErrorRateEnable::LINK_UP;
        let control =
            Register::new(PortWriteControl::NAME, ERROR_MANAGEMENT + PortWriteControl::OFFSET);
        let preparation = vec![
            set(error_register!(PortErrorRateEnable, number), changes, "detect down and up"),
            control.modify(0, PortWriteControl::DISABLE, "let port-writes leave"),
        ];
        let events =
            PhysicalEvents::LINK_DOWN | PhysicalEvents::LINK_UP | PhysicalEvents::PORT_ERROR;
        let send = set(register!(PhysicalReportEnable, number), events, "report them");
        Enabling { preparation, switches: vec![send] }
    }

    /// Linux clears a link-down so, and IDT by a port reset. If this is not enough the port stays
    /// failed, and its repair resets it.
    fn clearing(&self, port: &PortEvents) -> Vec<Op> {
        let events = PhysicalEvents::LINK_DOWN
            | PhysicalEvents::DISCARDING
            | PhysicalEvents::LINK_UP
            | PhysicalEvents::PORT_ERROR;
        let status = register!(PhysicalEvents, port.number);
        vec![clear_detected(port.number), status.write(events, "no event")]
    }
}

/// A Tsi57x has a dead-link timer for each pair of ports, which ends in Port Error (Tsi578 user
/// manual, pp. 64 and 133-136; IDT's `tsi57x_set_event_en_cfg_rio_f_los`). It reports a link that
/// comes up only while the port is locked out, which ours never are, so polling has to find that.
struct TsiEvents;

impl EventDriver for TsiEvents {
    fn arming(&self, port: &PortEvents) -> Enabling {
        /// About one millisecond, in units of 81.92 µs.
        const TIME: u16 = 12;
        let timer = MacControl(0).with_dead_link_timer(true).with_dead_link_time(TIME);
        let fields = MacControl::DEAD_LINK_TIMER | MacControl::DEAD_LINK_TIME;
        let timer = register!(MacControl, port.number & !1).modify(timer.0, fields, "after 1 ms");
        Enabling { preparation: Vec::new(), switches: vec![timer, port.discard_on_failure()] }
    }

    fn reporting(&self, port: &PortEvents) -> Enabling {
        let mode = register!(PortMode, port.number);
        let events = IndependentControl::REPORTS_LINK_UP | IndependentControl::REPORTS_PORT_ERROR;
        Enabling {
            preparation: vec![mode.modify(0, PortMode::PORT_WRITE_DISABLE, "let them leave")],
            switches: vec![set(register!(IndependentControl, port.number), events, "report them")],
        }
    }

    fn clearing(&self, port: &PortEvents) -> Vec<Op> {
        let status = register!(InterruptStatus, port.number);
        vec![clear_detected(port.number), status.write(InterruptStatus::LINK_UP, "no event")]
    }
}
