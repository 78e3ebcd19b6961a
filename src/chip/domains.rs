//! The two-level tables for 16-bit IDs: an entry for each high byte, and tables of low bytes.

use std::collections::{BTreeMap, BTreeSet};

use super::encode::{Misfit, WantedRow};
use super::sharing::Domain;
use super::{Cell, Chip, Image, Setting, Value};
use crate::fabric::{Family, Port, PortSet};
use crate::tables::Need;

/// How some inputs' tables are divided among the domains.
struct Division {
    inputs: PortSet,
    domains: Vec<Domain>,
    /// By high byte.
    tables: BTreeMap<u8, u8>,
}

impl Chip {
    /// `base` is the local domain that a Tsi57x has to keep.
    pub(super) fn place_domains(
        &self,
        rows: &[WantedRow],
        base: Option<u8>,
        image: &mut Image,
    ) -> Result<(), Misfit> {
        // One division for all inputs needs the fewest writes.
        let mut divisions = match self.divide(rows, self.linked, Need::Fence) {
            Ok(division) => vec![division],
            Err(_) => {
                self.linked.iter().map(|it| self.divide_one(rows, it)).collect::<Result<_, _>>()?
            }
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
        tables.extend(self.layout.is_none().then_some(0));
        let entries = tables.into_iter().flat_map(|table| {
            (0..=u8::MAX).map(move |low| Setting::Entry(u16::from_be_bytes([table, low])))
        });
        for setting in entries.chain((0..=u8::MAX).map(Setting::Domain)) {
            let mut wanted = values.remove(&setting).unwrap_or_default();
            wanted.retain(|&(_, value)| !self.is_tsi() || value != Value::Table(0));
            wanted.dedup();
            let is_blank = wanted.is_empty();
            image.cells.insert(
                setting,
                if is_blank { Cell::uniform(self.blank()) } else { Cell::of(&wanted) },
            );
        }
        self.place_local_domain(&divisions, image);
        Ok(())
    }

    fn divide_one(&self, rows: &[WantedRow], input: Port) -> Result<Division, Misfit> {
        let divide = |least: Need| self.divide(rows, PortSet::from_iter([input]), least);
        divide(Need::Fence).or_else(|_| divide(Need::Reply)).or_else(|_| divide(Need::Route))
    }

    /// Meets every need down to `least`.
    fn divide(&self, rows: &[WantedRow], inputs: PortSet, least: Need) -> Result<Division, Misfit> {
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
        Ok(Division { inputs, tables: self.split(&domains)?, domains })
    }

    /// The local domain uses the table of low bytes whatever its own entry says, so it is one
    /// that does so anyway, or else an unused one.
    fn place_local_domain(&self, divisions: &[Division], image: &mut Image) {
        let unused = self.unused_domains().next().unwrap_or(u8::MAX);
        if self.family == Family::CpsGen2 {
            let is_split = |high: &u8| divisions.iter().all(|it| it.tables.contains_key(high));
            let home = (0..=u8::MAX).find(is_split).unwrap_or(unused);
            image.set(Setting::LocalDomain, None, Some(Value::Domain(home)));
        } else if self.is_tsi() {
            let base = |it: &Division| it.tables.keys().next().copied().unwrap_or(unused);
            let bases = divisions.iter().flat_map(|division| {
                division.inputs.iter().map(|input| (Some(input), Value::Domain(base(division))))
            });
            let home = Cell::of(&bases.collect::<Vec<_>>());
            // Selecting the local domain's own entry would reach the table of low bytes.
            for high in divisions.iter().map(base) {
                let (setting, is_home) = (Setting::Domain(high), Some(Value::Domain(high)));
                let cell = image.cell(setting);
                image.set(setting, None, cell.common.filter(|_| home.common != is_home));
                for input in self.ports.iter() {
                    image.set(
                        setting,
                        Some(input),
                        cell.get(input).filter(|_| home.get(input) != is_home),
                    );
                }
            }
            image.cells.insert(Setting::LocalDomain, home);
        }
    }
}
