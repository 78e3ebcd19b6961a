//! Placing a copy of its card in each slot.

use std::collections::{HashMap, HashSet};

use super::devices::{in_natural_order, is_usable_name};
use super::{Assembler, ExpandedSize};
use crate::error::{Diagnostic, suggest};
use crate::fabric::description::{CardTable, ConnectorEntry, SlotEntry};
use crate::fabric::pattern::PATTERN_CHARACTERS;
use crate::fabric::slots::slot_in;
use crate::fabric::{Description, Number, Word};

impl Assembler {
    /// Moves what the slots hold into the description's own lists, and gives their connectors.
    /// The result is measured against the limits before any of it is made.
    pub(super) fn expand(&mut self, description: &mut Description) -> Vec<ConnectorEntry> {
        let cards = std::mem::take(&mut description.cards);
        let slots = std::mem::take(&mut description.slots);
        cards.iter().for_each(|card| self.check_card(card));
        let by_name = cards_by_name(&cards);
        let sizes = Vec::from_iter(cards.iter().map(ExpandedSize::of_card));
        let mut size = ExpandedSize::outside_slots(description);
        let mut filled = Vec::new();
        for (name, slot) in in_natural_order(&slots, |slot| &slot.name) {
            self.check_slot(slot);
            let card = self.resolve(&slot.card, |_, word| {
                let card = by_name.get(word).or_else(|| by_name.get(&word.to_lowercase()));
                card.copied().ok_or_else(|| unknown_card(word, &cards))
            });
            if let Some(card) = card {
                size.add_slot(name, &sizes[card]);
                filled.push((slot, &cards[card]));
            }
        }
        self.faults.extend(size.excesses(&self.fabric.source.name));
        let mut connectors = Vec::new();
        if self.faults.is_empty() {
            for (slot, card) in filled {
                let placing = Placing { slot, index: self.slot_names.len() as u32 };
                placing.add_devices(card, description);
                placing.add_links(card, description, &mut connectors);
                placing.add_traffic(card, description);
                self.slot_names.push(slot.name.clone());
            }
        }
        connectors
    }

    fn check_card(&mut self, card: &CardTable) {
        if card.switches.is_empty() && card.endpoints.is_empty() {
            let fault =
                Diagnostic::error("empty-card", format!("card `{}` has no device", card.name));
            self.report(card.name.place(), fault.help("give it `switches` or `endpoints`"));
        }
        let switches = card.switches.iter().map(|switch| &switch.name);
        for name in switches.chain(card.endpoints.iter().map(|endpoint| &endpoint.name)) {
            if slot_in(&format!("slot.{name}")).is_none() {
                let cause = "the name of a device on a card cannot be empty or a plain number";
                let fault = Diagnostic::error("bad-name", cause);
                self.report(name.place(), fault.help("put a letter in it, as in `d0`"));
            }
        }
        card.connectors.iter().for_each(|connector| self.check_name(&connector.name));
    }

    fn check_slot(&mut self, slot: &SlotEntry) {
        let name = &slot.name.value;
        if is_usable_name(name) && (name.contains('.') || name.contains(PATTERN_CHARACTERS)) {
            let fault = Diagnostic::error("bad-name", format!("`{name}` cannot name a slot"));
            self.report(slot.name.place(), fault.help("use a name with no `.`, `*`, `?` or `[`"));
        }
        self.check_name(&slot.name);
        self.number_in("base_id", slot.base_id.as_ref(), 0..=u16::MAX.into());
        self.number_in("base_tag", slot.base_tag.as_ref(), 0..=u32::MAX);
        self.number_in("base_i2c_bus", slot.base_i2c_bus.as_ref(), 0..=u16::MAX.into());
        self.number_in("base_i2c_address", slot.base_i2c_address.as_ref(), 0..=0x7f);
    }

    /// A name has to stand for either a slot or a device.
    pub(super) fn refuse_slots_named_as_devices(&mut self) {
        for slot in self.slot_names.clone() {
            if let Some(device) = self.fabric.find(&slot.value) {
                let cause = format!("`{slot}` is both a slot and a device");
                let fault = Diagnostic::error("duplicate-name", cause).help("rename one of them");
                self.report_repeat(self.fabric.node(device).place.clone(), slot.place(), fault);
            }
        }
    }

    pub(super) fn add_connectors(&mut self, connectors: Vec<ConnectorEntry>) {
        for ConnectorEntry { name, port } in connectors {
            if let Some(end) = self.existing_port(&port) {
                self.fabric.connectors.add(name.value, end);
            }
        }
    }
}

/// Places in `cards`, by the name as it is written and by the name in lower case.
fn cards_by_name(cards: &[CardTable]) -> HashMap<String, usize> {
    let mut places = HashMap::new();
    for (place, card) in cards.iter().enumerate() {
        places.entry(card.name.value.to_lowercase()).or_insert(place);
        places.insert(card.name.value.clone(), place);
    }
    places
}

fn unknown_card(name: &str, cards: &[CardTable]) -> Diagnostic {
    let known = cards.iter().map(|card| card.name.value.as_str());
    Diagnostic::error("unknown-card", format!("no card is named `{name}`")).help(suggest(
        name,
        known,
        &format!("describe it in a table [cards.{name}]"),
    ))
}

/// The copying of a card into one slot.
struct Placing<'a> {
    slot: &'a SlotEntry,
    /// The slot's place in `Assembler::slot_names`.
    index: u32,
}

impl Placing<'_> {
    fn add_devices(&self, card: &CardTable, description: &mut Description) {
        for mut switch in card.switches.iter().cloned() {
            self.qualify(&mut switch.name);
            self.add_base(&mut switch.tag, &self.slot.base_tag);
            self.add_base(&mut switch.i2c_bus, &self.slot.base_i2c_bus);
            self.add_base(&mut switch.i2c_address, &self.slot.base_i2c_address);
            switch.optional |= self.slot.optional;
            self.mark([&mut switch.model].into_iter().chain(&mut switch.tables));
            let numbers = [&mut switch.ports, &mut switch.lp_serial, &mut switch.register_map];
            numbers.into_iter().flatten().for_each(|number| number.set_slot(self.index));
            description.switches.push(switch);
        }
        let ids = card.endpoints.iter().flat_map(|it| it.id.iter().chain(&it.more_ids));
        let group_ids = card.multicast.iter().map(|group| &group.id);
        let taken: HashSet<i64> = ids.chain(group_ids).map(|id| id.value).collect();
        let mut free_ids = (0..).filter(|id| !taken.contains(id));
        for (name, endpoint) in in_natural_order(&card.endpoints, |it| &it.name) {
            let mut endpoint = endpoint.clone();
            if endpoint.id.is_none() && self.slot.base_id.is_some() {
                endpoint.id = free_ids.next().map(|id| name.clone().map(|_| id));
                endpoint.id_is_chosen = true;
            }
            self.qualify(&mut endpoint.name);
            self.add_base(endpoint.id.iter_mut().chain(&mut endpoint.more_ids), &self.slot.base_id);
            self.add_base(&mut endpoint.tag, &self.slot.base_tag);
            endpoint.optional |= self.slot.optional;
            self.mark(endpoint.model.iter_mut().chain(&mut endpoint.kind));
            let numbers =
                [&mut endpoint.ports, &mut endpoint.lp_serial, &mut endpoint.register_map];
            numbers.into_iter().flatten().for_each(|number| number.set_slot(self.index));
            endpoint.cost.iter_mut().for_each(|cost| cost.set_slot(self.index));
            description.endpoints.push(endpoint);
        }
    }

    fn add_links(
        &self,
        card: &CardTable,
        description: &mut Description,
        connectors: &mut Vec<ConnectorEntry>,
    ) {
        for mut link in card.links.iter().cloned() {
            link.words.set_slot(self.index);
            let words = &mut link.words.value;
            if words.len() == 2 {
                words.extend(card.link_rate.clone());
            }
            words.iter_mut().take(2).for_each(|end| self.qualify(end));
            self.mark(words);
            description.links.push(link);
        }
        for mut end in card.shut.iter().cloned() {
            self.qualify(&mut end);
            description.shut.push(end);
        }
        for mut connector in card.connectors.iter().cloned() {
            connector.name.value = format!("{}:{}", self.slot.name, connector.name);
            self.qualify(&mut connector.port);
            connectors.push(connector);
        }
    }

    fn add_traffic(&self, card: &CardTable, description: &mut Description) {
        for mut group in card.multicast.iter().cloned() {
            self.add_base([&mut group.id], &self.slot.base_id);
            for names in [&mut group.from, &mut group.to] {
                names.set_slot(self.index);
                names.value.iter_mut().for_each(|name| self.qualify(name));
            }
            group.name.iter_mut().for_each(|name| self.qualify(name));
            self.mark(&mut group.rate);
            group.payload_bytes.iter_mut().for_each(|bytes| bytes.set_slot(self.index));
            description.multicast.push(group);
        }
        for mut flow in card.flows.iter().cloned() {
            self.qualify(&mut flow.from);
            self.qualify(&mut flow.to);
            self.mark(&mut flow.rate);
            flow.load.iter_mut().for_each(|load| load.set_slot(self.index));
            self.mark(&mut flow.kind);
            let numbers = [
                &mut flow.payload_bytes,
                &mut flow.priority,
                &mut flow.latency_budget_ns,
                &mut flow.pdu_bytes,
                &mut flow.class,
                &mut flow.weight,
            ];
            numbers.into_iter().flatten().for_each(|number| number.set_slot(self.index));
            description.flows.push(flow);
        }
    }

    /// Puts the slot's name before a word that starts with the name of a device.
    fn qualify(&self, word: &mut Word) {
        word.value = format!("{}.{}", self.slot.name, word.value.trim());
        word.set_slot(self.index);
    }

    /// Lets a fault in these words name the slot.
    fn mark<'w>(&self, words: impl IntoIterator<Item = &'w mut Word>) {
        words.into_iter().for_each(|word| word.set_slot(self.index));
    }

    /// A negative number is left as it is, to be refused as it would be outside a card.
    fn add_base<'n>(
        &self,
        numbers: impl IntoIterator<Item = &'n mut Number>,
        base: &Option<Number>,
    ) {
        for number in numbers {
            if let (Some(base), 0..) = (base, number.value) {
                number.value = number.value.saturating_add(base.value);
            }
            number.set_slot(self.index);
        }
    }
}
