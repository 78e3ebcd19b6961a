//! Settings and values in words, for annotations and messages.

use std::fmt;

use super::{Chip, Setting, Value};
use crate::fabric::Port;

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Port(port) => write!(out, "port {port}"),
            Self::Mask(mask) => write!(out, "mask {mask}"),
            Self::Table(table) => write!(out, "table {table}"),
            Self::Drop => out.write_str("drop"),
            Self::Default => out.write_str("default"),
            Self::Ports(ports) => write!(out, "ports {ports}"),
            Self::Flat => out.write_str("flat"),
            Self::Hierarchical => out.write_str("hierarchical"),
            Self::Domain(domain) => write!(out, "domain {domain:#04x}"),
            Self::Id(id) => write!(out, "id {id:#04x}"),
            Self::On => out.write_str("on"),
            Self::Off => out.write_str("off"),
            Self::Raw(raw) => write!(out, "raw {raw:#x}"),
        }
    }
}

impl Chip {
    /// `0x10 (dsp0)`, or the number alone for an unassigned ID.
    pub fn show_id(&self, id: u16) -> String {
        let number = self.width.show(id);
        match self.names.get(&id) {
            Some(name) => format!("{number} ({name})"),
            None => number,
        }
    }

    pub fn show_setting(&self, setting: Setting) -> String {
        match setting {
            Setting::Mode => "lookup mode".to_owned(),
            Setting::LocalDomain => "local domain".to_owned(),
            Setting::Default => "default port".to_owned(),
            Setting::Filter => "allowed outputs".to_owned(),
            Setting::SelfMulticast => "multicast back to the sender".to_owned(),
            Setting::Mask(mask) => format!("mask {mask}"),
            Setting::GroupId(mask) => format!("ID of mask {mask}"),
            Setting::Entry(id) if self.entries_are_ids() => self.show_id(id),
            Setting::Entry(at) => self.driver.show_entry(at),
            Setting::Domain(high) => format!("IDs {high:#04x}xx"),
            Setting::Association(id) => format!("association of {}", self.show_id(id)),
        }
    }

    /// `0x10 (dsp0) from input 2: port 4`
    pub fn assignment(&self, setting: Setting, copy: Option<Port>, value: Value) -> String {
        let setting = self.show_setting(setting);
        match copy {
            Some(input) => format!("{setting} from input {input}: {value}"),
            None => format!("{setting}: {value}"),
        }
    }
}
