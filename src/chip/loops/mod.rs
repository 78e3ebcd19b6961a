//! Keeping every ID from circling.
//!
//! With 16-bit IDs one switch can send a packet on by its high byte, and another back by its low
//! byte. Routes cannot wait for each other in a cycle, so every loop has a turn that no route
//! takes. Where that input has a table of its own, the entry becomes a drop. Where the inputs are
//! to share one, the switches on the loop first try to divide their tables differently.

mod scan;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use self::scan::Stop;
use self::walk::Walk;
use super::lookup::Decision;
use super::sharing::TableChoices;
use super::{Chip, Image, Lookup, Setting};
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, End, Fabric, Port};
use crate::tables::{Need, Tables};

/// A packet that never arrives, and is never dropped.
pub(super) struct Circling {
    id: u16,
    /// The channels before the loop.
    approach: Vec<Channel>,
    cycle: Vec<Channel>,
}

struct LoopBreaker<'a> {
    tables: &'a Tables<'a>,
    chips: &'a [Chip],
    lookups: &'a [Option<Lookup>],
    images: &'a mut [Image],
    /// By switch.
    choices: Vec<TableChoices>,
    /// For the switches that have been on a loop: why each input needs each entry.
    needs: BTreeMap<Device, BTreeMap<(Port, Setting), Need>>,
    walk: Walk,
    /// The channels at which the last walk stopped because a low byte is looked at.
    low_byte_inputs: Vec<Channel>,
    /// Whether a switch with `tables = "shared"` may get a drop at one input, as the last resort.
    may_differ_by_input: bool,
}

/// Changes the images, which carry `tables`, so that no packet circles in them.
pub(super) fn break_loops(
    tables: &Tables<'_>,
    chips: &[Chip],
    lookups: &[Option<Lookup>],
    images: &mut [Image],
) -> Result<(), Circling> {
    // No two IDs then share an entry, so every packet follows a route or is dropped.
    if chips.iter().all(Chip::holds_any_unicast) {
        return Ok(());
    }
    let mut breaker = LoopBreaker {
        tables,
        chips,
        lookups,
        images,
        choices: vec![TableChoices::new(); chips.len()],
        needs: BTreeMap::new(),
        walk: Walk::new(tables.fabric.channel_count()),
        low_byte_inputs: Vec::new(),
        may_differ_by_input: false,
    };
    // Each round settles one more choice for good, so this ends.
    while let Err(circling) = breaker.scan() {
        if !breaker.divide_anew(&circling)
            && std::mem::replace(&mut breaker.may_differ_by_input, true)
        {
            return Err(circling);
        }
    }
    Ok(())
}

impl LoopBreaker<'_> {
    fn decision(&self, input: Channel, id: u16) -> Option<Decision> {
        let End { device, port } = self.tables.fabric.head(input);
        self.chips.get(device.index())?.lookup_onward(&self.images[device.index()], port, id).ok()
    }

    /// The entry that an ID selects, if no other input shares it.
    fn own_entry(&self, input: Channel, id: u16, may_differ_by_input: bool) -> Option<Setting> {
        let (fabric, entry) = (self.tables.fabric, self.decision(input, id)?.entry);
        let switch = fabric.switch(fabric.head(input).device);
        // A generic switch that is said to have one table may really have only one.
        let facts = switch.model.facts();
        let has_hidden_tables = facts.has_per_port_tables && !facts.is_generic;
        let is_own = (switch.per_port_tables || may_differ_by_input && has_hidden_tables)
            && entry.is_route_entry();
        is_own.then_some(entry)
    }

    fn drop_at(&mut self, input: Channel, entry: Setting) {
        let End { device, port } = self.tables.fabric.head(input);
        let drop = self.chips[device.index()].blank_entry();
        self.images[device.index()].set(entry, Some(port), Some(drop));
    }

    /// Breaks a loop by a drop at an entry that nothing needs. Failing that, it takes one that only
    /// maintenance responses need, since entries can be borrowed for those.
    fn cut(&mut self, Circling { id, approach, cycle }: &Circling) -> bool {
        let (id, may_differ_by_input) = (*id, self.may_differ_by_input);
        let mut inputs = cycle.iter().rev().chain(approach.iter().rev());
        inputs.any(|&input| self.drop_if_unneeded(input, id, may_differ_by_input))
            || cycle.iter().any(|&it| self.drop_if(it, id, may_differ_by_input, Some(Need::Reply)))
    }

    fn drop_if_unneeded(&mut self, input: Channel, id: u16, may_differ_by_input: bool) -> bool {
        self.drop_if(input, id, may_differ_by_input, None)
    }

    /// Drops an ID at one input, if its entry there has exactly that `need`.
    fn drop_if(
        &mut self,
        input: Channel,
        id: u16,
        may_differ_by_input: bool,
        need: Option<Need>,
    ) -> bool {
        let Some(entry) = self.own_entry(input, id, may_differ_by_input) else { return false };
        let may_drop = self.need(input, entry) == need;
        if may_drop {
            self.drop_at(input, entry);
        }
        may_drop
    }

    /// The strongest reason for which an entry forwards at one input.
    fn need(&mut self, input: Channel, entry: Setting) -> Option<Need> {
        let End { device, port } = self.tables.fabric.head(input);
        let (chip, image) = (&self.chips[device.index()], &self.images[device.index()]);
        let needs = self.needs.entry(device).or_insert_with(|| {
            let mut needs = BTreeMap::new();
            for row in self.tables.rows_by_input(device) {
                for wanted in &row.entries {
                    let inputs = chip.linked.iter();
                    for port in inputs.filter(|&it| wanted.input.is_none_or(|own| own == it)) {
                        let Ok(found) = chip.lookup_onward(image, port, row.id) else { continue };
                        if !found.action.outputs().intersection(wanted.action.outputs()).is_empty()
                        {
                            let need = needs.entry((port, found.entry)).or_insert(wanted.need);
                            *need = wanted.need.min(*need);
                        }
                    }
                }
            }
            needs
        });
        needs.get(&(port, entry)).copied()
    }

    /// Gives a table of low bytes to the circling ID's domain, or takes it from that or from a
    /// domain with the same low byte, at one switch where that ends the loop.
    fn divide_anew(&mut self, circling: &Circling) -> bool {
        let (fabric, [high, low]) = (self.tables.fabric, circling.id.to_be_bytes());
        let alike = fabric.assigned_ids().map(u16::to_be_bytes).filter(|it| it[1] == low);
        let domains: BTreeSet<u8> = alike.map(|it| it[0]).chain([high]).collect();
        let mut inputs = circling.cycle.iter().chain(circling.approach.iter().rev());
        inputs.any(|&input| {
            domains.iter().any(|&domain| {
                let found = self.decision(input, u16::from_be_bytes([domain, low]));
                let has_table = found.is_some_and(|it| matches!(it.entry, Setting::Entry(_)));
                self.try_choice(fabric.head(input).device, (domain, !has_table), circling)
            })
        })
    }

    fn try_choice(&mut self, switch: Device, choice: (u8, bool), circling: &Circling) -> bool {
        let (at, mut choices) = (switch.index(), self.choices[switch.index()].clone());
        if choices.insert(choice.0, choice.1).is_some() {
            return false;
        }
        let (rows, lookup) = (self.tables.rows(switch), self.lookups.get(at).copied().flatten());
        let Ok(image) = self.chips[at].encode_keeping(&rows, lookup, &choices) else {
            return false;
        };
        let before = std::mem::replace(&mut self.images[at], image);
        self.needs.remove(&switch);
        let ends_loop = self.settle(circling.id, &[circling.start()], Stop::Nowhere).is_ok();
        if ends_loop {
            self.choices[at] = choices;
        } else {
            self.images[at] = before;
            self.needs.remove(&switch);
        }
        ends_loop
    }
}

impl Circling {
    fn start(&self) -> Channel {
        *self.approach.first().unwrap_or(&self.cycle[0])
    }

    /// `renumbering` is the remedy that changes the IDs.
    pub fn diagnostic(&self, fabric: &Fabric, renumbering: String) -> Diagnostic {
        let (from, id) = (fabric.channel_name(self.start()), fabric.width.show(self.id));
        let cause = format!("a packet from `{from}` to ID {id} would circle for ever");
        Diagnostic::error("stray-loop", cause)
            .at(fabric.declaration(fabric.head(self.cycle[0]).device), "")
            .note(format!("it goes round {}", fabric.show_cycle(&self.cycle)))
            .note("no entry on that way can be made to drop it, as each also serves an ID that has a route")
            .help(renumbering)
    }
}
