//! The first requests to whatever is behind a port: is it new, and what is it?

use super::Explorer;
use super::device_info::DeviceInfo;
use super::map::{Approach, FoundPort, Node, Peer, Place, PortRef};
use crate::device::{PortState, Register, Registers, register};
use crate::error::{Diagnostic, Result};
use crate::fabric::Port;
use crate::limits;
use crate::regs::standard::{ComponentTag, Features};
use crate::transport::Target;

/// The high half of the tags that tell devices apart during the walk.
pub(super) const MARKS: u32 = 0x7272_0000;

impl Explorer<'_> {
    /// Reads a register of a device that may not be there. None if nothing answers.
    pub(super) fn answer(&mut self, approach: Approach, offset: u32) -> Result<Option<u32>> {
        match self.at(approach)?.read(offset) {
            Ok(value) => Ok(Some(value)),
            Err(error) if self.wire.has_ended() => Err(error),
            Err(error) => {
                self.first_silence.get_or_insert(error);
                Ok(None)
            }
        }
    }

    /// As `probe`. After silence it writes the entries that the response had to cross and that may
    /// have bad parity, and tries again.
    pub(super) fn probe_with_care(&mut self, exit: PortRef, approach: Approach) -> Result<bool> {
        if self.probe(exit, approach)? {
            return Ok(true);
        }
        let (map, host_id) = (&self.map, self.map.host_id);
        let is_in_doubt = |at: &PortRef| {
            map.nodes[at.node].switch.as_ref().is_some_and(|it| it.doubts_entry(at.port, host_id))
        };
        let inputs: Vec<PortRef> = map.way_back(exit).filter(is_in_doubt).collect();
        for at in inputs.iter().rev() {
            self.with_switch(at.node, &mut |switch, bus| {
                switch.rewrite_entry(bus, at.port, host_id)
            })?;
        }
        Ok(!inputs.is_empty() && self.probe(exit, approach)?)
    }

    /// Puts what is behind `exit` on the map. False if nothing answers.
    pub(super) fn probe(&mut self, exit: PortRef, mut approach: Approach) -> Result<bool> {
        let Some(features) = self.answer(approach, Features::OFFSET)?.map(Features) else {
            return Ok(false);
        };
        self.progress.advance(1);
        // Another spare ID may be chosen later, and an endpoint need not answer to that.
        if let (Approach::Borrowed(_), false) = (approach, features.switch())
            && let Target::Remote { id, .. } = self.reach(approach)?
        {
            approach = Approach::Addressed(exit, id);
        }
        let (place, catalog) = (Place { approach, behind: Some(exit) }, self.catalog);
        let seen = DeviceInfo::read(&mut self.at(approach)?, catalog, features)?;
        // The bit applies at either end of a link (Part 6, §7.6.11), so not even the lock is taken.
        if seen.entrance.is_enumeration_boundary() && !self.options.open_ports {
            self.map.set_peer(exit, Peer::Boundary);
            return Ok(true);
        }
        match self.recognise(place, &seen)? {
            Some(node) => self.join(exit, node, &seen),
            None => self.add(exit, place, &seen)?,
        }
        Ok(true)
    }

    /// The node that a device is, if it has been met before. Our ID in its lock may be left from a
    /// run that was killed, and tags need not be unique. The proof is that a tag written by the new
    /// path is read by the old one.
    fn recognise(&mut self, place: Place, seen: &DeviceInfo) -> Result<Option<usize>> {
        let could_be = |node: &Node| {
            let is_vacant = |found: &FoundPort| found.peer.port().is_none();
            (node.identity, node.tag_now) == (seen.identity, seen.tag)
                && node.switch.is_some() == seen.features.switch()
                && (!seen.reports_entrance()
                    || node.found_ports.get(&seen.entrance.port).is_some_and(is_vacant))
        };
        let nodes = &self.map.nodes;
        let candidates: Vec<usize> = (0..nodes.len()).filter(|&it| could_be(&nodes[it])).collect();
        if seen.holder != Some(self.map.host_id) || candidates.is_empty() {
            return Ok(None);
        }
        if let Some(scratch) = seen.scratch {
            return self.recognise_without_tag(place, scratch, candidates);
        }
        let kept = self.journal.entries().len();
        self.borrow_bits(place, register!(ComponentTag), !seen.tag, u32::MAX)?;
        let found = self.first_that_reads(&candidates, register!(ComponentTag), !seen.tag)?;
        self.undo_all_but(kept).map(|()| found)
    }

    /// The same proof by a selector register. Any switch may hold one value there by chance, but
    /// only the same switch holds the next one too.
    fn recognise_without_tag(
        &mut self,
        place: Place,
        scratch: Register,
        mut candidates: Vec<usize>,
    ) -> Result<Option<usize>> {
        for value in [0x5a, 0xa5] {
            self.at(place.approach)?.write(scratch.offset, value)?;
            for node in std::mem::take(&mut candidates) {
                candidates.extend(self.first_that_reads(&[node], scratch, value)?);
            }
        }
        Ok(candidates.first().copied())
    }

    fn first_that_reads(
        &mut self,
        nodes: &[usize],
        register: Register,
        value: u32,
    ) -> Result<Option<usize>> {
        for &node in nodes {
            if self.at(self.map.nodes[node].approach)?.read(register.offset)? == value {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// Adds a link to a known node. For an endpoint that does not report the port, it is the first
    /// that has a link to spare, or else a new one.
    fn join(&mut self, exit: PortRef, node: usize, seen: &DeviceInfo) {
        let found_ports = &mut self.map.nodes[node].found_ports;
        let is_spare = |port: &Port| {
            found_ports.get(port).is_none_or(|it| it.has_link() && it.peer.port().is_none())
        };
        let port = match seen.reports_entrance() {
            true => seen.entrance.port,
            false => [seen.entrance.port]
                .into_iter()
                .chain(0..Port::MAX)
                .find(is_spare)
                .unwrap_or(Port::MAX),
        };
        let state = PortState::assumed_up(port);
        found_ports.entry(port).or_insert(FoundPort {
            state,
            is_usable: true,
            peer: Peer::Untried,
        });
        self.progress.advance(usize::from(seen.features.switch()));
        self.map.link(exit, PortRef { node, port });
    }

    fn add(&mut self, exit: PortRef, place: Place, seen: &DeviceInfo) -> Result<()> {
        if self.map.nodes.len() == limits::SWITCHES + limits::ENDPOINTS {
            return Err(Diagnostic::error(
                "limit",
                "the fabric has more devices than a file can hold",
            )
            .help("look for a device that does not keep its lock or its tag, since it would be counted again on every path")
            .into_device_error());
        }
        self.lock(place)?;
        let entrance = seen.entrance.port;
        let mut node = if seen.features.switch() {
            let mut switch = match self.identify_switch(place, seen)? {
                Ok(switch) => switch,
                Err(reason) => {
                    self.map.set_peer(exit, Peer::Strange(reason));
                    return Ok(());
                }
            };
            let node = self.read_device(place, seen, switch.chip.ports, Some(&switch.chip))?;
            let usable =
                node.found_ports.iter().filter(|(_, found)| found.is_usable).map(|(&it, _)| it);
            switch.chip.linked = usable.chain([entrance]).collect();
            self.progress.extend(switch.chip.linked.len() - 1);
            let host_id = self.map.host_id;
            switch.survey(&mut self.at(place.approach)?, entrance, host_id)?;
            Node { switch: Some(switch), ..node }
        } else {
            self.read_device(place, seen, seen.endpoint_ports(entrance), None)?
        };
        node.entrance = Some((exit, entrance));
        // A unique mark as its tag leaves one candidate to check when the device is met again.
        let is_taken = |tag: u32| self.map.nodes.iter().any(|node| node.tag_now == tag);
        if seen.port_count.is_some() && seen.scratch.is_none() && is_taken(seen.tag) {
            let mut marks = (MARKS + self.map.nodes.len() as u32..).filter(|&it| !is_taken(it));
            node.tag_now = marks.next().unwrap_or(MARKS);
            self.borrow_bits(place, register!(ComponentTag), node.tag_now, u32::MAX)?;
        }
        self.map.nodes.push(node);
        self.map.link(exit, PortRef { node: self.map.nodes.len() - 1, port: entrance });
        Ok(())
    }
}
