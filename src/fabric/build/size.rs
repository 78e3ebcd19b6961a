//! How large a fabric is once its slots are filled, worked out without filling them.

use crate::error::Diagnostic;
use crate::fabric::description::CardTable;
use crate::fabric::{Description, Word};
use crate::limits;

/// What is counted, and the most that there may be of it.
const LIMITS: [(&str, usize); 8] = [
    ("switches", limits::SWITCHES),
    ("endpoints", limits::ENDPOINTS),
    ("links in its slots", limits::LINKS_IN_SLOTS),
    ("connectors in its slots", limits::LINKS_IN_SLOTS),
    ("groups and further IDs in its slots", 1 << 16),
    ("flows in its slots", limits::EXPANDED_FLOWS),
    ("names and other words in its slots", limits::EXPANDED_NAMES),
    ("bytes of text in its slots", limits::TOML_BYTES),
];
const WORDS: usize = 6;
const BYTES: usize = 7;

/// A count for each of `LIMITS`.
pub(super) struct ExpandedSize([u64; LIMITS.len()]);

impl ExpandedSize {
    /// The other counts of the file itself are bounded by the limits on its text.
    pub fn outside_slots(description: &Description) -> Self {
        let mut counts = [0; LIMITS.len()];
        counts[0] = description.switches.len() as u64;
        counts[1] = description.endpoints.len() as u64;
        Self(counts)
    }

    pub fn of_card(card: &CardTable) -> Self {
        let mut words: Vec<&Word> = card.shut.iter().collect();
        for switch in &card.switches {
            words.extend([&switch.name, &switch.model].into_iter().chain(&switch.tables));
        }
        for endpoint in &card.endpoints {
            words.extend([&endpoint.name].into_iter().chain(&endpoint.model).chain(&endpoint.kind));
        }
        for link in &card.links {
            words.extend(link.words.value.iter().chain(&card.link_rate));
        }
        for connector in &card.connectors {
            words.extend([&connector.name, &connector.port]);
        }
        for group in &card.multicast {
            words.extend(group.from.value.iter().chain(&group.to.value).chain(&group.rate));
            words.extend(&group.name);
        }
        for flow in &card.flows {
            words.extend([&flow.from, &flow.to].into_iter().chain(&flow.rate));
        }
        let more_ids: usize = card.endpoints.iter().map(|it| it.more_ids.len()).sum();
        Self([
            card.switches.len() as u64,
            card.endpoints.len() as u64,
            card.links.len() as u64,
            card.connectors.len() as u64,
            (card.multicast.len() + more_ids) as u64,
            card.flows.len() as u64,
            words.len() as u64,
            words.iter().map(|word| word.value.len() as u64).sum(),
        ])
    }

    pub fn add_slot(&mut self, name: &Word, card: &Self) {
        for (count, more) in self.0.iter_mut().zip(card.0) {
            *count = count.saturating_add(more);
        }
        // The slot's name and a dot go before each name of the card.
        let prefixes = card.0[WORDS] * (name.value.len() as u64 + 1);
        self.0[BYTES] = self.0[BYTES].saturating_add(prefixes);
    }

    /// A fault for each limit that the fabric of `file` exceeds.
    pub fn excesses(&self, file: &str) -> Vec<Diagnostic> {
        let exceeded = LIMITS.into_iter().zip(self.0).filter(|&((_, most), it)| it > most as u64);
        let fault = |((what, limit), count)| {
            Diagnostic::error("limit", format!("{file} has {count} {what}; the limit is {limit}"))
                .help("describe each fabric in a file of its own")
        };
        exceeded.map(fault).collect()
    }
}
