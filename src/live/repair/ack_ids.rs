//! Telling from its ackIDs whether a link that no request has crossed is out of step.

use crate::device::Register;
use crate::device::repair::{AckIds, LinkPort};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, End};
use crate::live::Session;
use crate::live::difference::{Difference, Kind};
use crate::live::faults::{REPAIR_LINK, link_in_words};
use crate::live::observed::Probe;
use crate::reach::DeviceRegisters;
use crate::regs::standard::BlockHeader;

/// The IDs of the LP-Serial blocks that have the ackID registers (RapidIO 4.1 Part 6, §7.5).
const BLOCKS_WITH_ACK_IDS: [u16; 4] = [0x02, 0x09, 0x12, 0x19];

impl Session<'_, '_> {
    /// Whether requests may rely on a link that none has crossed, and whose ends have both been
    /// read. When links are to be repaired or one end has restarted, the ackIDs have to agree.
    pub(in crate::live) fn may_rely_on(&mut self, link: Channel) -> Result<bool> {
        let ours =
            self.observed.ends(link).filter(|(end, _)| self.observed.was_ours(end.device)).count();
        let is_suspect = self.options.repair || ours == 1;
        Ok(!is_suspect || self.nav.is_open(link) || self.is_in_step(link)?)
    }

    /// Tests the links that no request has crossed, if their ackIDs show that an end has restarted.
    /// One that no request can cross is taken to be out of step.
    pub fn note_links_out_of_step(&mut self) -> Result<()> {
        let (fabric, mut suspects) = (self.nav.fabric(), Vec::new());
        for link in fabric.links() {
            let seen = &self.observed;
            let is_due = seen.is_untried(link)
                && seen.is_up(link)
                && seen.ends(link).count() == 2
                && seen.ends(link).any(|(end, _)| seen.was_ours(end.device))
                && !self.left_alone.cuts(link);
            if is_due && !self.is_in_step(link)? {
                suspects.extend(self.end_that_starts_anew(link)?.map(|end| (link, end)));
            }
        }
        if !suspects.is_empty() && self.may.borrow {
            self.check_links()?;
        }
        for (link, end) in suspects {
            if self.observed.is_untried(link) {
                let (link_name, name) =
                    (link_in_words(self.nav.fabric(), link), fabric.name(end.device));
                let cause = format!(
                    "{link_name} is out of step, since port {} of `{name}` has restarted",
                    end.port
                );
                let difference = Difference::at(
                    Kind::Port,
                    fabric,
                    end,
                    "has restarted, and its link is out of step",
                );
                let fault = Diagnostic::error("link-stopped", cause).help(REPAIR_LINK);
                self.observed.differences.push(difference);
                self.observed.probes[link.link()] = Probe::Silent(fault.into_device_error());
            }
        }
        Ok(())
    }

    /// The end of a link whose ackIDs are as after a reset, if both ends have such registers.
    fn end_that_starts_anew(&mut self, link: Channel) -> Result<Option<End>> {
        let mut fresh = None;
        for end in [self.nav.fabric().tail(link), self.nav.fabric().head(link)] {
            let header = Register::new(BlockHeader::NAME, self.nav.serial(end.device).block);
            if !BLOCKS_WITH_ACK_IDS
                .contains(&BlockHeader(self.nav.read(end.device, header)?).kind())
            {
                return Ok(None);
            }
            if self.read_ack_ids(end)? == AckIds::idle(0, 0) {
                fresh = Some(end);
            }
        }
        Ok(fresh)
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
        LinkPort::new(DeviceRegisters { wire: self.nav.bus_mut(), site }, serial, port).ack_ids()
    }
}
