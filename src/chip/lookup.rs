//! What a switch does with a packet, by its registers; and how to make it do something else.

use std::collections::BTreeMap;

use super::{Chip, Image, Slot, Value};
use crate::fabric::{Family, IdWidth, Port, PortSet};
use crate::tables::Action;

/// A Tsi in flat mode has entries for the IDs below this (Tsi578 user manual, p. 38).
pub(super) const FLAT_IDS: u16 = 0x200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    /// A value that the chip gives no meaning counts as a drop.
    pub action: Action,
    /// The slot that the ID selects.
    pub entry: Slot,
    /// The slot with the last word: the same one, the default port, a mask or the filter.
    pub decider: Slot,
}

/// The error is a slot that the answer depends on, and that the image does not know.
type Known<T> = Result<T, Slot>;

fn known(image: &Image, slot: Slot, input: Port) -> Known<Value> {
    image.get(slot, input).ok_or(slot)
}

impl Chip {
    pub fn lookup(&self, image: &Image, input: Port, id: u16) -> Known<Decision> {
        let get = |slot: Slot| known(image, slot, input);
        let entry = match self.claim(image, id)? {
            Some(slot) => slot,
            None => self.entry_for(image, input, id)?,
        };
        let (mut decider, mut value) = (entry, get(entry)?);
        if value == Value::Default {
            (decider, value) = (Slot::Default, get(Slot::Default)?);
        }
        let mut action = match (entry, value) {
            (Slot::GroupId(mask), _) | (_, Value::Mask(mask)) => {
                decider = Slot::Mask(mask);
                let mut ports = get(decider)?.ports().unwrap_or_default();
                // No source says what a Tsi57x does with an ID in two masks, so expect both.
                for other in (mask + 1..self.mask_count).take_while(|_| self.is_tsi()) {
                    if image.get(Slot::GroupId(other), input) == Some(Value::Id(id)) {
                        ports = ports.union(get(Slot::Mask(other))?.ports().unwrap_or_default());
                    }
                }
                let echoes = self.family == Family::CpsGen2
                    && ports.contains(input)
                    && get(Slot::Echo)? == Value::On;
                Action::Replicate(if echoes { ports } else { ports.without(input) })
            }
            (_, Value::Port(port)) => Action::Forward(port),
            _ => Action::Drop,
        };
        if self.family == Family::Rxs && action != Action::Drop {
            let allowed = get(Slot::Filter)?.ports().unwrap_or_default();
            let barred = action.outputs().without(input).minus(allowed);
            if !barred.is_empty() {
                let left = action.outputs().minus(barred);
                (decider, action) = (Slot::Filter, Action::Replicate(left));
            }
        }
        let action = if action.outputs().is_empty() { Action::Drop } else { action };
        Ok(Decision { action, entry, decider })
    }

    /// The multicast register, if any, that takes an ID before the route table sees it.
    fn claim(&self, image: &Image, id: u16) -> Known<Option<Slot>> {
        if self.has_associations() {
            let slot = Slot::Association(id);
            return Ok((known(image, slot, 0)? != Value::Off).then_some(slot));
        }
        for slot in (0..self.mask_count).take_while(|_| self.is_tsi()).map(Slot::GroupId) {
            if known(image, slot, 0)? == Value::Id(id) {
                return Ok(Some(slot));
            }
        }
        Ok(None)
    }

    /// `Slot::Mode` stands for a mode in which the tables' place is unconfirmed.
    pub fn entry_for(&self, image: &Image, input: Port, id: u16) -> Known<Slot> {
        let get = |slot: Slot| known(image, slot, input);
        let ([high, low], is_wide) = (id.to_be_bytes(), self.width == IdWidth::Dev16);
        let in_table = |table: u8| Slot::Entry(u16::from_be_bytes([table, low]));
        let flat = if id < FLAT_IDS { Slot::Entry(id) } else { Slot::Default };
        match self.family {
            Family::GenericA => return Ok(Slot::Entry(id)),
            Family::Tsi568 => return Ok(flat),
            Family::Tsi57x if get(Slot::Mode)? == Value::Flat => return Ok(flat),
            Family::Tsi57x => {
                let is_local = get(Slot::Home)? == Value::Domain(high) || !is_wide;
                return Ok(if is_local { in_table(0) } else { Slot::Domain(high) });
            }
            Family::CpsGen2 if is_wide && get(Slot::Home)? == Value::Domain(high) => {
                return Ok(in_table(0));
            }
            Family::CpsGen1 => return Ok(in_table(0)),
            // Linux's `idt_gen3.c` routes 8-bit IDs through the same table in flat mode.
            Family::Rxs if get(Slot::Mode)? == Value::Flat && is_wide => return Ok(Slot::Mode),
            Family::GenericB if get(Slot::Mode)? == Value::Flat => return Ok(Slot::Mode),
            _ => {}
        }
        if !is_wide {
            return Ok(in_table(0));
        }
        Ok(match get(Slot::Domain(high))? {
            Value::Table(table) => in_table(table),
            _ => Slot::Domain(high),
        })
    }

    /// False only if no lookup of `id` can depend on `slot`.
    pub fn may_use(&self, slot: Slot, id: u16) -> bool {
        match slot {
            Slot::Entry(own) if self.family == Family::GenericA => own == id,
            Slot::Entry(at) => at & 0xff == id & 0xff,
            Slot::Domain(high) => u16::from(high) == id >> 8,
            Slot::Association(own) => own == id,
            _ => true,
        }
    }

    /// The keys of `by_id` that `may_use` a slot.
    pub fn ids_that_may_use<T>(&self, slot: Slot, by_id: &BTreeMap<u16, T>) -> Vec<u16> {
        let candidates = match slot {
            Slot::Entry(id) if self.family == Family::GenericA => id..=id,
            Slot::Association(id) => id..=id,
            _ => 0..=u16::MAX,
        };
        by_id.range(candidates).map(|(&id, _)| id).filter(|&id| self.may_use(slot, id)).collect()
    }

    /// The linked inputs of an RXS that are known to be in flat mode.
    pub fn flat_inputs(&self, image: &Image) -> PortSet {
        self.linked.iter().filter(|&input| self.is_flat_rxs(image, input)).collect()
    }

    fn is_flat_rxs(&self, image: &Image, input: Port) -> bool {
        self.family == Family::Rxs && image.get(Slot::Mode, input) == Some(Value::Flat)
    }

    fn doubts_mode(&self, image: &Image, input: Port) -> bool {
        !self.trusts_flat && self.is_flat_rxs(image, input)
    }

    /// The one port that `id` is sure to leave by. On a Tsi57x an entry that reads as "use the
    /// default port" may drop instead, by a parity bit that cannot be read.
    pub fn sure_exit(&self, image: &Image, input: Port, id: u16) -> Option<Port> {
        let decision = self.lookup(image, input, id).ok()?;
        let may_drop = (self.family == Family::Tsi57x && decision.decider != decision.entry)
            || self.doubts_mode(image, input);
        match decision.action {
            Action::Forward(port) if !may_drop && port != input => Some(port),
            _ => None,
        }
    }

    /// The next write towards sending `id` from `input` to `output`; none once it goes there.
    /// The default port serves all inputs, so it is used only if `may_use_default`.
    pub fn steer(
        &self,
        image: &Image,
        (input, output): (Port, Port),
        id: u16,
        may_use_default: bool,
    ) -> Known<Option<(Slot, Value)>> {
        if let Some(slot) = self.claim(image, id)? {
            return Ok(Some((slot, Value::Off)));
        }
        if self.family == Family::Rxs {
            let mut allowed = known(image, Slot::Filter, input)?.ports().unwrap_or_default();
            if !allowed.contains(output) {
                allowed.insert(output);
                return Ok(Some((Slot::Filter, Value::Ports(allowed))));
            }
        }
        let entry = self.entry_for(image, input, id)?;
        let needs_levels = entry == Slot::Mode
            || self.doubts_mode(image, input)
            || (entry == Slot::Default && !may_use_default && self.family == Family::Tsi57x);
        if needs_levels {
            return Ok(Some((Slot::Mode, Value::Hierarchical)));
        }
        let is_steered = known(image, entry, input)? == Value::Port(output);
        Ok((!is_steered).then_some((entry, Value::Port(output))))
    }
}
