//! Getting a request to a device that is on the map, or just behind it.

use super::Explorer;
use super::map::{Approach, PortRef};
use super::switch::{BorrowCost, Loan, cannot_steer, spare_ids};
use crate::error::Result;
use crate::fabric::Port;
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::transport::Target;

/// A switch that requests are steered through.
pub(super) struct Hop {
    pub exit: PortRef,
    id: u16,
    /// Oldest first.
    pub loans: Vec<Loan>,
    is_steered: bool,
}

pub(super) fn registers<'b, 'a>(wire: &'b mut Wire<'a>, target: Target) -> DeviceRegisters<'b, 'a> {
    DeviceRegisters { wire, site: Site { name: "", target } }
}

/// `hops` is at most `MOST_HOPS`.
pub(super) fn remote(id: u16, hops: usize) -> Target {
    Target::Remote { id, hops: hops as u8 }
}

impl<'a> Explorer<'a> {
    /// The registers at the end of a way.
    pub(super) fn at(&mut self, approach: Approach) -> Result<DeviceRegisters<'_, 'a>> {
        let target = self.reach(approach)?;
        Ok(registers(&mut self.wire, target))
    }

    pub(super) fn reach(&mut self, approach: Approach) -> Result<Target> {
        match approach {
            Approach::Local => Ok(Target::Local),
            Approach::Free(target) => self.unwind(0).map(|()| target),
            Approach::Borrowed(exit) => self.steer_to(exit),
        }
    }

    fn steer_to(&mut self, exit: PortRef) -> Result<Target> {
        let path = self.map.path_to(exit);
        let id = self.spare_id(&path);
        let is_ready = |&(hop, &(_, exit)): &(&Hop, &(Port, PortRef))| {
            hop.is_steered && (hop.exit, hop.id) == (exit, id)
        };
        self.unwind(self.hops.iter().zip(&path).take_while(is_ready).count())?;
        for (depth, &(input, exit)) in path.iter().enumerate().skip(self.hops.len()) {
            self.hops.push(Hop { exit, id, loans: Vec::new(), is_steered: false });
            let mut bus = registers(&mut self.wire, remote(id, depth));
            let (hop, host_id) = (&mut self.hops[depth], self.map.host_id);
            self.map.switch_mut(exit.node).steer(
                &mut bus,
                (input, exit.port),
                id,
                &mut hop.loans,
            )?;
            // A response must not rely on the switches ahead, whose entries may be borrowed next.
            let ahead = self.map.peer(exit).filter(|it| it.node > exit.node);
            if !self.map.returns(exit, ahead.map_or(usize::MAX, |it| it.node)) {
                let switch = self.map.switch_mut(exit.node);
                switch.has_synced_port_tables |=
                    switch.hides_tables() && switch.exit(exit.port, host_id) != Some(input);
                switch.steer(&mut bus, (exit.port, input), host_id, &mut hop.loans)?;
                if switch.exit(input, id) != Some(exit.port) {
                    return Err(cannot_steer(&bus));
                }
            }
            hop.is_steered = true;
        }
        Ok(remote(id, path.len()))
    }

    fn spare_id(&self, path: &[(Port, PortRef)]) -> u16 {
        let ids = spare_ids(self.map.width);
        let cost = |&choice: &usize| {
            let costs = path.iter().map(|(_, exit)| self.map.switch(exit.node).spare_costs[choice]);
            (costs.clone().max(), costs.filter(|&cost| cost != BorrowCost::None).count())
        };
        ids[(0..ids.len()).min_by_key(cost).unwrap_or_default()]
    }

    /// Gives back the entries of all but `depth` hops, the farthest first. After a failure it can
    /// be called again.
    pub(super) fn unwind(&mut self, depth: usize) -> Result<()> {
        for top in (depth..self.hops.len()).rev() {
            let hop = &mut self.hops[top];
            hop.is_steered = false;
            let mut bus = registers(&mut self.wire, remote(hop.id, top));
            while let Some(&loan) = hop.loans.last() {
                self.map.switch_mut(hop.exit.node).give_back(&mut bus, loan)?;
                hop.loans.pop();
            }
            self.hops.pop();
        }
        Ok(())
    }
}
