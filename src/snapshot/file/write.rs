//! Printing a snapshot.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::words::{condition_word, setting_parts};
use super::{FORMAT, MAGIC, UNKNOWN};
use crate::chip::{Cell, Chip, Image, Setting, Value};
use crate::device::Condition;
use crate::fabric::PortSet;
use crate::live::Gap;
use crate::snapshot::Snapshot;

/// Adjacent settings that hold the same values.
struct Run {
    first: Setting,
    last: Setting,
    /// By rising input.
    values: Vec<(PortSet, Value)>,
    /// The endpoint or group whose ID it is for. Such a setting is never merged into a range.
    owner: Option<String>,
}

impl Snapshot {
    /// Writes the file. The same state always gives the same bytes.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let (fabric, inventory) = (&self.fabric, &self.inventory);
        let needs_newest = inventory
            .ports
            .values()
            .any(|it| matches!(it, Condition::PortError | Condition::MaintenanceOff))
            || self.chips.iter().any(|chip| chip.hides_shared_registers)
            || self.unconfirmed_inputs.iter().any(|inputs| !inputs.is_empty());
        writeln!(out, "{MAGIC} {}\n", if needs_newest { FORMAT } else { 1 })?;
        for line in fabric.description().to_string().lines() {
            writeln!(out, "|{}{line}", if line.is_empty() { "" } else { " " })?;
        }
        let gaps = inventory.gaps.iter().map(|(&device, gap)| {
            let word = if *gap == Gap::Absent { "absent" } else { "unread" };
            format!("{word} {}", fabric.name(device))
        });
        let ports = (inventory.ports.iter()).map(|(end, it)| {
            format!("port {}:{} {}", fabric.name(end.device), end.port, condition_word(*it))
        });
        let ids = (inventory.ids.iter())
            .map(|(&it, &id)| format!("id {} {}", fabric.name(it), fabric.width.show(id)));
        let cannot_send =
            inventory.cannot_send.iter().map(|&it| format!("mute {}", fabric.name(it)));
        for (index, line) in gaps.chain(ports).chain(ids).chain(cannot_send).enumerate() {
            writeln!(out, "{}{line}", if index == 0 { "\n" } else { "" })?;
        }
        for switch in fabric.switches().filter(|it| !inventory.gaps.contains_key(it)) {
            writeln!(out, "\nswitch {}", fabric.name(switch))?;
            write_image(&mut out, &self.chips[switch.index()], &self.images[switch.index()])?;
            let unconfirmed = self.unconfirmed_inputs[switch.index()];
            if !unconfirmed.is_empty() {
                writeln!(out, "  table from {unconfirmed}: {UNKNOWN}")?;
            }
        }
        writeln!(out, "\nend")
    }
}

fn write_image(out: &mut impl Write, chip: &Chip, image: &Image) -> io::Result<()> {
    for Run { first, last, values, owner } in runs(chip, image) {
        let number = |setting: Setting| match (setting, setting_parts(setting).1) {
            (_, None) => String::new(),
            (Setting::Entry(_) | Setting::Association(_), Some(at)) => chip.width.show(at),
            (Setting::Domain(_), Some(high)) => format!("{high:#04x}"),
            (_, Some(mask)) => mask.to_string(),
        };
        let mut key = format!("{} {}", setting_parts(first).0, number(first)).trim_end().to_owned();
        if last != first {
            key += &format!("-{}", number(last));
        }
        let comment = owner.map_or(String::new(), |owner| format!("  # {owner}"));
        for (inputs, value) in values {
            match inputs == chip.linked {
                _ if chip.hides(first) => writeln!(out, "  {key}: {UNKNOWN}")?,
                true => writeln!(out, "  {key}: {value}{comment}")?,
                false => writeln!(out, "  {key} from {inputs}: {value}{comment}")?,
            }
        }
    }
    for (word, rest) in
        [("entry", image.defaults.entries), ("association", image.defaults.associations)]
    {
        rest.into_iter().try_for_each(|value| writeln!(out, "  {word} other: {value}"))?;
    }
    Ok(())
}

fn runs(chip: &Chip, image: &Image) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (setting, cell) in image.cells.iter() {
        let owner = match setting {
            Setting::Entry(id) if chip.entries_are_ids() => chip.owner_of(id),
            Setting::Association(id) => chip.owner_of(id),
            _ => None,
        };
        let values = values_of(chip, cell);
        let continues = |run: &Run| {
            let ((kind, last), (next_kind, next)) =
                (setting_parts(run.last), setting_parts(setting));
            let is_next = kind == next_kind && last.and_then(|it| it.checked_add(1)) == next;
            is_next && run.values == values && run.owner.is_none() && owner.is_none()
        };
        match runs.last_mut() {
            Some(run) if continues(run) => run.last = setting,
            _ => runs.push(Run {
                first: setting,
                last: setting,
                values,
                owner: owner.map(str::to_owned),
            }),
        }
    }
    runs
}

fn values_of(chip: &Chip, cell: &Cell) -> Vec<(PortSet, Value)> {
    let mut inputs: BTreeMap<Value, PortSet> = BTreeMap::new();
    for (input, value) in chip.linked.iter().filter_map(|it| Some((it, cell.get(it)?))) {
        inputs.entry(value).or_default().insert(input);
    }
    let mut values: Vec<_> = inputs.into_iter().map(|(value, inputs)| (inputs, value)).collect();
    values.sort_by_key(|(inputs, _)| inputs.iter().next());
    values
}
