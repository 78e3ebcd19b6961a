//! The devices and ports that are not as described, and the host's paths to the switches.

use super::Judge;
use super::flaw::listed;
use crate::device::Condition;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device};
use crate::live::Gap;
use crate::snapshot::Snapshot;
use crate::snapshot::forward::Loss;
use crate::tables::Action;

/// The hop count that a response starts with (RapidIO 4.1 Part 3, §2.5).
const RESPONSE_HOPS: usize = 0xff;

impl Snapshot {
    pub(in crate::snapshot) fn lacks(&self, device: Device) -> bool {
        self.inventory.gaps.get(&device) == Some(&Gap::Absent)
    }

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
                Ok(action @ Action::Forward(port)) => match self.exit(channel, action, port) {
                    Ok(next) => next,
                    Err(_) => return false,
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
        let mut unread = Vec::new();
        for (&device, &gap) in &inventory.gaps {
            let name = fabric.name(device);
            if gap == Gap::Unread {
                unread.push(name);
                continue;
            }
            // Whether a switch is missed shows in the pairs.
            let is_problem = !fabric.node(device).optional && !fabric.is_switch(device);
            self.audit.report(
                is_problem,
                Diagnostic::error("missing", format!("`{name}` is absent")).help(
                    "check its power and its link; `optional = true` allows for an empty slot",
                ),
            );
        }
        for (&endpoint, &id) in &inventory.ids {
            let [has, wanted] = [id, fabric.id(endpoint)].map(|id| fabric.width.show(id));
            let cause = format!("`{}` has ID {has}, not {wanted}", fabric.name(endpoint));
            self.audit.report(
                true,
                Diagnostic::error("wrong-id", cause).help("`rioroute apply` sets IDs"),
            );
        }
        for &endpoint in &inventory.cannot_send {
            let cause =
                format!("`{}` cannot send: its Master Enable is clear", fabric.name(endpoint));
            self.audit
                .report(true, Diagnostic::error("mute", cause).help("`rioroute apply` sets it"));
        }
        for (&end, &condition) in &inventory.ports {
            let far = fabric.channel_from(end.device, end.port).map(|it| fabric.head(it).device);
            let is_miswired = condition == Condition::Miswired;
            if is_miswired || !far.is_some_and(|it| self.snapshot.lacks(it)) {
                let cause = self.snapshot.explain(Loss::Barred(end, condition), "");
                let fault = Diagnostic::error(if is_miswired { "cabling" } else { "port" }, cause);
                self.audit.report(is_miswired, fault.help("`rioroute verify` says more"));
            }
        }
        let has_open_masks = |&it: &Device| {
            let (chip, image) =
                (&self.snapshot.chips[it.index()], &self.snapshot.images[it.index()]);
            chip.has_associations()
                && image.defaults.associations.is_none()
                && !image.cells.is_empty()
        };
        let partly: Vec<&str> =
            fabric.switches().filter(has_open_masks).map(|it| fabric.name(it)).collect();
        let gaps = [
            (
                unread,
                "not read, so not audited",
                "without --read-only, entries are borrowed to reach them",
            ),
            (
                partly,
                "unassigned IDs are not audited at",
                "too many masks have ports to ask each about every ID",
            ),
        ];
        for (names, what, why) in gaps.into_iter().filter(|it| !it.0.is_empty()) {
            let cause = format!("{what}: {}", listed(&names));
            self.audit.report(false, Diagnostic::warning("incomplete", cause).note(why));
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
                    .help("route the host's ID at every input on the way; `rioroute apply` does"));
            } else if !self.reached.contains(&switch) {
                self.audit.hidden_switches.push(name.to_owned());
            }
        }
    }
}
