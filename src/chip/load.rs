//! Writing a whole switch in the fewest accesses, while no traffic depends on it.

use std::collections::BTreeMap;

use super::image::Defaults;
use super::{Chip, Image, Setting, Value, family};
use crate::device::Op;
use crate::fabric::{Family, Port, PortSet};

/// Kept as images and not as writes, of which a switch can need 300,000.
#[derive(Clone, Debug)]
pub(crate) struct Load {
    pub chip: Chip,
    pub now: Image,
    pub goal: Image,
    /// No block or auto-increment writes.
    pub is_plain: bool,
}

/// The values that one copy of the tables is to get.
type Batch = Vec<(Setting, Value)>;

impl Load {
    /// Broadcasts go first, since they overwrite every input's own value.
    pub fn ops(&self) -> Vec<Op> {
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
        let mut batches: BTreeMap<Option<Port>, Batch> = BTreeMap::new();
        for &setting in &settings {
            for (copy, value) in chip.pending(&now, goal, setting).copies {
                batches.entry(copy).or_default().push((setting, value));
            }
        }
        batches.iter().for_each(|(&copy, batch)| self.write(&mut now, copy, batch, &mut ops));
        ops
    }

    fn write(&self, now: &mut Image, copy: Option<Port>, batch: &Batch, ops: &mut Vec<Op>) {
        let is_entry = |&(setting, _): &(Setting, Value)| matches!(setting, Setting::Entry(_));
        for part in batch.chunk_by(|one, next| is_entry(one) == is_entry(next)) {
            match self.chip.family {
                _ if self.is_plain || !is_entry(&part[0]) => self.singly(now, copy, part, ops),
                Family::CpsGen1 | Family::CpsGen2 => self.in_blocks(now, copy, part, ops),
                Family::Tsi568 | Family::Tsi57x => self.in_runs(now, copy, part, ops),
                _ => self.singly(now, copy, part, ops),
            }
        }
    }

    fn singly(
        &self,
        now: &mut Image,
        copy: Option<Port>,
        part: &[(Setting, Value)],
        ops: &mut Vec<Op>,
    ) {
        for &(setting, value) in part {
            ops.extend(self.chip.writes(now, setting, copy, value));
            self.chip.record(now, setting, copy, Some(value));
        }
    }

    /// A block costs two writes, and the first in a table one more.
    fn in_blocks(
        &self,
        now: &mut Image,
        copy: Option<Port>,
        part: &[(Setting, Value)],
        ops: &mut Vec<Op>,
    ) {
        let fours = part.chunk_by(|one, next| index(one.0) / 4 == index(next.0) / 4);
        let saving: usize = fours.clone().map(|four| four.len().saturating_sub(2)).sum();
        if saving <= 1 {
            return self.singly(now, copy, part, ops);
        }
        ops.extend(family::select_table(&self.chip, copy));
        for four in fours {
            if four.len() <= 2 {
                self.singly(now, copy, four, ops);
                continue;
            }
            let first = index(four[0].0) & !3;
            let values = [0, 1, 2, 3].map(|step| {
                let (setting, cell) =
                    (Setting::Entry(first + step), self.goal.cell(Setting::Entry(first + step)));
                let value =
                    copy.map_or(cell.common, |input| cell.get(input)).unwrap_or(Value::Drop);
                now.set(setting, copy, Some(value));
                value
            });
            ops.extend(family::block_write(&self.chip, first, values));
        }
    }

    fn in_runs(
        &self,
        now: &mut Image,
        copy: Option<Port>,
        part: &[(Setting, Value)],
        ops: &mut Vec<Op>,
    ) {
        for run in part.chunk_by(|one, next| index(one.0) + 1 == index(next.0)) {
            if run.len() == 1 {
                self.singly(now, copy, run, ops);
                continue;
            }
            let values: Vec<Value> = run.iter().map(|&(_, value)| value).collect();
            ops.extend(family::run_writes(&self.chip, now, copy, index(run[0].0), &values));
            run.iter().for_each(|&(setting, value)| now.set(setting, copy, Some(value)));
        }
    }
}

fn index(setting: Setting) -> u16 {
    if let Setting::Entry(index) = setting { index } else { 0 }
}

impl Chip {
    /// The writes that make a switch's lookups predictable, so that single entries can steer a
    /// packet through it. A [`Load`] needs them done. It sets those Tsi57x inputs whose local
    /// domain differs itself, after its broadcasts.
    pub fn mode_writes(&self, now: &Image, goal: &Image) -> Vec<(Setting, Option<Port>, Value)> {
        let comes_first =
            |setting: &&Setting| !matches!(setting, Setting::Mask(_)) || self.is_tsi();
        let settings =
            goal.cells.range(..Setting::Entry(0)).map(|(setting, _)| setting).filter(comes_first);
        let mut writes = Vec::new();
        for &setting in settings {
            let pending = self.pending(now, goal, setting);
            match pending
                .broadcast
                .or(goal.cell(setting).common.filter(|_| setting == Setting::LocalDomain))
            {
                Some(value) => writes.push((setting, None, value)),
                None => writes.extend(pending.copies.iter().map(|&(copy, it)| (setting, copy, it))),
            }
        }
        writes
    }

    /// As much of the state after a reset as a source confirms: IDT's `CPS_PC.c` for CPS Gen2,
    /// and RapidIO 4.1 Part 3, §3.7 and Part 11, §4.3 for the generic models.
    pub fn after_reset(&self) -> Image {
        let masks = Some(Value::Ports(PortSet::default()));
        let defaults = match self.family {
            Family::CpsGen2 => {
                Defaults { entries: Some(Value::Default), masks, associations: None }
            }
            Family::GenericB => Defaults { entries: Some(Value::Drop), masks, associations: None },
            Family::GenericA => Defaults { entries: None, masks, associations: Some(Value::Off) },
            _ => Defaults::default(),
        };
        Image { defaults, ..Image::default() }
    }
}
