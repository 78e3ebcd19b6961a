//! Letting the host send for the length of the walk.

use super::Explorer;
use super::device_info::DeviceInfo;
use super::map::{Approach, HOST, Place};
use crate::device::{Condition, EndpointKind, PORT_ENABLES, Patience, Registers, id_in, set_id};
use crate::error::{Diagnostic, Result};
use crate::fabric::Port;
use crate::regs::standard::{BaseDeviceId, Features, GeneralControl};

/// The ID for a host that has none. By custom, other devices hold the low IDs and 0xfe (Part 7, §2.2).
const STAND_IN_ID: u16 = 0xfdfd;
const PLACE: Place = Place { approach: Approach::Local, behind: None };

impl Explorer<'_> {
    /// Locks the host, and lets it send. `port` is the transport's, if it knows.
    pub(super) fn visit_host(&mut self, port: Option<Port>) -> Result<()> {
        let (width, catalog) = (self.map.width, self.catalog);
        let mut bus = self.at(Approach::Local)?;
        let features = Features(bus.read(Features::OFFSET)?);
        let seen = DeviceInfo::read(&mut bus, catalog, features)?;
        let id = id_in(width, bus.read(BaseDeviceId::OFFSET)?);
        let usual_id = if id == width.all_ones() { STAND_IN_ID & id } else { id };
        self.map.host_id = self.lent_id.unwrap_or(usual_id);
        self.lock(PLACE)?;
        let likely = port.unwrap_or(seen.entrance.port);
        let host = self.read_device(PLACE, &seen, seen.endpoint_ports(likely), None)?;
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
                .help("check the link; --open-ports opens a port that is disabled, locked out or an enumeration boundary")
                .into_device_error());
        }
        self.borrow_write(PLACE, &set_id(width, self.map.host_id))?;
        let sender = GeneralControl::MASTER_ENABLE;
        self.borrow_bits(PLACE, host.serial.general(), sender, sender)?;
        // Without its output enable a port need not send requests (Part 6, §7.6.11).
        let control = host.serial.control(self.map.host_port);
        self.borrow_bits(PLACE, control, PORT_ENABLES, PORT_ENABLES)?;
        self.map.nodes.push(host);
        self.shorten_timeout(Patience::Usual).map(drop)
    }

    /// Runs `work` while the host gives up on a response very soon.
    pub(super) fn briefly(&mut self, work: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let old = self.shorten_timeout(Patience::Brief)?;
        let outcome = work(self);
        let restore = self.host_kind().restore_timeout(self.map.nodes[HOST].serial, old);
        outcome.and(self.borrow_write(PLACE, &restore))
    }

    /// Shortens the host's response timeout, unless it is that short. Returns what it was.
    fn shorten_timeout(&mut self, patience: Patience) -> Result<u32> {
        let serial = self.map.nodes[HOST].serial;
        let old = self.at(Approach::Local)?.read(serial.timeout().offset)?;
        if let Some(op) = self.host_kind().shorten_timeout(serial, old, patience) {
            self.borrow_write(PLACE, &op)?;
        }
        Ok(old)
    }

    fn host_kind(&self) -> EndpointKind {
        EndpointKind::with_identity(self.map.nodes[HOST].identity)
    }
}
