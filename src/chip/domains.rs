//! The two-level tables for 16-bit IDs: an entry for each high byte, and tables of low bytes.

use std::collections::{BTreeMap, BTreeSet};

use super::encode::{Misfit, WantedRow};
use super::sharing::{Domain, TableChoices};
use super::{Cell, Chip, Image, Setting, Value};
use crate::fabric::{Port, PortSet};
use crate::tables::Need;

/// How some inputs' tables are divided among the domains.
pub(super) struct Division {
    pub inputs: PortSet,
    domains: Vec<Domain>,
    /// The table of low bytes of each domain that has one, by high byte.
    pub tables: BTreeMap<u8, u8>,
}

/// For each entry of one table: the inputs that need it, with their values.
type ByByte = [Vec<(Option<Port>, Value)>; 0x100];

impl Chip {
    /// Puts the entries of 16-bit IDs in `image`. `base` is a local domain that has to stay.
    pub(super) fn place_domains(
        &self,
        rows: &[WantedRow],
        base: Option<u8>,
        choices: &TableChoices,
        image: &mut Image,
    ) -> Result<(), Misfit> {
        // One division for all inputs needs the fewest writes.
        let mut divisions = match self.divide(rows, self.linked, Need::Fence, choices) {
            Ok(division) => vec![division],
            Err(_) => self
                .linked
                .iter()
                .map(|it| self.divide_one(rows, it, choices))
                .collect::<Result<_, _>>()?,
        };
        for division in divisions.iter_mut() {
            division.tables = base.map_or(division.tables.clone(), |base| [(base, 0)].into());
        }
        let mut tables: BTreeSet<u8> =
            divisions.iter().flat_map(|it| it.tables.values()).copied().collect();
        if self.layout.is_none() {
            tables.insert(0);
        }
        let mut wanted: ByByte = std::array::from_fn(|_| Vec::new());
        for table in tables {
            for division in &divisions {
                let uses_it = |it: &&Domain| division.tables.get(&it.high) == Some(&table);
                let wants = division.domains.iter().filter(uses_it).flat_map(|it| &it.wants);
                for &(input, low, value) in wants {
                    wanted[usize::from(low)].push((Some(input), value));
                }
            }
            self.fill(image, &|low| Setting::Entry(u16::from_be_bytes([table, low])), &mut wanted);
        }
        for Division { inputs, domains, tables } in &divisions {
            for domain in domains {
                let values = &mut wanted[usize::from(domain.high)];
                match tables.get(&domain.high) {
                    None => values.extend(domain.wants.iter().map(|it| (Some(it.0), it.2))),
                    Some(&table) if self.driver.domain_entry_can_name_table() => {
                        values.extend(inputs.iter().map(|input| (Some(input), Value::Table(table))))
                    }
                    Some(_) => {}
                }
            }
        }
        self.fill(image, &Setting::Domain, &mut wanted);
        if self.facts.domain_zero_may_be_local && self.unused_domains().next() != Some(0) {
            image.set(Setting::Domain(0), None, Some(Value::Table(0)));
        }
        self.driver.place_local_domain(self, &divisions, image);
        Ok(())
    }

    /// Gives the 256 settings of one table their cells, and leaves `wanted` empty.
    fn fill(&self, image: &mut Image, setting: &dyn Fn(u8) -> Setting, wanted: &mut ByByte) {
        for (byte, values) in (0..=u8::MAX).zip(wanted) {
            values.dedup();
            let cell = match values.is_empty() {
                true => Cell::uniform(self.driver.blank_entry()),
                false => Cell::of(values),
            };
            image.cells.insert(setting(byte), cell);
            values.clear();
        }
    }

    fn divide_one(
        &self,
        rows: &[WantedRow],
        input: Port,
        choices: &TableChoices,
    ) -> Result<Division, Misfit> {
        let divide = |least: Need| self.divide(rows, PortSet::from_iter([input]), least, choices);
        divide(Need::Fence)
            .or_else(|_| divide(Need::Reply))
            .or_else(|_| divide(Need::Response))
            .or_else(|_| divide(Need::Route))
    }

    /// Divides the tables of some inputs so that every need is met that is at least as strong as `least`.
    fn divide(
        &self,
        rows: &[WantedRow],
        inputs: PortSet,
        least: Need,
        choices: &TableChoices,
    ) -> Result<Division, Misfit> {
        let domain = |rows: &[WantedRow]| {
            let mut wants = Vec::new();
            for row in rows {
                for want in row.wants.iter().filter(|want| want.need <= least) {
                    let on = |input: Port| (input, row.id as u8, want.value);
                    match want.input {
                        Some(input) if inputs.contains(input) => wants.push(on(input)),
                        Some(_) => {}
                        None => wants.extend(inputs.iter().map(on)),
                    }
                }
            }
            wants.sort_unstable_by_key(|&(input, low, _)| (input, low));
            Domain { high: (rows[0].id >> 8) as u8, wants }
        };
        let by_domain = rows.chunk_by(|one, next| one.id >> 8 == next.id >> 8);
        let domains: Vec<Domain> =
            by_domain.map(domain).filter(|it| !it.wants.is_empty()).collect();
        Ok(Division { inputs, tables: self.split(&domains, choices)?, domains })
    }
}
