//! Registers by the names that they have in `regs/`, and the fields in their values.

mod access;

use crate::device::{Block, Blocks, EndpointKind, Registers, Serial, find_block};
use crate::error::{Diagnostic, Error, Result, suggest};
use crate::fabric::{Device, End, Fabric, Port};
use crate::regs::layout::{Base, Field, Layout};
use crate::regs::list::REGISTERS;
use crate::text::parse_number;
use crate::transport::is_register_offset;

/// Within the LP-Serial block, the registers from here on exist for each port.
const FIRST_PORT: u32 = 0x40;

/// One register of one described device.
pub(crate) struct NamedRegister {
    pub device: Device,
    /// It is none for a register that was given by its offset.
    pub layout: Option<&'static Layout>,
    /// The port, if the register exists for each.
    pub port: Option<Port>,
    /// Its offset from the start of its block. In the LP-Serial block it is that of port 0.
    within: u32,
}

/// Letter case does not matter in a name, and nor do `_` and `-`.
fn is_named(name: &str, word: &str) -> bool {
    let letters = |it: &str| it.trim().replace(['_', '-'], "").to_lowercase();
    letters(name) == letters(word)
}

/// The registers that a device has: the standard ones, and those of its family.
fn layouts_of(fabric: &Fabric, device: Device) -> impl Iterator<Item = &'static Layout> + Clone {
    let family = if fabric.is_switch(device) {
        fabric.switch(device).model.facts().name
    } else {
        let is_tsi721 = EndpointKind::described(fabric, device) == Some(EndpointKind::Tsi721);
        if is_tsi721 { "tsi721" } else { "" }
    };
    REGISTERS.iter().filter(move |it| it.families.is_empty() || it.families.contains(&family))
}

impl NamedRegister {
    /// `device` is `NAME` or `NAME:PORT`, and `register` a name or an offset. `indices` choose among
    /// registers that come in a row, such as the entries of a table.
    pub fn parse(
        fabric: &Fabric,
        device: &str,
        port: Option<Port>,
        register: &str,
        indices: &[u32],
    ) -> Result<Self> {
        let (device, port) = Self::parse_place(fabric, device, port)?;
        let name = fabric.name(device);
        if let Some(offset) = parse_number::<u64>(register.trim()) {
            let Some(within) = u32::try_from(offset).ok().filter(|&it| is_register_offset(it))
            else {
                return Err(Error::usage(
                    format!("no register can be at {offset:#x}"),
                    "an offset is a multiple of 4 below 0x1000000",
                ));
            };
            if port.is_some() || !indices.is_empty() {
                return Err(Error::usage(
                    "an offset takes no port and no index",
                    "leave them out, or give the register's name",
                ));
            }
            return Ok(Self { device, layout: None, port, within });
        }
        let Some(layout) = layouts_of(fabric, device).find(|it| is_named(it.name, register)) else {
            let names = layouts_of(fabric, device).map(|it| it.name);
            return Err(Diagnostic::error(
                "unknown-register",
                format!("`{name}` has no known register named `{register}`"),
            )
            .note(format!("its known registers are: {}", Vec::from_iter(names.clone()).join(", ")))
            .help(suggest(register, names, "name one of these, or give an offset"))
            .into_input_error());
        };
        let register = layout.name;
        let is_port = |index: &str| index.ends_with("port");
        let is_per_port = layout.base == Base::Serial && layout.offset >= FIRST_PORT
            || layout.strides.iter().any(|it| is_port(it.0));
        let linked = fabric.linked_ports(device);
        let port = match (is_per_port, port) {
            (true, None) if linked.len() == 1 => linked.iter().next(),
            (true, None) => {
                let cause = format!("each port of `{name}` has its own {register}");
                return Err(Error::usage(
                    cause,
                    &format!("write `{name}:PORT`; its linked ports are {linked}"),
                ));
            }
            (false, Some(_)) => {
                return Err(Error::usage(
                    format!("{register} does not belong to a port"),
                    "leave out the port",
                ));
            }
            (_, port) => port,
        };
        let others = Vec::from_iter(layout.strides.iter().map(|it| it.0).filter(|it| !is_port(it)));
        if others.len() != indices.len() {
            return Err(match others.is_empty() {
                true => Error::usage(format!("there is only one {register}"), "leave out --index"),
                false => Error::usage(
                    format!("there are several registers named {register}"),
                    &format!("add --index for its {}", others.join(", and then for its ")),
                ),
            });
        }
        let (mut within, mut indices) = (layout.offset, indices.iter().copied());
        for &(index, stride, count) in layout.strides {
            let number = match (index, port) {
                ("even_port", Some(port)) => u32::from(port & !1),
                ("port", Some(port)) => port.into(),
                _ => indices.next().unwrap_or_default(),
            };
            if number >= count {
                return Err(Error::usage(
                    format!("{register} has no {index} {number}"),
                    &format!("give a number below {count}"),
                ));
            }
            within += stride * number;
        }
        Ok(Self { device, layout: Some(layout), port, within })
    }

    fn parse_place(
        fabric: &Fabric,
        word: &str,
        port: Option<Port>,
    ) -> Result<(Device, Option<Port>)> {
        let (device, port) = match (word.contains(':'), port) {
            (true, Some(_)) => {
                return Err(Error::usage(
                    format!("`{word}` names a port already"),
                    "leave out --port",
                ));
            }
            (true, None) => fabric.end_named(word).map(|end| (end.device, Some(end.port))),
            (false, _) => fabric.device_named(word.trim()).map(|device| (device, port)),
        }
        .map_err(Diagnostic::into_input_error)?;
        let name = fabric.name(device);
        if !fabric.is_switch(device) && !fabric.endpoint(device).configure && device != fabric.host
        {
            let cause = format!("`{name}` has `configure = false`, so rioroute does not access it");
            return Err(Error::usage(
                cause,
                "to access it all the same, give its DESTID/HOPS and an offset",
            ));
        }
        // Of an endpoint's ports, only those up to its highest cabled one are known to exist.
        let ports = match fabric.is_switch(device) {
            true => fabric.switch(device).ports,
            false => (0..fabric.linked_ports(device).port_count()).collect(),
        };
        match port {
            Some(port) if !ports.contains(port) && !fabric.is_shut(End { device, port }) => {
                Err(Error::usage(
                    format!("`{name}` has no port {port}"),
                    &format!("its ports are {ports}"),
                ))
            }
            _ => Ok((device, port)),
        }
    }

    /// The register's offset in the device. It follows the device's pointers to its blocks.
    pub fn offset(
        &self,
        registers: &mut dyn Registers,
        fabric: &Fabric,
        serial: Serial,
    ) -> Result<u32> {
        let Some(layout) = self.layout else { return Ok(self.within) };
        let start = match (layout.base, self.port) {
            (Base::Device, _) => Some(0),
            (Base::Serial, None) => Some(serial.block),
            // Register map I has no room for the ackID registers of map II.
            (Base::Serial, Some(_)) if self.within >= FIRST_PORT + serial.stride => None,
            (Base::Serial, Some(port)) => Some(serial.port_offset(port, 0)),
            (Base::Errors, _) => {
                let errors = |block, at| (block == Block::Errors).then_some(at);
                find_block(|offset| registers.read(offset), errors)?
            }
            (Base::Tables, _) => Blocks::read(registers)?.routing_table,
        };
        start.map(|start| start + self.within).ok_or_else(|| {
            let cause = format!("`{}` has no {}", fabric.name(self.device), layout.name);
            Error::usage(cause, "name another register; the device's list of extended features has no block that holds this one")
        })
    }

    /// Whether a read is known to change nothing.
    pub fn is_safe_to_reread(&self) -> bool {
        self.layout.is_some_and(|it| !it.is_changed_by_read)
    }

    /// The bits that writing a 1 clears.
    pub fn cleared_by_one(&self) -> u32 {
        self.layout.map_or(0, |it| it.cleared_by_one)
    }

    /// The register's known fields, the most significant first.
    pub fn fields(&self) -> &'static [Field] {
        self.layout.map_or(&[], |it| it.fields)
    }

    /// The bits and the mask that some words give: either one number for the whole register, or
    /// `FIELD=VALUE` for each field to change.
    pub fn parse_value(&self, words: &[String]) -> Result<(u32, u32)> {
        if let [word] = words
            && let Some(value) = parse_number(word.trim())
        {
            return Ok((value, u32::MAX));
        }
        let (mut value, mut mask) = (0, 0);
        let names = || self.fields().iter().map(|it| it.name);
        for word in words {
            let Some((name, number)) = word.split_once('=') else {
                return Err(Error::usage(
                    format!("`{word}` is neither a number nor FIELD=VALUE"),
                    "give one number of at most 32 bits, or FIELD=VALUE for each field to change",
                ));
            };
            let Some(field) = self.fields().iter().find(|it| is_named(it.name, name)) else {
                let known = match self.fields() {
                    [] => {
                        "no field of it is known; give one number for the whole register".to_owned()
                    }
                    _ => format!("its fields are: {}", Vec::from_iter(names()).join(", ")),
                };
                return Err(Error::usage(
                    format!("the register has no field named `{name}`"),
                    &suggest(name, names(), &known),
                ));
            };
            let highest = field.value_in(u32::MAX);
            let Some(number) = parse_number::<u32>(number.trim()).filter(|&it| it <= highest)
            else {
                return Err(Error::usage(
                    format!("`{number}` does not fit the field {}", field.name),
                    &format!("give a number from 0 to {highest}"),
                ));
            };
            if mask & field.mask != 0 {
                return Err(Error::usage(
                    format!("the bits of {} are given twice", field.name),
                    "give each field once",
                ));
            }
            (value, mask) = (value | number << field.mask.trailing_zeros(), mask | field.mask);
        }
        Ok((value, mask))
    }
}

impl Field {
    pub fn value_in(&self, register: u32) -> u32 {
        (register & self.mask) >> self.mask.trailing_zeros()
    }

    /// What its value in a register stands for, if it is a code.
    pub fn meaning_in(&self, register: u32) -> Option<&'static str> {
        self.meanings.get(self.value_in(register) as usize).copied().filter(|it| !it.is_empty())
    }
}
