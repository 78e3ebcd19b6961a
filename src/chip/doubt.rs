//! Settings that reading cannot vouch for.
//!
//! A Tsi57x has two kinds. An entry that has not been written since power-up or a port reset may
//! have bad parity, and then drops whatever it reads as (Tsi578 user manual, pp. 38 and 50). And
//! while port 0 is powered down, the registers that serve the whole chip read as 0, though writes
//! to them still work (Tsi574 user manual, p. 227; IDT's `tsi57x_ReadReg`).

use std::collections::BTreeSet;

use super::place::Place;
use super::{Chip, Image, Setting, Value};
use crate::device::{Register, Registers};
use crate::error::Result;
use crate::fabric::{Port, PortSet};
use crate::regs::standard::{ComponentTag, PortWriteTarget};

/// The entries of an image that may drop packets although they read as a port.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Doubt {
    /// The inputs whose tables are in doubt.
    pub inputs: PortSet,
    /// The copies that have been written since.
    written: BTreeSet<(Setting, Option<Port>)>,
}

impl Doubt {
    pub fn covers(&self, setting: Setting, input: Port) -> bool {
        self.inputs.contains(input)
            && setting.is_route_entry()
            && [None, Some(input)].iter().all(|&copy| !self.written.contains(&(setting, copy)))
    }

    pub(super) fn note_write(&mut self, setting: Setting, copy: Option<Port>) {
        if !self.inputs.is_empty() {
            self.written.insert((setting, copy));
        }
    }
}

impl Chip {
    /// Stops trusting the entries of some inputs, on a chip whose entries have parity. Steering
    /// then writes each one that it relies on. Returns whether any was trusted before.
    pub fn doubt_entries(&self, image: &mut Image, inputs: PortSet) -> bool {
        let is_news = self.default_entry_may_drop() && !inputs.minus(image.doubt.inputs).is_empty();
        if is_news {
            image.doubt.inputs = image.doubt.inputs.union(inputs);
        }
        is_news
    }

    /// Whether the description allows that the tag and the other chip-wide registers read as 0.
    pub fn may_hide_shared_registers(&self) -> bool {
        self.driver.port_0_power().is_some() && !self.linked.contains(0)
    }

    /// Reads whether the chip-wide registers read as 0 now. The caller then sets
    /// `hides_shared_registers`.
    pub fn read_whether_hidden(&self, bus: &mut dyn Registers) -> Result<bool> {
        let Some((register, is_down)) = self.driver.port_0_power() else { return Ok(false) };
        Ok(bus.read(register.offset)? & is_down != 0)
    }

    /// Whether a setting's register may read as 0, whatever it holds.
    pub fn hides(&self, setting: Setting) -> bool {
        self.hides_shared_registers && !self.is_per_input(setting)
    }

    /// As `hides`, for an ordinary register of this name.
    pub fn hides_register(&self, name: &str) -> bool {
        self.hides_shared_registers && [ComponentTag::NAME, PortWriteTarget::NAME].contains(&name)
    }

    /// The register that selects an entry of one input's table, if the chip has one. It routes
    /// nothing, and stays readable.
    pub fn selector_of(&self, input: Port) -> Option<Register> {
        match self.place(&Image::default(), Setting::Entry(0), Some(input)) {
            Place::Word(word) => word.select.map(|(selector, _)| selector),
            _ => None,
        }
    }

    /// Takes the hidden settings to be as a goal wants them.
    pub fn assume_hidden_settings(&self, image: &mut Image, goal: &Image) {
        let hidden = goal.cells.iter().filter(|(setting, _)| self.hides(*setting));
        image.cells.extend(hidden.map(|(setting, cell)| (setting, cell.clone())));
    }

    /// What `read` takes a hidden setting to hold: no default port, and no group.
    pub(super) fn assumed_value(setting: Setting) -> Value {
        match setting {
            Setting::Default => Value::Drop,
            Setting::Mask(_) => Value::Ports(PortSet::default()),
            _ => Value::Off,
        }
    }
}
