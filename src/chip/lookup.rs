//! What a switch does with a packet, by its registers; and how to make it do something else.

use std::collections::BTreeMap;

use super::{Chip, Image, Setting, Value};
use crate::fabric::{Family, IdWidth, Port, PortSet};
use crate::tables::Action;

/// A Tsi in flat mode has entries for the IDs below this (Tsi578 user manual, p. 38).
pub(super) const FLAT_IDS: u16 = 0x200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    /// A value that the chip gives no meaning counts as a drop.
    pub action: Action,
    /// The setting that the ID selects.
    pub entry: Setting,
    /// The setting with the last word: the same one, the default port, a mask or the filter.
    pub decider: Setting,
}

/// The error is a setting that the answer depends on, and that the image does not know.
type Known<T> = Result<T, Setting>;

fn known(image: &Image, setting: Setting, input: Port) -> Known<Value> {
    image.get(setting, input).ok_or(setting)
}

impl Chip {
    pub fn lookup(&self, image: &Image, input: Port, id: u16) -> Known<Decision> {
        let get = |setting: Setting| known(image, setting, input);
        let entry = match self.claim(image, id)? {
            Some(setting) => setting,
            None => self.entry_for(image, input, id)?,
        };
        let (mut decider, mut value) = (entry, get(entry)?);
        if value == Value::Default {
            (decider, value) = (Setting::Default, get(Setting::Default)?);
        }
        let mut action = match (entry, value) {
            (Setting::GroupId(mask), _) | (_, Value::Mask(mask)) => {
                decider = Setting::Mask(mask);
                let mut ports = get(decider)?.ports().unwrap_or_default();
                // No source says what a Tsi57x does with an ID in two masks, so expect both.
                for other in (mask + 1..self.mask_count).take_while(|_| self.is_tsi()) {
                    if image.get(Setting::GroupId(other), input) == Some(Value::Id(id)) {
                        ports = ports.union(get(Setting::Mask(other))?.ports().unwrap_or_default());
                    }
                }
                let echoes = self.family == Family::CpsGen2
                    && ports.contains(input)
                    && get(Setting::SelfMulticast)? == Value::On;
                Action::Replicate(if echoes { ports } else { ports.without(input) })
            }
            (_, Value::Port(port)) => Action::Forward(port),
            _ => Action::Drop,
        };
        if self.family == Family::Rxs && action != Action::Drop {
            let allowed = get(Setting::Filter)?.ports().unwrap_or_default();
            let barred = action.outputs().without(input).minus(allowed);
            if !barred.is_empty() {
                let left = action.outputs().minus(barred);
                (decider, action) = (Setting::Filter, Action::Replicate(left));
            }
        }
        let action = if action.outputs().is_empty() { Action::Drop } else { action };
        Ok(Decision { action, entry, decider })
    }

    /// The multicast register, if any, that takes an ID before the route table sees it.
    fn claim(&self, image: &Image, id: u16) -> Known<Option<Setting>> {
        if self.has_associations() {
            let setting = Setting::Association(id);
            return Ok((known(image, setting, 0)? != Value::Off).then_some(setting));
        }
        for setting in (0..self.mask_count).take_while(|_| self.is_tsi()).map(Setting::GroupId) {
            if known(image, setting, 0)? == Value::Id(id) {
                return Ok(Some(setting));
            }
        }
        Ok(None)
    }

    /// `Setting::Mode` stands for a mode in which the tables' place is unconfirmed.
    pub fn entry_for(&self, image: &Image, input: Port, id: u16) -> Known<Setting> {
        let get = |setting: Setting| known(image, setting, input);
        let ([high, low], is_wide) = (id.to_be_bytes(), self.width == IdWidth::Dev16);
        let in_table = |table: u8| Setting::Entry(u16::from_be_bytes([table, low]));
        let flat = if id < FLAT_IDS { Setting::Entry(id) } else { Setting::Default };
        match self.family {
            Family::GenericA => return Ok(Setting::Entry(id)),
            Family::Tsi568 => return Ok(flat),
            Family::Tsi57x if get(Setting::Mode)? == Value::Flat => return Ok(flat),
            Family::Tsi57x => {
                let is_local = get(Setting::LocalDomain)? == Value::Domain(high) || !is_wide;
                return Ok(if is_local { in_table(0) } else { Setting::Domain(high) });
            }
            Family::CpsGen2 if is_wide && get(Setting::LocalDomain)? == Value::Domain(high) => {
                return Ok(in_table(0));
            }
            Family::CpsGen1 => return Ok(in_table(0)),
            // Linux's `idt_gen3.c` routes 8-bit IDs through the same table in flat mode.
            Family::Rxs if get(Setting::Mode)? == Value::Flat && is_wide => {
                return Ok(Setting::Mode);
            }
            Family::GenericB if get(Setting::Mode)? == Value::Flat => return Ok(Setting::Mode),
            _ => {}
        }
        if !is_wide {
            return Ok(in_table(0));
        }
        Ok(match get(Setting::Domain(high))? {
            Value::Table(table) => in_table(table),
            _ => Setting::Domain(high),
        })
    }

    /// False only if no lookup of `id` can depend on `setting`.
    pub fn may_use(&self, setting: Setting, id: u16) -> bool {
        match setting {
            Setting::Entry(own) if self.family == Family::GenericA => own == id,
            Setting::Entry(at) => at & 0xff == id & 0xff,
            Setting::Domain(high) => u16::from(high) == id >> 8,
            Setting::Association(own) => own == id,
            _ => true,
        }
    }

    /// The keys of `by_id` that `may_use` a setting.
    pub fn ids_that_may_use<T>(&self, setting: Setting, by_id: &BTreeMap<u16, T>) -> Vec<u16> {
        let candidates = match setting {
            Setting::Entry(id) if self.family == Family::GenericA => id..=id,
            Setting::Association(id) => id..=id,
            _ => 0..=u16::MAX,
        };
        by_id.range(candidates).map(|(&id, _)| id).filter(|&id| self.may_use(setting, id)).collect()
    }

    /// The linked inputs of an RXS that are known to be in flat mode.
    pub fn flat_inputs(&self, image: &Image) -> PortSet {
        self.linked.iter().filter(|&input| self.is_flat_rxs(image, input)).collect()
    }

    fn is_flat_rxs(&self, image: &Image, input: Port) -> bool {
        self.family == Family::Rxs && image.get(Setting::Mode, input) == Some(Value::Flat)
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
    ) -> Known<Option<(Setting, Value)>> {
        if let Some(setting) = self.claim(image, id)? {
            return Ok(Some((setting, Value::Off)));
        }
        if self.family == Family::Rxs {
            let mut allowed = known(image, Setting::Filter, input)?.ports().unwrap_or_default();
            if !allowed.contains(output) {
                allowed.insert(output);
                return Ok(Some((Setting::Filter, Value::Ports(allowed))));
            }
        }
        let entry = self.entry_for(image, input, id)?;
        let needs_levels = entry == Setting::Mode
            || self.doubts_mode(image, input)
            || (entry == Setting::Default && !may_use_default && self.family == Family::Tsi57x);
        if needs_levels {
            return Ok(Some((Setting::Mode, Value::Hierarchical)));
        }
        let is_steered = known(image, entry, input)? == Value::Port(output);
        Ok((!is_steered).then_some((entry, Value::Port(output))))
    }
}
