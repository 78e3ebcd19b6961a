//! The accesses that check what a device is, and give it its ID and its tag.

use super::{Op, register};
use crate::fabric::{Device, End, Fabric, IdWidth};
use crate::regs::standard::{BaseDeviceId, ComponentTag, DeviceIdentity, Features, SwitchPortInfo};

/// The bits of the Base Device ID register that hold an ID of this width.
pub(crate) fn id_field(width: IdWidth) -> u32 {
    if width == IdWidth::Dev8 { BaseDeviceId::DEV8 } else { BaseDeviceId::DEV16 }
}

/// The ID in a value of the Base Device ID register.
pub(crate) fn id_in(width: IdWidth, raw: u32) -> u16 {
    ((raw & id_field(width)) >> id_field(width).trailing_zeros()) as u16
}

pub(crate) fn set_id(width: IdWidth, id: u16) -> Op {
    let (field, meaning) = (id_field(width), format!("ID {}", width.show(id)));
    register!(BaseDeviceId).modify(u32::from(id) << field.trailing_zeros(), field, meaning)
}

/// As `set_id`, for an endpoint that may not answer. It cannot be read first, so the ID of the
/// other width gets the value that it has after a reset.
pub(crate) fn attempt_id(width: IdWidth, id: u16) -> Op {
    let value = u32::from(id) << id_field(width).trailing_zeros() | id_field(width.other());
    register!(BaseDeviceId).attempt(value, format!("ID {}, unless it has it", width.show(id)))
}

pub(crate) fn expect_id(width: IdWidth, id: u16) -> Op {
    let (field, meaning) = (id_field(width), format!("its ID is {}", width.show(id)));
    register!(BaseDeviceId).expect(u32::from(id) << field.trailing_zeros(), field, meaning)
}

/// Whether an access gives an endpoint an ID.
pub(crate) fn gives_id(op: &Op) -> bool {
    op.register == BaseDeviceId::NAME && op.access.is_write()
}

/// The tag that an access to a register of this name writes or compares whole, if any.
pub(crate) fn tag_in(register: &str, value: u32, mask: u32) -> Option<u32> {
    (register == ComponentTag::NAME && mask == u32::MAX).then_some(value)
}

pub(crate) fn set_tag(fabric: &Fabric, device: Device) -> Op {
    register!(ComponentTag)
        .write(fabric.node(device).tag, format!("tag it as {}", fabric.name(device)))
}

/// Checks a device's tag. If that `may_be_hidden`, it may read as 0 too.
pub(crate) fn expect_tag(fabric: &Fabric, device: Device, may_be_hidden: bool) -> Op {
    let (tag, meaning) =
        (fabric.node(device).tag, format!("it has the tag of {}", fabric.name(device)));
    register!(ComponentTag).expect(tag, if may_be_hidden { !tag } else { u32::MAX }, meaning)
}

/// Checks that a switch is the described chip, when it is reached by I2C or JTAG and not by a port.
pub(crate) fn expect_chip(fabric: &Fabric, switch: Device) -> Vec<Op> {
    let mut checks = expect_identity(fabric, End { device: switch, port: 0 });
    checks.retain(|check| check.register != SwitchPortInfo::NAME);
    checks
}

/// Checks that the device at `end` is of the described kind, and was entered by the described port.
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
    let what = format!("a {}", model.chip_name().escape_debug());
    let port = SwitchPortInfo(0).with_port_number(end.port);
    let entered = format!("we came in by port {}", end.port);
    if let Some(value) = model.identity {
        let alike = !(value ^ model.other_identity.unwrap_or(value));
        let ingress =
            register!(SwitchPortInfo).expect(port.0, SwitchPortInfo::PORT_NUMBER, entered);
        return vec![identity(value, alike, &what), ingress];
    }
    let (features, mask) = match model.facts().has_table_block() {
        false => (Features::STANDARD_ROUTE, Features::STANDARD_ROUTE | Features::DEV32),
        true => (Features::DEV32, Features::DEV32),
    };
    let count = switch.ports.port_count();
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
