//! Borrowing the entries along a way, and giving them back.

use super::{Navigator, RequestPath};
use crate::chip::{Setting, Value};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Port, PortSet};
use crate::reach::{Bus, Site};
use crate::transport::Target;

/// Every multicast register of a Tsi57x may claim the ID, and each takes a read and a write.
const MOST_STEERING_STEPS: usize = 32;

/// A switch that requests are steered through.
pub(super) struct Hop {
    pub input: Channel,
    pub target: Target,
    /// The old values, oldest first.
    loans: Vec<(Setting, Option<Port>, Value)>,
}

impl<'f, B: Bus> Navigator<'f, B> {
    /// Makes the device at the end of `request` accessible. If `retraces`, responses are made to
    /// take the same links back, whatever other path the tables have for them.
    pub fn follow(&mut self, request: &RequestPath, retraces: bool) -> Result<Site<'f>> {
        let fabric = self.fabric;
        self.current = None;
        if request.id != self.spare_id {
            self.return_loans()?;
        }
        // What was given back may be what made the way free.
        let is_free = request.id != self.spare_id && !retraces && self.is_free(request);
        // The first switch answers to any ID; the spare one is the custom.
        let is_free = is_free
            && (request.channels.len() > 1
                || !fabric.is_switch(fabric.head(request.channels[0]).device));
        let id = if is_free { request.id } else { self.spare_id };
        let target = |depth: usize| Target::Remote { id, hops: depth as u8 };
        let last = request.channels.len() - 1;
        for (depth, &[input, output]) in
            request.channels.array_windows().enumerate().filter(|_| !is_free)
        {
            let ports = (fabric.head(input).port, fabric.tail(output).port);
            let switch = fabric.head(input).device;
            let exit = |nav: &Self, input: Port, id: u16| {
                nav.chips[switch.index()].sure_exit(&nav.images[switch.index()], input, id)
            };
            let replies = |nav: &Self| match retraces {
                true => exit(nav, ports.1, nav.host_id) == Some(ports.0),
                false => nav.returns(&request.channels[depth + 1..]),
            };
            if self.hops.get(depth).is_none_or(|hop| hop.input != input) {
                self.unwind(depth)?;
                self.hops.push(Hop { input, target: target(depth), loans: Vec::new() });
            }
            if exit(self, ports.0, id) != Some(ports.1) || !replies(self) {
                self.unwind(depth + 1)?;
                self.steer(switch, ports, id)?;
                // This keeps the host's traffic flowing, as the hop before already returns it.
                if !replies(self) {
                    self.steer(switch, (ports.1, ports.0), self.host_id)?;
                }
            }
        }
        self.unwind(last)?;
        let device = fabric.head(request.channels[last]).device;
        self.free_ids[device.index()] = is_free.then_some(id);
        self.current = Some((request.channels[last], target(last)));
        Ok(Site { name: fabric.name(device), target: target(last) })
    }

    /// Leaves `depth` hops. After a failure it can be called again.
    pub(super) fn unwind(&mut self, depth: usize) -> Result<()> {
        self.current = None;
        while self.hops.len() > depth {
            let top = self.hops.len() - 1;
            let (switch, site) = self.last_hop();
            while let Some(&(setting, copy, value)) = self.hops[top].loans.last() {
                self.write(switch, site, (setting, copy), value)?;
                self.hops[top].loans.pop();
            }
            self.hops.pop();
        }
        Ok(())
    }

    /// Gives up on the farthest hop. Returns its switch, and whether entries stay borrowed there.
    pub fn abandon_hop(&mut self) -> Option<(Device, bool)> {
        self.current = None;
        self.hops.pop().map(|hop| (self.fabric.head(hop.input).device, !hop.loans.is_empty()))
    }

    fn last_hop(&self) -> (Device, Site<'f>) {
        let hop = &self.hops[self.hops.len() - 1];
        let switch = self.fabric.head(hop.input).device;
        (switch, Site { name: self.fabric.name(switch), target: hop.target })
    }

    /// `switch` is the last hop.
    fn steer(&mut self, switch: Device, (input, output): (Port, Port), id: u16) -> Result<()> {
        let site = self.last_hop().1;
        for _ in 0..MOST_STEERING_STEPS {
            let (chip, image) = (&self.chips[switch.index()], &mut self.images[switch.index()]);
            let (setting, value) = match chip.steer(image, (input, output), id, id == self.spare_id)
            {
                Ok(None) => return Ok(()),
                Ok(Some(_)) if !self.may_borrow[switch.index()] => break,
                Ok(Some(write)) => write,
                Err(setting) => match (self.bus.registers(site), setting) {
                    (Some(mut registers), _) => {
                        chip.read(registers.as_mut(), image, input, [setting])?;
                        continue;
                    }
                    (None, Setting::Association(_)) => (setting, Value::Off),
                    (None, Setting::Filter) => {
                        (setting, Value::Ports(PortSet::from_iter([output])))
                    }
                    (None, _) => (setting, Value::Port(output)),
                },
            };
            let copy = chip.copy_for(setting, input);
            self.note_loan(switch, setting, input)?;
            self.write(switch, site, (setting, copy), value)?;
        }
        let cause = format!("cannot steer a maintenance packet through `{}`", site.name);
        Err(Diagnostic::error("unreachable", cause).into_device_error())
    }

    fn note_loan(&mut self, switch: Device, setting: Setting, input: Port) -> Result<()> {
        if self.awaits_load[switch.index()] {
            return Ok(());
        }
        let site = self.last_hop().1;
        let (chip, image) = (&self.chips[switch.index()], &mut self.images[switch.index()]);
        if let Some(mut registers) = self.bus.registers(site).filter(|_| chip.disturbs(setting)) {
            let settings = chip.reachable_settings(image, input);
            chip.read(registers.as_mut(), image, input, settings)?;
        }
        let top = self.hops.len() - 1;
        let loans = &mut self.hops[top].loans;
        for setting in chip.disturbed_by(image, setting).into_iter().chain([setting]) {
            let copy = chip.copy_for(setting, input);
            if !loans.iter().any(|loan| (loan.0, loan.1) == (setting, copy)) {
                loans.extend(image.get(setting, input).map(|old| (setting, copy, old)));
            }
        }
        Ok(())
    }
}
