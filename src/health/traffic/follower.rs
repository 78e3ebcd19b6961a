//! Where the packets for one endpoint end up.

use super::{Tables, WrongEntry};
use crate::fabric::{Channel, Device, Fabric, PortSet};
use crate::health::diagnosis::Damage;
use crate::scheme::Routes;

/// What becomes of a packet from one channel on.
#[derive(Clone, Copy)]
pub(super) struct Fate {
    pub end: End,
    /// Whether an entry on the way was not read, and was taken to be as planned.
    pub is_assumed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Delivered,
    /// This channel is dead.
    AtDeadPart(Channel),
    /// The entry of this input drops it, or sends it into a loop or to the wrong endpoint.
    AtEntry(Channel),
    Unknown,
}

/// Follows the packets for one destination at a time.
pub(super) struct Follower<'a> {
    pub fabric: &'a Fabric,
    pub routes: Option<&'a Routes>,
    pub tables: &'a dyn Tables,
    pub damage: &'a Damage,
    /// By channel, for the destination at hand.
    pub fates: Vec<Option<Fate>>,
}

impl Follower<'_> {
    /// The channel after `input`, or how the packet ends there; and whether that is only assumed.
    pub fn step(&self, input: Channel, to: Device) -> (Result<Channel, End>, bool) {
        let (fabric, device) = (self.fabric, self.fabric.head(input).device);
        if self.damage.blocked.cuts(input) {
            return (Err(End::AtDeadPart(input)), false);
        }
        if device == to {
            return (Err(End::Delivered), false);
        }
        let planned = || self.routes?.to(fabric, to).next(fabric, input);
        let exits = fabric.is_switch(device).then(|| self.tables.exits(input, fabric.id(to)));
        let Some(exits) = exits.flatten() else { return (planned().ok_or(End::Unknown), true) };
        let next = exits.iter().next().and_then(|port| fabric.channel_from(device, port));
        let leads_on = |&next: &Channel| {
            let next_device = fabric.head(next).device;
            let may_pass = fabric.relays(next_device);
            exits.len() == 1 && next != input.reverse() && (may_pass || next_device == to)
        };
        (next.filter(leads_on).ok_or(End::AtEntry(input)), false)
    }

    fn fate(&mut self, first: Channel, to: Device) -> Fate {
        let (mut path, mut channel) = (Vec::new(), first);
        let mut fate = loop {
            if let Some(fate) = self.fates[channel.index()] {
                break fate;
            }
            // A packet that comes here again is in a loop.
            self.fates[channel.index()] =
                Some(Fate { end: End::AtEntry(channel), is_assumed: false });
            let (next, is_assumed) = self.step(channel, to);
            path.push((channel, is_assumed));
            match next {
                Ok(next) => channel = next,
                Err(end) => break Fate { end, is_assumed: false },
            }
        };
        for (channel, is_assumed) in path.into_iter().rev() {
            fate.is_assumed |= is_assumed;
            self.fates[channel.index()] = Some(fate);
        }
        fate
    }

    /// The fate of a pair, and the channel that it starts by. A sender may use any of its ports.
    pub fn fate_of_pair(&mut self, from: Device, to: Device) -> Option<(Channel, Fate)> {
        let fabric = self.fabric;
        let planned = self.routes.and_then(|routes| routes.to(fabric, to).first(fabric, from));
        let starts = planned.into_iter().chain(fabric.outputs(from));
        starts.map(|start| (start, self.fate(start, to))).min_by_key(|&(start, fate)| {
            match (fate.end, fate.is_assumed) {
                (End::Delivered, false) => 0,
                (End::Delivered, true) if Some(start) == planned => 0,
                (End::Unknown, _) | (_, true) => 1,
                (End::AtEntry(_), _) if planned.is_none() => 2,
                _ => 3,
            }
        })
    }

    /// The entry for an ID at an input, if it was read. If the input `is_on_plan`, the result also
    /// says what the plan has there.
    pub fn entry(
        &self,
        input: Channel,
        (to, id): (Device, u16),
        is_on_plan: bool,
    ) -> Option<WrongEntry> {
        let fabric = self.fabric;
        let switch = Some(input).filter(|&it| fabric.is_switch(fabric.head(it).device));
        let next = self.routes.and_then(|routes| routes.to(fabric, to).next(fabric, input));
        let planned = next.map(|it| PortSet::from_iter([fabric.tail(it).port]));
        let found = self.tables.exits(switch?, id)?;
        Some(WrongEntry { input, id, found, planned: if is_on_plan { planned } else { None } })
    }
}
