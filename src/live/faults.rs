//! The errors and warnings about links that do not work, and about parts that are absent.

use super::Session;
use super::observed::Probe;
use crate::device::Condition;
use crate::error::{Diagnostic, Error};
use crate::fabric::{Channel, Device, Fabric};

pub(crate) const REPAIR_LINK: &str = "`rioroute apply --repair` brings the link back to work";
pub(super) const CHECK_LINK: &str = "check the link and the rates at its ends, or use --wait if it is slow to train; `optional = true` allows for an empty slot";

impl Session<'_, '_> {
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
        let is_reversed = barred.is_some_and(|(end, _)| end != fabric.tail(link));
        let channel = if is_reversed { link.reverse() } else { link };
        let obstacle = barred.map_or("cannot be used", |(_, obstacle)| obstacle.predicate());
        let cause = port_in_words(fabric, channel, obstacle);
        let fault = match barred {
            Some((_, Condition::ErrorStopped | Condition::PortError)) => Diagnostic::error(
                "link-stopped",
                cause,
            )
            .note(
                "the usual cause is that one end has restarted, so that the ackIDs are out of step",
            )
            .help(REPAIR_LINK),
            _ if self.options.allow_degraded => {
                Diagnostic::error("link-down", cause).help(CHECK_LINK)
            }
            _ => Diagnostic::error("link-down", cause).help(format!(
                "{CHECK_LINK}, and `--avoid {}` for a dead link",
                fabric.channel_name(channel)
            )),
        };
        fault.into_device_error()
    }

    fn explain_silence(&self, link: Channel, error: Error) -> Error {
        let fabric = self.nav.fabric();
        let is_lost = |it: Device| !fabric.is_switch(it) && self.observed.device(it).is_none();
        error.map_first(|mut fault| {
            fault = fault.note(format!("{} is up, but nothing answers over it", link_in_words(fabric, link)));
            let has_lost_end = is_lost(fabric.tail(link).device) || is_lost(fabric.head(link).device);
            if has_lost_end && !self.options.plan.allow_transient {
                fault = fault.note("every ID was tried, except those whose entries running traffic needs; --allow-transient tries them too");
            }
            fault.help("check the power and the fabric file; `rioroute apply --repair` mends a link that is stopped at its far end")
        })
    }
}

/// ``the link from `sw0:4` to `sw1:0` ``
pub(super) fn link_in_words(fabric: &Fabric, channel: Channel) -> String {
    let [from, to] = [channel, channel.reverse()].map(|it| fabric.channel_name(it));
    format!("the link from `{from}` to `{to}`")
}

/// ``port 4 of `sw0`, which leads to `sw1`, `` and then `predicate`.
pub(super) fn port_in_words(fabric: &Fabric, channel: Channel, predicate: &str) -> String {
    let (end, peer) = (fabric.tail(channel), fabric.name(fabric.head(channel).device));
    format!(
        "port {} of `{}`, which leads to `{peer}`, {predicate}",
        end.port,
        fabric.name(end.device)
    )
}

/// The warning about a device or a card that may be absent, and is.
pub(crate) fn absent_warning(name: &str, is_optional: bool) -> Diagnostic {
    let reason = if is_optional { "the part is optional" } else { "no route uses the part" };
    Diagnostic::warning("absent", format!("`{name}` is absent, and is skipped")).help(format!(
        "this is no fault, as {reason}; once it is fitted, `rioroute apply` sets it up"
    ))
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
    unused_link_warning(format!("the link at `{name}` is down; no route uses it"))
}

/// The warning about a link that is down, and that no route uses.
pub(super) fn unused_link_warning(message: String) -> Diagnostic {
    Diagnostic::warning("link-down", message).help("no traffic is lost, but the fabric has less redundancy; mend the link, or list it under `shut` in the fabric file")
}
