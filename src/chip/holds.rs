//! Which slots a chip has, and which values they take. Images from files are held to this.

use std::collections::BTreeSet;

use super::family::Place;
use super::lookup::FLAT_IDS;
use super::{Chip, Image, Slot, Value};
use crate::fabric::{Family, IdWidth, Port};

impl Chip {
    /// A Tsi57x has the entries of the mode that `image` gives `input`.
    pub fn has_slot(&self, image: &Image, input: Port, slot: Slot) -> bool {
        let is_57x = self.family == Family::Tsi57x;
        let has_levels = is_57x && image.get(Slot::Mode, input) == Some(Value::Hierarchical);
        let has_domains = self.layout.is_some() || self.family == Family::CpsGen2;
        match slot {
            Slot::Default => true,
            Slot::Mode => is_57x || self.layout.is_some(),
            Slot::Home => is_57x || self.family == Family::CpsGen2,
            Slot::Filter => self.family == Family::Rxs,
            Slot::Echo => self.family == Family::CpsGen2,
            Slot::Mask(mask) => mask < self.mask_count,
            Slot::GroupId(mask) => self.is_tsi() && mask < self.mask_count,
            Slot::Association(id) => self.has_associations() && id <= self.width.all_ones(),
            Slot::Domain(_) if self.width == IdWidth::Dev8 => false,
            Slot::Domain(high) if has_levels => {
                image.get(Slot::Home, input) != Some(Value::Domain(high))
            }
            Slot::Domain(_) => has_domains,
            Slot::Entry(at) => match self.layout {
                _ if self.width == IdWidth::Dev8 => at <= 0xff,
                Some(layout) => u32::from(at >> 8) < layout.level2_groups,
                None if self.is_tsi() && !has_levels => at < FLAT_IDS,
                None => at <= 0xff || self.family == Family::GenericA,
            },
        }
    }

    /// Whether `value` reads back as itself from a slot that the chip has.
    pub fn can_hold(&self, image: &Image, input: Port, slot: Slot, value: Value) -> bool {
        match (self.place(image, slot, self.copy_for(slot, input)), value) {
            (Place::Word(word), _) => {
                self.interpret(slot, self.spell(slot, value) & word.mask) == value
            }
            (Place::Association(_), Value::Mask(mask)) => mask < self.mask_count,
            (Place::Association(_), _) => value == Value::Off,
            (_, Value::Ports(ports)) => ports.minus(self.ports).is_empty(),
            _ => false,
        }
    }

    /// Adds each ID that some linked input may treat differently from the ID before it. The first
    /// IDs of domains are left to the caller.
    pub fn add_edges(&self, image: &Image, edges: &mut BTreeSet<u16>) {
        let mut in_tables = BTreeSet::new();
        for (&slot, cell) in &image.cells {
            match (slot, cell.common) {
                (Slot::Association(id), _) | (Slot::GroupId(_), Some(Value::Id(id))) => {
                    edges.extend([id, id.saturating_add(1)]);
                }
                (Slot::Entry(at), _) => {
                    let differs = |other: u16| image.cells.get(&Slot::Entry(other)) != Some(cell);
                    in_tables.extend(differs(at.wrapping_sub(1)).then_some(at));
                    in_tables.extend(at.checked_add(1).filter(|&next| differs(next)));
                }
                _ => {}
            }
        }
        for first in (0..=self.width.all_ones()).step_by(0x100) {
            let slots = self.linked.iter().filter_map(|it| self.entry_for(image, it, first).ok());
            for slot in slots.collect::<BTreeSet<Slot>>() {
                let Slot::Entry(table) = slot else { continue };
                edges.extend(in_tables.range(table..=table | 0xff).map(|at| first | at & 0xff));
            }
        }
    }
}
