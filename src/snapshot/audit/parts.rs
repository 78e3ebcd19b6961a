//! The devices and ports that are not as described or were not read, and the host's paths to the switches.

use std::cell::LazyCell;

use super::Judge;
use super::flaw::quoted;
use crate::device::Condition;
use crate::error::Diagnostic;
use crate::fabric::Channel;
use crate::live::REPAIR_LINK;
use crate::scheme::channel_loads;
use crate::snapshot::forward::Loss;
use crate::snapshot::{Snapshot, has_failed};
use crate::tables::Action;

/// The hop count that a response starts with (RapidIO 4.1 Part 3, §2.5).
const RESPONSE_HOPS: usize = 0xff;

impl Snapshot {
    /// Whether a maintenance response that starts on `first` reaches the host, as far as is known.
    fn may_return(&self, first: Channel) -> bool {
        let (fabric, mut channel) = (&self.fabric, first);
        let id = self.inventory.ids.get(&fabric.host).copied().unwrap_or(fabric.id(fabric.host));
        for _ in 0..=RESPONSE_HOPS {
            let ends = [fabric.tail(channel), fabric.head(channel)];
            let mut conditions = ends.iter().filter_map(|end| self.inventory.ports.get(end));
            if !conditions.all(|it| it.passes_maintenance()) || self.lacks(ends[1].device) {
                return false;
            } else if !fabric.is_switch(ends[1].device) {
                return ends[1].device == fabric.host;
            }
            channel = match self.decide(channel, id) {
                Ok(Action::Forward(port)) => match self.exit(channel, port) {
                    Ok(next) if next != channel.reverse() => next,
                    _ => return false,
                },
                other => return matches!(other, Err(Loss::Unknown(_))),
            };
        }
        false
    }
}

impl Judge<'_> {
    pub(super) fn check_parts(&mut self) {
        let (fabric, inventory) = (&self.snapshot.fabric, &self.snapshot.inventory);
        for device in fabric.devices().filter(|&it| self.snapshot.lacks(it)) {
            // An absent switch is a problem only through the pairs that need it, unless an endpoint
            // behind it is absent too.
            let hides_slot = fabric
                .outputs(device)
                .map(|it| fabric.head(it).device)
                .any(|it| !fabric.is_switch(it) && self.snapshot.lacks(it));
            let is_problem =
                self.snapshot.is_missing(device) && (hides_slot || !fabric.is_switch(device));
            self.audit.report(
                is_problem,
                Diagnostic::error("missing", format!("`{}` is absent", fabric.name(device))).help(
                    "check its power and its link; `optional = true` allows for an empty slot",
                ),
            );
        }
        for (&endpoint, &id) in &inventory.ids {
            let [has, wanted] = [id, fabric.id(endpoint)].map(|id| fabric.width.show(id));
            let cause =
                format!("`{}` has the ID {has}, but should have {wanted}", fabric.name(endpoint));
            self.audit.report(
                true,
                Diagnostic::error("wrong-id", cause).help("`rioroute apply` gives it its ID"),
            );
        }
        for &endpoint in &inventory.cannot_send {
            let cause =
                format!("`{}` cannot send: its Master Enable is clear", fabric.name(endpoint));
            self.audit
                .report(true, Diagnostic::error("mute", cause).help("`rioroute apply` sets it"));
        }
        self.check_ports();
    }

    fn check_ports(&mut self) {
        let (snapshot, fabric) = (self.snapshot, &self.snapshot.fabric);
        let routes = self.routes;
        let loads = LazyCell::new(|| routes.map(|routes| channel_loads(fabric, routes)));
        let is_needed = |link: Channel| {
            loads.as_ref().is_none_or(|it| it[link.index()] + it[link.reverse().index()] > 0)
        };
        for (end, condition, cause) in snapshot.port_faults() {
            let link = fabric.channel_from(end.device, end.port);
            let far = link.map(|it| fabric.head(it).device);
            let hides_device = far.is_some_and(|it| snapshot.inventory.gaps.contains_key(&it));
            if condition == Condition::Down && hides_device {
                continue;
            }
            // Given routes may have been chosen to do without the link.
            let has_failed = has_failed(condition) && (hides_device || self.routes.is_none());
            // The link of a locked-out port has trained, so the slot behind it is not empty.
            let shuts_out_device =
                condition == Condition::LockedOut && hides_device && link.is_some_and(is_needed);
            let is_miswired = condition == Condition::Miswired;
            let remedy = match condition {
                Condition::ErrorStopped | Condition::PortError => REPAIR_LINK,
                Condition::Miswired => "move the cable, or correct the fabric file",
                _ if shuts_out_device => {
                    "a device is plugged in behind it; `rioroute apply` opens the port"
                }
                _ => {
                    "this is a fault unless the link is meant to be out of use; `rioroute status` names the cause"
                }
            };
            let fault = Diagnostic::error(if is_miswired { "cabling" } else { "port" }, cause);
            self.audit.report(is_miswired || has_failed || shuts_out_device, fault.help(remedy));
        }
    }

    /// What was not read is a problem, since nothing shows that it is sound.
    pub(super) fn report_unknowns(&mut self) {
        let (snapshot, fabric) = (self.snapshot, &self.snapshot.fabric);
        let mut problems = snapshot.unread_settings();
        let unread = fabric.devices().filter(|&it| snapshot.is_unread(it));
        let unread: Vec<&str> = unread.map(|it| fabric.name(it)).collect();
        let incomplete = |cause: &str, remedy| Diagnostic::error("incomplete", cause).help(remedy);
        if snapshot.has_no_tables() {
            problems.push(incomplete("no switch was read", "check the host's link"));
        } else if !unread.is_empty() {
            problems.push(incomplete(
                &format!("these devices were not read, so they were not audited: {}", quoted(&unread)),
                "mend the links that lead there, or leave out --read-only so that entries can be borrowed",
            ));
        } else if self.has_unknowns && problems.is_empty() {
            problems.push(incomplete(
                "packets cross inputs whose tables the snapshot does not hold",
                "dump the hardware again, with this fabric file",
            ));
        }
        problems.into_iter().for_each(|it| self.audit.report(true, it));
        if !self.may_drop.is_empty() {
            let names: Vec<&str> = self.may_drop.iter().map(|&it| fabric.name(it)).collect();
            let cause = format!("packets rely on the default port of {}", quoted(&names));
            let note = "on a Tsi57x, an entry that drops by inverted parity reads the same as one that uses the default port";
            self.audit.report(false, Diagnostic::warning("parity-drop", cause).note(note).help("this is a fault only if those packets do not arrive; `rioroute apply` gives each of them an entry"));
        }
    }

    /// Checks that each switch's responses can reach the host. A request can borrow the all-ones
    /// ID, but the response needs the host's own entries.
    pub(super) fn check_host_paths(&mut self) {
        let (snapshot, fabric) = (self.snapshot, &self.snapshot.fabric);
        for switch in fabric.switches().filter(|&it| !snapshot.lacks(it)) {
            let name = fabric.name(switch);
            if !fabric.outputs(switch).any(|first| snapshot.may_return(first)) {
                let cause = format!("no maintenance response of `{name}` can reach the host");
                self.audit.report(true, Diagnostic::error("host-path", cause)
                    .note("a switch answers by the port that the request came in on, and the others forward that by the host's ID")
                    .help("`rioroute apply` routes the host's ID at every input on the way"));
            } else if !self.reached.contains(&switch) {
                self.audit.hidden_switches.push(name.to_owned());
            }
        }
    }
}
