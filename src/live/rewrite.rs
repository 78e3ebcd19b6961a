//! Rewriting settings that read correctly, but may not work. `chip/doubt.rs` says which, and why.

use super::Session;
use super::probe::Answer;
use crate::chip::{Image, Setting, Value};
use crate::error::Result;
use crate::fabric::{Channel, Device, Port, PortSet};
use crate::plan::{Change, Goal};
use crate::reach::Assignment;

/// From this many wrong entries on, an input's table is taken to have been lost in a port reset.
const WIDELY_WRONG: usize = 32;

/// The writes that go before a change, and those that go after it.
#[derive(Default)]
pub(super) struct Rewrites {
    pub before: Vec<Change>,
    pub after: Vec<Change>,
}

impl<'f> Session<'f, '_> {
    /// The inputs of a switch that rioroute is not known to have written.
    pub(super) fn unproven_inputs(&self, switch: Device) -> PortSet {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let is_new = |link: Channel| {
            self.may_write_link(link) && seen.is_up(link) && !seen.is_open_for_data(link)
        };
        let links = fabric.outputs(switch).filter(|&it| !seen.was_ours(switch) || is_new(it));
        links.map(|link| fabric.tail(link).port).collect()
    }

    /// As `Chip::doubt_entries`.
    pub(super) fn doubt_entries(&mut self, switch: Device, inputs: PortSet) -> bool {
        let chip = self.nav.chip(switch).clone();
        chip.doubt_entries(self.nav.image_mut(switch), inputs)
    }

    /// Asks by some IDs again, after writing whatever on the way may not be as it reads. If that
    /// helps, the tables on the way stay in doubt.
    pub(super) fn ask_after_rewriting(
        &mut self,
        channel: Channel,
        ids: &[u16],
    ) -> Result<Option<Answer<'f>>> {
        let fabric = self.nav.fabric();
        let Some(path) = self.nav.borrowed_path_over(channel) else { return Ok(None) };
        let (mut doubted, mut is_changed) = (Vec::new(), false);
        for &[input, output] in path.channels.array_windows() {
            let (switch, ports) =
                (fabric.head(input).device, [fabric.head(input), fabric.tail(output)]);
            let before = self.nav.image(switch).doubt.inputs;
            if self.may_write(switch) {
                is_changed |= self.clear_hidden_groups(switch)?;
                if self.doubt_entries(switch, ports.iter().map(|end| end.port).collect()) {
                    doubted.push((switch, before));
                }
            }
        }
        if doubted.is_empty() && !is_changed {
            return Ok(None);
        }
        for &id in ids {
            if let Some(answer) = self.ask_retracing(channel, id)? {
                return Ok(Some(answer));
            }
        }
        for (switch, before) in doubted {
            self.nav.image_mut(switch).doubt.inputs = before;
        }
        Ok(None)
    }

    /// Turns off the groups of a switch that is not in service, if they cannot be read. One of them
    /// may be taking our requests.
    fn clear_hidden_groups(&mut self, switch: Device) -> Result<bool> {
        let is_fresh = self.nav.hides_tag(switch)
            && !self.observed.was_ours(switch)
            && !self.carries_traffic();
        for mask in 0..if is_fresh { self.nav.chip(switch).mask_count } else { 0 } {
            let setting = Setting::GroupId(mask);
            self.nav.change(switch, Assignment { setting, copy: None, value: Value::Off })?;
        }
        Ok(is_fresh)
    }

    /// What has to be written to the switches in service besides the settings that differ. Their
    /// hidden settings are from here on taken to be as wanted.
    pub(super) fn rewrites(&mut self, goal: &Goal<'_>, loads: &[bool]) -> Rewrites {
        let mut rewrites = Rewrites::default();
        for switch in goal.fabric.switches() {
            let (chip, wanted) = (&goal.chips[switch.index()], &goal.images[switch.index()]);
            let is_changed =
                self.is_in_scope(switch) && goal.manages(switch) && !loads[switch.index()];
            if !is_changed || !chip.default_entry_may_drop() {
                continue;
            }
            chip.assume_hidden_settings(self.nav.image_mut(switch), wanted);
            for input in chip.linked.iter() {
                self.rewrite_entries(switch, wanted, input, &mut rewrites);
            }
            self.rewrite_shared_settings(switch, wanted, &mut rewrites);
        }
        rewrites
    }

    /// Adds the entries of one input that read as wanted, if its table is in doubt.
    fn rewrite_entries(
        &mut self,
        switch: Device,
        wanted: &Image,
        input: Port,
        rewrites: &mut Rewrites,
    ) {
        let (mut entries, now) =
            (self.nav.chip(switch).reachable_settings(wanted, input), self.nav.image(switch));
        entries.retain(|it| matches!(it, Setting::Entry(_) | Setting::Domain(_)));
        let (equal, wrong): (Vec<Setting>, Vec<Setting>) =
            entries.into_iter().partition(|&it| now.get(it, input) == wanted.get(it, input));
        if wrong.len() >= WIDELY_WRONG || has_lost_most_routes(now, wanted, input, &equal, &wrong) {
            self.doubt_entries(switch, PortSet::from_iter([input]));
        }
        let now = self.nav.image(switch);
        let is_placed = [Setting::Mode, Setting::LocalDomain]
            .iter()
            .all(|&it| wanted.get(it, input).is_none_or(|value| now.get(it, input) == Some(value)));
        for setting in equal.into_iter().filter(|&it| now.doubt.covers(it, input)) {
            let Some(value) = wanted.get(setting, input) else { continue };
            // A blank entry is made to use the default port only once that drops.
            let is_early = is_placed && matches!(value, Value::Port(_));
            let list = if is_early { &mut rewrites.before } else { &mut rewrites.after };
            list.push(Change::Write { switch, setting, copy: Some(input), value });
        }
    }

    /// Adds the default port and the groups, if they cannot be read or a port may have been reset.
    /// Each port has its own copy of them, and only port 0's is read (IDT's `tsi57x_ReadReg`).
    fn rewrite_shared_settings(&self, switch: Device, wanted: &Image, rewrites: &mut Rewrites) {
        let (chip, now) = (self.nav.chip(switch), self.nav.image(switch));
        let write = |(setting, value)| Change::Write { switch, setting, copy: None, value };
        if !chip.hides_shared_registers && now.doubt.inputs.is_empty() {
            rewrites.before.extend(masks_that_look_ready(now, wanted).into_iter().map(write));
            return;
        }
        let shared = wanted.cells.settings().filter(|&it| !chip.is_per_input(it));
        let mut values = Vec::from_iter(shared.filter_map(|it| Some((it, wanted.get(it, 0)?))));
        // No two registers may claim one ID, so those that claim none go first.
        values.sort_by_key(|&(_, value)| value != Value::Off);
        rewrites.after.splice(..0, values.into_iter().map(write));
    }
}

/// The masks that are about to be put to use, and already read as wanted. A port that was reset
/// while such a mask was idle has lost its copy, and nothing shows that any more.
fn masks_that_look_ready(now: &Image, wanted: &Image) -> Vec<(Setting, Value)> {
    let is_changed = |setting: Setting| now.get(setting, 0) != wanted.get(setting, 0);
    let ready = |setting: Setting| match (setting, wanted.get(setting, 0)?) {
        (Setting::GroupId(mask), Value::Id(_))
            if is_changed(setting) && !is_changed(Setting::Mask(mask)) =>
        {
            Some((Setting::Mask(mask), wanted.get(Setting::Mask(mask), 0)?))
        }
        _ => None,
    };
    wanted.cells.settings().filter_map(ready).collect()
}

/// Whether most of the entries that should name a port name none, and some do. A port reset may
/// leave them so.
fn has_lost_most_routes(
    now: &Image,
    wanted: &Image,
    input: Port,
    equal: &[Setting],
    wrong: &[Setting],
) -> bool {
    let is_route =
        |image: &Image, it: Setting| matches!(image.get(it, input), Some(Value::Port(_)));
    let kept = equal.iter().filter(|&&it| is_route(wanted, it)).count();
    let lost = wrong.iter().filter(|&&it| is_route(wanted, it) && !is_route(now, it)).count();
    kept > 0 && lost > kept
}
