//! Getting a request to a device that is on the map, or just behind it.

use super::Explorer;
use super::map::{Approach, PortRef};
use super::switch::{BorrowCost, spare_ids};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::Port;
use crate::reach::{Borrowing, DeviceRegisters, Hop, Site, Steering, Wire};
use crate::transport::Target;

pub(super) fn registers<'b, 'a>(wire: &'b mut Wire<'a>, target: Target) -> DeviceRegisters<'b, 'a> {
    DeviceRegisters { wire, site: Site { name: "", target } }
}

/// The address of a device that many switches away, which is at most `MOST_HOPS`.
pub(super) fn remote(id: u16, hops: usize) -> Target {
    Target::Remote { id, hops: hops as u8 }
}

impl<'a> Explorer<'a> {
    /// The registers at the end of an approach.
    pub(super) fn at(&mut self, approach: Approach) -> Result<DeviceRegisters<'_, 'a>> {
        let target = self.reach(approach)?;
        Ok(registers(&mut self.wire, target))
    }

    pub(super) fn reach(&mut self, approach: Approach) -> Result<Target> {
        match approach {
            Approach::Local => Ok(Target::Local),
            Approach::Existing(target) => self.unwind(0).map(|()| target),
            Approach::Borrowed(exit) => self.steer_to(exit),
        }
    }

    fn steer_to(&mut self, exit: PortRef) -> Result<Target> {
        let path = self.map.path_to(exit);
        let id = self.spare_id(&path);
        let is_ready =
            |&(depth, (hop, &(_, exit))): &(usize, (&Hop<PortRef>, &(Port, PortRef)))| {
                hop.is_steered && (hop.key, hop.target) == (exit, remote(id, depth))
            };
        let ready = self.loans.hops().iter().zip(&path).enumerate().take_while(is_ready).count();
        self.unwind(ready)?;
        for (depth, &(input, exit)) in path.iter().enumerate().skip(ready) {
            let (target, host_id) = (remote(id, depth), self.map.host_id);
            self.loans.push(exit, exit.node, target);
            self.steer(exit.node, target, (input, exit.port), id)?;
            // A response must not rely on the switches ahead, whose entries may be borrowed next.
            let ahead = self.map.peer(exit).filter(|it| it.node > exit.node);
            if !self.map.returns(exit, ahead.map_or(usize::MAX, |it| it.node)) {
                let switch = self.map.switch_mut(exit.node);
                switch.has_synced_port_tables |=
                    switch.hides_tables() && switch.exit(exit.port, host_id) != Some(input);
                self.steer(exit.node, target, (exit.port, input), host_id)?;
                if self.map.switch(exit.node).exit(input, id) != Some(exit.port) {
                    return Err(cannot_steer(target));
                }
            }
            self.loans.mark_steered();
        }
        Ok(remote(id, path.len()))
    }

    /// Steers an ID through `node`, which is the last hop, and notes what that disturbs.
    fn steer(
        &mut self,
        node: usize,
        target: Target,
        (input, output): (Port, Port),
        id: u16,
    ) -> Result<()> {
        let switch = self.map.switch_mut(node);
        switch.learn(&mut registers(&mut self.wire, target), input, &[id])?;
        if switch.exit(input, id) == Some(output) {
            return Ok(());
        }
        switch.was_disturbed |= !switch.is_idle(input, id);
        let steering = Steering { id, input, output, may_use_default: true };
        if !self.loans.steer(&mut self.wire, &mut self.map, steering, Borrowing::Allowed)? {
            return Err(cannot_steer(target));
        }
        let borrowed = self.loans.hops().last().into_iter().flat_map(|hop| &hop.borrowed);
        for old in borrowed.filter(|old| old.copy == Some(input)) {
            self.map.switch_mut(node).note_parity(input, old.value);
        }
        Ok(())
    }

    /// The spare ID that disturbs the switches on a path least.
    fn spare_id(&self, path: &[(Port, PortRef)]) -> u16 {
        let ids = spare_ids(self.map.width);
        let cost = |&choice: &usize| {
            let costs = path.iter().map(|(_, exit)| self.map.switch(exit.node).spare_costs[choice]);
            (costs.clone().max(), costs.filter(|&cost| cost != BorrowCost::None).count())
        };
        ids[(0..ids.len()).min_by_key(cost).unwrap_or_default()]
    }

    /// As `Loans::unwind`.
    pub(super) fn unwind(&mut self, depth: usize) -> Result<()> {
        self.loans.unwind(&mut self.wire, &mut self.map, depth)
    }
}

fn cannot_steer(target: Target) -> Error {
    Diagnostic::error(
        "unreachable",
        format!("cannot steer a request and its response through {target}"),
    )
    .help("they may need the same entry; give the host a low ID with `rioroute write`")
    .into_device_error()
}
