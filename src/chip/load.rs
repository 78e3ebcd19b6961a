//! Writing a whole switch in the fewest accesses, while no traffic depends on it.

use std::collections::BTreeMap;

use super::place::Place;
use super::{Chip, Image, Setting, Value};
use crate::device::Op;
use crate::fabric::Port;

/// The writing of one whole switch. It is kept as two images, since the writes can number 300,000.
#[derive(Clone, Debug)]
pub(crate) struct Load {
    pub chip: Chip,
    pub now: Image,
    pub goal: Image,
    /// Whether to use no block or auto-increment writes.
    pub is_plain: bool,
}

/// The values that one copy of the tables is to get.
type Batch = Vec<(Setting, Value)>;
/// A function that is called after each batch, with the image, the copy, the batch and the number
/// of writes so far.
type AfterBatch<'a> = &'a mut dyn FnMut(&Image, Option<Port>, &Batch, usize);

impl Load {
    /// The writes. Broadcasts go first, since they overwrite every input's own value.
    pub fn ops(&self) -> Vec<Op> {
        self.ops_with(&mut |_, _, _, _| {})
    }

    /// The same writes, and the accesses that read them back. Each such run of checks comes with
    /// the number of writes before it.
    pub fn ops_and_checks(&self) -> (Vec<Op>, Vec<(usize, Vec<Op>)>) {
        let mut checks = Vec::new();
        let ops = self.ops_with(&mut |now, copy, batch, written| {
            checks.push((written, self.chip.read_back(now, copy, batch)));
        });
        (ops, checks)
    }

    fn ops_with(&self, after: AfterBatch<'_>) -> Vec<Op> {
        let (chip, goal) = (&self.chip, &self.goal);
        let (mut now, mut ops) = (self.now.clone(), Vec::new());
        let settings = chip.settings_to_compare(&now, goal);
        let broadcast = |&setting: &Setting| {
            let pending = chip.pending(&now, goal, setting);
            let only_copy = pending.copies.first().filter(|(copy, _)| copy.is_none());
            Some((setting, pending.broadcast.or(only_copy.map(|&(_, value)| value))?))
        };
        let batch: Batch = settings.iter().filter_map(broadcast).collect();
        self.write(&mut now, None, &batch, &mut ops);
        after(&now, None, &batch, ops.len());
        let mut batches: BTreeMap<Option<Port>, Batch> = BTreeMap::new();
        for &setting in &settings {
            for (copy, value) in chip.pending(&now, goal, setting).copies {
                batches.entry(copy).or_default().push((setting, value));
            }
        }
        for (&copy, batch) in &batches {
            self.write(&mut now, copy, batch, &mut ops);
            after(&now, copy, batch, ops.len());
        }
        ops
    }

    fn write(&self, now: &mut Image, copy: Option<Port>, batch: &Batch, ops: &mut Vec<Op>) {
        let mut writes = EntryWrites { chip: &self.chip, now, goal: &self.goal, copy, ops };
        let is_entry = |&(setting, _): &(Setting, Value)| matches!(setting, Setting::Entry(_));
        for part in batch.chunk_by(|one, next| is_entry(one) == is_entry(next)) {
            if self.is_plain || !is_entry(&part[0]) {
                writes.singly(part);
            } else {
                self.chip.driver.write_entries(&mut writes, part);
            }
        }
    }
}

/// The writes to one copy of the tables, as they are being made.
pub(super) struct EntryWrites<'a> {
    pub chip: &'a Chip,
    /// What the switch holds after `ops`.
    pub now: &'a mut Image,
    pub goal: &'a Image,
    /// One input, or none for all.
    pub copy: Option<Port>,
    pub ops: &'a mut Vec<Op>,
}

impl EntryWrites<'_> {
    /// Writes each value by itself.
    pub fn singly(&mut self, values: &[(Setting, Value)]) {
        for &(setting, value) in values {
            self.ops.extend(self.chip.writes(self.now, setting, self.copy, value));
            self.chip.record(self.now, setting, self.copy, Some(value));
        }
    }
}

pub(super) fn entry_number(setting: Setting) -> u16 {
    if let Setting::Entry(number) = setting { number } else { 0 }
}

impl Chip {
    /// The accesses that confirm the `settings` that have just been written to one copy of the
    /// tables. `now` is what the switch holds after those writes.
    fn read_back(&self, now: &Image, copy: Option<Port>, settings: &[(Setting, Value)]) -> Vec<Op> {
        let mut ops = Vec::new();
        // A table is read input by input and any other setting across the inputs, as both fold well.
        let is_same_table = |one: &(Setting, Value), next: &(Setting, Value)| {
            use Setting::{Domain, Entry};
            matches!((one.0, next.0), (Entry(_), Entry(_)) | (Domain(_), Domain(_)))
        };
        for run in settings.chunk_by(is_same_table) {
            let inputs = self.copies_in_use(run[0].0, copy);
            for (input, setting) in inputs.flat_map(|at| run.iter().map(move |it| (at, it.0))) {
                let own_copy = self.copy_for(setting, input);
                match (setting, self.place(now, setting, own_copy), now.get(setting, input)) {
                    // What was written is known exactly, and one mask lets a whole table fold.
                    (Setting::Entry(_) | Setting::Domain(_), Place::Word(word), Some(value)) => {
                        let meaning = self.assignment(setting, own_copy, value);
                        let raw = self.encode_value(setting, value);
                        ops.extend(word.selection(&self.show_setting(setting)));
                        ops.push(word.register.expect(raw, word.mask, meaning));
                    }
                    // An empty mask is not read: that takes a question for each port, and no ID uses it.
                    (_, Place::MaskCommands(_), Some(Value::Ports(ports))) if ports.is_empty() => {}
                    _ => ops.extend(self.expectations(now, setting, input)),
                }
            }
        }
        ops
    }

    /// The writes that make a switch's lookups predictable, so that single entries can steer a
    /// packet through it. A [`Load`] needs them done. It sets those inputs whose local
    /// domain differs itself, after its broadcasts.
    pub fn mode_writes(&self, now: &Image, goal: &Image) -> Vec<(Setting, Option<Port>, Value)> {
        let comes_first =
            |setting: &Setting| !matches!(setting, Setting::Mask(_)) || self.has_group_ids();
        let settings =
            goal.cells.range(..Setting::Entry(0)).map(|(setting, _)| setting).filter(comes_first);
        let mut writes = Vec::new();
        for setting in settings {
            let pending = self.pending(now, goal, setting);
            let local_domain =
                if setting == Setting::LocalDomain { goal.cell(setting).common } else { None };
            match pending.broadcast.or(local_domain) {
                Some(value) => writes.push((setting, None, value)),
                None => writes.extend(pending.copies.iter().map(|&(copy, it)| (setting, copy, it))),
            }
        }
        writes
    }

    /// As much of the state after a reset as a source confirms.
    pub fn after_reset(&self) -> Image {
        Image { defaults: self.driver.after_reset(), ..Image::default() }
    }
}
