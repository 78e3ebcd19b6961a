//! Sorting the switches that do not answer, and the links that do not work, into empty slots and faults.

use super::Board;
use crate::chip::Network;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Channel, Device, Outage, Part};
use crate::live::apply::routes_worth_keeping;
use crate::live::damage::Damage;
use crate::live::faults::{CHECK_LINK, absent_warning, port_in_words, unused_link_is_down};
use crate::plan::Goal;
use crate::scheme::{Admissible, Routes};

impl<'f> Board<'f, '_> {
    /// Whether a device shows no sign of being there. A switch does not acknowledge its address, and
    /// no link to the device has trained.
    pub fn is_absent(&self, device: Device) -> bool {
        let fabric = self.fabric;
        let is_dark = |link: Channel| match self.port(link.reverse()) {
            Some(_) => !self.has_trained(link),
            None => fabric.is_switch(device) || self.is_unacknowledged(fabric.head(link).device),
        };
        (!fabric.is_switch(device) || self.is_unacknowledged(device))
            && fabric.outputs(device).all(is_dark)
    }

    /// What the options leave out, and the optional devices that are absent.
    pub fn empty_slots(&self, described: &Goal<'_>) -> Outage {
        let fabric = self.fabric;
        let empty = fabric.devices().filter(|&it| fabric.node(it).optional && self.is_absent(it));
        described.outage.clone().with(fabric, empty.map(Part::Device))
    }

    pub(super) fn damage(&self, described: &Goal<'_>) -> Damage {
        let (fabric, mut damage) = (self.fabric, Damage::excusing(self.empty_slots(described)));
        for device in fabric.devices().filter(|&it| !described.outage.lacks(it)) {
            let name = fabric.name(device);
            if damage.excused.lacks(device) {
                damage.warnings.push(absent_warning(name, true));
            } else if let Some(silence) = self.silence(device) {
                damage.outage.add_device(fabric, device);
                damage.dead_parts.push(name.to_owned());
                damage.faults.extend(silence.diagnostics().iter().cloned());
            }
        }
        for link in fabric.links().filter(|&link| self.is_dead(link)) {
            if !damage.outage.cuts(link) {
                self.add_dead_link(described, link, &mut damage);
            }
        }
        if damage.outage != described.outage {
            let whole = damage.outage.clone().with_all_but_largest_part(fabric);
            let is_cut_off = |&it: &Device| whole.lacks(it) && !damage.outage.lacks(it);
            let cut_off = Vec::from_iter(fabric.devices().filter(is_cut_off));
            // With another fault, this only follows from it.
            if damage.faults.is_empty() && !cut_off.is_empty() {
                let cause = format!(
                    "an absent optional part cuts these devices off: {}",
                    fabric.some_names(&cut_off)
                );
                damage.faults.push(Diagnostic::error("needed", cause).help("put that part back"));
                damage.dead_parts.extend(cut_off.iter().map(|&it| fabric.name(it).to_owned()));
            }
            damage.outage = whole;
        }
        damage
    }

    fn add_dead_link(&self, described: &Goal<'_>, link: Channel, damage: &mut Damage) {
        let fabric = self.fabric;
        let is_unused = self.options.idle_parts_may_be_down && !described.links_in_use[link.link()];
        if is_unused && !self.has_trained(link) {
            damage.excused.add_link(link);
            damage.outage.add_link(link);
            return damage.warnings.push(unused_link_is_down(fabric, link));
        }
        let stopped = [link, link.reverse()]
            .into_iter()
            .find_map(|it| Some((it, self.port(it)?.obstacle()?)));
        let Some((channel, obstacle)) = stopped else {
            let name = fabric.channel_name(link);
            let cause = format!(
                "the link at `{name}` has trained, but the ackIDs of its ends are out of step"
            );
            let remedy = "reset the devices at both ends, and run this again; with a host, `rioroute apply --repair` mends it";
            damage.outage.add_link(link);
            damage.dead_parts.push(name);
            return damage.faults.push(Diagnostic::error("link-stopped", cause).help(remedy));
        };
        let (peer, cause) =
            (fabric.head(channel).device, port_in_words(fabric, channel, obstacle.predicate()));
        let mut fault = Diagnostic::error("link-down", cause).help(CHECK_LINK);
        // The switches are often set up before the endpoints have booted.
        if !fabric.is_switch(peer) && !fabric.endpoint(peer).forwards && self.is_absent(peer) {
            fault = fault.note(format!(
                "`{}` keeps its routes, as it may still be booting",
                fabric.name(peer)
            ));
            if let Err(at) = damage.late.binary_search(&peer) {
                damage.late.insert(at, peer);
            }
        } else {
            damage.outage.add_link(link);
        }
        damage.dead_parts.push(fabric.channel_name(channel));
        damage.faults.push(fault);
    }

    pub(super) fn require_allowed(&self, damage: &Damage) -> Result<()> {
        match self.options.allow_degraded {
            true => Ok(()),
            false => Error::unless_empty(ErrorKind::Device, damage.faults.clone()),
        }
    }

    /// The planned routes and their goal. Those that need the outage go round it, by the detours
    /// that the switches hold already if there are any.
    pub fn goal_despite(
        &self,
        planned: &Admissible<'f>,
        outage: Outage,
    ) -> Result<(Routes, Goal<'f>)> {
        let held = (!planned.works_despite(&outage)).then(|| {
            routes_worth_keeping(self.network(), planned, &outage, &|it| self.was_ours(it))
        });
        Goal::around(planned, held.as_ref(), &self.options.plan, outage, self.chips.clone(), &[])
    }

    pub(super) fn network(&self) -> Network<'_> {
        Network { fabric: self.fabric, chips: &self.chips, images: &self.images }
    }
}
