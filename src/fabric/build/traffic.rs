//! The `[[multicast]]` and `[[flows]]` tables.

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::{
    DataRate, Description, Device, Fabric, Flow, Group, MOST_PAYLOAD_BYTES, Number, Placed, Word,
};

/// Sums of loads stay far from overflow within these.
const LOADS: std::ops::RangeInclusive<f64> = 1e-12..=1e15;

impl Assembler {
    pub(super) fn add_groups(&mut self, description: &Description) {
        for table in &description.multicast {
            let senders = self.endpoint_list("from", &table.from);
            let members = self.endpoint_list("to", &table.to);
            let (rate, payload_bytes) = self.payload(&table.rate, &table.payload_bytes);
            if let Some(id) = self.claim_id(&table.id) {
                let span = table.id.span();
                self.fabric.groups.push(Group { id, senders, members, rate, payload_bytes, span });
            }
        }
        self.fabric.groups.sort_by_key(|group| group.id);
    }

    /// The `rate` and `payload_bytes` of a flow or a group.
    fn payload(&mut self, rate: &Option<Word>, bytes: &Option<Number>) -> (Option<DataRate>, u16) {
        let rate = rate.as_ref().and_then(|word| self.resolve(word, |_, it| DataRate::parse(it)));
        let bytes = self.number_in("payload_bytes", bytes.as_ref(), 1..=MOST_PAYLOAD_BYTES.into());
        (rate, bytes.map_or(MOST_PAYLOAD_BYTES, |bytes| bytes as u16))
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
            let (rate, payload_bytes) = self.payload(&table.rate, &table.payload_bytes);
            self.fabric.flows.push(Flow {
                rate,
                payload_bytes,
                from,
                to,
                load: table.load.as_ref().map_or(1.0, |load| load.value),
            });
        }
        // The bits of numbers above zero are in the order of the numbers.
        self.fabric
            .flows
            .sort_by_key(|it| (it.from, it.to, it.load.to_bits(), it.rate, it.payload_bytes));
    }
}
