//! What a device says about itself, which is all read before anything is written to it.

use crate::chip::Chip;
use crate::device::{Blocks, EndpointKind, Registers, Serial, StandardPorts, lock};
use crate::device::{Condition, PortDriver, PortState, Register};
use crate::error::Result;
use crate::fabric::{Catalog, IdWidth, Port, PortSet};
use crate::regs::standard::{ComponentTag, DeviceIdentity, Features, SwitchPortInfo};

/// The most ports that an endpoint's LP-Serial block has room for (RapidIO 4.1 Part 6, §7.5).
const MOST_ENDPOINT_PORTS: Port = 16;

pub(super) struct DeviceInfo {
    pub identity: u32,
    pub features: Features,
    /// How many ports it has; none for an endpoint that does not say.
    pub port_count: Option<Port>,
    /// The port that the request came in by, or else the likeliest one.
    pub entrance: PortState,
    pub blocks: Blocks,
    pub serial: Serial,
    pub tag: u32,
    /// On a switch whose tag cannot be read, a register of the entrance that can stand in for it.
    pub scratch: Option<Register>,
    pub holder: Option<u16>,
}

impl DeviceInfo {
    pub fn read(bus: &mut dyn Registers, catalog: &Catalog, features: Features) -> Result<Self> {
        let (identity, blocks) = (bus.read(DeviceIdentity::OFFSET)?, Blocks::read(bus)?);
        let chip = (catalog.with_identity(identity))
            .map(|model| Chip::new(model, PortSet::default(), None, IdWidth::default()));
        let usual_stride = chip.as_ref().map_or(0x20, |chip| chip.facts.port_stride());
        let (block, stride) = blocks.serial.unwrap_or((0x100, usual_stride));
        let (serial, ports) = (Serial { block, stride }, read_ports(bus, identity, features)?);
        let mut entrance =
            StandardPorts.read_port(bus, serial, ports.map_or(0, |it| it.port_number()))?;
        if !reports_entrance(features) {
            for port in 0..ports.map_or(0, |it| it.port_total()) {
                if entrance.is(Condition::Down) {
                    entrance = StandardPorts.read_port(bus, serial, port)?;
                }
            }
        }
        let scratch = match &chip {
            Some(chip) if chip.read_whether_hidden(bus)? => chip.selector_of(entrance.port),
            _ => None,
        };
        Ok(Self {
            identity,
            features,
            port_count: ports.map(|it| it.port_total()),
            entrance,
            blocks,
            serial,
            tag: if scratch.is_some() { 0 } else { bus.read(ComponentTag::OFFSET)? },
            scratch,
            holder: lock::holder(bus)?,
        })
    }

    /// Whether the standard obliges it to tell which port a request came in by.
    pub fn reports_entrance(&self) -> bool {
        reports_entrance(self.features)
    }

    pub fn endpoint_ports(&self, entrance: Port) -> PortSet {
        (0..self.port_count.unwrap_or(0)).chain([entrance]).collect()
    }
}

fn reports_entrance(features: Features) -> bool {
    features.switch() || features.multiport()
}

/// A KeyStone gives its port count without the Multiport bit (TI's `keystone_rio_hw_init`), so a
/// plausible one is believed. IDT's `tsi721_ReadReg` never reads a Tsi721's.
fn read_ports(
    bus: &mut dyn Registers,
    identity: u32,
    features: Features,
) -> Result<Option<SwitchPortInfo>> {
    if EndpointKind::with_identity(identity) == EndpointKind::Tsi721 {
        return Ok(None);
    }
    let ports = SwitchPortInfo(bus.read(SwitchPortInfo::OFFSET)?);
    let is_plausible =
        ports.port_total() <= MOST_ENDPOINT_PORTS && ports.port_number() < ports.port_total();
    Ok((reports_entrance(features) || is_plausible).then_some(ports))
}
