//! The state of each link, and which optional slots are empty.

use std::fmt;

use super::Health;
use crate::device::{Condition, PortState};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::regs::standard::PortControl;

/// The state of a link. It prints as the word that `rioroute status` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkState {
    /// It has trained, and neither end is stopped.
    Up,
    /// It has not trained, or a port of it is disabled.
    Down,
    /// It has trained, but an end is stopped, is locked out or has Port Error.
    Error,
    /// It belongs to an optional slot that is empty, or to a part that was declared absent.
    Empty,
    /// It is out of use on purpose.
    Shut,
    /// Neither end could be reached.
    Unknown,
}

impl LinkState {
    pub(crate) const ALL: [Self; 6] =
        [Self::Up, Self::Down, Self::Error, Self::Empty, Self::Shut, Self::Unknown];

    /// Whether a fabric is unhealthy with a link in this state.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Down | Self::Error | Self::Unknown)
    }
}

impl fmt::Display for LinkState {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Up => "up",
            Self::Down => "down",
            Self::Error => "error",
            Self::Empty => "empty",
            Self::Shut => "shut",
            Self::Unknown => "unknown",
        })
    }
}

/// The lanes that a port has trained to (RapidIO 4.1 Part 6, §7.6.11).
fn trained_lanes(port: PortState) -> Option<u32> {
    [1, 1, 4, 2, 8, 16].get(usize::from(PortControl(port.control).trained_width())).copied()
}

/// The sets of devices that can be absent together: optional cards, and other optional devices.
fn optional_units(fabric: &Fabric) -> Vec<Vec<Device>> {
    let is_optional = |it: &Device| fabric.node(*it).optional;
    let slots = fabric.slots().into_iter().map(|slot| slot.devices);
    let mut units: Vec<Vec<Device>> = slots
        .filter(|devices| devices.iter().all(|it| is_optional(it) || *it == fabric.host))
        .collect();
    let mut is_on_card = vec![false; fabric.device_count()];
    units.iter().flatten().for_each(|it| is_on_card[it.index()] = true);
    let others = fabric.devices().filter(|it| is_optional(it) && !is_on_card[it.index()]);
    units.extend(others.map(|it| vec![it]));
    units
}

/// The channels by which other devices are joined to these, which are sorted.
pub(super) fn entrances(fabric: &Fabric, devices: &[Device]) -> Vec<Channel> {
    let outputs = devices.iter().flat_map(|&it| fabric.outputs(it));
    let outward = outputs.filter(|&it| devices.binary_search(&fabric.head(it).device).is_err());
    outward.map(Channel::reverse).collect()
}

impl Health<'_> {
    /// The state of a link as its ports show it: up, down, error or unknown.
    pub fn port_state(&self, link: Channel) -> LinkState {
        let mut ports = self.ends(link).map(|(_, port)| port);
        if ports.clone().next().is_none() {
            LinkState::Unknown
        } else if ports.clone().any(|it| it.is(Condition::Down) || it.is(Condition::Disabled)) {
            LinkState::Down
        } else if ports.any(|it| it.obstacle().is_some()) {
            LinkState::Error
        } else {
            LinkState::Up
        }
    }

    pub fn has_trained(&self, link: Channel) -> bool {
        matches!(self.port_state(link), LinkState::Up | LinkState::Error)
    }

    /// The lanes that a link has trained to. If its ends disagree, the narrower one counts.
    pub fn lanes(&self, link: Channel) -> Option<u32> {
        if !self.has_trained(link) {
            return None;
        }
        self.ends(link).filter_map(|(_, port)| trained_lanes(port)).min()
    }

    /// The optional slots that are empty, and the parts that were declared absent.
    pub fn empty_slots(&self) -> Outage {
        let (fabric, mut empty) = (self.fabric, self.absent.clone());
        let mut units = optional_units(fabric);
        units.retain(|unit| unit.iter().all(|&it| self.device(it).is_none()));
        loop {
            let is_empty = |unit: &Vec<Device>| {
                let entrances = entrances(fabric, unit);
                let is_down = |&it: &Channel| self.port_state(it) == LinkState::Down;
                !entrances.iter().any(|&it| self.has_trained(it))
                    && (entrances.iter().any(is_down) || entrances.iter().all(|&it| empty.cuts(it)))
            };
            let found: Vec<Vec<Device>> = units.extract_if(.., |unit| is_empty(unit)).collect();
            if found.is_empty() {
                return empty;
            }
            found.into_iter().flatten().for_each(|device| empty.add_device(fabric, device));
        }
    }

    /// By link: its state.
    pub fn link_states(&self) -> Vec<LinkState> {
        let empty = self.empty_slots();
        let state = |link: Channel| match self.port_state(link) {
            LinkState::Up => LinkState::Up,
            _ if empty.cuts(link) => LinkState::Empty,
            _ if self.left_out.cuts(link) => LinkState::Shut,
            state => state,
        };
        self.fabric.links().map(state).collect()
    }
}
