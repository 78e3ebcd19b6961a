//! The causes that concern a whole device or card: it is dead, was reset, or has rebooted.

use super::{Cause, Examiner, Remedy, Unit, units};
use crate::device::Condition;
use crate::fabric::{Channel, Device};
use crate::health::LinkState;
use crate::health::links::entrances;
use crate::text::listed;

impl Examiner<'_, '_> {
    /// A host that is not set up explains why nothing else has answered.
    pub(super) fn examine_host(&mut self) {
        let (fabric, health, host) = (self.fabric, self.health, self.fabric.host);
        let mut switches = fabric.switches().filter(|&it| health.device(it).is_some()).peekable();
        let sees_switches = switches.peek().is_some();
        if sees_switches && !health.is_tagged() && switches.all(|it| health.is_reset(it)) {
            let cause =
                Cause::new("not-set-up", Remedy::Apply, "the fabric has not been set up".into())
                    .detail(
                        "No device that answers has its tag, and no switch is marked as set up.",
                    );
            self.causes.push(cause);
            for device in fabric.devices().filter(|&it| health.device(it).is_some()) {
                self.explained.add_device(fabric, device);
                self.blocked.add_device(fabric, device);
            }
        } else if !sees_switches && health.is_reset(host) {
            let message =
                format!("the host {} was reset, or has not been set up", fabric.name(host));
            let cause = Cause::new("host", Remedy::Repair, message).detail(
                "It lacks its tag and cannot send requests, so nothing else could be read.",
            );
            self.blame(cause, &[host], &[]);
        }
    }

    pub(super) fn has_port_error(&self, link: Channel) -> bool {
        self.health.port_state(link) == LinkState::Error
            && self.health.ends(link).any(|(_, port)| port.is(Condition::PortError))
    }

    /// Whether a link has trained again, but a port still holds the failure that it latched when the
    /// link went down. Ports that `monitor` has armed do so.
    fn has_bounced(&self, link: Channel) -> bool {
        self.health.port_state(link) == LinkState::Error
            && self.health.ends(link).any(|(_, port)| port.has_failed())
    }

    /// Cards and devices that do not answer, and whose links all show the same fault.
    pub(super) fn examine_lost_units(&mut self) {
        let (fabric, health) = (self.fabric, self.health);
        for unit in units(fabric) {
            if !self.are_unseen(&unit.devices) {
                continue;
            }
            let mut links = entrances(fabric, &unit.devices);
            links.retain(|&it| !self.explained.cuts(it) && health.ends(it).next().is_some());
            let is_down = |&it: &Channel| {
                health.ends(it).all(|(_, port)| port.condition() == Some(Condition::Down))
            };
            if links.len() > 1 && links.iter().all(is_down) {
                let message = match unit.is_card {
                    true => format!("{} was pulled or is dead: its links are down", unit.name),
                    false => format!("{} is dead or has no power: its links are down", unit.name),
                };
                let cause = Cause::new("dead", Remedy::ByHand, message)
                    .detail(format!("No link has trained at {}.", self.near_ends(&links)))
                    .detail("Check its power, and that it is seated.");
                self.blame(cause, &unit.devices, &links);
            } else if !links.is_empty()
                && links
                    .iter()
                    .all(|&it| self.has_port_error(it) || links.len() > 1 && self.has_bounced(it))
            {
                let cause = self.rebooted(&unit, &links);
                self.blame(cause, &unit.devices, &links);
            }
        }
    }

    fn near_ends(&self, channels: &[Channel]) -> String {
        listed(&Vec::from_iter(channels.iter().map(|&it| self.fabric.channel_name(it))))
    }

    /// `links` lead to the unit, and have Port Error or have bounced.
    fn rebooted(&self, unit: &Unit, links: &[Channel]) -> Cause {
        let is_switch = !unit.is_card && self.fabric.is_switch(unit.devices[0]);
        let event = if is_switch { "was reset" } else { "rebooted" };
        let message = match links {
            [link] => format!(
                "{} {event}, and its link is out of step: {}",
                unit.name,
                self.fabric.link_name(*link)
            ),
            _ => format!("{} {event}, and its links are out of step", unit.name),
        };
        let ports = self.near_ends(links);
        Cause::new("rebooted", Remedy::Repair, message).detail(if self.has_port_error(links[0]) {
            format!("Port Error is set at {ports}, as happens when the far end restarts and forgets its ackIDs.")
        } else {
            format!("A failure is latched at {ports}, so the far end has lost the link and trained again.")
        })
    }

    /// Devices that answer, but have lost what was written to them.
    pub(super) fn examine_resets(&mut self) {
        let (fabric, health) = (self.fabric, self.health);
        for unit in units(fabric) {
            let answering: Vec<Device> =
                unit.devices.iter().copied().filter(|&it| health.device(it).is_some()).collect();
            let is_new_reset = |&it: &Device| health.is_reset(it) && !self.explained.lacks(it);
            if answering.len() <= usize::from(unit.is_card) || !answering.iter().all(is_new_reset) {
                continue;
            }
            let mut links = entrances(fabric, &unit.devices);
            links.retain(|&it| !self.explained.cuts(it));
            let stopped: Vec<Channel> = links
                .iter()
                .copied()
                .filter(|&it| self.has_port_error(it) || self.has_bounced(it))
                .collect();
            let lost = match answering[..] {
                [one] if fabric.is_switch(one) => {
                    "It has lost its tag, its routes and its port settings.".into()
                }
                [one] => self.endpoint_settings(one),
                _ => "Its devices have lost their tags, routes, IDs and port settings.".into(),
            };
            let cause = match stopped.is_empty() {
                true => Cause::new("reset", Remedy::Apply, format!("{} was reset", unit.name)),
                false => self.rebooted(&unit, &stopped),
            };
            // A reset does not explain a link that is down.
            links.retain(|&it| health.port_state(it) == LinkState::Down);
            self.blame(cause.detail(lost), &unit.devices, &stopped);
            links.into_iter().for_each(|link| self.blame_dead_link(link));
        }
    }

    fn endpoint_settings(&self, endpoint: Device) -> String {
        let (width, expected) = (self.fabric.width, self.fabric.id(endpoint));
        match self.health.device(endpoint).map(|it| it.id) {
            Some(id) if id != expected => {
                format!(
                    "It has lost its tag. Found the ID {}, but expected {}.",
                    width.show(id),
                    width.show(expected)
                )
            }
            _ => "It has lost its tag, and is not enabled to send.".into(),
        }
    }

    /// Single registers of a device that is otherwise set up.
    pub(super) fn examine_settings(&mut self) {
        let (fabric, health) = (self.fabric, self.health);
        for device in fabric.devices() {
            let (Some(reading), false) = (health.device(device), self.explained.lacks(device))
            else {
                continue;
            };
            let (name, node) = (fabric.name(device), fabric.node(device));
            if fabric.is_switch(device) {
                if health.has_tag(device) && !reading.is_discovered && !node.tag_is_given {
                    let message = format!("the set-up of {name} was not finished");
                    let cause = Cause::plain("not-set-up", name, message)
                        .detail("It has its tag, but lacks the Discovered bit, which is set once its tables are written.");
                    self.causes.push(cause);
                }
            } else if reading.id != fabric.id(device) {
                let [found, expected] =
                    [reading.id, fabric.id(device)].map(|it| fabric.width.show(it));
                let message = format!("{name} has the ID {found}, but should have {expected}");
                self.blame(Cause::new("id", Remedy::Apply, message), &[device], &[]);
            } else if !reading.has_master_enable {
                let message = format!("{name} cannot send, as its Master Enable is clear");
                self.blame(Cause::new("endpoint", Remedy::Apply, message), &[device], &[]);
            }
            if let Some(tag) = reading.tag
                && node.tag_is_given
                && tag != node.tag
            {
                let message =
                    format!("{name} has the tag {tag:#010x}, but should have {:#010x}", node.tag);
                self.causes.push(Cause::plain("tag", name, message));
            }
        }
    }
}
