//! The accesses, other than to route tables, that check and set up one device.

use std::time::Duration;

use crate::chip::{Op, Register, register};
use crate::fabric::{Device, End, Fabric, Family, IdWidth, Port, TableLayout};
use crate::regs::rxs::PortWriteRoute;
use crate::regs::standard::{
    BaseDeviceId, BlockHeader, ComponentTag, DeviceIdentity, Features, GeneralControl, LevelInfo,
    MaskInfo, PortControl, PortStatus, PortWriteTarget, ResponseTimeout, SwitchPortInfo,
};

/// 1/64 of the reset value, which stands for 3 to 6 s (RapidIO 4.1 Part 6, §7.6).
pub(crate) const RESPONSE_TIMEOUT: u32 = 0x03_ffff;
/// On CPS Gen2, RXS and Tsi57x (IDT `CPS1848.h`, `RXS2448.h`, `Tsi578.h`).
const ERROR_MANAGEMENT_BLOCK: u32 = 0x1000;
/// The bit of an LP-Serial block's ID that means register map II (Part 6, §7.5).
pub(crate) const MAP_II: u32 = 0x10;
pub(crate) const PORT_ENABLES: u32 = PortControl::INPUT_ENABLE | PortControl::OUTPUT_ENABLE;
/// These stop maintenance packets too.
pub(crate) const PORT_BARS: u32 = PortControl::LOCKOUT | PortControl::DISABLED;

/// Where a device keeps its LP-Serial registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Serial {
    pub block: u32,
    pub stride: u32,
}

impl Serial {
    pub fn of(fabric: &Fabric, device: Device) -> Self {
        let node = fabric.node(device);
        Self { block: node.lp_serial, stride: node.port_stride }
    }

    pub fn status(self, port: Port) -> Register {
        Register(PortStatus::NAME, self.block + PortStatus::OFFSET + self.stride * u32::from(port))
    }

    pub fn control(self, port: Port) -> Register {
        Register(
            PortControl::NAME,
            self.block + PortControl::OFFSET + self.stride * u32::from(port),
        )
    }

    pub fn general(self) -> Register {
        Register(GeneralControl::NAME, self.block + GeneralControl::OFFSET)
    }

    pub fn timeout(self) -> Register {
        Register(ResponseTimeout::NAME, self.block + ResponseTimeout::OFFSET)
    }

    pub fn enable_port(self, port: Port) -> Op {
        let meaning = format!("enable port {port}, with no lockout");
        self.control(port).modify(PORT_ENABLES, PORT_ENABLES | PORT_BARS, meaning)
    }

    pub fn await_link(self, port: Port, peer: &str, wait: Duration) -> Op {
        let micros = u32::try_from(wait.as_micros()).unwrap_or(u32::MAX);
        self.status(port).poll(PortStatus::OK, micros, format!("port {port} has a link to {peer}"))
    }

    pub fn shorten_timeout(self) -> Op {
        let value = ResponseTimeout(0).with_timeout(RESPONSE_TIMEOUT).0;
        self.timeout().modify(value, ResponseTimeout::TIMEOUT, "give up on a response within 0.1 s")
    }

    /// The last step for each device: an endpoint may then send.
    pub fn release(self, fabric: &Fabric, device: Device) -> Op {
        let sender = GeneralControl::DISCOVERED | GeneralControl::MASTER_ENABLE;
        let (bits, meaning) = if fabric.is_switch(device) {
            (GeneralControl::DISCOVERED, "Discovered")
        } else if device == fabric.host {
            (sender | GeneralControl::HOST, "Host, Master Enable and Discovered")
        } else {
            (sender, "Master Enable and Discovered")
        };
        self.general().modify(bits, bits, meaning)
    }
}

pub(crate) fn id_field(width: IdWidth) -> u32 {
    if width == IdWidth::Dev8 { BaseDeviceId::DEV8 } else { BaseDeviceId::DEV16 }
}

pub(crate) fn id_in(width: IdWidth, raw: u32) -> u16 {
    ((raw & id_field(width)) >> id_field(width).trailing_zeros()) as u16
}

pub(crate) fn set_id(width: IdWidth, id: u16) -> Op {
    let (field, meaning) = (id_field(width), format!("ID {}", width.show(id)));
    register!(BaseDeviceId).modify(u32::from(id) << field.trailing_zeros(), field, meaning)
}

pub(crate) fn set_tag(fabric: &Fabric, device: Device) -> Op {
    register!(ComponentTag)
        .write(fabric.node(device).tag, format!("tag it as {}", fabric.name(device)))
}

pub(crate) fn expect_tag(fabric: &Fabric, device: Device) -> Op {
    let meaning = format!("it has the tag of {}", fabric.name(device));
    register!(ComponentTag).expect(fabric.node(device).tag, u32::MAX, meaning)
}

/// That the device at `end` is of the described kind, and was entered by the described port.
pub(crate) fn expect_identity(fabric: &Fabric, end: End) -> Vec<Op> {
    let identity = |value: u32, mask: u32, what: &str| {
        register!(DeviceIdentity).expect(value, mask, format!("it is {what}"))
    };
    if !fabric.is_switch(end.device) {
        let given = fabric.endpoint(end.device).identity;
        let kind = register!(Features).expect(0, Features::SWITCH, "it is an endpoint");
        return [kind]
            .into_iter()
            .chain(given.map(|it| identity(it, u32::MAX, "the described part")))
            .collect();
    }
    let switch = fabric.switch(end.device);
    let model = &switch.model;
    let what = format!("a {}", model.label.as_ref().unwrap_or(&model.name).escape_debug());
    let port = SwitchPortInfo(0).with_port_number(end.port);
    let entered = format!("we came in by port {}", end.port);
    if let Some(value) = model.identity {
        let alike = !(value ^ model.other_identity.unwrap_or(value));
        let ingress =
            register!(SwitchPortInfo).expect(port.0, SwitchPortInfo::PORT_NUMBER, entered);
        return vec![identity(value, alike, &what), ingress];
    }
    let (features, mask) = match model.family {
        Family::GenericA => (Features::STANDARD_ROUTE, Features::STANDARD_ROUTE | Features::DEV32),
        _ => (Features::DEV32, Features::DEV32),
    };
    let count = switch.ports.iter().last().map_or(0, |last| last + 1);
    let fields = SwitchPortInfo::PORT_TOTAL | SwitchPortInfo::PORT_NUMBER;
    let entered = format!("it has {count} ports, and {entered}");
    vec![
        register!(Features).expect(
            features | Features::SWITCH,
            mask | Features::SWITCH,
            format!("it has the features of {what}"),
        ),
        register!(SwitchPortInfo).expect(port.with_port_total(count).0, fields, entered),
    ]
}

/// A script cannot follow a generic switch's pointers, so it checks where they lead.
pub(crate) fn expect_register_map(serial: Serial) -> Op {
    let map = if serial.stride == 0x40 { MAP_II } else { 0 };
    let meaning = format!("its ports' registers are {:#x} apart", serial.stride);
    Register(BlockHeader::NAME, serial.block).expect(map, BlockHeader::KIND & !0xf, meaning)
}

/// Holds only once the mode is hierarchical.
pub(crate) fn expect_layout(layout: &TableLayout, inputs: impl Iterator<Item = Port>) -> Vec<Op> {
    let of_copy = |copy: Option<Port>| {
        let (set, at) = (copy.map_or(0, |port| u32::from(port) + 1), layout.addresses(copy));
        let level =
            |level: u32| Register(LevelInfo::NAME, layout.block + LevelInfo::offset(set, level));
        let masks = Register(MaskInfo::NAME, layout.block + MaskInfo::offset(set));
        [(level(1), at.level1), (level(2), at.level2), (masks, at.masks)].map(|(info, base)| {
            info.expect(base, LevelInfo::BASE_KIB, "its tables are where `layout` says")
        })
    };
    [None].into_iter().chain(inputs.map(Some)).flat_map(of_copy).collect()
}

/// Empty for a chip whose registers are unknown. RXS routes port-writes by a register of their own.
pub(super) fn port_write_ops(
    fabric: &Fabric,
    switch: Device,
    sink: Device,
    exit: Option<Port>,
) -> Vec<Op> {
    let family = fabric.switch(switch).model.family;
    if !matches!(family, Family::CpsGen2 | Family::Rxs | Family::Tsi57x) {
        return Vec::new();
    }
    let meaning = format!("port-writes go to {}", fabric.name(sink));
    let value =
        PortWriteTarget(0).with_id(fabric.id(sink)).with_dev16(fabric.width == IdWidth::Dev16);
    let fields = PortWriteTarget::ID | PortWriteTarget::DEV16 | PortWriteTarget::DEV32;
    let target = Register(PortWriteTarget::NAME, ERROR_MANAGEMENT_BLOCK + PortWriteTarget::OFFSET);
    let route = exit.filter(|_| family == Family::Rxs).map(|port| {
        let ports = fabric.switch(switch).ports.0[0];
        register!(PortWriteRoute).modify(1 << port, ports, format!("by port {port}"))
    });
    [target.modify(value.0, fields, meaning)].into_iter().chain(route).collect()
}
