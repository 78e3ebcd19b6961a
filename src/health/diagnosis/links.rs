//! The causes that concern one link: it is down, stopped, silent, closed or slow.

use super::{Cause, Examiner, Remedy, device_names};
use crate::device::Condition;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric, LinkRate, Outage, Part};
use crate::health::{Crossing, Health, LinkState};

impl Examiner<'_, '_> {
    pub(super) fn examine_links(&mut self) {
        let (fabric, health) = (self.fabric, self.health);
        let mut silent_endpoints = Vec::new();
        for link in fabric.links() {
            let mut channels = [link, link.reverse()].into_iter();
            let silent = channels.find(|it| health.crossings[it.index()] == Crossing::Silent);
            match (health.port_state(link), silent) {
                _ if self.explained.cuts(link) => {}
                (LinkState::Down, _) => self.blame_dead_link(link),
                (LinkState::Error, _) => self.blame_stopped_link(link),
                _ if self.blame_closed_port(link) => {}
                (_, Some(channel)) => match fabric.head(channel).device {
                    it if fabric.is_switch(it)
                        || health.device(it).is_some()
                        || health.has_tried_other_ids =>
                    {
                        self.blame_silent_link(channel)
                    }
                    it if silent_endpoints.contains(&it) => {}
                    it => silent_endpoints.push(it),
                },
                _ => {}
            }
        }
        self.blame_silent_endpoints(&silent_endpoints);
    }

    pub(super) fn blame_dead_link(&mut self, link: Channel) {
        let (fabric, health) = (self.fabric, self.health);
        let message = format!("the link {} is down", fabric.link_name(link));
        let mut cause = match health.ends(link).find(|(_, port)| port.is(Condition::Disabled)) {
            Some((end, _)) => Cause::new("link-down", Remedy::Apply, message)
                .detail(format!("Software has disabled the port {}.", fabric.channel_name(end))),
            None => Cause::new("link-down", Remedy::ByHand, message)
                .detail("Check the cable or the connector, and the power at both ends."),
        };
        if link.link() == fabric.host_channel().link() {
            let other =
                fabric.outputs(fabric.host).find(|&it| health.port_state(it) == LinkState::Up);
            cause = cause.detail(match other.map(|it| fabric.channel_name(it)) {
                Some(port) => {
                    format!("The host sends its requests over this link. Add `--host {port}` to use its other port.")
                }
                None => "The host sends its requests over this link, so nothing else could be read.".to_owned(),
            });
        } else if health.ends(link).count() == 1 {
            let lost = Outage::of(fabric, [Part::Link(link)]).with_what_is_cut_off(fabric);
            let lost: Vec<Device> = fabric.devices().filter(|&it| lost.lacks(it)).collect();
            if !lost.is_empty() {
                let names = device_names(fabric, &lost);
                cause = cause
                    .detail(format!("It is the only way to {names}, which may be dead or pulled."));
            }
        }
        self.blame(cause, &[], &[link]);
    }

    fn blame_stopped_link(&mut self, link: Channel) {
        let (fabric, health) = (self.fabric, self.health);
        let mut obstacles =
            health.ends(link).filter_map(|(end, port)| Some((end, port.obstacle()?)));
        let Some((end, obstacle)) = obstacles.next() else { return };
        let (name, far) = (fabric.link_name(link), fabric.head(end).device);
        let evidence = format!("The port {} {}.", fabric.channel_name(end), obstacle.predicate());
        let cause = match obstacle {
            Condition::LockedOut => {
                Cause::new("locked-out", Remedy::Apply, format!("the link {name} is locked out"))
            }
            Condition::PortError if health.device(far).is_none() => {
                let message = format!(
                    "the link {name} is out of step: {} may have rebooted",
                    fabric.name(far)
                );
                Cause::new("link-stopped", Remedy::Repair, message)
            }
            _ if health.ends(link).any(|(_, port)| port.has_failed()) => {
                let message =
                    format!("the link {name} went down and came back, but is still stopped");
                Cause::new("link-stopped", Remedy::Repair, message)
                    .detail("Its cable was pulled for a moment, or one of its ends has rebooted.")
            }
            _ => Cause::new(
                "link-stopped",
                Remedy::Repair,
                format!("the link {name} has stopped after an error"),
            ),
        };
        self.blame(cause.detail(evidence), &[], &[link]);
    }

    /// Returns whether a port of the link is not enabled.
    fn blame_closed_port(&mut self, link: Channel) -> bool {
        let mut ends = self.health.ends(link);
        let Some((end, condition)) = ends.find_map(|(end, port)| Some((end, port.condition()?)))
        else {
            return false;
        };
        let name = self.fabric.link_name(link);
        let evidence =
            format!("The port {} {}.", self.fabric.channel_name(end), condition.predicate());
        let cause = Cause::new("closed", Remedy::Apply, format!("the link {name} is not enabled"))
            .detail(evidence);
        match condition {
            Condition::MaintenanceOff => self.causes.push(cause.about(self.fabric, &[], &[link])),
            _ => self.blame(cause, &[], &[link]),
        }
        true
    }

    fn blame_silent_link(&mut self, channel: Channel) {
        let (fabric, far) = (self.fabric, self.fabric.head(channel).device);
        let message = format!(
            "the link {} is up, but {} does not answer over it",
            fabric.link_name(channel),
            fabric.name(far)
        );
        let cause = Cause::new("silent", Remedy::Repair, message)
            .detail("Its far end may be stopped or locked out, or the cable may lead elsewhere.");
        self.blame(cause, &[], &[channel]);
    }

    /// Many endpoints answer only to the ID that they hold, which a reset takes away.
    fn blame_silent_endpoints(&mut self, endpoints: &[Device]) {
        let (fabric, names) = (self.fabric, device_names(self.fabric, endpoints));
        let message = match endpoints {
            [] => return,
            &[one] => {
                let id = fabric.width.show(fabric.id(one));
                format!(
                    "{names} was reset or replaced: its link is up, but it does not answer to its ID {id}"
                )
            }
            _ => format!(
                "{names} were reset, or their cables are swapped: they do not answer to their IDs"
            ),
        };
        let cause = Cause::new("silent", Remedy::Repair, message)
            .detail("`rioroute verify` also tries other IDs, so it can tell the two causes apart.");
        self.blame(cause, endpoints, &[]);
    }
}

/// Whether the chips at both ends of a link can run at a rate at all.
fn is_possible(fabric: &Fabric, link: Channel, rate: LinkRate) -> bool {
    let switches =
        [fabric.tail(link), fabric.head(link)].into_iter().filter(|it| fabric.is_switch(it.device));
    let mut limits = switches.filter_map(|it| fabric.switch(it.device).model.facts().lanes);
    limits.all(|it| it.speeds.contains(&rate.megabaud) && it.widths.contains(&rate.lanes))
}

/// The links that have trained below their described rate. Where a chip cannot have that rate, the
/// fault is in the fabric file, and gives only a warning.
pub(in crate::health) fn slow_links(health: &Health<'_>) -> (Vec<Cause>, Vec<Diagnostic>) {
    let fabric = health.fabric;
    let (mut causes, mut impossible) = (Vec::new(), Vec::new());
    for link in fabric.links().filter(|&it| !health.left_out.cuts(it)) {
        let (Some(rate), Some(lanes)) = (fabric.rate(link), health.lanes(link)) else { continue };
        let megabaud = health.speeds[link.link()].unwrap_or(rate.megabaud);
        let (name, found) = (fabric.link_name(link), LinkRate { lanes, megabaud });
        let cause = if lanes >= rate.lanes && megabaud >= rate.megabaud {
            continue;
        } else if lanes < rate.lanes
            && is_possible(fabric, link, LinkRate { lanes: rate.lanes, megabaud })
        {
            Cause::new("narrow", Remedy::None, format!("the link {name} has fallen back from {}x to {lanes}x", rate.lanes))
                .detail("A lane has failed to train, or a port is set to fewer lanes. Check the cable or the connector.")
        } else if is_possible(fabric, link, rate) {
            Cause::new(
                "slow",
                Remedy::None,
                format!("the link {name} runs at {found}, but should run at {rate}"),
            )
            .detail("Check the lane speed that the boards at both ends are set to.")
        } else {
            impossible.push(format!(
                "the link {name} runs at {found}, and its chips cannot run at {rate}"
            ));
            continue;
        };
        let share = 100 * found.megabits_per_second() / rate.megabits_per_second();
        let cause = cause.detail(format!("It carries {share}% of the described {rate}."));
        causes.push(cause.about(fabric, &[], &[link]));
    }
    let warning = impossible.first().map(|first| {
        Diagnostic::warning("link-rate", first)
            .help("this is no fault of the hardware; correct the rate in the fabric file, as `rioroute check` says")
    });
    (causes, Vec::from_iter(warning))
}
