//! The first requests to whatever is behind a port: is it new, and what is it?

use std::collections::BTreeMap;
use std::time::Instant;

use super::Explorer;
use super::map::{Approach, FoundPort, HOST, Node, Peer, Place, PortRef};
use crate::chip::Chip;
use crate::device::{
    Blocks, Condition, PORT_BARS, PortDriver, PortState, Registers, Serial, StandardPorts,
    id_field, id_in, lock, register,
};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Port, PortSet};
use crate::limits;
use crate::regs::standard::{
    BaseDeviceId, ComponentTag, DeviceIdentity, Features, GeneralControl, SwitchPortInfo,
};

/// The ID for a host that has none. The low IDs and 0xfe are somebody's by custom (Part 7, §2.2).
const STAND_IN_ID: u16 = 0xfdfd;
/// The high half of the tags that tell devices apart during the walk.
pub(super) const MARKS: u32 = 0x7272_0000;

/// What a device says about itself.
#[derive(Clone, Copy)]
pub(super) struct DeviceInfo {
    pub identity: u32,
    pub features: Features,
    /// Its port count and the port that the request came in by; none for an endpoint that does not
    /// say.
    pub ports: Option<SwitchPortInfo>,
    pub blocks: Blocks,
    tag: u32,
    holder: Option<u16>,
}

impl DeviceInfo {
    fn read(bus: &mut dyn Registers, features: Features) -> Result<Self> {
        let ports = (features.switch() || features.multiport())
            .then(|| bus.read(SwitchPortInfo::OFFSET).map(SwitchPortInfo));
        Ok(Self {
            identity: bus.read(DeviceIdentity::OFFSET)?,
            features,
            ports: ports.transpose()?,
            blocks: Blocks::read(bus)?,
            tag: bus.read(ComponentTag::OFFSET)?,
            holder: lock::holder(bus)?,
        })
    }

    pub fn entrance(&self) -> Port {
        self.ports.map_or(0, |ports| ports.port_number())
    }

    fn endpoint_ports(&self, entrance: Port) -> PortSet {
        (0..self.ports.map_or(0, |ports| ports.port_total())).chain([entrance]).collect()
    }
}

impl Explorer<'_> {
    /// Locks the host, and lets it send. `port` is the transport's, if it knows.
    pub(super) fn visit_host(&mut self, port: Option<Port>) -> Result<()> {
        let (width, place) = (self.map.width, Place { approach: Approach::Local, behind: None });
        let mut bus = self.at(Approach::Local)?;
        let features = Features(bus.read(Features::OFFSET)?);
        let seen = DeviceInfo::read(&mut bus, features)?;
        let id = id_in(width, bus.read(BaseDeviceId::OFFSET)?);
        self.map.host_id = if id == width.all_ones() { STAND_IN_ID & id } else { id };
        self.lock(place)?;
        let likely = port.unwrap_or(seen.entrance());
        let host = self.read_device(place, &seen, seen.endpoint_ports(likely), None)?;
        let usable =
            || host.found_ports.iter().find(|(_, found)| found.is_usable).map(|(&port, _)| port);
        let is_sure = port.is_some() || host.found_ports[&likely].is_usable;
        self.map.host_port = if is_sure { likely } else { usable().unwrap_or(likely) };
        let found = &host.found_ports[&self.map.host_port];
        if !found.is_usable {
            let obstacle =
                found.state.obstacle().map_or("is an enumeration boundary", Condition::predicate);
            let cause = format!("port {} of the host {obstacle}", self.map.host_port);
            return Err(Diagnostic::error("link-down", cause)
                .help("check the link; --open-ports opens a port that is only barred")
                .into_device_error());
        }
        let (field, sender) = (id_field(width), GeneralControl::MASTER_ENABLE);
        let id = u32::from(self.map.host_id) << field.trailing_zeros();
        self.borrow_bits(place, register!(BaseDeviceId), id, field)?;
        self.borrow_bits(place, host.serial.general(), sender, sender)?;
        self.map.nodes.push(host);
        Ok(())
    }

    /// Puts what is behind `exit` on the map. False if nothing answers.
    pub(super) fn probe(&mut self, exit: PortRef, approach: Approach) -> Result<bool> {
        let features = match self.at(approach)?.read(Features::OFFSET) {
            Ok(features) => Features(features),
            Err(error) if self.wire.has_ended() || exit.node == HOST => return Err(error),
            Err(_) => return Ok(false),
        };
        self.progress.advance(1);
        let place = Place { approach, behind: Some(exit) };
        let seen = DeviceInfo::read(&mut self.at(approach)?, features)?;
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
            let is_vacant = |found: &FoundPort| !matches!(found.peer, Peer::At(_));
            (node.identity, node.tag_now) == (seen.identity, seen.tag)
                && node.switch.is_some() == seen.features.switch()
                && (seen.ports.is_none()
                    || node.found_ports.get(&seen.entrance()).is_some_and(is_vacant))
        };
        let nodes = &self.map.nodes;
        let candidates: Vec<usize> = (0..nodes.len()).filter(|&it| could_be(&nodes[it])).collect();
        if seen.holder != Some(self.map.host_id) || candidates.is_empty() {
            return Ok(None);
        }
        let (kept, mut found) = (self.journal.entries().len(), None);
        self.borrow_bits(place, register!(ComponentTag), !seen.tag, u32::MAX)?;
        for node in candidates {
            if self.at(self.map.nodes[node].approach)?.read(ComponentTag::OFFSET)? == !seen.tag {
                found = Some(node);
                break;
            }
        }
        self.undo_all_but(kept).map(|()| found)
    }

    /// Adds a link to a known node. An endpoint that does not report its ports gets them numbered
    /// as they are found.
    fn join(&mut self, exit: PortRef, node: usize, seen: &DeviceInfo) {
        let found_ports = &mut self.map.nodes[node].found_ports;
        let unused =
            || (0..Port::MAX).find(|port| !found_ports.contains_key(port)).unwrap_or(Port::MAX);
        let port = seen.ports.map_or_else(unused, |ports| ports.port_number());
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
            .help("a device that does not keep its lock or its tag is met again and again")
            .into_device_error());
        }
        self.lock(place)?;
        let entrance = seen.entrance();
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
        // With a mark, each later sighting has one candidate to be proved against.
        let is_taken = |tag: u32| self.map.nodes.iter().any(|node| node.tag_now == tag);
        if seen.ports.is_some() && is_taken(seen.tag) {
            let mut marks = (MARKS + self.map.nodes.len() as u32..).filter(|&it| !is_taken(it));
            node.tag_now = marks.next().unwrap_or(MARKS);
            self.borrow_bits(place, register!(ComponentTag), node.tag_now, u32::MAX)?;
        }
        self.map.nodes.push(node);
        self.map.link(exit, PortRef { node: self.map.nodes.len() - 1, port: entrance });
        Ok(())
    }

    /// Reads the ports and the ID of a new device. `chip` is none for an endpoint.
    fn read_device(
        &mut self,
        place: Place,
        seen: &DeviceInfo,
        ports: PortSet,
        chip: Option<&Chip>,
    ) -> Result<Node> {
        let usual_stride = chip.map_or(0x20, |chip| chip.facts.port_stride());
        let (block, stride) = seen.blocks.serial.unwrap_or((0x100, usual_stride));
        let driver = chip.map_or(&StandardPorts as &dyn PortDriver, |chip| chip.port_driver);
        let serial = Serial { block, stride };
        let found_ports =
            ports.iter().map(|port| Ok((port, self.examine_port(place, driver, serial, port)?)));
        let found_ports = found_ports.collect::<Result<BTreeMap<Port, FoundPort>>>()?;
        let id = match seen.features.switch() {
            true => self.map.width.all_ones(),
            false => id_in(self.map.width, self.at(place.approach)?.read(BaseDeviceId::OFFSET)?),
        };
        Ok(Node {
            approach: place.approach,
            entrance: None,
            identity: seen.identity,
            tag: seen.tag,
            tag_now: seen.tag,
            serial,
            found_ports,
            had_stale_lock: seen.holder == Some(self.map.host_id),
            id,
            is_in_service: false,
            switch: None,
        })
    }

    fn examine_port(
        &mut self,
        place: Place,
        driver: &dyn PortDriver,
        serial: Serial,
        port: Port,
    ) -> Result<FoundPort> {
        let state = driver.read_port(&mut self.at(place.approach)?, serial, port)?;
        let mut now = state;
        if let Some((register, bit)) = driver.maintenance_enable(port)
            && !state.routes_maintenance
            && !state.is(Condition::Down)
        {
            self.borrow_bits(place, register, bit, bit)?;
        }
        if self.options.open_ports && state.is_barred() {
            self.borrow_bits(place, serial.control(port), 0, PORT_BARS)?;
            now = state.unbarred();
            if state.is(Condition::Disabled) {
                let deadline = Instant::now() + self.options.live.plan.link_wait;
                let has_link = |status: u32| !PortState { status, ..now }.is(Condition::Down);
                let bus = self.at(place.approach)?;
                now.status =
                    bus.wire.poll(bus.site, serial.status(port).offset, deadline, has_link)?;
            }
        }
        let may_cross = self.options.open_ports || !state.is_enumeration_boundary();
        let is_usable = now.obstacle().is_none() && may_cross;
        Ok(FoundPort { state, is_usable, peer: Peer::Untried })
    }
}
