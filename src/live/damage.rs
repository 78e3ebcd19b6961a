//! Sorting what a survey has found wrong into the parts to route round, and naming each fault once.

use super::Session;
use super::faults::{absent_warning, behind_absent_part, link_in_words, unused_link_is_down};
use crate::error::{Diagnostic, ErrorKind, Result};
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::plan::Goal;
use crate::routing::{RouteOptions, route};
use crate::tables::Tables;
use crate::text::counted;

/// From this many links on, those that are simply down share one message.
const MANY_LINKS: usize = 3;
/// How many links that message names.
const LINKS_NAMED: usize = 12;

/// The parts that a fabric has to do without.
#[derive(Clone, Debug)]
pub(super) struct Damage {
    /// All that the tables are to keep off, with what it cuts off from the host.
    pub outage: Outage,
    /// The parts of `outage` that are no fault: empty optional slots, and what the options leave out.
    pub excused: Outage,
    /// The endpoints that set themselves up, and have no working link. They keep their routes, as
    /// they may still be booting. One that forwards is not among them, since others depend on it.
    pub late: Vec<Device>,
    /// The name of each faulty slot, device (`NAME`) and link (`NAME:PORT`).
    pub dead_parts: Vec<String>,
    pub faults: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Damage {
    /// An outage that is no fault.
    pub fn excusing(outage: Outage) -> Self {
        Self {
            excused: outage.clone(),
            outage,
            late: Vec::new(),
            dead_parts: Vec::new(),
            faults: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Whether this is the first fault of a part, which is then noted.
    fn is_first_fault_of(&mut self, part: &str) -> bool {
        let is_new = self.dead_parts.iter().all(|it| it != part);
        if is_new {
            self.dead_parts.push(part.to_owned());
        }
        is_new
    }
}

impl Session<'_, '_> {
    /// The parts that do not work, whether or not the fabric needs them. It fails if nothing at all
    /// can be brought up, or if an endpoint was not searched for because that would disturb traffic.
    pub(super) fn damage(&self, described: &Goal<'_>) -> Result<Damage> {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let is_dead = |&link: &Channel| {
            !described.outage.cuts(link)
                && (self.is_held_back(link)
                    || (seen.is_seen(link) && (!seen.is_up(link) || seen.silence(link).is_some())))
        };
        let dead: Vec<Channel> = fabric.links().filter(is_dead).collect();
        for &link in &dead {
            let is_optional = ends(fabric, link).iter().any(|&it| fabric.node(it).optional);
            let refusal = seen.silence(link).filter(|it| it.kind() == ErrorKind::Verdict);
            if let (Some(refusal), false) = (refusal, is_optional) {
                return Err(refusal.clone());
            }
        }
        let mut damage = Damage::excusing(self.empty_slots(described));
        self.excuse_avoided_parts(described, &dead, &mut damage);
        let is_late = |&it: &Device| {
            !fabric.is_switch(it)
                && !fabric.endpoint(it).configure
                && !fabric.endpoint(it).forwards
                && !fabric.node(it).optional
                && !seen.is_present(it)
        };
        damage.late = fabric.endpoints().filter(is_late).collect();
        let is_kept = |device: Device| damage.late.binary_search(&device).is_ok();
        let links = dead.iter().copied().filter(|&it| !ends(fabric, it).into_iter().any(is_kept));
        let missing = fabric.devices().filter(|&it| !seen.is_present(it) && !is_kept(it));
        let parts = links.map(Part::Link).chain(missing.map(Part::Device));
        damage.outage = damage.excused.clone().with(fabric, parts).with_what_is_cut_off(fabric);

        let first = fabric.host_channel();
        let is_needed = |it: Device| {
            it != fabric.host && !fabric.node(it).optional && !described.outage.lacks(it)
        };
        let is_all_optional = !fabric.devices().any(is_needed);
        if damage.outage.cuts(first) && !is_all_optional {
            return Err(self.fault_of_first_link());
        }
        self.name_empty_slots(described, &mut damage);
        self.name_faults(&dead, &mut damage);
        Ok(damage)
    }

    fn is_held_back(&self, link: Channel) -> bool {
        self.options.held_back.iter().any(|it| it.link() == link.link())
    }

    /// What the options leave out, and the optional devices that no trained link leads to.
    fn empty_slots(&self, described: &Goal<'_>) -> Outage {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let is_plugged_in = |it: Channel| seen.has_trained(it) && !described.outage.cuts(it);
        let is_empty = |&it: &Device| {
            fabric.node(it).optional
                && !seen.is_present(it)
                && fabric.outputs(it).any(|link| seen.is_seen(link))
                && !fabric.outputs(it).any(is_plugged_in)
        };
        let empty = fabric.devices().filter(is_empty).map(Part::Device);
        let mut outage = described.outage.clone().with(fabric, empty);
        let with_rest = outage.clone().with_what_is_cut_off(fabric);
        let behind = fabric.devices().filter(|&it| with_rest.lacks(it) && fabric.node(it).optional);
        behind.for_each(|it| outage.add_device(fabric, it));
        outage
    }

    /// Excuses the switches and links that are down, if the given routes were made to do without
    /// them. That shows in routes which keep off a part that computed routes would use. A part that
    /// is idle anyway, such as a standby plane, is a fault when it is down.
    fn excuse_avoided_parts(&self, described: &Goal<'_>, dead: &[Channel], damage: &mut Damage) {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let is_unused =
            |link: Channel| self.is_spare_link(described, link) && !seen.has_trained(link);
        let mut links: Vec<Channel> = dead.to_vec();
        links.retain(|&link| is_unused(link) && !damage.excused.cuts(link));
        if links.is_empty() {
            return;
        }
        let Ok(computed) = route(fabric, &RouteOptions::default()) else { return };
        let would_be_used = Tables::new(fabric, &computed).links_in_use();
        for switch in fabric.switches().filter(|&it| !seen.is_present(it)) {
            if fabric.outputs(switch).all(is_unused)
                && fabric.outputs(switch).any(|link| would_be_used[link.link()])
            {
                damage.excused.add_device(fabric, switch);
            }
        }
        for link in links {
            if would_be_used[link.link()] && !damage.excused.cuts(link) {
                damage.excused.add_link(link);
                damage.warnings.push(unused_link_is_down(fabric, link));
            }
        }
    }

    /// Warns of the empty slots. A device that is not optional, and lies behind one, is a fault.
    fn name_empty_slots(&self, described: &Goal<'_>, damage: &mut Damage) {
        let fabric = self.nav.fabric();
        let is_empty = |&it: &Device| damage.excused.lacks(it) && !described.outage.lacks(it);
        for device in fabric.devices().filter(is_empty) {
            let name = whole_card(fabric, device, &damage.excused).unwrap_or(fabric.name(device));
            let warning = absent_warning(name, fabric.node(device).optional);
            if !damage.warnings.contains(&warning) {
                damage.warnings.push(warning);
            }
        }
        let cut_off = damage.excused.clone().with_what_is_cut_off(fabric);
        let is_stranded = |&it: &Device| {
            cut_off.lacks(it)
                && !damage.excused.lacks(it)
                && fabric
                    .outputs(it)
                    .all(|link| !self.observed.is_seen(link) || damage.excused.cuts(link))
        };
        let stranded: Vec<Device> = fabric.devices().filter(is_stranded).collect();
        if let Some(&first) = stranded.first() {
            damage.dead_parts.extend(stranded.iter().map(|&it| fabric.name(it).to_owned()));
            let fault = behind_absent_part(fabric, first);
            damage.faults.push(match stranded.len() {
                1 => fault,
                _ => {
                    fault.note(format!("the same is true of {}", fabric.some_names(&stranded[1..])))
                }
            });
        }
    }

    /// Gives one message for each dead card, device or link. What lies behind it is not named.
    fn name_faults(&self, dead: &[Channel], damage: &mut Damage) {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let mut dead: Vec<Channel> = dead.to_vec();
        dead.retain(|&link| !damage.excused.cuts(link));
        // A link that has trained tells more about the device behind it than one that is down.
        let (trained, down): (Vec<Channel>, Vec<Channel>) =
            dead.iter().partition(|&&link| seen.has_trained(link));
        let mut links_down = Vec::new();
        for &link in trained.iter().chain(&down) {
            // A device that is only cut off still has a sound link, to an endpoint with several ports.
            let is_sound = |it: Channel| seen.is_up(it) && seen.silence(it).is_none();
            let is_missing = |&it: &Device| {
                !seen.is_present(it)
                    && (seen.has_trained(link) || !fabric.outputs(it).any(is_sound))
            };
            let missing = ends(fabric, link).into_iter().find(is_missing);
            let part =
                missing.map(|it| whole_card(fabric, it, &damage.outage).unwrap_or(fabric.name(it)));
            let name = part.map_or_else(|| fabric.channel_name(link), str::to_owned);
            if !damage.is_first_fault_of(&name) {
                continue;
            }
            let leads_there = |it: Device| {
                part.is_some_and(|part| fabric.name(it) == part || fabric.slot_of(it) == Some(part))
            };
            let is_way_in = |&&it: &&Channel| ends(fabric, it).into_iter().any(leads_there);
            let ways_in: Vec<Channel> = down.iter().filter(is_way_in).copied().collect();
            if self.is_held_back(link) {
                let cause = format!(
                    "{} is held back, as it has failed lately",
                    link_in_words(fabric, link)
                );
                let remedy =
                    "the monitor uses it again once it has stayed up for its hold-down time";
                damage.faults.push(Diagnostic::error("link-held-back", cause).help(remedy));
            } else if seen.has_trained(link) {
                damage.faults.extend(self.fault_of(link).diagnostics().iter().cloned());
            } else if ways_in.len() > 1 {
                damage.faults.push(dead_part(fabric, &name, &ways_in));
            } else {
                links_down.push(link);
            }
        }
        if links_down.len() >= MANY_LINKS {
            let cause =
                format!("{} links are down: {}", links_down.len(), link_list(fabric, &links_down));
            let remedy = "check these links, or use --wait if they are slow to train";
            return damage.faults.push(Diagnostic::error("link-down", cause).help(remedy));
        }
        for link in links_down {
            damage.faults.extend(self.fault_of(link).diagnostics().iter().cloned());
        }
    }
}

/// The devices at the two ends of a link.
pub(super) fn ends(fabric: &Fabric, link: Channel) -> [Device; 2] {
    [fabric.tail(link).device, fabric.head(link).device]
}

/// The slot of a device, if an outage takes every device of its card.
fn whole_card<'f>(fabric: &'f Fabric, device: Device, outage: &Outage) -> Option<&'f str> {
    let slot = fabric.slot_of(device)?;
    let mut present = fabric.devices().filter(|&it| !outage.lacks(it));
    present.all(|it| fabric.slot_of(it) != Some(slot)).then_some(slot)
}

fn dead_part(fabric: &Fabric, name: &str, links: &[Channel]) -> Diagnostic {
    let what = match fabric.find(name) {
        Some(_) => format!("`{name}`"),
        None => format!("the card in `{name}`"),
    };
    let cause = format!("{what} is dead or missing: its {} are down", counted(links.len(), "link"));
    Diagnostic::error("link-down", cause).help(
        "check its power and seating, or use --wait; `optional = true` allows for an empty slot",
    )
}

fn link_list(fabric: &Fabric, links: &[Channel]) -> String {
    let names = Vec::from_iter(links.iter().take(LINKS_NAMED).map(|&it| fabric.link_name(it)));
    names.join(", ") + if links.len() > LINKS_NAMED { " and more" } else { "" }
}
