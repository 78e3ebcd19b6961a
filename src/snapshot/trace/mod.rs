//! One packet's way through the tables, with the register behind each decision.

mod journey;
mod packet;

use std::borrow::Cow;
use std::fmt;

use self::journey::Journey;
use super::forward::Spread;
use super::{Snapshot, dump_id};
use crate::error::{Diagnostic, Result};
use crate::fabric::Fabric;
use crate::live::LiveOptions;
use crate::scheme::RouteHop;
use crate::transport::Maintenance;

pub(crate) use packet::Packet;

/// Where one packet goes. `Display` prints each link that it crosses, with the entry and the
/// register behind each decision.
///
/// If the sender has several ports and none was named, each is followed. `hops` and `receivers` are
/// then those of the first port that works, or else of the first port.
#[derive(Clone, Debug)]
pub struct Trace<'s> {
    snapshot: Cow<'s, Snapshot>,
    id: u16,
    /// One for each port that was followed; never empty.
    spreads: Vec<Spread>,
}

/// Follows a packet through the tables of a live fabric, and reads only what decides its way. It
/// sends no data packet. `from` and `to` are as for [`Snapshot::trace`].
pub fn trace(
    fabric: &Fabric,
    from: &str,
    to: &str,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Trace<'static>> {
    let packet = Packet::named(fabric, from, to)?;
    let snapshot = dump_id(fabric, transport, options, packet.id)?;
    Ok(Trace::new(Cow::Owned(snapshot), &packet))
}

impl Snapshot {
    /// Follows a packet through these tables. `from` is `ENDPOINT` or `ENDPOINT:PORT`. `to` is an
    /// endpoint's name, or any ID as a number, such as `0x80` for a multicast group.
    pub fn trace(&self, from: &str, to: &str) -> Result<Trace<'_>> {
        Ok(Trace::new(Cow::Borrowed(self), &Packet::named(&self.fabric, from, to)?))
    }
}

impl<'s> Trace<'s> {
    pub(crate) fn new(snapshot: Cow<'s, Snapshot>, packet: &Packet) -> Self {
        let spreads =
            packet.starts.iter().map(|&first| snapshot.spread(first, packet.id)).collect();
        Self { snapshot, id: packet.id, spreads }
    }

    /// Whether the packet reaches those that it should, once each, and nobody else. Any endpoint
    /// will do for an ID that belongs to nobody. It is false if the addressee holds another ID, or
    /// if something on the way was not read.
    pub fn is_delivered(&self) -> bool {
        self.journeys().any(|journey| journey.is_sound())
    }

    /// The links that its copies are sent over, each after the one that feeds it.
    pub fn hops(&self) -> Vec<RouteHop<'_>> {
        let crossings = self.best_spread().crossings.iter();
        crossings.map(|it| RouteHop::new(&self.snapshot.fabric, it.channel)).collect()
    }

    /// The endpoints that get a copy.
    pub fn receivers(&self) -> Vec<&str> {
        self.best_spread().receivers().map(|it| self.snapshot.fabric.name(it)).collect()
    }

    /// What was noticed while the tables were read.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.snapshot.warnings()
    }

    fn journeys(&self) -> impl Iterator<Item = Journey<'_>> {
        self.spreads.iter().map(|spread| Journey { snapshot: &self.snapshot, id: self.id, spread })
    }

    fn best_spread(&self) -> &Spread {
        self.journeys().find(Journey::is_sound).map_or(&self.spreads[0], |journey| journey.spread)
    }
}

impl fmt::Display for Trace<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<String> = self.journeys().map(|journey| journey.to_string()).collect();
        out.write_str(&texts.join("\n"))
    }
}
