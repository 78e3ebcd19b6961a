//! From a switch's rows to the contents of its registers.

use super::image::Defaults;
use super::lookup::FLAT_IDS;
use super::{Cell, Chip, Image, Setting, Value};
use crate::fabric::{Family, IdWidth, Port, PortSet};
use crate::tables::{Need, Row};

/// How a Tsi57x looks IDs up. Changing it undefines the tables, so it is kept under traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Flat,
    Hierarchical { base: u8 },
}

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
    /// The same rows always give the same image, so a change can be planned from descriptions.
    pub fn encode(&self, rows: &[Row], lookup: Option<Lookup>) -> Result<Image, Misfit> {
        let is_wide = self.width == IdWidth::Dev16;
        let is_flat = match (self.family, lookup) {
            (Family::Tsi57x, Some(lookup)) => lookup == Lookup::Flat,
            (Family::Tsi57x, None) => self.highest_id < FLAT_IDS,
            (family, _) => matches!(family, Family::GenericA | Family::CpsGen1 | Family::Tsi568),
        };
        let mut image = self.frame(is_flat);
        let rows = self.place_masks(rows, &mut image)?;
        let base = match lookup {
            Some(Lookup::Hierarchical { base }) => Some(base),
            _ => None,
        };
        if is_wide && self.family == Family::CpsGen1 {
            return Err(Misfit::OutOfReach(self.highest_id));
        }
        if is_wide && !is_flat {
            self.place_domains(&rows, base, &mut image)?;
            return self.confirm(&rows, image);
        }
        image
            .cells
            .extend(base.map(|base| (Setting::LocalDomain, Cell::uniform(Value::Domain(base)))));
        let entries = match self.family {
            Family::GenericA => 0,
            _ if is_wide => FLAT_IDS,
            _ => 0x100,
        };
        let blank = Cell::uniform(self.blank());
        image.cells.extend((0..entries).map(|id| (Setting::Entry(id), blank.clone())));
        for row in &rows {
            if row.id < entries || self.family == Family::GenericA {
                let values: Vec<_> = row.wants.iter().map(|it| (it.input, it.value)).collect();
                image.cells.insert(Setting::Entry(row.id), Cell::of(&values));
            } else if row.wants.iter().any(|want| want.need == Need::Route) {
                return Err(Misfit::OutOfReach(row.id));
            }
        }
        if self.family == Family::CpsGen1 {
            let groups = image.cells.keys().filter_map(|&setting| match setting {
                Setting::Association(id) => Some((Setting::Entry(id), Cell::default())),
                _ => None,
            });
            let groups: Vec<(Setting, Cell)> = groups.collect();
            image.cells.extend(groups);
        }
        Ok(image)
    }

    /// What every image of this chip holds, whatever its routes.
    fn frame(&self, is_flat: bool) -> Image {
        let mut image = Image::default();
        image.set(Setting::Default, None, Some(Value::Drop));
        if self.layout.is_some() || self.family == Family::Tsi57x {
            let mode = if is_flat { Value::Flat } else { Value::Hierarchical };
            image.set(Setting::Mode, None, Some(mode));
        }
        for input in self.linked.iter().filter(|_| self.family == Family::Rxs) {
            image.set(Setting::Filter, Some(input), Some(Value::Ports(self.linked.without(input))));
        }
        for mask in (0..self.mask_count).take_while(|_| self.is_tsi()) {
            image.set(Setting::GroupId(mask), None, Some(Value::Off));
        }
        // With the unused masks empty, a reader need not ask about them for every ID.
        let has_associations = self.has_associations();
        image.defaults = Defaults {
            entries: (self.family == Family::GenericA).then_some(Value::Drop),
            masks: has_associations.then_some(Value::Ports(PortSet::default())),
            associations: has_associations.then_some(Value::Off),
        };
        image
    }

    /// Looks every route up in the finished image.
    fn confirm(&self, rows: &[WantedRow], image: Image) -> Result<Image, Misfit> {
        let is_met = |id: u16, want: &Want| {
            let mut inputs =
                self.linked.iter().filter(|&it| want.input.is_none_or(|own| own == it));
            inputs.all(|input| {
                let setting = self.entry_for(&image, input, id);
                setting.is_ok_and(|setting| image.get(setting, input) == Some(want.value))
            })
        };
        let is_unmet = |row: &&WantedRow| {
            row.wants.iter().any(|want| want.need == Need::Route && !is_met(row.id, want))
        };
        match rows.iter().find(is_unmet) {
            Some(row) => Err(Misfit::OutOfReach(row.id)),
            None => Ok(image),
        }
    }

    /// How all the linked inputs of a Tsi57x look IDs up, if they agree.
    pub fn lookup_in_use(&self, image: &Image) -> Option<Lookup> {
        let of_input = |input: Port| match image.get(Setting::Mode, input)? {
            Value::Flat => Some(Lookup::Flat),
            _ => match image.get(Setting::LocalDomain, input)? {
                Value::Domain(base) => Some(Lookup::Hierarchical { base }),
                _ => None,
            },
        };
        let first = of_input(self.first_input()).filter(|_| self.family == Family::Tsi57x);
        first.filter(|_| self.linked.iter().all(|input| of_input(input) == first))
    }
}
