//! The routing state of one switch, register by register, as far as it is known.

use super::cell_map::CellMap;
use super::doubt::Doubt;
use crate::fabric::{Port, PortSet};
use crate::tables::commonest;

/// One piece of routing state. Most exist once for each input port. They sort in an order
/// that is safe to write in: nothing comes before what it refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    /// Flat or hierarchical lookup.
    Mode,
    /// The domain that always uses the table of low bytes.
    LocalDomain,
    /// The default port.
    Default,
    /// The outputs that an input may use, on RXS.
    Filter,
    /// Whether a multicast copy may leave by the port that it came in by, on CPS Gen2.
    SelfMulticast,
    Mask(u16),
    /// The ID that the mask of this number serves, on Tsi57x.
    GroupId(u16),
    /// An ID in a flat table. Otherwise the high byte numbers a table of low bytes.
    Entry(u16),
    /// The entry for a 16-bit ID's high byte.
    Domain(u8),
    /// The mask that the standard multicast registers tie to an ID.
    Association(u16),
}

impl Setting {
    /// Whether it is an entry of a route table, for an ID, a low byte or a domain.
    pub fn is_route_entry(self) -> bool {
        matches!(self, Self::Entry(_) | Self::Domain(_))
    }
}

/// What a setting holds, whatever code its chip has for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    Port(Port),
    Mask(u16),
    /// Look the low byte up in the table of this number.
    Table(u8),
    Drop,
    /// Use the default port.
    Default,
    Ports(PortSet),
    Flat,
    Hierarchical,
    Domain(u8),
    Id(u16),
    On,
    /// No self-multicast, no group ID, or no association.
    Off,
    /// Register contents that mean none of the above.
    Raw(u32),
}

impl Value {
    pub fn ports(self) -> Option<PortSet> {
        if let Self::Ports(ports) = self { Some(ports) } else { None }
    }
}

/// A setting's values on all inputs. In the state of a switch, `None` is a value that is not known;
/// in a goal, it is one that does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub common: Option<Value>,
    /// By rising input.
    pub exceptions: Vec<(Port, Option<Value>)>,
}

impl Cell {
    pub fn uniform(value: Value) -> Self {
        Self { common: Some(value), exceptions: Vec::new() }
    }

    /// The cell with these values. Inputs that are not named take the commonest.
    pub fn of(values: &[(Option<Port>, Value)]) -> Self {
        if let [(_, first), rest @ ..] = values
            && rest.iter().all(|(_, value)| value == first)
        {
            return Self::uniform(*first);
        }
        let mut cell = Self::default();
        cell.set(None, commonest(values.iter().map(|&(_, value)| value)));
        values.iter().for_each(|&(input, value)| cell.set(input, Some(value)));
        cell
    }

    pub fn get(&self, input: Port) -> Option<Value> {
        let at = self.exceptions.binary_search_by_key(&input, |&(port, _)| port);
        at.map_or(self.common, |at| self.exceptions[at].1)
    }

    /// One input's value, or for `None` the value that all inputs have, if they agree.
    pub fn value_of(&self, copy: Option<Port>) -> Option<Value> {
        match copy {
            Some(input) => self.get(input),
            None if self.exceptions.is_empty() => self.common,
            None => None,
        }
    }

    /// Sets one input's value, or every input's.
    pub fn set(&mut self, input: Option<Port>, value: Option<Value>) {
        let Some(input) = input else { return *self = Self { common: value, ..Self::default() } };
        self.exceptions.retain(|&(port, _)| port != input);
        if value != self.common {
            let at = self.exceptions.partition_point(|&(port, _)| port < input);
            self.exceptions.insert(at, (input, value));
        }
    }
}

/// What the entries, masks and associations hold if they have no cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Defaults {
    pub entries: Option<Value>,
    pub masks: Option<Value>,
    pub associations: Option<Value>,
}

/// The settings of one switch: either what it is known to hold, or a goal for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Image {
    pub cells: CellMap,
    pub defaults: Defaults,
    /// Whether, as a goal, it is met only by these very values, and not by others that route alike.
    pub is_exact: bool,
    pub doubt: Doubt,
}

impl Image {
    pub fn get(&self, setting: Setting, input: Port) -> Option<Value> {
        self.cells.get(setting).map_or_else(|| self.default_of(setting), |cell| cell.get(input))
    }

    /// The ports of a mask or a filter, if they are known.
    pub fn ports(&self, setting: Setting, input: Port) -> Option<PortSet> {
        self.get(setting, input)?.ports()
    }

    pub fn cell(&self, setting: Setting) -> Cell {
        let defaults = || Cell { common: self.default_of(setting), exceptions: Vec::new() };
        self.cells.get(setting).cloned().unwrap_or_else(defaults)
    }

    /// Sets one input's value, or every input's.
    pub fn set(&mut self, setting: Setting, input: Option<Port>, value: Option<Value>) {
        let mut cell = if input.is_some() { self.cell(setting) } else { Cell::default() };
        cell.set(input, value);
        self.cells.insert(setting, cell);
    }

    /// The cells of the route tables proper.
    pub fn table_settings(&self) -> impl Iterator<Item = Setting> + '_ {
        self.cells.range(Setting::Entry(0)..=Setting::Domain(u8::MAX)).map(|(setting, _)| setting)
    }

    /// Forgets the cells that say no more than `defaults` does.
    pub fn compact(&mut self) {
        let defaults = Self { defaults: self.defaults, ..Self::default() };
        self.cells.retain(&|setting, cell| *cell != defaults.cell(setting));
    }

    fn default_of(&self, setting: Setting) -> Option<Value> {
        match setting {
            Setting::Entry(_) | Setting::Domain(_) => self.defaults.entries,
            Setting::Mask(_) => self.defaults.masks,
            Setting::Association(_) => self.defaults.associations,
            _ => None,
        }
    }
}
