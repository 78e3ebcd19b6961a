//! From a switch's rows to the contents of its registers.

use super::image::Defaults;
use super::lookup::FLAT_IDS;
use super::sharing::TableChoices;
use super::{Cell, Chip, Image, Setting, Value};
use crate::fabric::{IdWidth, Port, PortSet, WideIds};
use crate::tables::{Need, Row};

/// How a chip whose entries move with its mode looks IDs up. Changing it undefines the tables, so
/// it is kept under traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Flat,
    Hierarchical { base: u8 },
}

/// An entry of a row, with its action as a value of this chip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Want {
    pub input: Option<Port>,
    pub value: Value,
    pub need: Need,
}

#[derive(Clone, Debug)]
pub(super) struct WantedRow {
    pub id: u16,
    pub wants: Vec<Want>,
}

/// Why a chip cannot hold its rows.
#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    /// An ID for each different mask that is needed.
    Masks { input: Option<Port>, groups: Vec<u16> },
    /// The chip has no entry for this ID.
    OutOfReach(u16),
    /// Too many domains need their low bytes looked up. Each reason names two IDs.
    Domains { input: Port, reasons: Vec<String> },
}

impl Chip {
    /// The register contents that carry `rows`. The same rows always give the same image, so a
    /// change can be planned from descriptions.
    pub(super) fn encode(&self, rows: &[Row]) -> Result<Image, Misfit> {
        self.encode_with(rows, None, &TableChoices::new())
    }

    /// As `encode`, with the lookup that is to stay if the rows fit that.
    pub(super) fn encode_keeping(
        &self,
        rows: &[Row],
        lookup: Option<Lookup>,
        choices: &TableChoices,
    ) -> Result<Image, Misfit> {
        let kept = lookup.and_then(|lookup| self.encode_with(rows, Some(lookup), choices).ok());
        kept.map_or_else(|| self.encode_with(rows, None, choices), Ok)
    }

    fn encode_with(
        &self,
        rows: &[Row],
        lookup: Option<Lookup>,
        choices: &TableChoices,
    ) -> Result<Image, Misfit> {
        let is_wide = self.width == IdWidth::Dev16;
        let is_flat = self.driver.uses_flat_table(self, lookup);
        let mut image = self.frame(is_flat);
        let rows = self.place_masks(rows, &mut image)?;
        let base = match lookup {
            Some(Lookup::Hierarchical { base }) => Some(base),
            _ => None,
        };
        if is_wide && self.facts.wide_ids == WideIds::Unconfirmed {
            return Err(Misfit::OutOfReach(self.highest_id));
        }
        if is_wide && !is_flat {
            self.place_domains(&rows, base, choices, &mut image)?;
            self.forbid_stray_echoes(&mut image);
            return self.confirm(&rows, image);
        }
        image
            .cells
            .extend(base.map(|base| (Setting::LocalDomain, Cell::uniform(Value::Domain(base)))));
        let entries = match (self.facts.has_entry_for_every_id, is_wide) {
            (true, _) => 0,
            (false, true) => FLAT_IDS,
            (false, false) => 0x100,
        };
        let blank = Cell::uniform(self.driver.blank_entry());
        image.cells.extend((0..entries).map(|id| (Setting::Entry(id), blank.clone())));
        for row in &rows {
            if row.id < entries || self.facts.has_entry_for_every_id {
                let values: Vec<_> = row.wants.iter().map(|it| (it.input, it.value)).collect();
                image.cells.insert(Setting::Entry(row.id), Cell::of(&values));
            } else if row.wants.iter().any(|want| want.need == Need::Route) {
                return Err(Misfit::OutOfReach(row.id));
            }
        }
        // The goal cannot ask for a value that another of its writes may replace.
        let side_effects =
            image.cells.settings().filter_map(|it| self.driver.side_effect(it, None));
        for setting in side_effects.collect::<Vec<Setting>>() {
            image.cells.insert(setting, Cell::default());
        }
        Ok(image)
    }

    /// What every image of this chip holds, whatever its routes.
    fn frame(&self, is_flat: bool) -> Image {
        let mut image = Image::default();
        image.set(Setting::Default, None, Some(Value::Drop));
        if self.has_control(Setting::Mode) {
            let mode = if is_flat { Value::Flat } else { Value::Hierarchical };
            image.set(Setting::Mode, None, Some(mode));
        }
        // A flat Tsi57x ignores its base, but IDT's `Tsi57x_RT.c` selects every entry by it.
        if is_flat && self.has_control(Setting::LocalDomain) {
            image.set(Setting::LocalDomain, None, Some(Value::Domain(0)));
        }
        if self.has_control(Setting::Filter) {
            for input in self.linked.iter() {
                let others = Value::Ports(self.linked.without(input));
                image.set(Setting::Filter, Some(input), Some(others));
            }
        }
        self.group_id_settings().for_each(|setting| image.set(setting, None, Some(Value::Off)));
        // With the unused masks empty, a reader need not ask about them for every ID.
        let has_associations = self.has_associations();
        image.defaults = Defaults {
            entries: self.facts.has_entry_for_every_id.then_some(Value::Drop),
            masks: has_associations.then_some(Value::Ports(PortSet::default())),
            associations: has_associations.then_some(Value::Off),
        };
        image
    }

    /// Returns the finished image, if a lookup of every route in it gives the wanted value.
    fn confirm(&self, rows: &[WantedRow], image: Image) -> Result<Image, Misfit> {
        let is_met = |id: u16, want: &Want| {
            let is_met_on = |input: Port| {
                let setting = self.entry_for(&image, input, id);
                setting.is_ok_and(|setting| image.get(setting, input) == Some(want.value))
            };
            want.input.map_or_else(|| self.linked.iter().all(is_met_on), is_met_on)
        };
        let is_unmet = |row: &&WantedRow| {
            row.wants.iter().any(|want| want.need == Need::Route && !is_met(row.id, want))
        };
        match rows.iter().find(is_unmet) {
            Some(row) => Err(Misfit::OutOfReach(row.id)),
            None => Ok(image),
        }
    }

    /// How all the linked inputs look IDs up, if they agree and a change would undefine the tables.
    pub fn lookup_in_use(&self, image: &Image) -> Option<Lookup> {
        if !self.entries_move_with_mode() {
            return None;
        }
        let of_input = |input: Port| match image.get(Setting::Mode, input)? {
            Value::Flat => Some(Lookup::Flat),
            _ => match image.get(Setting::LocalDomain, input)? {
                Value::Domain(base) => Some(Lookup::Hierarchical { base }),
                _ => None,
            },
        };
        let first = of_input(self.first_input())?;
        self.linked.iter().all(|input| of_input(input) == Some(first)).then_some(first)
    }
}
