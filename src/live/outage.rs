//! Which parts of a fabric are missing, when any fault is an error, and why a link does not work.

use super::Session;
use super::damage::Damage;
use super::observed::Probe;
use crate::device::Condition;
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::plan::Goal;

impl Session<'_, '_> {
    /// The parts that are missing. That is an error unless they are optional or spare.
    pub(super) fn excusable_outage(&self, described: &Goal<'_>) -> Result<Damage> {
        let fabric = self.nav.fabric();
        let first = fabric.host_channel();
        if !self.observed.is_up(first) && !fabric.node(fabric.head(first).device).optional {
            return Err(self.fault_of_first_link());
        }
        let gaps: Vec<Device> = self.observed.inventory().gaps.into_keys().collect();
        let (mut outage, mut warnings) = (described.outage.clone(), Vec::new());
        for &device in gaps.iter().filter(|&&it| !described.outage.lacks(it)) {
            if !fabric.node(device).optional && !self.is_spare_switch(described, device) {
                continue;
            }
            outage.add_device(fabric, device);
            // A slot whose link has trained is not empty.
            let is_faulty =
                |&it: &Channel| self.observed.has_trained(it) && !described.outage.cuts(it);
            if let Some(link) = fabric.outputs(device).find(is_faulty) {
                return Err(self.fault_of(link));
            }
            let cause = format!("`{}` is absent, and is skipped", fabric.name(device));
            warnings.push(Diagnostic::warning("absent", cause).help("this is no fault, as the part is optional; once it is fitted, `rioroute apply` sets it up"));
        }
        for link in fabric.links() {
            let ends = [fabric.tail(link).device, fabric.head(link).device];
            let works = self.observed.is_up(link)
                && self.observed.silence(link).is_none()
                && ends.iter().all(|end| gaps.binary_search(end).is_err());
            if works || outage.cuts(link) || !self.observed.is_seen(link) {
                continue;
            }
            if !self.is_spare_link(described, link) || self.observed.has_trained(link) {
                return Err(self.fault_of(link));
            }
            outage.add_link(link);
            warnings.push(unused_link_is_down(fabric, link));
        }
        match gaps.into_iter().find(|&it| described.manages(it) && !outage.lacks(it)) {
            Some(device) => Err(behind_absent_part(fabric, device).into_verdict()),
            None => Ok(Damage { warnings, ..Damage::excusing(outage) }),
        }
    }

    /// A link that the goal takes for working, and that has since turned out not to.
    pub(super) fn newly_dead_link(&self, goal: &Goal<'_>) -> Option<Channel> {
        let is_dead = |&link: &Channel| {
            matches!(self.observed.probe(link), Probe::Silent(_) | Probe::Miswired(_))
                && self.observed.ends(link).count() == 2
                && !goal.outage.cuts(link)
        };
        goal.fabric.links().find(is_dead)
    }

    /// Why the link that the host sends by does not work, and which other ways in there are.
    pub(super) fn fault_of_first_link(&self) -> Error {
        let fabric = self.nav.fabric();
        let first = fabric.host_channel();
        let is_other_way = |&it: &Channel| it != first && self.observed.has_trained(it);
        let advice = match fabric.outputs(fabric.host).find(is_other_way) {
            Some(other) => format!(
                "`{0}` has a link, so `--host {0}` with a target that sends by that port can bring up the rest",
                fabric.channel_name(other)
            ),
            None if fabric.hosts.len() > 1 => {
                "another host of the fabric may be able to bring up the rest; run there with --host"
                    .to_owned()
            }
            None => return self.fault_of(first),
        };
        self.fault_of(first).map_first(|fault| fault.note(advice))
    }

    /// Why a link does not lead to its device.
    pub(super) fn fault_of(&self, link: Channel) -> Error {
        let fabric = self.nav.fabric();
        let barred =
            self.observed.ends(link).find_map(|(end, state)| Some((end, state.obstacle()?)));
        match (self.observed.probe(link), barred) {
            (Probe::Miswired(error), _) => return error.clone(),
            (Probe::Silent(error), _) if !error.is_lost_access() => return error.clone(),
            (Probe::Silent(error), None) => return self.explain_silence(link, error.clone()),
            _ => {}
        }
        let end = barred.map_or(fabric.tail(link), |(end, _)| end);
        let peer = if end == fabric.tail(link) { fabric.head(link) } else { fabric.tail(link) };
        let (name, peer, port) = (fabric.name(end.device), fabric.name(peer.device), end.port);
        let obstacle = barred.map_or("cannot be used", |(_, obstacle)| obstacle.predicate());
        let cause = format!("port {port} of `{name}`, which leads to `{peer}`, {obstacle}");
        let fault = match barred {
            Some((_, Condition::ErrorStopped | Condition::PortError)) => {
                Diagnostic::error("link-stopped", cause)
                    .note("a link stops when one end restarts, and its ackIDs are out of step")
                    .help("`rioroute apply --repair` brings the link back to work")
            }
            _ if self.options.allow_degraded => Diagnostic::error("link-down", cause).help(
                "check the link, or use --wait if it is slow to train; `optional = true` allows for an empty slot",
            ),
            _ => Diagnostic::error("link-down", cause).help(format!(
                "check the link, or use --wait; `optional = true` allows for an empty slot, and `--avoid {name}:{port}` for a dead link"
            )),
        };
        fault.into_device_error()
    }

    fn explain_silence(&self, link: Channel, error: Error) -> Error {
        let fabric = self.nav.fabric();
        let [from, to] = [link, link.reverse()].map(|it| fabric.channel_name(it));
        let is_lost = |it: Device| !fabric.is_switch(it) && self.observed.device(it).is_none();
        error.map_first(|mut fault| {
            fault = fault.note(format!("the link from `{from}` to `{to}` is up, but nothing answers over it"));
            if is_lost(fabric.tail(link).device) || is_lost(fabric.head(link).device) {
                fault = fault.note("every ID was tried but those whose entries running traffic needs; --allow-transient tries them too");
            }
            fault.help("check the power and the description; `rioroute apply --repair` mends a link that is stopped at its far end")
        })
    }
}

/// The fault of a device that has to be there, but that only an absent optional part leads to.
pub(super) fn behind_absent_part(fabric: &Fabric, device: Device) -> Diagnostic {
    let name = fabric.name(device);
    Diagnostic::error("needed", format!("`{name}` is not optional, but lies behind an absent part"))
        .at(fabric.declaration(device), "")
        .help("put that part back, or give this device `optional = true` too")
}

pub(super) fn unused_link_is_down(fabric: &Fabric, link: Channel) -> Diagnostic {
    let name = fabric.channel_name(link);
    Diagnostic::warning("link-down", format!("the link at `{name}` is down; no route uses it")).help("no traffic is lost, but the fabric has less redundancy; mend the link, or list it under `shut` in the fabric file")
}
