//! Unassigned 16-bit IDs that a chip cannot drop, as they share an entry with assigned ones.

use std::collections::BTreeSet;

use super::{Chip, Image, Setting, Value};
use crate::fabric::Port;

impl Chip {
    /// Whether some input looks up two domains in the same table of low bytes.
    pub(super) fn shares_tables(&self, image: &Image) -> bool {
        let domains =
            image.cells.range(Setting::Domain(0)..=Setting::Domain(u8::MAX)).map(|(_, cell)| cell);
        let pointers = |input| {
            domains
                .clone()
                .filter_map(move |cell| cell.get(input).filter(|it| matches!(it, Value::Table(_))))
        };
        self.linked.iter().any(|input| {
            pointers(input).count() > pointers(input).collect::<BTreeSet<Value>>().len()
        })
    }

    /// An unassigned ID that reaches an endpoint, as it shares an assigned one's entry.
    pub fn stray_id(&self, image: &Image) -> Option<u16> {
        if self.holds_any_unicast() {
            return None;
        }
        let is_open = |&high: &u8| {
            image.get(Setting::LocalDomain, self.first_input()) == Some(Value::Domain(high))
                || image
                    .cells
                    .get(Setting::Domain(high))
                    .is_some_and(|it| it.common != Some(self.driver.blank_entry()))
        };
        (0..=u8::MAX).filter(is_open).find_map(|high| self.stray_in(image, high))
    }

    /// As `stray_id`, for one that gets through only because the chip may take domain 0 to be
    /// local. No choice of routes prevents that.
    pub fn stray_in_domain_zero(&self, image: &Image) -> Option<u16> {
        let may_stray = self.facts.domain_zero_may_be_local && !self.holds_any_unicast();
        may_stray.then(|| self.stray_in(image, 0))?
    }

    fn stray_in(&self, image: &Image, high: u8) -> Option<u16> {
        let is_delivered = |input: Port, id: u16| {
            let outputs = self.lookup(image, input, id).map(|it| it.action.outputs());
            outputs.is_ok_and(|outputs| !outputs.intersection(self.edge).is_empty())
        };
        let ids = (0..=u8::MAX).map(|low| u16::from_be_bytes([high, low]));
        let mut ids = ids.filter(|id| !self.edge.is_empty() && !self.is_assigned(*id)).peekable();
        let first = *ids.peek()?;
        // Where the domain is routed whole, one of its IDs stands for all.
        let may_deliver = |&input: &Port| {
            matches!(self.entry_for(image, input, first), Ok(Setting::Entry(_)))
                || is_delivered(input, first)
        };
        let inputs: Vec<Port> = self.linked.iter().filter(may_deliver).collect();
        inputs.first()?;
        ids.find(|&id| inputs.iter().any(|&input| is_delivered(input, id)))
    }
}
