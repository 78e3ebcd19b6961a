//! Choosing between the last path, one that the tables offer, and one that has to be borrowed.

use super::Navigator;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, End};
use crate::reach::{Bus, Hop, Site};
use crate::transport::Target;

impl<'f, B: Bus> Navigator<'f, B> {
    /// Makes a device accessible. None of its own entries is then borrowed or relied on.
    pub fn reach(&mut self, device: Device) -> Result<Site<'f>> {
        let name = self.fabric.name(device);
        let is_it = |input: Channel| self.fabric.head(input).device == device;
        if device == self.fabric.host {
            return Ok(Site { name, target: Target::Local });
        }
        if let Some((_, target)) = self.current.filter(|&(input, _)| is_it(input)) {
            return Ok(Site { name, target });
        }
        if let Some(depth) = self.loans.hops().iter().position(|hop| is_it(hop.key)) {
            let Hop { key: input, target, .. } = self.loans.hops()[depth];
            self.unwind(depth)?;
            self.current = Some((input, target));
            return Ok(Site { name, target });
        }
        if let Some(path) = self.existing_path_to(device) {
            return self.follow(&path, false);
        }
        match self.borrowed_path_to(device) {
            Some(path) if self.fabric.is_switch(device) => self.follow(&path, false),
            Some(path) => self.reach_endpoint(device, path),
            None => Err(Diagnostic::error(
                "unreachable",
                format!("no path of working links leads to `{name}`"),
            )
            .help("check the links between it and the host")
            .into_device_error()),
        }
    }

    /// As `reach`, by one channel. None if every path to that channel crosses its far end, or if
    /// the endpoint there can be addressed only at the cost of other traffic.
    pub fn reach_over(&mut self, channel: Channel) -> Result<Option<Site<'f>>> {
        if let Some(path) = self.existing_path_over(channel) {
            return self.follow(&path, false).map(Some);
        }
        let device = self.fabric.head(channel).device;
        if !self.fabric.is_switch(device) {
            return self.detour_over(channel, self.address(device).to_steer());
        }
        self.borrowed_path_over(channel).map(|path| self.follow(&path, false)).transpose()
    }

    /// The port that the last request arrived by.
    pub fn entrance(&self) -> Option<End> {
        self.current.map(|(input, _)| self.fabric.head(input))
    }
}
