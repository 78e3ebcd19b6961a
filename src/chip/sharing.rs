//! Which domains of 16-bit IDs get a table of low bytes, and which of them share one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::encode::Misfit;
use super::{Chip, Value};
use crate::fabric::{Port, WideIds};

/// The limit on the search for a way to share the tables, which is a graph colouring problem.
const MOST_TRIALS: u32 = 200_000;
const MOST_REASONS: usize = 8;

/// By high byte: whether to give a table of low bytes to a domain that can do without one. A domain
/// that is not listed follows the usual rule.
pub(super) type TableChoices = BTreeMap<u8, bool>;

/// What is wanted for the IDs with one high byte.
pub(super) struct Domain {
    pub high: u8,
    /// Input, low byte and value, sorted.
    pub wants: Vec<(Port, u8, Value)>,
}

impl Domain {
    fn id(&self, low: u8) -> u16 {
        u16::from_be_bytes([self.high, low])
    }

    /// The input, and the reason in words, that keep one entry from serving the whole domain.
    fn reason_to_split(&self, chip: &Chip) -> Option<(Port, String)> {
        let show = |&(_, low, value): &(Port, u8, Value)| {
            format!("{} needs {value}", chip.show_id(self.id(low)))
        };
        let differing = self.wants.array_windows().find(|[a, b]| a.0 == b.0 && a.2 != b.2);
        let needs_own_entry = !chip.driver.domain_entry_can_name_mask();
        let group = self.wants.iter().find(|it| needs_own_entry && matches!(it.2, Value::Mask(_)));
        let (input, cause) = match (differing, group) {
            (Some([one, other]), _) => (one.0, format!("{} and {}", show(one), show(other))),
            (None, Some(want)) => (want.0, show(want)),
            (None, None) if self.high == 0 && chip.facts.domain_zero_may_be_local => {
                let want = self.wants.first()?;
                let rule = "and the chip may look up all of domain 0x00 by the low byte";
                return Some((want.0, format!("{}, {rule}", show(want))));
            }
            (None, None) => return None,
        };
        Some((input, format!("{cause}, so domain {:#04x} needs a table of low bytes", self.high)))
    }

    /// Whether it has an endpoint or a group at this switch. If it were routed whole, its unassigned
    /// IDs would then be delivered too.
    fn is_local(&self, chip: &Chip) -> bool {
        self.wants.iter().any(|&(.., value)| match value {
            Value::Port(port) => chip.edge.contains(port),
            other => matches!(other, Value::Mask(_)),
        })
    }

    /// A low byte for which the two domains want different things on one input.
    fn clash(&self, other: &Self) -> Option<u8> {
        let differs = |&&(input, low, value): &&(Port, u8, Value)| {
            let at = other.wants.binary_search_by_key(&(input, low), |it| (it.0, it.1));
            at.is_ok_and(|at| other.wants[at].2 != value)
        };
        self.wants.iter().find(differs).map(|want| want.1)
    }
}

impl Chip {
    pub(super) fn table_count(&self) -> usize {
        self.layout.map_or(1, |layout| layout.level2_groups as usize)
    }

    /// By high byte: the table of each domain that gets one.
    pub(super) fn split(
        &self,
        domains: &[Domain],
        choices: &TableChoices,
    ) -> Result<BTreeMap<u8, u8>, Misfit> {
        let (count, can_share) = (self.table_count(), self.driver.domain_entry_can_name_table());
        if count > usize::from(u8::MAX) {
            return Ok(domains.iter().map(|domain| (domain.high, domain.high)).collect());
        }
        let mut ranked: Vec<&Domain> = domains.iter().collect();
        ranked.sort_by_cached_key(|domain| Reverse(domain.is_local(self)));
        let (mut split, others): (Vec<&Domain>, Vec<&Domain>) =
            ranked.into_iter().partition(|domain| domain.reason_to_split(self).is_some());
        let mut tables: Vec<usize> = (0..split.len()).collect();
        if split.len() > count {
            let shared = if can_share { colour(&split, count) } else { None };
            tables = shared.ok_or_else(|| self.explain(&split))?;
        }
        let splits_all =
            self.facts.wide_ids == WideIds::Any || self.unused_domains().next().is_none();
        for domain in others {
            let choice = choices.get(&domain.high).copied();
            if !choice.unwrap_or(splits_all || domain.is_local(self)) {
                continue;
            }
            let users = |table: usize| split.iter().zip(&tables).filter(move |it| *it.1 == table);
            let free = (0..count).find(|&table| users(table).next().is_none());
            let agrees = |&table: &usize| users(table).all(|it| it.0.clash(domain).is_none());
            let may_share = (choice.is_some() || domain.is_local(self)) && can_share;
            let shared = || if may_share { (0..count).find(agrees) } else { None };
            if let Some(table) = free.or_else(shared) {
                split.push(domain);
                tables.push(table);
            }
        }
        Ok(split.iter().zip(tables).map(|(domain, table)| (domain.high, table as u8)).collect())
    }

    fn explain(&self, split: &[&Domain]) -> Misfit {
        let pairs =
            (0..split.len()).flat_map(|at| split[..at].iter().map(move |it| (*it, split[at])));
        let clashes = pairs.filter_map(|(one, other)| Some((one, other, one.clash(other)?)));
        let shown = if self.table_count() == 1 { 1 } else { MOST_REASONS };
        let clashes: Vec<_> = match self.driver.domain_entry_can_name_table() {
            true => clashes.take(shown).collect(),
            false => Vec::new(),
        };
        let is_involved = |domain: &&&Domain| {
            clashes.is_empty()
                || clashes.iter().any(|it| [it.0.high, it.1.high].contains(&domain.high))
        };
        let involved = split.iter().filter(is_involved).take(MOST_REASONS);
        let (inputs, mut reasons): (Vec<Port>, Vec<String>) =
            involved.filter_map(|domain| domain.reason_to_split(self)).unzip();
        reasons.extend(clashes.iter().map(|&(one, other, low)| {
            let (one, other) = (self.show_id(one.id(low)), self.show_id(other.id(low)));
            format!("{one} and {other} collide: they have the same low byte and go different ways")
        }));
        Misfit::Domains { input: inputs.first().copied().unwrap_or_default(), reasons }
    }
}

/// A table for each domain such that no two in one table clash.
fn colour(domains: &[&Domain], count: usize) -> Option<Vec<usize>> {
    let earlier_clashes: Vec<Vec<usize>> = (0..domains.len())
        .map(|at| (0..at).filter(|&other| domains[at].clash(domains[other]).is_some()).collect())
        .collect();
    let mut tables: Vec<usize> = Vec::new();
    let mut first_to_try = 0;
    for _ in 0..MOST_TRIALS {
        let Some(clashes) = earlier_clashes.get(tables.len()) else { return Some(tables) };
        // Empty tables are all alike, so only one is tried.
        let end = count.min(tables.iter().max().map_or(1, |highest| highest + 2));
        match (first_to_try..end).find(|&table| clashes.iter().all(|&it| tables[it] != table)) {
            Some(table) => {
                tables.push(table);
                first_to_try = 0;
            }
            None => first_to_try = tables.pop()? + 1,
        }
    }
    None
}
