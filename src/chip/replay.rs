//! What a list of register writes leaves in a switch. This is the reverse of `writes` and `load`.

use rustc_hash::FxHashMap;

use super::place::Place;
use super::{Chip, Image, Setting, Value, associations};
use crate::fabric::{Port, PortSet};

/// What a write to one register changes.
#[derive(Clone, Copy)]
enum Effect {
    /// It replaces the setting, which has these bits of the register.
    Replaces { bits: u32 },
    /// It adds the ports of one word to a mask, or takes them out.
    Changes { word: usize, adds: bool },
}

/// A switch that is being written to.
pub(crate) struct Replay<'c> {
    pub(super) chip: &'c Chip,
    /// What the writes so far have settled.
    pub image: Image,
    /// By offset: what was last written there.
    pub(super) registers: FxHashMap<u32, u32>,
    effects: FxHashMap<u32, (Setting, Option<Port>, Effect)>,
    /// For a copy of a mask whose old ports are unknown: those that were added, and all that were
    /// added or removed.
    partial_masks: Vec<((Setting, Option<Port>), PortSet, PortSet)>,
}

impl<'c> Replay<'c> {
    /// Nothing is known of the switch at first.
    pub fn new(chip: &'c Chip) -> Self {
        let (image, mut effects) = (Image::default(), FxHashMap::default());
        for setting in chip.fixed_settings() {
            let is_per_input = chip.is_per_input(setting);
            let inputs =
                if is_per_input { chip.linked } else { PortSet::default() }.iter().map(Some);
            let has_one_for_all = !is_per_input || chip.can_broadcast(&image, setting);
            for copy in inputs.chain(has_one_for_all.then_some(None)) {
                let is_shared = chip.inputs_share(setting);
                let mut add = |offset: u32, effect: Effect| {
                    effects.insert(offset, (setting, if is_shared { None } else { copy }, effect));
                };
                match chip.place(&image, setting, copy) {
                    Place::Word(it) => add(it.register.offset, Effect::Replaces { bits: it.mask }),
                    Place::MaskWords(words) => (0..words.count()).for_each(|word| {
                        add(words.set(word).offset, Effect::Changes { word, adds: true });
                        add(words.clear(word).offset, Effect::Changes { word, adds: false });
                    }),
                    Place::MaskCommands(_) | Place::Association(_) => {}
                }
            }
        }
        Self { chip, image, registers: FxHashMap::default(), effects, partial_masks: Vec::new() }
    }

    /// Follows a write that changes the bits of `mask`.
    pub fn write(&mut self, offset: u32, value: u32, mask: u32) {
        let chip = self.chip;
        self.registers.insert(offset, value);
        let Some(&(setting, copy, effect)) = self.effects.get(&offset) else {
            if chip.has_associations() {
                associations::replay(self, offset, value);
            }
            return chip.driver.replay_selected(self, offset, value);
        };
        let old = self.image.cell(setting).value_of(copy);
        match effect {
            Effect::Replaces { bits } => {
                let kept = old.map_or(0, |old| chip.encode_value(setting, old)) & !mask;
                // Only the outputs that a filter is seen to allow are relied on.
                if old.is_some() || mask & bits == bits || setting == Setting::Filter {
                    self.set_raw(setting, copy, (value & mask | kept) & bits);
                }
            }
            Effect::Changes { word, adds } => {
                let mut ports = PortSet::default();
                ports.0[word] = value;
                self.change_mask((setting, copy), old.and_then(Value::ports), ports, adds);
            }
        }
    }

    pub(super) fn set_raw(&mut self, setting: Setting, copy: Option<Port>, raw: u32) {
        self.set(setting, copy, self.chip.decode_value(setting, raw));
    }

    pub(super) fn set(&mut self, setting: Setting, copy: Option<Port>, value: Value) {
        self.chip.record(&mut self.image, setting, copy, Some(value));
    }

    /// Adds ports to a mask, or removes them. An unknown mask becomes known once that has been done
    /// with each port.
    fn change_mask(
        &mut self,
        key: (Setting, Option<Port>),
        old: Option<PortSet>,
        ports: PortSet,
        adds: bool,
    ) {
        let earlier = self.partial_masks.iter().position(|it| it.0 == key);
        let (old, seen) = match (old, earlier.map(|at| self.partial_masks.swap_remove(at))) {
            (Some(old), _) => (old, self.chip.ports),
            (None, Some((_, added, seen))) => (added, seen),
            (None, None) => Default::default(),
        };
        let ports = ports.intersection(self.chip.ports);
        let (new, seen) =
            (if adds { old.union(ports) } else { old.minus(ports) }, seen.union(ports));
        let is_known = seen == self.chip.ports;
        self.image.set(key.0, key.1, is_known.then_some(Value::Ports(new)));
        if !is_known {
            self.partial_masks.push((key, new, seen));
        }
    }
}
