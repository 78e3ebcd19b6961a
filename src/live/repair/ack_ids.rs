//! Telling from its ackIDs whether a link that no request has crossed is out of step.

use crate::device::repair::{AckIds, LinkPort};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, End};
use crate::live::Session;
use crate::live::observed::Probe;
use crate::reach::DeviceRegisters;

impl Session<'_, '_> {
    /// Whether requests may rely on a link that none has crossed, and whose ends have both been
    /// read. When links are to be repaired or one end has restarted, the ackIDs have to agree.
    pub(in crate::live) fn may_rely_on(&mut self, link: Channel) -> Result<bool> {
        let is_suspect = self.options.repair || self.restarted_end(link).is_some();
        Ok(!is_suspect || self.nav.is_open(link) || self.is_in_step(link)?)
    }

    /// Notes the links that no request could test, and that a restart has put out of step.
    pub(in crate::live) fn note_links_out_of_step(&mut self, untested: &[Channel]) -> Result<()> {
        let fabric = self.nav.fabric();
        let of_host = fabric.outputs(fabric.host).filter(|&it| self.observed.is_untried(it));
        for link in of_host.chain(untested.iter().copied()).collect::<Vec<Channel>>() {
            let Some(end) = self.restarted_end(link) else { continue };
            let is_due = self.observed.is_up(link) && !self.left_alone.cuts(link);
            if is_due && self.read_ack_ids(end)? == AckIds::idle(0, 0) && !self.is_in_step(link)? {
                let (link_name, name) = (self.link_name(link), fabric.name(end.device));
                let cause = format!("{link_name} is out of step, since `{name}` has restarted");
                let fault = Diagnostic::error("link-stopped", cause)
                    .help("`rioroute apply --repair` brings the link back to work");
                self.observed.probes[link.link()] = Probe::Silent(fault.into_device_error());
            }
        }
        Ok(())
    }

    /// The end of a link that rioroute has not set up, if both were read and the other one it has.
    fn restarted_end(&self, link: Channel) -> Option<End> {
        let ends: Vec<End> = self.observed.ends(link).map(|(end, _)| end).collect();
        match ends[..] {
            [one, other]
                if self.observed.was_ours(one.device) != self.observed.was_ours(other.device) =>
            {
                Some(if self.observed.was_ours(one.device) { other } else { one })
            }
            _ => None,
        }
    }

    /// Whether the ackIDs of a link's ends agree, or are moving with traffic.
    fn is_in_step(&mut self, link: Channel) -> Result<bool> {
        let [one, other] = [self.nav.fabric().tail(link), self.nav.fabric().head(link)];
        let (first, theirs) = (self.read_ack_ids(one)?, self.read_ack_ids(other)?);
        let ours = self.read_ack_ids(one)?;
        Ok(ours != first || (ours.suit(theirs.inbound) && theirs.suit(ours.inbound)))
    }

    fn read_ack_ids(&mut self, End { device, port }: End) -> Result<AckIds> {
        let (serial, site) = (self.nav.serial(device), self.nav.reach(device)?);
        let registers = Box::new(DeviceRegisters { wire: self.nav.bus_mut(), site });
        LinkPort { registers, serial, number: port }.ack_ids()
    }
}
