//! Reading the ports and the ID of a new device, and opening the ports if that is asked for.

use std::collections::BTreeMap;
use std::time::Instant;

use super::Explorer;
use super::device_info::DeviceInfo;
use super::map::{FoundPort, Node, Peer, Place};
use crate::chip::Chip;
use crate::device::{
    Condition, EndpointKind, PORT_BARS, PortDriver, PortState, Registers, Serial, StandardPorts,
    id_in,
};
use crate::error::Result;
use crate::fabric::{Port, PortSet};
use crate::regs::standard::{BaseDeviceId, GeneralControl};

impl Explorer<'_> {
    /// Reads the ports and the ID of a new device. `chip` is none for an endpoint.
    pub(super) fn read_device(
        &mut self,
        place: Place,
        seen: &DeviceInfo,
        ports: PortSet,
        chip: Option<&Chip>,
    ) -> Result<Node> {
        let driver = chip.map_or(&StandardPorts as &dyn PortDriver, |chip| chip.port_driver);
        let serial = seen.serial;
        let found_ports =
            ports.iter().map(|port| Ok((port, self.examine_port(place, driver, serial, port)?)));
        let found_ports = found_ports.collect::<Result<BTreeMap<Port, FoundPort>>>()?;
        let mut bus = self.at(place.approach)?;
        let (id_register, general) = match seen.features.switch() {
            true => (u32::MAX, 0),
            false => (bus.read(BaseDeviceId::OFFSET)?, bus.read(serial.general().offset)?),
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
            id: id_in(self.map.width, id_register),
            id_register,
            has_master_enable: GeneralControl(general).master_enable(),
            counts_its_ports: seen.port_count.is_some()
                || EndpointKind::with_identity(seen.identity) == EndpointKind::Tsi721,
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
