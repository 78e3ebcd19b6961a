//! Making a path lead to its device, by borrowing entries along it where need be.

use super::{Navigator, RequestPath};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Port};
use crate::reach::{Assignment, Bus, Site, Steering};
use crate::transport::Target;

impl<'f, B: Bus> Navigator<'f, B> {
    /// Makes the device at the end of a path accessible. If `retraces`, responses are made to take
    /// the same links back, whatever other path the tables have for them.
    pub fn follow(&mut self, path: &RequestPath, retraces: bool) -> Result<Site<'f>> {
        self.current = None;
        if path.id != self.spare_id {
            self.return_loans()?;
        }
        let existing_id = if retraces { None } else { self.id_that_still_leads(path) };
        if existing_id.is_none() {
            for depth in 0..path.channels.len() - 1 {
                self.steer_hop(depth, &path.channels[depth..], retraces)?;
            }
        }
        let (last, device) = (path.channels.len() - 1, self.fabric.head(path.entrance()).device);
        self.unwind(last)?;
        let target = Target::Remote { id: existing_id.unwrap_or(self.spare_id), hops: last as u8 };
        self.last_ids[device.index()] = existing_id;
        self.current = Some((path.entrance(), target));
        Ok(Site { name: self.fabric.name(device), target })
    }

    /// Makes the switch between the first two channels of `rest` pass on the spare ID, and return
    /// the responses.
    fn steer_hop(&mut self, depth: usize, rest: &[Channel], retraces: bool) -> Result<()> {
        let (entrance, id) = (self.fabric.head(rest[0]), self.spare_id);
        let (switch, input, output) =
            (entrance.device, entrance.port, self.fabric.tail(rest[1]).port);
        let exit = |nav: &Self, input: Port, id: u16| {
            nav.chip(switch).sure_exit(nav.image(switch), input, id)
        };
        let replies = |nav: &Self| match retraces {
            true => exit(nav, output, nav.host_id) == Some(input),
            false => nav.returns(&rest[1..]),
        };
        if self.loans.hops().get(depth).is_none_or(|hop| hop.key != rest[0]) {
            self.unwind(depth)?;
            self.loans.push(rest[0], switch.index(), Target::Remote { id, hops: depth as u8 });
        }
        if exit(self, input, id) != Some(output) || !replies(self) {
            self.unwind(depth + 1)?;
            self.steer(switch, (input, output), id)?;
            // This keeps the host's traffic flowing, as the hop before already returns it.
            if !replies(self) {
                self.steer(switch, (output, input), self.host_id)?;
            }
        }
        Ok(())
    }

    /// Steers an ID through `switch`, which is the last hop.
    fn steer(&mut self, switch: Device, (input, output): (Port, Port), id: u16) -> Result<()> {
        let steering = Steering { id, input, output, may_use_default: id == self.spare_id };
        let borrowing = self.borrowing(switch);
        if self.loans.steer(&mut self.bus, &mut self.switches, steering, borrowing)? {
            return Ok(());
        }
        let name = self.fabric.name(switch);
        let cause = format!("cannot steer a maintenance packet through `{name}`");
        Err(Diagnostic::error("unreachable", cause).into_device_error())
    }

    /// Gives back everything that is borrowed.
    pub fn return_loans(&mut self) -> Result<()> {
        self.unwind(0)
    }

    pub(super) fn unwind(&mut self, depth: usize) -> Result<()> {
        self.current = None;
        self.loans.unwind(&mut self.bus, &mut self.switches, depth)
    }

    /// As `Loans::abandon`.
    pub fn abandon_hop(&mut self) -> Option<(usize, Vec<Assignment>)> {
        self.current = None;
        self.loans.abandon()
    }
}
