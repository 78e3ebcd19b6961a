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
        let mut values: BTreeMap<Setting, Vec<(Option<Port>, Value)>> = BTreeMap::new();
        for Division { inputs, domains, tables } in &divisions {
            for domain in domains {
                let table = tables.get(&domain.high).copied();
                for &(input, low, value) in &domain.wants {
                    let setting = match table {
                        Some(table) => Setting::Entry(u16::from_be_bytes([table, low])),
                        None => Setting::Domain(domain.high),
                    };
                    values.entry(setting).or_default().push((Some(input), value));
                }
                let pointers = table.into_iter().flat_map(|table| {
                    inputs.iter().map(move |input| (Some(input), Value::Table(table)))
                });
                values.entry(Setting::Domain(domain.high)).or_default().extend(pointers);
            }
        }
        let mut tables: BTreeSet<u8> =
            divisions.iter().flat_map(|it| it.tables.values()).copied().collect();
        if self.layout.is_none() {
            tables.insert(0);
        }
        let entries = tables.into_iter().flat_map(|table| {
            (0..=u8::MAX).map(move |low| Setting::Entry(u16::from_be_bytes([table, low])))
        });
        for setting in entries.chain((0..=u8::MAX).map(Setting::Domain)) {
            let mut wanted = values.remove(&setting).unwrap_or_default();
            if !self.driver.domain_entry_can_name_table() {
                wanted.retain(|&(_, value)| value != Value::Table(0));
            }
            wanted.dedup();
            let is_blank = wanted.is_empty();
            image.cells.insert(
                setting,
                if is_blank { Cell::uniform(self.driver.blank_entry()) } else { Cell::of(&wanted) },
            );
        }
        if self.facts.domain_zero_may_be_local && self.unused_domains().next() != Some(0) {
            image.set(Setting::Domain(0), None, Some(Value::Table(0)));
        }
        self.driver.place_local_domain(self, &divisions, image);
        Ok(())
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

    /// Meets every need down to `least`.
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
                    let own = want.input.map_or(inputs, |input| PortSet::from_iter([input]));
                    let own = own.intersection(inputs).iter();
                    wants.extend(own.map(|input| (input, row.id as u8, want.value)));
                }
            }
            wants.sort_unstable();
            Domain { high: (rows[0].id >> 8) as u8, wants }
        };
        let by_domain = rows.chunk_by(|one, next| one.id >> 8 == next.id >> 8);
        let domains: Vec<Domain> =
            by_domain.map(domain).filter(|it| !it.wants.is_empty()).collect();
        Ok(Division { inputs, tables: self.split(&domains, choices)?, domains })
    }
}
