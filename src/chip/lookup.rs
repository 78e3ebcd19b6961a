//! What a switch does with a packet, by its registers; and how to make it do something else.

use std::collections::BTreeMap;

use super::{Chip, Image, Setting, Value};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::tables::Action;

/// A limited flat table has entries for the IDs below this (Tsi578 user manual, p. 38).
pub(crate) const FLAT_IDS: u16 = 0x200;

/// What a switch does with one packet, and which settings say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    /// A value that the chip gives no meaning counts as a drop.
    pub action: Action,
    /// The setting that the ID selects.
    pub entry: Setting,
    /// The setting with the last word: the same one, the default port, a mask or the filter.
    pub decider: Setting,
}

/// An answer, or else a setting that it depends on and that the image does not know.
pub(crate) type Known<T> = Result<T, Setting>;

pub(super) fn known(image: &Image, setting: Setting, input: Port) -> Known<Value> {
    image.get(setting, input).ok_or(setting)
}

/// The usual lookup. An 8-bit ID uses the first table. A 16-bit ID uses its domain's entry, or the
/// table of low bytes that this entry names.
pub(super) fn entry_by_domain(chip: &Chip, image: &Image, input: Port, id: u16) -> Known<Setting> {
    let [high, low] = id.to_be_bytes();
    if chip.width == IdWidth::Dev8 {
        return Ok(Setting::Entry(low.into()));
    }
    Ok(match known(image, Setting::Domain(high), input)? {
        Value::Table(table) => Setting::Entry(u16::from_be_bytes([table, low])),
        _ => Setting::Domain(high),
    })
}

/// The one of two `readings` that forwards. If both do it is the rival, since a domain's entry
/// forwards only if it was set on purpose.
fn onward((own, rival): (Decision, Option<Decision>)) -> Decision {
    rival.filter(|rival| rival.action != Action::Drop).unwrap_or(own)
}

impl Chip {
    /// What the switch does with a packet. If that depends on how a CPS Gen2 treats domain 0, which
    /// the sources leave open, it gives the worse case: an assigned ID is lost, and any other goes on.
    pub fn lookup(&self, image: &Image, input: Port, id: u16) -> Known<Decision> {
        Ok(match self.readings(image, input, id)? {
            (own, Some(rival)) if self.is_assigned(id) => Decision {
                action: Action::Drop,
                ..if own.action == Action::Drop { own } else { rival }
            },
            readings => onward(readings),
        })
    }

    /// As `lookup`, but a packet that may go on does, whatever its ID.
    pub fn lookup_onward(&self, image: &Image, input: Port, id: u16) -> Known<Decision> {
        self.readings(image, input, id).map(onward)
    }

    /// Whether the fate of a packet depends on how the chip treats domain 0.
    pub fn is_in_dispute(&self, image: &Image, input: Port, id: u16) -> bool {
        self.may_be_disputed(id) && matches!(self.readings(image, input, id), Ok((_, Some(_))))
    }

    fn may_be_disputed(&self, id: u16) -> bool {
        self.facts.domain_zero_may_be_local && self.width == IdWidth::Dev16 && id <= 0xff
    }

    /// The decision of the ID's own entry, and that of the `rival_entry` if it differs.
    fn readings(&self, image: &Image, input: Port, id: u16) -> Known<(Decision, Option<Decision>)> {
        if let Some(setting) = self.claim(image, id)? {
            return Ok((self.decide(image, input, id, setting)?, None));
        }
        let rival = self.rival_entry(image, input, id)?;
        let own = self.decide(image, input, id, self.entry_for(image, input, id)?)?;
        let rival = rival.map(|entry| self.decide(image, input, id, entry)).transpose()?;
        Ok((own, rival.filter(|rival| rival.action != own.action)))
    }

    /// The entry that would decide instead of `entry_for`, if the chip turned out to have no special
    /// rule for domain 0.
    fn rival_entry(&self, image: &Image, input: Port, id: u16) -> Known<Option<Setting>> {
        let entry = Setting::Domain(0);
        let is_open = self.may_be_disputed(id)
            && known(image, Setting::LocalDomain, input)? != Value::Domain(0)
            && known(image, entry, input)? != Value::Table(0);
        Ok(is_open.then_some(entry))
    }

    fn decide(&self, image: &Image, input: Port, id: u16, entry: Setting) -> Known<Decision> {
        let get = |setting: Setting| known(image, setting, input);
        let (mut decider, mut value) = (entry, get(entry)?);
        if value == Value::Default {
            (decider, value) = (Setting::Default, get(Setting::Default)?);
        }
        let mut action = match (entry, value) {
            (Setting::GroupId(mask), _) | (_, Value::Mask(mask)) => {
                decider = Setting::Mask(mask);
                let mut ports = get(decider)?.ports().unwrap_or_default();
                // No source says what becomes of an ID in two such masks, so expect both.
                let end = if self.has_group_ids() { self.mask_count } else { 0 };
                for other in mask + 1..end {
                    if image.get(Setting::GroupId(other), input) == Some(Value::Id(id)) {
                        ports = ports.union(get(Setting::Mask(other))?.ports().unwrap_or_default());
                    }
                }
                let echoes = self.has_control(Setting::SelfMulticast)
                    && ports.contains(input)
                    && get(Setting::SelfMulticast)? == Value::On;
                Action::Replicate(if echoes { ports } else { ports.without(input) })
            }
            (_, Value::Port(port)) => Action::Forward(port),
            _ => Action::Drop,
        };
        if action != Action::Drop && self.has_control(Setting::Filter) {
            let allowed = get(Setting::Filter)?.ports().unwrap_or_default();
            if matches!(action, Action::Forward(port) if allowed.contains(port)) {
                return Ok(Decision { action, entry, decider });
            }
            let barred = action.outputs().without(input).minus(allowed);
            if !barred.is_empty() {
                let left = action.outputs().minus(barred);
                (decider, action) = (Setting::Filter, Action::Replicate(left));
            }
        }
        if matches!(action, Action::Replicate(ports) if ports.is_empty()) {
            action = Action::Drop;
        }
        Ok(Decision { action, entry, decider })
    }

    /// The settings that the lookup of an ID reads, as far as `image` knows them.
    pub fn settings_met(&self, image: &Image, input: Port, id: u16) -> Vec<Setting> {
        let mut met = Image::default();
        while let Err(setting) = self.lookup(&met, input, id) {
            let Some(value) = image.get(setting, input) else { break };
            met.set(setting, None, Some(value));
        }
        met.cells.settings().collect()
    }

    /// The multicast register, if any, that takes an ID before the route table sees it.
    fn claim(&self, image: &Image, id: u16) -> Known<Option<Setting>> {
        if self.has_associations() {
            let setting = Setting::Association(id);
            return Ok((known(image, setting, 0)? != Value::Off).then_some(setting));
        }
        for setting in self.group_id_settings() {
            if known(image, setting, 0)? == Value::Id(id) {
                return Ok(Some(setting));
            }
        }
        Ok(None)
    }

    /// The entry that an ID selects. `Setting::Default` stands for an ID that has no entry, and
    /// `Setting::Mode` for a mode in which the tables' place is unconfirmed.
    pub fn entry_for(&self, image: &Image, input: Port, id: u16) -> Known<Setting> {
        self.driver.entry_for(self, image, input, id)
    }

    /// The value of an entry that drops, as long as the default port does.
    pub fn blank_entry(&self) -> Value {
        self.driver.blank_entry()
    }

    /// False only if no lookup of `id` can depend on `setting`.
    pub fn may_use(&self, setting: Setting, id: u16) -> bool {
        match setting {
            Setting::Entry(own) if self.facts.has_entry_for_every_id => own == id,
            Setting::Entry(at) => at & 0xff == id & 0xff,
            Setting::Domain(high) => u16::from(high) == id >> 8,
            Setting::Association(own) => own == id,
            _ => true,
        }
    }

    /// The keys of `by_id` that `may_use` a setting.
    pub fn ids_that_may_use<T>(&self, setting: Setting, by_id: &BTreeMap<u16, T>) -> Vec<u16> {
        let candidates = match setting {
            Setting::Entry(id) if self.facts.has_entry_for_every_id => id..=id,
            Setting::Association(id) => id..=id,
            _ => 0..=u16::MAX,
        };
        by_id.range(candidates).map(|(&id, _)| id).filter(|&id| self.may_use(setting, id)).collect()
    }

    /// The linked inputs that are known to be in a flat mode which no document confirms.
    pub fn flat_inputs(&self, image: &Image) -> PortSet {
        self.linked.iter().filter(|&input| self.is_unconfirmed_flat(image, input)).collect()
    }

    fn is_unconfirmed_flat(&self, image: &Image, input: Port) -> bool {
        self.flat_mode_is_unconfirmed() && image.get(Setting::Mode, input) == Some(Value::Flat)
    }

    fn doubts_mode(&self, image: &Image, input: Port) -> bool {
        !self.trusts_flat && self.is_unconfirmed_flat(image, input)
    }

    /// The one port that `id` is sure to leave by.
    pub fn sure_exit(&self, image: &Image, input: Port, id: u16) -> Option<Port> {
        let (decision, None) = self.readings(image, input, id).ok()? else { return None };
        let may_drop = (decision.decider != decision.entry && self.default_entry_may_drop())
            || image.doubt.covers(decision.entry, input)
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
        if self.has_control(Setting::Filter) {
            let mut allowed = known(image, Setting::Filter, input)?.ports().unwrap_or_default();
            if !allowed.contains(output) {
                allowed.insert(output);
                return Ok(Some((Setting::Filter, Value::Ports(allowed))));
            }
        }
        let entry = self.entry_for(image, input, id)?;
        let needs_levels = entry == Setting::Mode
            || self.doubts_mode(image, input)
            || (entry == Setting::Default && !may_use_default && self.has_control(Setting::Mode));
        if needs_levels {
            return Ok(Some((Setting::Mode, Value::Hierarchical)));
        }
        let is_steered =
            known(image, entry, input)? == Value::Port(output) && !image.doubt.covers(entry, input);
        if !is_steered {
            return Ok(Some((entry, Value::Port(output))));
        }
        let Some(rival) = self.rival_entry(image, input, id)? else { return Ok(None) };
        // A domain that is routed whole stays so, as the table of low bytes would lose its other IDs.
        Ok(match known(image, rival, input)? {
            Value::Port(port) => (port != output).then_some((rival, Value::Port(output))),
            _ => Some((rival, Value::Table(0))),
        })
    }
}
