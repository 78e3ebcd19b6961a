//! Where a switch treats packets differently from how it should.

use std::ops::RangeInclusive;

use fixedbitset::FixedBitSet;

use super::{Chip, Image, Setting, Value};
use crate::fabric::{Port, PortSet};
use crate::tables::Action;

/// One assigned ID, or a run of unassigned ones, with the inputs that all treat it in the same
/// wrong way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mismatch {
    pub ids: RangeInclusive<u16>,
    pub inputs: PortSet,
    pub wanted: Action,
    pub found: Behaviour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Behaviour {
    Does(Action),
    /// The entry or the mode has no confirmed meaning.
    Undefined(Value),
}

impl std::fmt::Display for Behaviour {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Does(action) => action.fmt(out),
            Self::Undefined(value) => write!(out, "undefined ({value})"),
        }
    }
}

impl Chip {
    /// The IDs that `found` treats differently from `goal`. A difference in mask numbers, modes and
    /// the like is none.
    pub fn mismatches(&self, found: &Image, goal: &Image) -> Vec<Mismatch> {
        let differs = |&setting: &Setting| {
            let copies = self.pending(found, goal, setting).copies;
            // A copy that was not read decides nothing that can be compared.
            copies.iter().any(|&(copy, _)| {
                self.copies_in_use(setting, copy).any(|input| found.get(setting, input).is_some())
            })
        };
        let has_self_multicast = found
            .cells
            .get(Setting::SelfMulticast)
            .is_some_and(|it| self.linked.iter().any(|input| it.get(input) == Some(Value::On)));
        let mut differing = self.settings_to_compare(found, goal);
        differing.retain(differs);
        if !has_self_multicast && differing.is_empty() {
            return Vec::new();
        }
        let suspects = self.ids_affected_by(&differing);
        let mut all: Vec<Mismatch> = Vec::new();
        let mut previous = 0;
        for id in 0..=self.width.all_ones() {
            let may_differ = has_self_multicast || suspects.contains(id.into());
            let own = if may_differ { self.mismatches_of(id, found, goal) } else { Vec::new() };
            let continues = |(last, next): (&Mismatch, &Mismatch)| {
                *last.ids.end() + 1 == id
                    && !self.is_assigned(*last.ids.end())
                    && (last.inputs, last.wanted, last.found)
                        == (next.inputs, next.wanted, next.found)
            };
            let last = &mut all[previous..];
            if !self.is_assigned(id)
                && last.len() == own.len()
                && last.iter().zip(&own).all(continues)
            {
                last.iter_mut().for_each(|it| it.ids = *it.ids.start()..=id);
            } else {
                previous = all.len();
                all.extend(own);
            }
        }
        all
    }

    /// The IDs that `may_use` any of some settings.
    fn ids_affected_by(&self, settings: &[Setting]) -> FixedBitSet {
        let count = usize::from(self.width.all_ones()) + 1;
        let mut ids = FixedBitSet::with_capacity(count);
        for &setting in settings {
            match setting {
                Setting::Entry(id) if self.facts.has_entry_for_every_id => ids.extend([id.into()]),
                Setting::Entry(at) => ids.extend((usize::from(at & 0xff)..count).step_by(0x100)),
                Setting::Domain(high) => {
                    ids.extend((0..=u8::MAX).map(|low| u16::from_be_bytes([high, low]).into()))
                }
                Setting::Association(id) => ids.extend([id.into()]),
                _ => ids.insert_range(..count),
            }
        }
        ids
    }

    fn mismatches_of(&self, id: u16, found: &Image, goal: &Image) -> Vec<Mismatch> {
        let mut all: Vec<Mismatch> = Vec::new();
        for input in self.linked.iter() {
            let (Some(Behaviour::Does(wanted)), Some(found)) =
                (self.behaviour(goal, input, id), self.behaviour(found, input, id))
            else {
                continue;
            };
            // No route returns by its input, so only the other outputs can tell two actions apart.
            let exits = |action: Action| match action {
                Action::Forward(_) => action.outputs().without(input),
                _ => action.outputs(),
            };
            if matches!(found, Behaviour::Does(found) if found == wanted || (exits(found) == exits(wanted) && wanted != Action::Drop))
            {
                continue;
            }
            match all.iter_mut().find(|it| (it.wanted, it.found) == (wanted, found)) {
                Some(alike) => alike.inputs.insert(input),
                None => all.push(Mismatch {
                    ids: id..=id,
                    inputs: PortSet::from_iter([input]),
                    wanted,
                    found,
                }),
            }
        }
        all
    }

    /// What a switch does with a packet, if the image tells.
    fn behaviour(&self, image: &Image, input: Port, id: u16) -> Option<Behaviour> {
        let decision = self.lookup(image, input, id).ok()?;
        Some(match image.get(decision.decider, input)? {
            value @ (Value::Raw(_) | Value::Flat) => Behaviour::Undefined(value),
            _ => Behaviour::Does(decision.action),
        })
    }

    /// `0x10 (dsp0) from input ports 2-4: found drop, expected port 5`
    pub fn show_mismatch(&self, Mismatch { ids, inputs, wanted, found }: &Mismatch) -> String {
        let ids = match (*ids.start(), *ids.end()) {
            (first, last) if first == last => self.show_id(first),
            (first, last) => format!("{} to {}", self.width.show(first), self.width.show(last)),
        };
        format!("{ids} from {}: found {found}, expected {wanted}", show_inputs(*inputs))
    }
}

pub(crate) fn show_inputs(inputs: PortSet) -> String {
    format!("input {} {inputs}", if inputs.len() == 1 { "port" } else { "ports" })
}
