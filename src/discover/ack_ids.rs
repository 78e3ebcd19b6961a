//! Telling by their ackIDs which two ports are the ends of one link.
//!
//! Some endpoints answer only to their own ID, and to steer that ID to a second port would divert
//! their traffic. But a port counts every packet that it takes from the link, whoever
//! it is for (RapidIO 4.1 Part 6, §7.6), so requests that nobody answers show where a link ends.

use super::Explorer;
use super::map::{Approach, PortRef};
use crate::device::repair::LinkPort;
use crate::error::Result;
use crate::regs::standard::Features;

/// The bits that an ackID has at every link rate.
const COMMON_BITS: u16 = 0x1f;
/// How often the two ends have to agree, each time on another count.
const ROUNDS: usize = 4;

impl Explorer<'_> {
    /// Links a silent port to the endpoint's port that receives what it sends. False if none does.
    pub(super) fn match_loose_end(&mut self, exit: PortRef) -> Result<bool> {
        let (mut ends, mut counts) = (Vec::from_iter(self.map.loose_ends()), Vec::new());
        while !ends.is_empty() && counts.len() < ROUNDS {
            let sent = self.send_and_count(exit)?;
            for end in std::mem::take(&mut ends) {
                if self.ack_ids(end)?.0 == sent && !counts.contains(&sent) {
                    ends.push(end);
                }
            }
            counts.push(sent);
        }
        let [end] = ends[..] else { return Ok(false) };
        self.map.link(exit, end);
        Ok(true)
    }

    /// The same for each silent port, since the endpoint may have been found after it.
    pub(super) fn match_loose_ends(&mut self) -> Result<()> {
        self.map
            .silent_ports()
            .into_iter()
            .try_for_each(|exit| self.match_loose_end(exit).map(drop))
    }

    /// Whether an endpoint has the ackID registers, which are optional. Our own reads move them.
    pub(super) fn counts_packets(&mut self, node: usize) -> Result<bool> {
        let Some((_, port)) = self.map.nodes[node].entrance else { return Ok(false) };
        Ok(self.ack_ids(PortRef { node, port })? != self.ack_ids(PortRef { node, port })?)
    }

    /// Sends a request out of a silent port, and returns the port's next ackID.
    fn send_and_count(&mut self, exit: PortRef) -> Result<u16> {
        self.answer(Approach::Borrowed(exit), Features::OFFSET)?;
        Ok(self.ack_ids(exit)?.1)
    }

    /// The ackIDs of the next packet that a port receives, and of the next that it sends.
    fn ack_ids(&mut self, at_port: PortRef) -> Result<(u16, u16)> {
        let (approach, serial) =
            (self.map.nodes[at_port.node].approach, self.map.nodes[at_port.node].serial);
        let ids = LinkPort::new(self.at(approach)?, serial, at_port.port).ack_ids()?;
        Ok((ids.inbound & COMMON_BITS, ids.outbound & COMMON_BITS))
    }
}
