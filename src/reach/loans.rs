//! Borrowing route entries to steer a request, and giving them back.

use std::collections::BTreeSet;

use super::lender::Lender;
use super::{Assignment, Bus, SwitchTables, Switches};
use crate::chip::{Setting, Value};
use crate::error::Result;
use crate::fabric::Port;
use crate::transport::Target;

/// What may be done to a switch's settings in order to steer a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Borrowing {
    Forbidden,
    /// They may be changed, and are given back.
    Allowed,
    /// They may be changed for good, because the switch is about to be written whole.
    Unreturned,
}

/// The way that one ID is to take through a switch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steering {
    pub id: u16,
    pub input: Port,
    pub output: Port,
    /// Whether the default port, which serves all inputs, may be changed for it.
    pub may_use_default: bool,
}

/// A switch that requests are steered through. `K` is how the caller recognises it.
pub(crate) struct Hop<K> {
    pub key: K,
    pub switch: usize,
    /// The address of the switch itself.
    pub target: Target,
    /// The old values of the borrowed settings, oldest first.
    pub borrowed: Vec<Assignment>,
    /// The same for the settings that a detour has borrowed since.
    detoured: Vec<Assignment>,
    /// Whether the caller has finished steering here, and nothing has been given back since.
    pub is_steered: bool,
}

/// The switches that the last request was steered through, from the host on. The way to each
/// depends on those before it, so only the last one is written.
///
/// A detour sends a second ID along the same path, for an endpoint that answers only to its own.
/// The way to the switches does not depend on it, so it can be made from the far end and undone from
/// the near end. Packets for that ID then always arrive.
pub(crate) struct Loans<K> {
    hops: Vec<Hop<K>>,
}

impl<K> Loans<K> {
    pub fn new() -> Self {
        Self { hops: Vec::new() }
    }

    pub fn hops(&self) -> &[Hop<K>] {
        &self.hops
    }

    /// Adds the next switch on the path.
    pub fn push(&mut self, key: K, switch: usize, target: Target) {
        let (borrowed, detoured) = (Vec::new(), Vec::new());
        self.hops.push(Hop { key, switch, target, borrowed, detoured, is_steered: false });
    }

    pub fn mark_steered(&mut self) {
        if let Some(hop) = self.hops.last_mut() {
            hop.is_steered = true;
        }
    }

    /// Steers an ID through the last switch. Each loan is noted before its write begins. Returns
    /// false if it cannot be done.
    pub fn steer(
        &mut self,
        bus: &mut dyn Bus,
        switches: &mut dyn Switches,
        steering: Steering,
        borrowing: Borrowing,
    ) -> Result<bool> {
        let Some(hop) = self.hops.last_mut() else { return Ok(false) };
        let lender = Lender { tables: switches.tables(hop.switch), target: hop.target, borrowing };
        lender.steer(bus, steering, &BTreeSet::new(), &mut hop.borrowed)
    }

    /// As `steer`, for a detour through the switch at `depth`. It writes none of `in_use`.
    pub fn detour(
        &mut self,
        bus: &mut dyn Bus,
        switches: &mut dyn Switches,
        depth: usize,
        (steering, borrowing): (Steering, Borrowing),
        in_use: &BTreeSet<Setting>,
    ) -> Result<bool> {
        let hop = &mut self.hops[depth];
        let lender = Lender { tables: switches.tables(hop.switch), target: hop.target, borrowing };
        lender.steer(bus, steering, in_use, &mut hop.detoured)
    }

    /// Borrows one setting for a detour, at the switch at `depth`.
    pub fn lend_to_detour(
        &mut self,
        bus: &mut dyn Bus,
        switches: &mut dyn Switches,
        (depth, borrowing): (usize, Borrowing),
        (setting, value): (Setting, Value),
        input: Port,
    ) -> Result<()> {
        let hop = &mut self.hops[depth];
        let mut lender =
            Lender { tables: switches.tables(hop.switch), target: hop.target, borrowing };
        lender.read(bus, setting, input)?;
        lender.lend(bus, (setting, value), input, &mut hop.detoured)
    }

    /// Gives back what the detour has borrowed. After a failure it can be called again.
    pub fn end_detour(&mut self, bus: &mut dyn Bus, switches: &mut dyn Switches) -> Result<()> {
        self.hops.iter_mut().try_for_each(|hop| {
            give_back(bus, &mut switches.tables(hop.switch), hop.target, &mut hop.detoured)
        })
    }

    /// Gives back what all but the first `depth` switches have lent, the farthest first. After a
    /// failure it can be called again.
    pub fn unwind(
        &mut self,
        bus: &mut dyn Bus,
        switches: &mut dyn Switches,
        depth: usize,
    ) -> Result<()> {
        self.end_detour(bus, switches)?;
        while let Some([.., hop]) = self.hops.get_mut(depth..) {
            hop.is_steered = false;
            give_back(bus, &mut switches.tables(hop.switch), hop.target, &mut hop.borrowed)?;
            self.hops.pop();
        }
        Ok(())
    }

    /// Gives up on the farthest switch. Returns its number, and what stays borrowed there.
    pub fn abandon(&mut self) -> Option<(usize, Vec<Assignment>)> {
        self.hops.pop().map(|hop| (hop.switch, [hop.borrowed, hop.detoured].concat()))
    }
}

fn give_back(
    bus: &mut dyn Bus,
    tables: &mut SwitchTables<'_>,
    target: Target,
    loans: &mut Vec<Assignment>,
) -> Result<()> {
    while let Some(&old) = loans.last() {
        tables.put_back(bus, target, old)?;
        loans.pop();
    }
    Ok(())
}
