//! From a description to a [`Fabric`], with every fault that it has.

mod devices;
mod endpoints;
mod expansion;
mod faults;
mod hosts;
mod i2c;
mod links;
mod selection;
mod service;
mod size;
mod traffic;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::placed::Place;
use super::{Catalog, Description, Device, Fabric, IdWidth, Number, Word, numbering};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::text::Source;
use faults::CardFault;
use size::ExpandedSize;

/// The description's places are in `source`, and its `chips` are looked for in `directory`.
pub(super) fn build(
    mut description: Description,
    source: Source,
    directory: &Path,
) -> Result<Fabric> {
    let chip_files = chip_files(&description, &source, directory)?;
    let mut catalog = Catalog::with_files(&chip_files)?;
    catalog.add_models(&source, &description.models)?;
    let mut assembler = Assembler::new(source, chip_files);
    assembler.set_width(&description);
    let connectors = assembler.expand(&mut description);
    let description = &description;
    assembler.stop_at_faults()?;
    assembler.add_devices(description, &catalog);
    assembler.refuse_slots_named_as_devices();
    assembler.stop_at_faults()?;
    assembler.add_i2c_addresses(description);
    assembler.add_connectors(connectors);
    assembler.stop_at_faults()?;
    assembler.add_links(description);
    assembler.add_traffic(description);
    assembler.set_hosts(description);
    assembler.stop_at_faults()?;
    assembler.refuse_disconnected();
    assembler.stop_at_faults()?;
    numbering::assign_missing_ids(&mut assembler.fabric)?;
    assembler.mark_ids_chosen_by_slots(description);
    numbering::assign_missing_tags(&mut assembler.fabric);
    Ok(assembler.fabric)
}

fn chip_files(
    description: &Description,
    source: &Source,
    directory: &Path,
) -> Result<Vec<PathBuf>> {
    if let Some(path) = description.chips.get(limits::CHIP_FILES) {
        let cause = format!("`chips` has more than the limit of {} files", limits::CHIP_FILES);
        let fault = Diagnostic::error("limit", cause).help("one file can hold several models");
        return Err(fault.at(source.excerpt(path.span()), "").into_input_error());
    }
    Ok(description.chips.iter().map(|path| directory.join(&path.value)).collect())
}

/// A fabric in the making, and the faults found so far.
struct Assembler {
    fabric: Fabric,
    faults: Vec<Diagnostic>,
    card_faults: Vec<CardFault>,
    /// How many faults are not in `faults` because another slot shows them.
    repeated_faults: usize,
    /// By the number that a `Place` gives a slot.
    slot_names: Vec<Word>,
    /// Where each ID was first given.
    id_places: HashMap<u16, Place>,
    /// By endpoint: its `ports`, if given.
    endpoint_ports: Vec<Option<u8>>,
}

impl Assembler {
    fn new(source: Source, chip_files: Vec<PathBuf>) -> Self {
        let fabric = Fabric {
            width: IdWidth::default(),
            host: Device(0),
            host_port: 0,
            hosts: Vec::new(),
            shut_links: Vec::new(),
            groups: Vec::new(),
            flows: Vec::new(),
            chip_files,
            nodes: Vec::new(),
            switches: Vec::new(),
            endpoints: Vec::new(),
            tails: Vec::new(),
            rates: Vec::new(),
            has_forwarders: false,
            has_host: true,
            by_name: HashMap::new(),
            connectors: Default::default(),
            source,
        };
        Self {
            fabric,
            faults: Vec::new(),
            card_faults: Vec::new(),
            repeated_faults: 0,
            slot_names: Vec::new(),
            id_places: HashMap::new(),
            endpoint_ports: Vec::new(),
        }
    }

    /// Looks a word up, and reports a failure at that word.
    fn resolve<T>(
        &mut self,
        word: &Word,
        look_up: impl FnOnce(&Fabric, &str) -> std::result::Result<T, Diagnostic>,
    ) -> Option<T> {
        if self.has_enough_faults() {
            return None;
        }
        look_up(&self.fabric, word.value.trim())
            .map_err(|fault| self.report(word.place(), fault))
            .ok()
    }

    fn number_in(
        &mut self,
        key: &str,
        number: Option<&Number>,
        range: RangeInclusive<u32>,
    ) -> Option<u32> {
        let number = number?;
        let value = u32::try_from(number.value).ok().filter(|value| range.contains(value));
        if value.is_none() {
            let fault = Diagnostic::error("out-of-range", format!("`{key}` cannot be {number}"))
                .help(format!("use a value from {} to {}", range.start(), range.end()));
            self.report(number.place(), fault);
        }
        value
    }

    fn set_width(&mut self, description: &Description) {
        let Some(bits) = &description.id_bits else { return };
        match u32::try_from(bits.value).ok().and_then(IdWidth::from_bits) {
            Some(width) => self.fabric.width = width,
            None => self.report(
                bits.place(),
                Diagnostic::error("out-of-range", format!("`id_bits` cannot be {bits}"))
                    .help("use 8 or 16"),
            ),
        }
    }

    /// Checks an endpoint's or a group's ID, and marks it as taken.
    fn claim_id(&mut self, number: &Number) -> Option<u16> {
        let (width, value) = (self.fabric.width, number.value);
        let range = format!("use an ID from 0 to {}", width.show(width.all_ones() - 1));
        let Some(id) = u16::try_from(value).ok().filter(|&id| id <= width.all_ones()) else {
            let widen = if width == IdWidth::Dev8 { ", or set `id_bits = 16`" } else { "" };
            let shown = if value < 0 { value.to_string() } else { format!("{value:#x}") };
            let fault = Diagnostic::error(
                "id-too-wide",
                format!("ID {shown} does not fit in {} bits", width.bits()),
            );
            self.report(number.place(), fault.help(range + widen));
            return None;
        };
        if id == width.all_ones() {
            let message =
                format!("ID {} is reserved for devices that have no ID yet", width.show(id));
            self.report(number.place(), Diagnostic::error("reserved-id", message).help(range));
        } else if let Some(first) = self.id_places.insert(id, number.place()) {
            let remedy = match first.slot == number.place().slot {
                true => "give each endpoint and each multicast group an ID of its own",
                false => "give the slot a `base_id` from which its card's IDs are free",
            };
            let fault =
                Diagnostic::error("duplicate-id", format!("ID {} is used twice", width.show(id)))
                    .help(remedy);
            self.report_repeat(first, number.place(), fault);
        }
        Some(id)
    }
}
