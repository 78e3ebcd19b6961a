//! The `[[multicast]]` and `[[flows]]` tables.

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::{Description, Device, Fabric, Flow, Group, Placed, Word};

/// Sums of loads stay far from overflow within these.
const LOADS: std::ops::RangeInclusive<f64> = 1e-12..=1e15;

impl Assembler {
    pub(super) fn add_groups(&mut self, description: &Description) {
        for table in &description.multicast {
            let senders = self.endpoint_list("from", &table.from);
            let members = self.endpoint_list("to", &table.to);
            if let Some(id) = self.claim_id(&table.id) {
                self.fabric.groups.push(Group { id, senders, members, span: table.id.span() });
            }
        }
        self.fabric.groups.sort_by_key(|group| group.id);
    }

    fn endpoint_list(&mut self, key: &str, names: &Placed<Vec<Word>>) -> Vec<Device> {
        if names.value.is_empty() {
            let fault = Diagnostic::error("empty-group", format!("the group's `{key}` is empty"));
            self.report(
                names.span(),
                fault.help("name at least one endpoint, or remove the group"),
            );
        }
        let mut endpoints: Vec<Device> = names
            .value
            .iter()
            .filter_map(|name| self.resolve(name, Fabric::endpoint_named))
            .collect();
        endpoints.sort();
        endpoints.dedup();
        endpoints
    }

    pub(super) fn add_flows(&mut self, description: &Description) {
        for table in &description.flows {
            let ends =
                [&table.from, &table.to].map(|name| self.resolve(name, Fabric::endpoint_named));
            let [Some(from), Some(to)] = ends else { continue };
            if from == to {
                let fault =
                    Diagnostic::error("bad-flow", format!("`{}` sends to itself", table.from));
                self.report(table.to.span(), fault.help("a flow joins two different endpoints"));
            }
            if let Some(load) = table.load.as_ref().filter(|load| !LOADS.contains(&load.value)) {
                let fault = Diagnostic::error("out-of-range", format!("`load` cannot be {load}"));
                self.report(load.span(), fault.help("use a number above zero, from 1e-12 to 1e15"));
            }
            self.fabric.flows.push(Flow {
                from,
                to,
                load: table.load.as_ref().map_or(1.0, |load| load.value),
            });
        }
        self.fabric
            .flows
            .sort_by(|a, b| (a.from, a.to).cmp(&(b.from, b.to)).then(a.load.total_cmp(&b.load)));
    }
}
