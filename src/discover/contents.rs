//! Reading the switches' whole tables, and telling those in service from those never programmed.

use std::collections::BTreeSet;

use super::Explorer;
use super::map::{Map, Node, PortRef};
use super::switch::Switch;
use crate::chip::{Setting, Value};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::{IdWidth, Port, PortSet};
use crate::progress::Progress;

/// A table looks random from this many separate runs of IDs that lead to ports without a link.
const RANDOM_RUNS_TO_NOWHERE: usize = 32;
/// It also does from this many runs that lead from an endpoint straight back to it.
const RANDOM_RUNS_BACK: usize = 4;

impl Explorer<'_> {
    /// Reads each switch that has not been read whole. Every loan has been given back afterwards.
    pub(super) fn read_tables(&mut self) -> Result<()> {
        let is_due = |&node: &usize| {
            self.map.nodes[node].switch.as_ref().is_some_and(|it| !it.is_read_whole)
        };
        let nodes: Vec<usize> = (0..self.map.nodes.len()).filter(is_due).collect();
        let progress = Progress::new("reading switches", nodes.len());
        for node in nodes {
            self.with_switch(node, &mut |switch, bus| switch.read_whole(bus))?;
            progress.advance(1);
        }
        self.unwind(0)?;
        self.map.judge_tables();
        Ok(())
    }
}

impl Map {
    /// Works out which switches hold garbage, and whether the others carry traffic.
    fn judge_tables(&mut self) {
        let mut has_traffic = false;
        for node in self.switch_nodes().collect::<Vec<usize>>() {
            let switch = self.switch(node);
            let endpoint = |port: Port| {
                Some(&self.nodes[self.peer(PortRef { node, port })?.node])
                    .filter(|it| it.switch.is_none())
            };
            let looks_random = |input: Port| {
                switch.runs_to(input, switch.chip.ports.minus(switch.chip.linked))
                    >= RANDOM_RUNS_TO_NOWHERE
                    || endpoint(input).is_some()
                        && switch.runs_to(input, PortSet::from_iter([input])) >= RANDOM_RUNS_BACK
            };
            let holds_garbage = switch.chip.linked.iter().any(looks_random);
            let sends = |input: Port| endpoint(input).is_some_and(|it| it.has_master_enable);
            let mut senders = switch.chip.linked.iter().filter(|&it| sends(it));
            has_traffic |= !holds_garbage && senders.any(|input| switch.forwards_from(input));
            self.switch_mut(node).holds_garbage = holds_garbage;
        }
        self.has_traffic = has_traffic;
        // The walk has followed only the likely IDs.
        for node in 0..self.nodes.len() {
            let Node { id, entrance: Some((exit, _)), .. } = self.nodes[node] else { continue };
            self.nodes[node].is_in_service |= id != self.width.all_ones()
                && has_traffic
                && self.detour(exit, id).steered.is_empty();
        }
    }
}

impl Switch {
    /// Whether it has an entry for each of 65,536 IDs, which are too many to read without need.
    pub fn has_vast_table(&self) -> bool {
        self.chip.facts.has_entry_for_every_id && self.chip.width == IdWidth::Dev16
    }

    /// Reads all that can affect a packet, but of a vast table only the first domain.
    fn read_whole(&mut self, bus: &mut dyn Registers) -> Result<()> {
        let (mut chip, mut image) = (self.chip.clone(), self.image.clone());
        if self.has_vast_table() {
            chip.read(bus, &mut self.image, 0, (0..=0xff).map(Setting::Entry))?;
            // Its inputs share all their settings.
            chip.linked = chip.linked.iter().take(1).collect();
            image.defaults.entries = Some(Value::Drop);
        }
        chip.read_all(bus, &mut image, &Default::default())?;
        if self.has_vast_table() {
            let entries = self.image.cells.range(Setting::Entry(0)..=Setting::Entry(u16::MAX));
            image.cells.extend(entries.map(|(setting, cell)| (setting, cell.clone())));
            image.defaults.entries = None;
        }
        (self.image, self.is_read_whole) = (image, true);
        Ok(())
    }

    /// The IDs whose entries at some linked input hold a value that `is_wanted`.
    pub fn ids_with(&self, is_wanted: &dyn Fn(Value) -> bool) -> BTreeSet<u16> {
        let mut ids = BTreeSet::new();
        for input in self.chip.copies_in_use(Setting::Entry(0), None) {
            let holds = |setting: Setting| self.image.get(setting, input).is_some_and(is_wanted);
            for first in (0..=self.chip.width.all_ones()).step_by(0x100) {
                let domain = first..=first | 0xff;
                match self.chip.entry_for(&self.image, input, first) {
                    Ok(Setting::Entry(table)) => {
                        ids.extend(domain.filter(|id| holds(Setting::Entry(table | id & 0xff))));
                    }
                    Ok(entry @ Setting::Domain(_)) if holds(entry) => ids.extend(domain),
                    _ => {}
                }
            }
        }
        ids
    }

    /// How many separate runs of entries name one of `ports`, in an input's first table of low bytes
    /// and in its table of domains.
    fn runs_to(&self, input: Port, ports: PortSet) -> usize {
        let runs = |setting: fn(u8) -> Setting| {
            let port_at = |at: u8| match self.image.get(setting(at), input) {
                Some(Value::Port(port)) if ports.contains(port) => Some(port),
                _ => None,
            };
            let starts_run = |&at: &u8| at == 0 || port_at(at - 1) != port_at(at);
            (0..=u8::MAX).filter(|&at| port_at(at).is_some()).filter(starts_run).count()
        };
        runs(|low| Setting::Entry(low.into())).max(runs(Setting::Domain))
    }

    /// Whether some entry of an input sends packets on to another link.
    fn forwards_from(&self, input: Port) -> bool {
        let leads_on = |setting: Setting| match self.image.get(setting, input) {
            Some(Value::Port(port)) => port != input && self.chip.linked.contains(port),
            value => matches!(value, Some(Value::Mask(_))),
        };
        self.image.table_settings().any(leads_on)
    }
}
