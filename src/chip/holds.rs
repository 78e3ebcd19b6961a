//! Which settings a chip has, and which values they take. Images from files are held to this.

use std::collections::BTreeSet;

use super::place::Place;
use super::{Chip, Image, Setting, Value};
use crate::fabric::{IdWidth, Port};

impl Chip {
    /// Whether a setting exists at `input`. That can depend on the mode that `image` gives it.
    pub fn has_setting(&self, image: &Image, input: Port, setting: Setting) -> bool {
        let is_narrow = self.width == IdWidth::Dev8;
        match setting {
            Setting::Default => true,
            Setting::Mode | Setting::LocalDomain | Setting::Filter | Setting::SelfMulticast => {
                self.has_control(setting)
            }
            Setting::Mask(mask) => mask < self.mask_count,
            Setting::GroupId(mask) => self.has_group_ids() && mask < self.mask_count,
            Setting::Association(id) => self.has_associations() && id <= self.width.all_ones(),
            Setting::Domain(_) if is_narrow => false,
            Setting::Entry(at) if is_narrow => at <= 0xff,
            Setting::Domain(_) | Setting::Entry(_) => {
                self.driver.has_wide_entry(self, image, input, setting)
            }
        }
    }

    /// Whether `value` reads back as itself from a setting that the chip has.
    pub fn can_hold(&self, image: &Image, input: Port, setting: Setting, value: Value) -> bool {
        match (self.place(image, setting, self.copy_for(setting, input)), value) {
            (Place::Word(word), _) => {
                self.decode_value(setting, self.encode_value(setting, value) & word.mask) == value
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
        for (setting, cell) in image.cells.iter() {
            match (setting, cell.common) {
                (Setting::Association(id), _) | (Setting::GroupId(_), Some(Value::Id(id))) => {
                    edges.extend([id, id.saturating_add(1)]);
                }
                (Setting::Entry(at), _) => {
                    let differs = |other: u16| image.cells.get(Setting::Entry(other)) != Some(cell);
                    if differs(at.wrapping_sub(1)) {
                        in_tables.insert(at);
                    }
                    in_tables.extend(at.checked_add(1).filter(|&next| differs(next)));
                }
                _ => {}
            }
        }
        for first in (0..=self.width.all_ones()).step_by(0x100) {
            let settings =
                self.linked.iter().filter_map(|it| self.entry_for(image, it, first).ok());
            for setting in settings.collect::<BTreeSet<Setting>>() {
                let Setting::Entry(table) = setting else { continue };
                edges.extend(in_tables.range(table..=table | 0xff).map(|at| first | at & 0xff));
            }
        }
    }
}
