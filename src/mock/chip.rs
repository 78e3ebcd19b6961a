//! The standard registers of one switch or endpoint.

use std::collections::BTreeMap;

use super::alarms::PORT_SETTINGS;
use super::endpoint::{self, KEYSTONE_PORTS, TSI721_MESSAGE_ID, TSI721_PORT_INFORMATION};
use super::noise::Garbage;
use super::port::{ENABLES, LOCKOUT, PortState};
use super::port_registers::FIRST_PORT;
use super::switch::{self, Router};
use crate::fabric::{Device, EndpointModel, Fabric, Family, Port};

// RapidIO 4.1 Part 1, §5.4, and Part 3, §3.5.
const IDENTITY: u32 = 0x00;
const ASSEMBLY_INFORMATION: u32 = 0x0c;
const FEATURES: u32 = 0x10;
const PORT_INFORMATION: u32 = 0x14;
const SOURCE_OPERATIONS: u32 = 0x18;
const DESTINATION_OPERATIONS: u32 = 0x1c;
pub(super) const BASE_ID: u32 = 0x60;
const HOST_LOCK: u32 = 0x68;
pub(super) const COMPONENT_TAG: u32 = 0x6c;
const VENDOR_SPACE: u32 = 0x1_0000;

const IS_PROCESSOR: u32 = 0x2000_0000;
const IS_SWITCH: u32 = 0x1000_0000;
const IS_MULTIPORT: u32 = 0x0800_0000;
/// 16-bit IDs, a feature list and 34-bit addresses.
const COMMON_FEATURES: u32 = 0x19;
const READS_AND_WRITES: u32 = 0xf000;
const PORT_WRITES: u32 = 0x4;
const UNLOCKED: u16 = 0xffff;

// Within the LP-Serial block (Part 6, §7.6).
const LINK_TIMEOUT: u32 = 0x20;
const RESPONSE_TIMEOUT: u32 = 0x24;
const GENERAL_CONTROL: u32 = 0x3c;
/// Within one port's registers.
const PORT_CONTROL: u32 = 0x1c;

const LONGEST_TIMEOUT: u32 = 0xffff_ff00;
/// A Tsi721 keeps its response timeout in the low bits (IDT's `Tsi721.h`).
const TSI721_TIMEOUT: u32 = 0x00ff_ffff;
const IS_HOST: u32 = 0x8000_0000;
const MASTER_ENABLE: u32 = 0x4000_0000;
const DISCOVERED: u32 = 0x2000_0000;

// The IDs of register blocks (Part 3, §3.6; Part 6, §7.5; Part 8, §2.5). These two promise the
// link request and ackID registers.
const ENDPOINT_BLOCK: u32 = 0x02;
const SWITCH_BLOCK: u32 = 0x09;
const IN_MAP_TWO: u32 = 0x10;
const ERROR_BLOCK: u32 = 0x07;
const TABLE_BLOCK: u32 = 0x0e;
/// The error registers that are not for one port.
const ERROR_BLOCK_BYTES: u32 = 0x40;

/// What a model or an endpoint without an identity answers with.
pub(super) const NO_VENDOR: u32 = 0xffff;

/// A register that only holds what is written.
#[derive(Clone, Copy, Debug)]
struct Cell {
    value: u32,
    writable: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Chip {
    /// None on an endpoint.
    pub router: Option<Box<dyn Router>>,
    pub family: Option<Family>,
    /// None on a switch.
    pub model: Option<EndpointModel>,
    pub ports: Vec<PortState>,
    pub lock: Option<u16>,
    pub lp_serial: u32,
    pub port_stride: u32,
    pub error_block: u32,
    cells: BTreeMap<u32, Cell>,
}

/// How many ports a device reports: one more than its highest.
pub(super) fn port_count(fabric: &Fabric, device: Device) -> Port {
    let is_switch = fabric.is_switch(device);
    let ports = if is_switch { fabric.switch(device).ports } else { fabric.linked_ports(device) };
    let is_keystone =
        !is_switch && endpoint::model_of(fabric.endpoint(device)) == EndpointModel::Keystone;
    ports.port_count().max(if is_keystone { KEYSTONE_PORTS } else { 1 })
}

impl Chip {
    /// A device fresh from reset, or full of garbage. No port is locked out.
    pub fn new(fabric: &Fabric, device: Device, garbage: Option<Garbage>) -> Self {
        let (node, ports) = (fabric.node(device), port_count(fabric, device));
        let switch = fabric.is_switch(device).then(|| fabric.switch(device));
        let family = switch.map(|switch| switch.model.family);
        let mut chip = Self {
            router: switch.map(|switch| switch::router(switch, ports, garbage)),
            family,
            model: switch.is_none().then(|| endpoint::model_of(fabric.endpoint(device))),
            ports: vec![PortState::new(family); ports.into()],
            lock: None,
            lp_serial: node.lp_serial,
            port_stride: node.port_stride,
            error_block: 0,
            cells: BTreeMap::new(),
        };
        chip.add_cells(fabric, device);
        chip.add_feature_list(switch.and_then(|switch| switch.layout).map(|layout| layout.block));
        if switch.is_none() && !fabric.endpoint(device).configure {
            chip.set_up(fabric, device);
        } else if let Some(garbage) = garbage {
            chip.add_garbage(garbage);
        }
        chip
    }

    fn add_cell(&mut self, offset: u32, value: u32, writable: u32) {
        self.cells.insert(offset, Cell { value, writable });
    }

    fn add_cells(&mut self, fabric: &Fabric, device: Device) {
        let general = self.lp_serial + GENERAL_CONTROL;
        self.add_cell(COMPONENT_TAG, 0, u32::MAX);
        self.add_cell(self.lp_serial + LINK_TIMEOUT, LONGEST_TIMEOUT, LONGEST_TIMEOUT);
        if let Some(routing) = self.router.as_ref().map(|router| router.features()) {
            self.add_cell(IDENTITY, fabric.switch(device).model.identity.unwrap_or(NO_VENDOR), 0);
            self.add_cell(FEATURES, IS_SWITCH | COMMON_FEATURES | routing, 0);
            self.add_cell(SOURCE_OPERATIONS, PORT_WRITES, 0);
            return self.add_cell(general, 0, DISCOVERED);
        }
        // TI's `keystone_rio_hw_init` declares four ports, and leaves the bit out.
        let is_multiport = self.ports.len() > 1 && self.model != Some(EndpointModel::Keystone);
        let multiport = if is_multiport { IS_MULTIPORT } else { 0 };
        self.add_cell(IDENTITY, endpoint::identity_of(fabric.endpoint(device)), 0);
        self.add_cell(FEATURES, IS_PROCESSOR | COMMON_FEATURES | multiport, 0);
        self.add_cell(SOURCE_OPERATIONS, READS_AND_WRITES, 0);
        self.add_cell(DESTINATION_OPERATIONS, READS_AND_WRITES | PORT_WRITES, 0);
        let is_tsi721 = self.model == Some(EndpointModel::Tsi721);
        let timeout = if is_tsi721 { TSI721_TIMEOUT } else { LONGEST_TIMEOUT };
        self.add_cell(self.lp_serial + RESPONSE_TIMEOUT, timeout, timeout);
        if is_tsi721 {
            self.add_cell(TSI721_MESSAGE_ID, 0xffff, 0xffff);
        }
        // The state at power-up of Part 7, §2.2.
        let (roles, is_host) =
            (IS_HOST | MASTER_ENABLE | DISCOVERED, device == fabric.described_host().device);
        self.add_cell(BASE_ID, if is_host { 0 } else { 0xff_ffff }, 0xff_ffff);
        self.add_cell(general, if is_host { roles } else { 0 }, roles);
    }

    fn add_feature_list(&mut self, table_block: Option<u32>) {
        let (is_switch, ports) = (self.router.is_some(), self.ports.len() as u32);
        let serial = self.lp_serial..self.lp_serial + FIRST_PORT + ports * self.port_stride;
        let tables = table_block.map_or(0..0, |block| block..block + 0x40 + 0x20 * ports);
        let is_free = |start: &u32| {
            [&serial, &tables]
                .iter()
                .all(|it| it.end <= *start || start + ERROR_BLOCK_BYTES <= it.start)
        };
        let usual = if is_switch { 0x1000 } else { 0x600 };
        let errors = (usual..VENDOR_SPACE).step_by(0x1000).find(is_free).unwrap_or(usual);
        let kind = if is_switch { SWITCH_BLOCK } else { ENDPOINT_BLOCK };
        let map = if self.has_map_two() { IN_MAP_TWO } else { 0 };
        self.error_block = errors;
        self.add_cell(ASSEMBLY_INFORMATION, self.lp_serial, 0);
        self.add_cell(self.lp_serial, errors << 16 | kind | map, 0);
        self.add_cell(errors, table_block.unwrap_or(0) << 16 | ERROR_BLOCK, 0);
        for register in (errors + 8..errors + ERROR_BLOCK_BYTES).step_by(4) {
            self.add_cell(register, 0, u32::MAX);
        }
        if let Some(block) = table_block {
            self.add_cell(block, TABLE_BLOCK, 0);
        }
    }

    fn add_garbage(&mut self, garbage: Garbage) {
        let id = u32::from(garbage.id_at(BASE_ID));
        self.write(BASE_ID, id << 16 | id);
        for offset in [COMPONENT_TAG, self.lp_serial + GENERAL_CONTROL] {
            self.write(offset, garbage.at(offset).bits());
        }
        for (number, port) in (0_u32..).zip(&mut self.ports) {
            port.set_control(garbage.at(PORT_CONTROL).at(number).bits() & ENABLES);
        }
    }

    /// Does what firmware does: gives an endpoint its ID, and opens every port.
    pub fn set_up(&mut self, fabric: &Fabric, device: Device) {
        for port in &mut self.ports {
            port.set_control(port.control & !LOCKOUT | ENABLES);
            port.passes_maintenance = true;
        }
        if let Some(router) = &mut self.router {
            return router.set_up_ports();
        }
        let (id, general) = (u32::from(fabric.id(device)), self.lp_serial + GENERAL_CONTROL);
        self.write(BASE_ID, id << 16 | id);
        if self.message_id().is_some() {
            self.write(TSI721_MESSAGE_ID, id);
        }
        self.write(general, self.cell(general) | MASTER_ENABLE | DISCOVERED);
    }

    pub fn cell(&self, offset: u32) -> u32 {
        self.cells.get(&offset).map_or(0, |cell| cell.value)
    }

    pub fn may_send_requests(&self) -> bool {
        self.cell(self.lp_serial + GENERAL_CONTROL) & MASTER_ENABLE != 0
    }

    pub fn has_map_two(&self) -> bool {
        self.port_stride > 0x20
    }

    pub fn has_register(&self, offset: u32) -> bool {
        self.cells.contains_key(&offset)
            || self.router.as_ref().is_some_and(|router| router.read(offset).is_some())
    }

    /// The registers of which each port of a Tsi57x has a copy, besides those of its router. A
    /// write reaches every copy that has power, and a read sees port 0's (IDT's `tsi57x_ReadReg`).
    fn copied_registers(&self) -> [(u32, u32); 5] {
        let error = |register: u32| (self.error_block + register, 0);
        let timeout = (self.lp_serial + LINK_TIMEOUT, LONGEST_TIMEOUT);
        [(COMPONENT_TAG, 0), timeout, error(0x0c), error(0x28), error(0x2c)]
    }

    /// A port of a Tsi57x comes back from a power-down as from reset.
    pub fn set_power(&mut self, port: Port, is_on: bool) {
        let state = &mut self.ports[usize::from(port)];
        let vendor_control = state.vendor_control;
        *state = PortState { vendor_control, is_off: !is_on, ..PortState::new(self.family) };
        self.router.iter_mut().for_each(|router| router.set_power(port, is_on));
        if port == 0 {
            for (offset, at_reset) in self.copied_registers() {
                self.write(offset, at_reset);
            }
        }
    }

    /// A register that is not a port's, as a request that came in by `ingress` sees it.
    pub fn read(&self, ingress: Port, offset: u32) -> u32 {
        let lacks_port_0 = self.family == Some(Family::Tsi57x) && self.ports[0].is_off;
        if lacks_port_0 && self.copied_registers().iter().any(|&(copied, _)| copied == offset) {
            return 0;
        }
        let tells_ports = self.cell(FEATURES) & (IS_SWITCH | IS_MULTIPORT) != 0
            || self.model == Some(EndpointModel::Keystone);
        match offset {
            PORT_INFORMATION if self.model == Some(EndpointModel::Tsi721) => {
                TSI721_PORT_INFORMATION
            }
            PORT_INFORMATION if tells_ports => (self.ports.len() as u32) << 8 | u32::from(ingress),
            HOST_LOCK => self.lock.unwrap_or(UNLOCKED).into(),
            _ => (self.router.as_ref().and_then(|router| router.read(offset)))
                .unwrap_or_else(|| self.cell(offset)),
        }
    }

    /// Whether this is one of the Error Management registers that choose a port's events.
    fn is_error_setting(&self, offset: u32) -> bool {
        offset.checked_sub(self.error_block + ERROR_BLOCK_BYTES).is_some_and(|past| {
            past / 0x40 < self.ports.len() as u32
                && PORT_SETTINGS.contains(&(ERROR_BLOCK_BYTES + past % 0x40))
        })
    }

    pub fn write(&mut self, offset: u32, value: u32) {
        if offset == HOST_LOCK {
            self.lock = match (self.lock, value as u16) {
                // Writing 0xFFFF can lock a Tsi578 (IDT's `riocp_pe_lock`).
                (None, UNLOCKED) if self.family != Some(Family::Tsi57x) => None,
                (None, host) => Some(host),
                (Some(holder), host) => (holder != host).then_some(holder),
            };
        } else if let Some(router) = self.router.as_mut().filter(|it| it.read(offset).is_some()) {
            router.write(offset, value);
        } else if let Some(cell) = self.cells.get_mut(&offset) {
            cell.value = cell.value & !cell.writable | value & cell.writable;
        } else if offset >= VENDOR_SPACE || self.is_error_setting(offset) {
            // Drivers set vendor registers that do not bear on routing, and read them back.
            self.add_cell(offset, value, u32::MAX);
        }
    }
}
