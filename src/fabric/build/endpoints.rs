//! The keys that only an endpoint has.

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::{
    Description, Endpoint, EndpointEntry, EndpointModel, FORWARDING_PORTS, Port, Word,
};

/// Sums of costs stay far from overflow within these.
const COSTS: std::ops::RangeInclusive<f64> = 0.0..=1e15;

impl Assembler {
    pub(super) fn add_endpoint(&mut self, entry: &EndpointEntry) {
        let id = entry.id.as_ref().and_then(|id| self.claim_id(id));
        let mut more_ids = Vec::from_iter(entry.more_ids.iter().filter_map(|id| self.claim_id(id)));
        more_ids.sort_unstable();
        let ports = self.number_in("ports", entry.ports.as_ref(), 1..=255);
        let most_ports = if entry.forwards { FORWARDING_PORTS } else { Port::MAX };
        let ports = ports.map(|ports| ports as Port).or(entry.forwards.then_some(most_ports));
        self.endpoint_ports.push(ports.map(|ports| ports.min(most_ports)));
        self.fabric.has_forwarders |= entry.forwards;
        let model = entry.model.as_ref().and_then(|word| {
            self.resolve(word, |_, word| EndpointModel::parse(word, entry.identity))
        });
        let model_is_unknown = entry.model.is_some() && model.is_none();
        if entry.forwards && model != Some(EndpointModel::Keystone) && !model_is_unknown {
            let cause = format!("`{}` cannot forward packets, as it is not a KeyStone", entry.name);
            let fault = Diagnostic::error("cannot-forward", cause)
                .help("give it `model = \"keystone\"`, or remove `forwards`");
            self.report(entry.name.place(), fault);
        }
        if let Some(cost) = entry.cost.as_ref().filter(|cost| !COSTS.contains(&cost.value)) {
            let fault = Diagnostic::error("out-of-range", format!("`cost` cannot be {cost}"));
            self.report(cost.place(), fault.help("use a number from 0 to 1e15"));
        }
        let kind = entry.kind.as_ref().and_then(|word| self.kind(word));
        self.fabric.endpoints.push(Endpoint {
            id: id.unwrap_or_default(),
            id_is_given: id.is_some(),
            more_ids,
            configure: entry.configure.unwrap_or(true),
            identity: entry.identity,
            model,
            forwards: entry.forwards,
            kind,
            cost: entry.cost.as_ref().map_or(1.0, |cost| cost.value),
        });
    }

    /// These IDs shift when the card gains an endpoint, as any chosen ID may.
    pub(super) fn mark_ids_chosen_by_slots(&mut self, description: &Description) {
        for entry in description.endpoints.iter().filter(|entry| entry.id_is_chosen) {
            let index = self.fabric.endpoint_index(self.fabric.by_name[&entry.name.value]);
            self.fabric.endpoints[index].id_is_given = false;
        }
    }

    fn kind(&mut self, word: &Word) -> Option<String> {
        self.resolve(word, |_, kind| match kind.is_empty() || kind.contains(char::is_control) {
            true => {
                Err(Diagnostic::error("bad-kind", "`kind` is empty or holds a control character")
                    .help("write a word such as \"dsp\", or remove the key"))
            }
            false => Ok(kind.to_owned()),
        })
    }
}
