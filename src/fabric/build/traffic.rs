//! The `[[multicast]]` and `[[flows]]` tables.

use std::collections::HashMap;

use super::Assembler;
use super::selection::{Selection, Selector};
use crate::error::Diagnostic;
use crate::fabric::placed::Place;
use crate::fabric::{
    DataRate, Description, Device, Flow, FlowTable, Group, MOST_PAYLOAD_BYTES, Number, Placed, Word,
};
use crate::limits;

/// Sums of loads stay far from overflow within these.
const LOADS: std::ops::RangeInclusive<f64> = 1e-12..=1e15;

/// How much more the patterns of a file may stand for. It is `None` once that has been exceeded.
struct Allowance {
    left: Option<usize>,
    limit: usize,
    what: &'static str,
}

impl Allowance {
    fn new(limit: usize, what: &'static str) -> Self {
        Self { left: Some(limit), limit, what }
    }
}

impl Assembler {
    pub(super) fn add_traffic(&mut self, description: &Description) {
        let mut selector = Selector::new(&self.fabric);
        let mut names = Allowance::new(limits::EXPANDED_NAMES, "senders and members of groups");
        let mut name_places = HashMap::new();
        for table in &description.multicast {
            let name = table.name.as_ref().map(|name| self.group_name(name, &mut name_places));
            let senders = self.endpoint_list("from", &table.from, &mut selector, &mut names);
            let members = self.endpoint_list("to", &table.to, &mut selector, &mut names);
            let (rate, payload_bytes) = self.payload(&table.rate, &table.payload_bytes);
            if let Some(id) = self.claim_id(&table.id) {
                let span = table.id.span();
                self.fabric.groups.push(Group {
                    id,
                    name,
                    senders,
                    members,
                    rate,
                    payload_bytes,
                    span,
                });
            }
        }
        self.fabric.groups.sort_by_key(|group| group.id);
        let mut flows = Allowance::new(limits::EXPANDED_FLOWS, "flows");
        for table in &description.flows {
            self.add_flows(table, &mut selector, &mut flows);
        }
        // The bits of numbers above zero are in the order of the numbers.
        let order =
            |it: &Flow| (it.from, it.to, it.load.to_bits(), it.rate, it.payload_bytes, it.service);
        self.fabric.flows.sort_by_key(order);
    }

    fn group_name(&mut self, name: &Word, places: &mut HashMap<String, Place>) -> String {
        self.check_name(name);
        if let Some(first) = places.insert(name.value.clone(), name.place()) {
            let fault =
                Diagnostic::error("duplicate-name", format!("two groups are named `{name}`"));
            self.report_repeat(first, name.place(), fault.help("rename one of them"));
        }
        name.value.clone()
    }

    /// The `rate` and `payload_bytes` of a flow or a group.
    fn payload(&mut self, rate: &Option<Word>, bytes: &Option<Number>) -> (Option<DataRate>, u16) {
        let rate = rate.as_ref().and_then(|word| self.resolve(word, |_, it| DataRate::parse(it)));
        let bytes = self.number_in("payload_bytes", bytes.as_ref(), 1..=MOST_PAYLOAD_BYTES.into());
        (rate, bytes.map_or(MOST_PAYLOAD_BYTES, |bytes| bytes as u16))
    }

    /// Whether there is room for `count` more. The first word that has none is reported.
    fn take(&mut self, allowance: &mut Allowance, count: usize, word: &Word) -> bool {
        let Some(left) = allowance.left else { return false };
        allowance.left = left.checked_sub(count);
        if allowance.left.is_none() {
            let Allowance { limit, what, .. } = allowance;
            let cause = format!("the patterns stand for more than the limit of {limit} {what}");
            let remedy = "narrow the patterns; a pair with no flow is still routed";
            self.report(word.place(), Diagnostic::error("limit", cause).help(remedy));
        }
        allowance.left.is_some()
    }

    fn endpoint_list(
        &mut self,
        key: &str,
        names: &Placed<Vec<Word>>,
        selector: &mut Selector,
        allowance: &mut Allowance,
    ) -> Vec<Device> {
        if names.value.is_empty() {
            let fault = Diagnostic::error("empty-group", format!("the group's `{key}` is empty"));
            self.report(
                names.place(),
                fault.help("name at least one endpoint, or remove the group"),
            );
        }
        let mut endpoints = Vec::new();
        for name in &names.value {
            match self.select(selector, name) {
                Some(Selection::Named(endpoint)) => endpoints.push(endpoint),
                Some(Selection::Matched(all)) if self.take(allowance, all.len(), name) => {
                    endpoints.extend_from_slice(&all);
                }
                _ => {}
            }
        }
        endpoints.sort();
        endpoints.dedup();
        endpoints
    }

    /// Adds a flow for each pair of different endpoints that the table's two ends stand for.
    fn add_flows(&mut self, table: &FlowTable, selector: &mut Selector, allowance: &mut Allowance) {
        let ends = [&table.from, &table.to].map(|name| self.select(selector, name));
        if let Some(load) = table.load.as_ref().filter(|load| !LOADS.contains(&load.value)) {
            let fault = Diagnostic::error("out-of-range", format!("`load` cannot be {load}"));
            self.report(load.place(), fault.help("use a number above zero, from 1e-12 to 1e15"));
        }
        let load = table.load.as_ref().map_or(1.0, |load| load.value);
        let (rate, payload_bytes) = self.payload(&table.rate, &table.payload_bytes);
        let service = self.service(table, payload_bytes);
        let [Some(from), Some(to)] = ends else { return };
        let (senders, receivers) = (from.endpoints(), to.endpoints());
        if senders.len() == 1 && senders == receivers {
            let cause = format!("`{}` sends to itself", self.fabric.name(senders[0]));
            let fault = Diagnostic::error("bad-flow", cause);
            self.report(table.to.place(), fault.help("a flow joins two different endpoints"));
        }
        let is_one_pair = matches!((&from, &to), (Selection::Named(_), Selection::Named(_)));
        if is_one_pair || self.take(allowance, senders.len() * receivers.len(), &table.to) {
            for &from in senders {
                let others = receivers.iter().filter(|&&to| to != from);
                let flow = |&to: &Device| Flow { from, to, load, rate, payload_bytes, service };
                self.fabric.flows.extend(others.map(flow));
            }
        }
    }
}
