//! Arming the switches to discard the traffic for a port whose link dies.

use super::event::{Event, EventKind};
use crate::chip::port_events;
use crate::device::events::DISCARD_ON_FAILURE;
use crate::device::{Condition, Serial};
use crate::fabric::{Device, Fabric, Outage};
use crate::live::Observed;
use crate::reach::{Navigator, Wire};

/// The most ports that are armed by a repair that has also moved routes, so that a failover does not
/// keep the locks for as long as a large fabric takes to arm. The next repair arms the rest.
const MOST_PORTS_AFTER_CHANGES: usize = 32;

/// What came of arming the ports.
#[derive(Default)]
pub(super) struct Arming {
    /// The switches of which a port could not be armed.
    pub failed: Vec<Device>,
    pub is_unfinished: bool,
}

/// Arms each port that has a link, and is not to be left alone.
pub(super) fn arm(
    nav: &mut Navigator<'_, Wire<'_>>,
    seen: &Observed<'_>,
    left_alone: &Outage,
    has_moved_routes: bool,
) -> Arming {
    nav.begin("Arm the ports to discard traffic when their links die");
    let (fabric, mut arming, mut ports) = (nav.fabric(), Arming::default(), Vec::new());
    for channel in
        fabric.switches().flat_map(|it| fabric.outputs(it)).filter(|&it| !left_alone.cuts(it))
    {
        let end = fabric.tail(channel);
        let Some(state) = seen.port(end).filter(|it| !it.is(Condition::Down)) else { continue };
        // The survey has read the Control register, which is the last one that arming writes.
        if !has_moved_routes || state.control & DISCARD_ON_FAILURE != DISCARD_ON_FAILURE {
            let events = port_events(fabric, end.device, nav.serial(end.device), end.port);
            ports.extend(events.map(|events| (end.device, events)));
        }
    }
    if has_moved_routes && ports.len() > MOST_PORTS_AFTER_CHANGES {
        ports.truncate(MOST_PORTS_AFTER_CHANGES);
        arming.is_unfinished = true;
    }
    for (switch, events) in ports {
        if !arming.failed.contains(&switch)
            && !nav.with_registers(switch, |registers| events.arm(registers)).is_ok_and(|it| it)
        {
            arming.failed.push(switch);
        }
    }
    arming.is_unfinished &= arming.failed.is_empty();
    arming
}

/// The warning about the switches whose registers for discarding are unknown, if there are any.
pub(super) fn unknown_chips(fabric: &Fabric) -> Option<Event> {
    let serial = |it: Device| Serial::of(fabric, it);
    let is_unknown = |&it: &Device| port_events(fabric, it, serial(it), 0).is_none();
    let switches: Vec<Device> = fabric.switches().filter(is_unknown).collect();
    let names = fabric.some_names(&switches);
    let message =
        format!("these switches cannot be armed to discard the traffic for a dead port: {names}");
    let remedy = "this is no fault, but other flows can stall there until a failure has been routed round; a shorter --interval shortens that";
    (!switches.is_empty()).then(|| Event::new(EventKind::Warning, message).detail(remedy))
}

pub(super) fn not_armed(fabric: &Fabric, switch: Device) -> Event {
    let message = format!(
        "{} did not keep the settings that make it discard the traffic for a dead port",
        fabric.name(switch)
    );
    Event::new(EventKind::Warning, message)
        .detail("no traffic is lost now, but other flows can stall there until a failure has been routed round")
        .detail("each later repair tries again, and --no-discard stops that")
}
