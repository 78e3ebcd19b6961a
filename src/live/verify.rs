//! Comparing a live fabric with its description.

use super::difference::Kind;
use super::faults::{absent_warning, unused_link_warning};
use super::observed::DeviceState;
use super::{Difference, Gap, Inventory, LiveOptions, Permissions, Session};
use crate::device::Condition;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Outage};
use crate::health::Diagnosis;
use crate::plan::Goal;
use crate::scheme::Admissible;
use crate::transport::Maintenance;

/// What [`verify`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Empty if the hardware is as described. A device that could not be read is a difference.
    pub differences: Vec<Difference>,
    /// The devices (`NAME`) and links (`NAME:PORT`) that only borrowed entries could reach.
    pub unreached: Vec<String>,
    /// Empty slots, missing tags, and the like.
    pub warnings: Vec<Diagnostic>,
    /// The causes behind the differences, and what they cost. It is empty if there is none.
    pub diagnosis: Diagnosis,
}

/// Compares the chips, cabling, ports, IDs and tables with the description. It borrows the
/// all-ones ID's entries, under lock, to reach what the host's routes do not. If
/// `options.plan.switch` names a switch, only that one is compared.
pub fn verify(
    scheme: &Admissible<'_>,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Verification> {
    let (fabric, described) = (scheme.fabric(), Goal::new(scheme, &options.plan)?);
    let only =
        options.plan.switch.as_ref().map(|name| described.managed_switch(name)).transpose()?;
    // If the host's port is not enabled, that has to be reported and not corrected.
    let may = Permissions { enable_host_port: false, ..Permissions::inspect(options) };
    Session::run(fabric, transport, may, options, |session| {
        let superseded = session.superseded_routes_in_use(scheme);
        let (scheme, described) = match &superseded {
            Some(superseded) => (superseded, &Goal::new(superseded, &options.plan)?),
            None => (scheme, &described),
        };
        let unchecked = session.check_links()?;
        session.note_links_out_of_step()?;
        let (outage, mut unreached) = session.compare_parts(described);
        unreached.extend(unchecked.into_iter().map(|link| fabric.channel_name(link)));
        // Routes that need an absent optional part have gone round it. If they cannot, that is a
        // difference like any other.
        let chips = session.nav.chips().to_vec();
        let goal = match session.goal_despite(scheme, outage, &[]) {
            Ok((_, goal)) => goal,
            Err(error) => {
                let goal = Goal::with_outage(
                    scheme,
                    &options.plan,
                    described.outage.clone(),
                    chips.clone(),
                    &[],
                )?;
                let what = error.diagnostics().iter().map(Diagnostic::message);
                session
                    .observed
                    .differences
                    .extend(what.map(|it| Difference::of(Kind::Missing, fabric, fabric.host, it)));
                goal
            }
        };
        // Other tables are right too: `apply` keeps a Tsi57x's lookup mode, and a card that was pulled
        // after `apply` has left its routes behind.
        let outages = [goal.outage.clone(), session.outage_when_applied(described, &goal.outage)];
        let lookups = session.lookups_in_use(|_| true);
        let mut variants = Vec::new();
        for outage in outages {
            for lookups in [&[][..], &lookups] {
                if !variants.contains(&(outage.clone(), lookups)) {
                    variants.push((outage.clone(), lookups));
                }
            }
        }
        let others = variants.into_iter().skip(1).filter_map(|(outage, lookups)| {
            Goal::with_outage(scheme, &options.plan, outage, chips.clone(), lookups).ok()
        });
        // A dead part is a difference already, so the detours that `apply` makes round it are accepted.
        let damage = session
            .damage(described)
            .ok()
            .filter(|it| session.observed.host_can_send && !scheme.works_despite(&it.outage));
        let detours = damage.and_then(|it| session.goal_despite(scheme, it.outage, &lookups).ok());
        let of_firmware = || Goal::of_firmware(scheme, &options.plan, &goal.outage, chips.clone());
        let others = others.chain(std::iter::once_with(of_firmware).flatten());
        session.compare_tables(&goal, detours.map(|(_, goal)| goal).into_iter().chain(others))?;
        // The tables can be just as planned, and still lose these responses.
        let unanswered = goal.warnings.into_iter().filter(|it| it.code() == "no-route-back");
        session.observed.warnings.extend(unanswered);
        if let Some(switch) = only {
            session.keep_to(switch, &mut unreached);
        }
        let (differences, warnings) = (
            std::mem::take(&mut session.observed.differences),
            std::mem::take(&mut session.observed.warnings),
        );
        let diagnosis = session.diagnose(scheme.routes(), &differences)?;
        Ok(Verification { differences, unreached, warnings, diagnosis })
    })
}

impl Session<'_, '_> {
    /// Notes what differs outside the tables. Returns what is rightly absent, and the names of
    /// the devices that may be there but cannot be reached.
    fn compare_parts(&mut self, described: &Goal<'_>) -> (Outage, Vec<String>) {
        let (fabric, mut outage, mut unreached) =
            (self.nav.fabric(), described.outage.clone(), Vec::new());
        let inventory = self.observed.inventory();
        self.observed.warnings.extend(fabric.forwarding_warning());
        if self.observed.host_can_send {
            for device in fabric.devices().filter(|&it| !described.outage.lacks(it)) {
                let name = fabric.name(device);
                let may_be_absent =
                    fabric.node(device).optional || self.is_spare_switch(described, device);
                match inventory.gaps.get(&device) {
                    None => self.compare_device(device, &inventory),
                    Some(Gap::Unread) => {
                        let what = "it was not read, because no route leads to it and --read-only changes no entry";
                        self.observed.differences.push(Difference::of(
                            Kind::Unread,
                            fabric,
                            device,
                            what,
                        ));
                        unreached.push(name.to_owned());
                    }
                    // A slot whose link has trained is not empty, and its link is reported below.
                    Some(Gap::Absent)
                        if may_be_absent
                            && !fabric.outputs(device).any(|it| {
                                self.observed.has_trained(it) && !described.outage.cuts(it)
                            }) =>
                    {
                        outage.add_device(fabric, device);
                        self.observed
                            .warnings
                            .push(absent_warning(name, fabric.node(device).optional));
                    }
                    Some(Gap::Absent | Gap::Unreached) => {
                        let missing =
                            Difference::of(Kind::Missing, fabric, device, "it cannot be reached");
                        self.observed.differences.push(missing);
                    }
                }
            }
        }
        for link in fabric.links().filter(|&link| !outage.cuts(link)).collect::<Vec<Channel>>() {
            let found = self.link_differences(link);
            if self.is_spare_link(described, link)
                && !self.observed.has_trained(link)
                && !found.is_empty()
            {
                outage.add_link(link);
                self.observed
                    .warnings
                    .extend(found.into_iter().map(|it| unused_link_warning(it.message)));
            } else {
                self.observed.differences.extend(found);
            }
        }
        (outage, unreached)
    }

    fn link_differences(&self, link: Channel) -> Vec<Difference> {
        let fabric = self.nav.fabric();
        let mut found = Vec::new();
        for (end, state) in self.observed.ends(link) {
            let peer = if end == fabric.tail(link) { link.reverse() } else { link };
            let (kind, what) = match state.obstacle() {
                Some(down @ Condition::Down) => (Kind::Link, down.predicate()),
                Some(obstacle) => (Kind::Port, obstacle.predicate()),
                None if !state.routes_maintenance => {
                    (Kind::Port, Condition::MaintenanceOff.predicate())
                }
                None if !state.is_open_for_data() => {
                    (Kind::Port, "is disabled for data: its input or output enable is clear")
                }
                None if self.observed.is_up_but_silent(link) => {
                    (Kind::Link, Condition::Silent.predicate())
                }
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

    fn compare_device(&mut self, device: Device, inventory: &Inventory) {
        let fabric = self.nav.fabric();
        let Some(DeviceState { tag, hides_tag, message_id, .. }) =
            self.observed.device(device).cloned()
        else {
            return;
        };
        let mut differs = |kind: Kind, what: String| {
            self.observed.differences.push(Difference::of(kind, fabric, device, what))
        };
        if let Some(&id) = inventory.ids.get(&device) {
            let (has, wanted) = (fabric.width.show(id), fabric.width.show(fabric.id(device)));
            differs(Kind::Id, format!("its ID is {has}, but should be {wanted}"));
        }
        if let Some(id) = message_id.filter(|&id| id != fabric.id(device)) {
            let (has, wanted) = (fabric.width.show(id), fabric.width.show(fabric.id(device)));
            differs(
                Kind::Id,
                format!("it receives messages for the ID {has}, but its ID should be {wanted}"),
            );
        }
        if inventory.cannot_send.contains(&device) {
            differs(Kind::Endpoint, "Master Enable is clear, so it cannot send".to_owned());
        }
        let node = fabric.node(device);
        let is_wrong = tag != node.tag && !hides_tag;
        if is_wrong && node.tag_is_given {
            differs(Kind::Tag, format!("its tag is {tag:#010x}, but should be {:#010x}", node.tag));
        } else if is_wrong && self.observed.warnings.iter().all(|it| it.code() != "untagged") {
            let cause = format!(
                "`{}` lacks its tag, so a swap with an identical part would not be noticed",
                node.name
            );
            self.observed.warnings.push(
                Diagnostic::warning("untagged", cause)
                    .help("this is no fault in the routes; `rioroute apply` tags every device"),
            );
        }
    }
}
