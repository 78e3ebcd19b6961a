//! Getting a request to a device that is on the map, or just behind it.

use super::Explorer;
use super::map::{Approach, Detour, PortRef};
use super::switch::Switch;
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
            Approach::Addressed(exit, id) => self.detour_to(exit, id),
        }
    }

    /// Works on a switch of the map, which has no entry on loan meanwhile.
    pub(super) fn with_switch(
        &mut self,
        node: usize,
        work: &mut dyn FnMut(&mut Switch, &mut DeviceRegisters<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        let target = self.reach(self.map.nodes[node].approach)?;
        work(self.map.switch_mut(node), &mut registers(&mut self.wire, target))
    }

    /// Steers a spare ID to a port, and by means of it `id` too. That is done from the far end, so
    /// that a packet for `id` which turns into the new path finds the rest of it ready.
    fn detour_to(&mut self, exit: PortRef, id: u16) -> Result<Target> {
        match self.detour_end {
            Some((end, last, hops)) if end == exit && last == id => return Ok(remote(id, hops)),
            Some((end, last, _)) if end == exit && self.map.shares_path(exit, [last, id]) => {
                return Ok(remote(id, self.map.path_to(exit).len()));
            }
            _ => {}
        }
        self.steer_to(exit)?;
        let Detour { steered, hops } = self.map.detour(exit, id);
        for (depth, (input, hop)) in steered.into_iter().enumerate().rev() {
            let target = self.loans.hops()[depth].target;
            self.detour.push(hop, hop.node, target);
            self.steer(hop.node, target, (input, hop.port), id)?;
        }
        self.detour_end = Some((exit, id, hops));
        Ok(remote(id, hops))
    }

    fn steer_to(&mut self, exit: PortRef) -> Result<Target> {
        let path = self.map.path_to(exit);
        let id = self.map.spare_id(&path);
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

    /// Steers an ID through `node`, and notes what that disturbs. `node` is the newest hop of the
    /// detour, or else of the loans.
    fn steer(
        &mut self,
        node: usize,
        target: Target,
        (input, output): (Port, Port),
        id: u16,
    ) -> Result<()> {
        let host_id = self.map.host_id;
        let switch = self.map.switch_mut(node);
        let (mut bus, is_host) = (registers(&mut self.wire, target), id == host_id);
        switch.learn(&mut bus, input, &[id])?;
        if switch.exit(input, id) == Some(output) {
            if switch.hides_tables() && switch.holds_garbage && !is_host {
                switch.sync_port_tables(&mut bus, id)?;
            }
            return switch.rewrite_entry(&mut bus, input, id);
        }
        switch.was_disturbed |= !switch.is_idle(input, id);
        // A default port that cannot be read could not be put back.
        let may_use_default = !switch.chip.hides_shared_registers;
        let steering = Steering { id, input, output, may_use_default };
        let loans = if self.detour.hops().is_empty() { &mut self.loans } else { &mut self.detour };
        if !loans.steer(&mut self.wire, &mut self.map, steering, Borrowing::Allowed)? {
            return Err(cannot_steer(target));
        }
        self.map.switch_mut(node).trust_entry(input, id);
        let borrowed = loans.hops().last().into_iter().flat_map(|hop| &hop.borrowed);
        for old in borrowed.filter(|old| old.copy == Some(input)) {
            self.map.switch_mut(node).note_parity(input, old.value);
        }
        Ok(())
    }

    /// As `Loans::unwind`, after the whole detour.
    pub(super) fn unwind(&mut self, depth: usize) -> Result<()> {
        self.detour_end = None;
        self.detour.unwind(&mut self.wire, &mut self.map, 0)?;
        self.loans.unwind(&mut self.wire, &mut self.map, depth)
    }
}

fn cannot_steer(target: Target) -> Error {
    Diagnostic::error(
        "unreachable",
        format!("a request and its response cannot both be routed through the switch at {target}"),
    )
    .help("they may need the same entry; give the host a low ID with `rioroute write`")
    .into_device_error()
}
