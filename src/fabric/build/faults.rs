//! Collecting the faults of a description, each with the lines that show it.

use super::Assembler;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::placed::Place;
use crate::limits;

/// A fault in a line of a card. Every slot with that card is likely to have it, so it is shown once.
pub(super) struct CardFault {
    start: usize,
    code: &'static str,
    /// Its place in `Assembler::faults`.
    index: usize,
    other_slots: Vec<String>,
}

impl Assembler {
    /// Finding a fault's line and suggestion reads the whole input, so that stops somewhere.
    pub(super) fn has_enough_faults(&self) -> bool {
        self.faults.len() + self.repeated_faults >= limits::FAULTS_SHOWN
    }

    pub(super) fn report(&mut self, place: Place, fault: Diagnostic) {
        if self.has_enough_faults() || self.is_shown_for_another_slot(&place, &fault) {
            return;
        }
        let label = self.in_slot(&place);
        let fault = fault.at(self.fabric.source.excerpt(place.span.clone()), label.trim_start());
        self.faults.push(self.at_slot(fault, &place));
    }

    pub(super) fn report_repeat(&mut self, one: Place, other: Place, fault: Diagnostic) {
        let order = |place: &Place| (place.slot, place.span.start);
        let (first, again) = if order(&one) < order(&other) { (one, other) } else { (other, one) };
        let is_within_card = first.slot == again.slot;
        if self.has_enough_faults()
            || is_within_card && self.is_shown_for_another_slot(&again, &fault)
        {
            return;
        }
        let line = |place: &Place| self.fabric.source.excerpt(place.span.clone());
        let fault = fault
            .at(line(&again), format!("used again{}", self.in_slot(&again)))
            .at(line(&first), format!("first used here{}", self.in_slot(&first)));
        self.faults.push(self.at_slot(fault, &again));
    }

    /// Later stages would only report the consequences of an earlier fault.
    pub(super) fn stop_at_faults(&mut self) -> Result<()> {
        for CardFault { index, other_slots, .. } in std::mem::take(&mut self.card_faults) {
            if !other_slots.is_empty() {
                let note = format!("this line is also at fault in {}", other_slots.join(", "));
                self.faults[index] = self.faults[index].clone().note(note);
            }
        }
        self.faults.sort_by_key(Diagnostic::line);
        if self.has_enough_faults() {
            self.faults.push(
                Diagnostic::warning("limit", "stopped looking for more faults")
                    .help("correct those above, and run the command again"),
            );
        }
        Error::unless_empty(ErrorKind::Input, std::mem::take(&mut self.faults))
    }

    /// If it is not, the caller must add the fault next.
    fn is_shown_for_another_slot(&mut self, place: &Place, fault: &Diagnostic) -> bool {
        let Some(slot) = place.slot else { return false };
        let (start, code) = (place.span.start, fault.code());
        let Some(shown) =
            self.card_faults.iter_mut().find(|it| (it.start, it.code) == (start, code))
        else {
            let index = self.faults.len();
            self.card_faults.push(CardFault { start, code, index, other_slots: Vec::new() });
            return false;
        };
        let slot = format!("slot `{}`", self.slot_names[slot as usize]);
        if !shown.other_slots.contains(&slot) {
            shown.other_slots.push(slot);
        }
        self.repeated_faults += 1;
        true
    }

    fn in_slot(&self, place: &Place) -> String {
        let name = place.slot.map(|slot| &self.slot_names[slot as usize]);
        name.map(|name| format!(" in slot `{name}`")).unwrap_or_default()
    }

    fn at_slot(&self, fault: Diagnostic, place: &Place) -> Diagnostic {
        let line = |slot: u32| self.fabric.source.excerpt(self.slot_names[slot as usize].span());
        fault.at(place.slot.map(line), "the card is placed here")
    }
}
