//! Comparing a live fabric with its description.

use super::session::{Intent, Link, Session};
use super::{Difference, LiveOptions};
use crate::chip::{Value, show_inputs};
use crate::device::Condition;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Outage};
use crate::plan::Goal;
use crate::progress::Progress;
use crate::reach::Bus;
use crate::regs::standard::GeneralControl;
use crate::scheme::Admissible;
use crate::transport::Maintenance;

/// What [`verify`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Empty if all that was reached is as described.
    pub differences: Vec<Difference>,
    /// The devices (`NAME`) and links (`NAME:PORT`) that could not be reached without borrowing.
    pub unreached: Vec<String>,
    /// Empty slots, missing tags, and the like.
    pub warnings: Vec<Diagnostic>,
}

/// Compares the chips, cabling, ports, IDs and tables with the description. It borrows the
/// all-ones ID's entries, under lock, to reach what the host's routes do not.
pub fn verify(
    scheme: &Admissible<'_>,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Verification> {
    let (fabric, described) = (scheme.fabric(), Goal::new(scheme, &options.plan)?);
    Session::run(fabric, transport, Intent::Inspect, options, |session| {
        let unchecked = session.check_links()?;
        let (outage, mut unreached) = session.compare_parts(&described);
        unreached.extend(unchecked.into_iter().map(|link| fabric.channel_name(link)));
        // If the routes need what is absent, it is a difference like any other.
        let with = |outage: Outage| {
            Goal::with_outage(scheme, &options.plan, outage, session.nav.chips.clone(), &[])
        };
        let goal = match with(outage) {
            Ok(goal) => goal,
            Err(error) => {
                let goal = with(described.outage.clone())?;
                let what = error.diagnostics().iter().map(Diagnostic::message);
                session
                    .differences
                    .extend(what.map(|it| Difference::of("missing", fabric, fabric.host, it)));
                goal
            }
        };
        session.compare_tables(&goal)?;
        let (differences, warnings) =
            (std::mem::take(&mut session.differences), std::mem::take(&mut session.warnings));
        Ok(Verification { differences, unreached, warnings })
    })
}

impl Session<'_, '_> {
    /// Notes what differs outside the tables. Returns what is rightly absent, and the names of
    /// the devices that may be there but cannot be reached.
    fn compare_parts(&mut self, described: &Goal<'_>) -> (Outage, Vec<String>) {
        let (fabric, mut outage, mut unreached) =
            (self.nav.fabric, described.outage.clone(), Vec::new());
        let has_host = self.differences.iter().all(|it| it.kind != "host");
        let is_idle = |link: Channel| {
            self.options.idle_parts_may_be_down && !described.links_in_use[link.link()]
        };
        let may_be_there = self.devices_behind_live_links();
        for device in fabric.devices().filter(|&it| !described.outage.lacks(it) && has_host) {
            let is_spare = fabric.is_switch(device) && fabric.outputs(device).all(is_idle);
            let name = fabric.name(device);
            if self.is_present(device) {
                self.compare_device(device);
            } else if self.nav.is_hopeful && may_be_there[device.index()] {
                unreached.push(name.to_owned());
            } else if (fabric.node(device).optional || is_spare) && !may_be_there[device.index()] {
                outage.add_device(fabric, device);
                self.warnings.push(Diagnostic::warning("absent", format!("`{name}` is absent")));
            } else {
                self.differences.push(Difference::of(
                    "missing",
                    fabric,
                    device,
                    "it cannot be reached",
                ));
            }
        }
        for link in fabric.links().filter(|&link| !outage.cuts(link)).collect::<Vec<Channel>>() {
            let found = self.link_differences(link);
            if is_idle(link) && !self.is_up(link) && !found.is_empty() {
                outage.add_link(link);
                self.warnings.extend(
                    found.into_iter().map(|it| Diagnostic::warning("link-down", it.message)),
                );
            } else {
                self.differences.extend(found);
            }
        }
        (outage, unreached)
    }

    /// By device: whether no port that was seen rules it out.
    pub fn devices_behind_live_links(&self) -> Vec<bool> {
        let fabric = self.nav.fabric;
        let mut outage = Outage::none(fabric);
        let is_down = |&link: &Channel| self.ends(link).next().is_some() && !self.is_up(link);
        fabric.links().filter(is_down).for_each(|link| outage.add_link(link));
        let outage = outage.with_what_is_cut_off(fabric);
        fabric.devices().map(|device| !outage.lacks(device)).collect()
    }

    fn link_differences(&self, link: Channel) -> Vec<Difference> {
        let fabric = self.nav.fabric;
        let mut found = Vec::new();
        for (end, state) in self.ends(link) {
            let peer = if end == fabric.tail(link) { link.reverse() } else { link };
            let is_silent = matches!(self.links[link.link()], Link::Silent(_))
                && self.is_up(link)
                && !self.nav.is_hopeful;
            let (kind, what) = match state.obstacle() {
                Some(down @ Condition::Down) => ("link", down.predicate()),
                Some(obstacle) => ("port", obstacle.predicate()),
                None if !state.is_open_for_data() => {
                    ("port", "is disabled for data: its input or output enable is clear")
                }
                None if is_silent => ("link", Condition::Silent.predicate()),
                None => continue,
            };
            found.push(Difference::at(
                kind,
                fabric,
                end,
                format!("(to `{}`) {what}", fabric.channel_name(peer)),
            ));
        }
        found
    }

    fn compare_device(&mut self, device: Device) {
        let fabric = self.nav.fabric;
        let Some(found) = self.found[device.index()].clone() else { return };
        let mut differs = |kind: &'static str, what: String| {
            self.differences.push(Difference::of(kind, fabric, device, what))
        };
        if !fabric.is_switch(device) && found.id != fabric.id(device) {
            let (has, wanted) = (fabric.width.show(found.id), fabric.width.show(fabric.id(device)));
            differs("id", format!("its ID is {has}, not {wanted}"));
        }
        if !fabric.is_switch(device) && !GeneralControl(found.general).master_enable() {
            differs("endpoint", "Master Enable is clear, so it cannot send".to_owned());
        }
        let node = fabric.node(device);
        if found.tag != node.tag && node.tag_is_given {
            differs("tag", format!("its tag is {:#010x}, not {:#010x}", found.tag, node.tag));
        } else if found.tag != node.tag && self.warnings.iter().all(|it| it.code() != "untagged") {
            let cause = format!(
                "`{}` lacks its tag, so a swap with an identical part would not show",
                node.name
            );
            self.warnings.push(
                Diagnostic::warning("untagged", cause).help("`rioroute apply` tags every device"),
            );
        }
    }

    fn compare_tables(&mut self, goal: &Goal<'_>) -> Result<()> {
        self.nav.bus.begin("Read the tables");
        let fabric = self.nav.fabric;
        let progress = Progress::new("reading switches", fabric.switch_count());
        for switch in fabric.switches() {
            if !goal.manages(switch) || !self.is_present(switch) {
                continue;
            }
            let wanted = &goal.images[switch.index()];
            self.nav.learn(switch, |chip, bus, image| chip.read_all(bus, image, wanted))?;
            let (chip, mut image) =
                (&self.nav.chips[switch.index()], self.nav.images[switch.index()].clone());
            if wanted.defaults.associations.is_some()
                && image.defaults.associations.replace(Value::Off).is_none()
            {
                let what = "too many masks have ports to ask each about every unassigned ID";
                self.differences.push(Difference::of("masks", fabric, switch, what));
            }
            let flat = chip.flat_inputs(&image);
            if !flat.is_empty() {
                let what = format!("lookup from {}: flat, not hierarchical", show_inputs(flat));
                let ports = flat.iter().collect();
                self.differences
                    .push(Difference { ports, ..Difference::of("mode", fabric, switch, what) });
            }
            let mismatches = chip.mismatches(&image, wanted);
            self.differences
                .extend(mismatches.iter().map(|it| Difference::of_route(fabric, switch, chip, it)));
            progress.advance(1);
        }
        Ok(())
    }
}
