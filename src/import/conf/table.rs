//! The daemon's routing tables. Each entry remembers the statement that set it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Place;
use crate::fabric::{IdWidth, Port, PortSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::import) enum Action {
    Port(Port),
    Mask(u8),
    /// Let the low byte decide.
    NextByte,
    Default,
    Drop,
}

#[derive(Clone, Copy)]
pub(in crate::import) struct Entry {
    pub action: Action,
    pub place: Place,
}

#[derive(Clone)]
pub(in crate::import) struct Table {
    /// By the high byte of an ID.
    domains: [Entry; 256],
    /// By the low byte. All domains that have `NextByte` share these.
    devices: [Entry; 256],
    pub default: Entry,
    pub masks: BTreeMap<u8, (PortSet, Place)>,
}

/// One switch's tables for one width of ID.
#[derive(Default)]
pub(in crate::import) struct Tables {
    /// By input port; none is `GLOBAL`.
    by_input: BTreeMap<Option<Port>, Box<Table>>,
    /// The IDs that statements give to a mask, though later ones may take them away.
    pub multicast_ids: Vec<RangeInclusive<u16>>,
}

impl Table {
    fn new(place: Place) -> Self {
        let drop = Entry { action: Action::Drop, place };
        let mut domains = [drop; 256];
        domains[0].action = Action::NextByte;
        Self { domains, devices: [drop; 256], default: drop, masks: BTreeMap::new() }
    }

    /// Whether the entry took effect for any ID. A 16-bit range that is not made of whole domains
    /// sets only the low bytes between those of its two ends (`assign_dev16_rt_v`).
    pub fn assign(&mut self, width: IdWidth, ids: RangeInclusive<u16>, entry: Entry) -> bool {
        let [first_domain, first] = ids.start().to_be_bytes().map(usize::from);
        let [last_domain, last] = ids.end().to_be_bytes().map(usize::from);
        let is_whole = (first, last) == (0, 0xff) && !matches!(entry.action, Action::Mask(_));
        if width == IdWidth::Dev16 && entry.action == Action::NextByte {
            self.domains[first_domain..=last_domain].fill(entry);
        } else if width == IdWidth::Dev16 && is_whole {
            self.domains[first_domain.max(1)..last_domain + 1].fill(entry);
            if first_domain == 0 {
                self.devices.fill(entry);
            }
        } else {
            let next_byte = Entry { action: Action::NextByte, ..entry };
            self.domains[first_domain..=last_domain].fill(next_byte);
            if first > last {
                return false;
            }
            self.devices[first..=last].fill(entry);
        }
        true
    }

    /// The entry that decides for an ID.
    pub fn entry(&self, id: u16) -> Entry {
        let [domain, device] = id.to_be_bytes().map(usize::from);
        let by_domain = self.domains[domain];
        if by_domain.action == Action::NextByte { self.devices[device] } else { by_domain }
    }

    /// The entries that leave the choice to the low byte.
    pub fn split_domains(&self) -> impl Iterator<Item = &Entry> {
        self.domains.iter().filter(|entry| entry.action == Action::NextByte)
    }

    pub fn device_entries(&self) -> &[Entry] {
        &self.devices
    }
}

impl Tables {
    /// What `ROUTING_TABLE` does: a port's table becomes a copy of `GLOBAL` as it is by now.
    pub fn open(&mut self, input: Option<Port>, place: Place) {
        if let (Some(_), Some(global)) = (input, self.by_input.get(&None)) {
            self.by_input.insert(input, global.clone());
        }
        self.table(input, place);
    }

    /// `place` is where a new table is declared.
    pub fn table(&mut self, input: Option<Port>, place: Place) -> &mut Table {
        self.by_input.entry(input).or_insert_with(|| Box::new(Table::new(place)))
    }

    pub fn of_input(&self, input: Port) -> Option<&Table> {
        self.by_input.get(&Some(input)).or(self.by_input.get(&None)).map(|table| &**table)
    }

    /// A chip has one default port, so the table that is loaded last decides.
    pub fn default_entry(&self) -> Option<Entry> {
        self.by_input.last_key_value().map(|(_, table)| table.default)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Table> {
        self.by_input.values().map(|table| &**table)
    }
}
