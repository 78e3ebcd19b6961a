//! Making a path lead to its device, by borrowing entries along it where need be.

use super::{Detour, Navigator, RequestPath};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Port};
use crate::reach::{Assignment, Bus, Site, Steering};
use crate::transport::Target;

impl<'f, B: Bus> Navigator<'f, B> {
    /// Makes the device at the end of a path accessible. If `retraces`, responses are made to take
    /// the same links back, whatever other path the tables have for them. An endpoint is addressed
    /// by the path's ID, even if other traffic needs its entries.
    pub fn follow(&mut self, path: &RequestPath, retraces: bool) -> Result<Site<'f>> {
        self.current = None;
        if path.id != self.spare_id {
            self.return_loans()?;
        }
        let existing_id = if retraces { None } else { self.id_that_still_leads(path) };
        let device = self.fabric.head(path.entrance()).device;
        if existing_id.is_none() && path.id != self.spare_id && !self.fabric.is_switch(device) {
            let detour = Detour::regardless(path.channels.clone(), retraces);
            return self
                .take_detour(&detour, path.id)?
                .ok_or_else(|| self.cannot_steer("to", device));
        }
        if existing_id.is_none() {
            self.steer_spare_id(&path.channels, retraces, true)?;
        }
        self.unwind(path.channels.len() - 1)?;
        self.last_ids[device.index()] = existing_id;
        Ok(self.arrive(&path.channels, existing_id.unwrap_or(self.spare_id)))
    }

    /// Notes that `id` now leads along a path.
    pub(super) fn arrive(&mut self, path: &[Channel], id: u16) -> Site<'f> {
        let last = path.len() - 1;
        let target = Target::Remote { id, hops: last as u8 };
        self.current = Some((path[last], target));
        Site { name: self.fabric.name(self.fabric.head(path[last]).device), target }
    }

    /// Makes every switch on a path accessible, and responses return from its end. The spare ID
    /// leaves the last switch too if `crosses_last`.
    pub(super) fn steer_spare_id(
        &mut self,
        path: &[Channel],
        retraces: bool,
        crosses_last: bool,
    ) -> Result<()> {
        self.current = None;
        self.loans.end_detour(&mut self.bus, &mut self.switches)?;
        (0..path.len() - 1).try_for_each(|depth| {
            let crosses = crosses_last || depth + 2 < path.len();
            self.steer_hop(depth, &path[depth..], retraces, crosses)
        })
    }

    /// Makes the switch between the first two channels of `rest` return the responses, and pass on
    /// the spare ID if that `crosses` it.
    fn steer_hop(
        &mut self,
        depth: usize,
        rest: &[Channel],
        retraces: bool,
        crosses: bool,
    ) -> Result<()> {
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
        if (crosses && exit(self, input, id) != Some(output)) || !replies(self) {
            self.unwind(depth + 1)?;
            if crosses {
                self.steer(switch, (input, output), id)?;
            }
            // The host's traffic keeps flowing, since the switch before this one already returns it.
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
        Err(self.cannot_steer("through", switch))
    }

    /// The error of a request that cannot be routed "to" or "through" a device.
    pub fn cannot_steer(&self, how: &str, device: Device) -> Error {
        let name = self.fabric.name(device);
        let cause =
            format!("no entry can be borrowed to route a maintenance request {how} `{name}`");
        Diagnostic::error("unreachable", cause)
            .help("`rioroute status` shows the links on the way; check that no other program is changing the tables")
            .into_device_error()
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
