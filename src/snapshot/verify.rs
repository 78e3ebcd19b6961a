//! Comparing a snapshot with a description, or with another snapshot.

use super::Snapshot;
use crate::chip::{Image, Lookup, show_inputs};
use crate::device::{Access, Op};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Outage};
use crate::live::{Difference, Kind, LiveOptions, Verification, absent_warning};
use crate::plan::{Goal, PlanOptions};
use crate::scheme::Admissible;

impl Snapshot {
    /// Compares what it holds with a description, as [`verify`](crate::verify) compares hardware.
    /// Devices are matched by their cables. Of `options`, only `plan` and `assigned_only` count.
    pub fn verify(&self, scheme: &Admissible<'_>, options: &LiveOptions) -> Result<Verification> {
        let (found, plan) = (self.described_by(scheme.fabric().clone())?, &options.plan);
        let (fabric, chips) = (scheme.fabric(), found.chips.clone());
        let described = Goal::with_outage(scheme, plan, plan.outage(fabric)?, chips, &[])?;
        let mut outage = described.outage.clone();
        for device in fabric.devices().filter(|&it| found.is_empty_slot(it)) {
            outage.add_device(fabric, device);
        }
        let lookups =
            found.chips.iter().zip(&found.images).map(|(chip, it)| chip.lookup_in_use(it));
        let lookups: Vec<Option<Lookup>> = lookups.collect();
        let goals = possible_goals(scheme, plan, &described, &outage, &lookups);
        let mut verification = found.compare(&described, goals, options)?;
        if plan.port_writes_to.is_some() {
            let what = "a snapshot does not record where port-writes go";
            verification.differences.push(Difference::of(
                Kind::Unchecked,
                fabric,
                fabric.host,
                what,
            ));
        }
        Ok(verification)
    }

    /// As [`verify`](Self::verify), but the tables that are expected are those of another snapshot.
    pub fn verify_against(&self, expected: &Self, options: &LiveOptions) -> Result<Verification> {
        let (fabric, found) = (&expected.fabric, self.described_by(expected.fabric.clone())?);
        let mut goal = Goal::of_images(fabric, expected.chips.clone(), expected.images.clone());
        goal.outage = options.plan.outage(fabric)?;
        let only = options.plan.switch.as_ref().map(|it| goal.managed_switch(it)).transpose()?;
        let has_no_tables = |&it: &Device| match only {
            Some(only) => it == only && expected.inventory.gaps.contains_key(&it),
            None => expected.is_unread(it) && goal.manages(it),
        };
        if let Some(switch) = fabric.switches().find(has_no_tables) {
            let cause = format!("the snapshot has no tables for `{}`", fabric.name(switch));
            return Err(Diagnostic::error("incomplete", cause)
                .help("name a switch that it has with --switch, or dump the whole fabric again")
                .into_input_error());
        }
        let mut verification = found.compare(&goal, std::iter::once(goal.clone()), options)?;
        let is_new = |&it: &Device| {
            only.is_none() && expected.lacks(it) && !found.inventory.gaps.contains_key(&it)
        };
        for device in fabric.devices().filter(is_new) {
            let what = "it is present, but was absent when the snapshot was taken";
            verification.differences.push(Difference::of(Kind::Unchecked, fabric, device, what));
        }
        Ok(verification)
    }

    fn is_empty_slot(&self, device: Device) -> bool {
        self.lacks(device) && !self.is_missing(device)
    }

    /// Compares the snapshot with the nearest of `goals`. It must be of their fabric.
    pub(super) fn compare<'g>(
        &self,
        described: &Goal<'_>,
        goals: impl Iterator<Item = Goal<'g>>,
        options: &LiveOptions,
    ) -> Result<Verification> {
        let fabric = described.fabric;
        let only =
            options.plan.switch.as_ref().map(|it| described.managed_switch(it)).transpose()?;
        let is_asked =
            |device: Device| !described.outage.lacks(device) && only.is_none_or(|it| it == device);
        let mut verification = self.compare_parts(described, &is_asked, only.is_some());
        let is_read = |&it: &Device| is_asked(it) && !self.inventory.gaps.contains_key(&it);
        let switches: Vec<Device> = fabric.switches().filter(is_read).collect();
        for &switch in &switches {
            for problem in self.unread_settings_of(switch) {
                let difference = Difference::of(Kind::Unread, fabric, switch, "");
                let message = problem.message().to_owned();
                verification.differences.push(Difference { message, ..difference });
            }
        }
        let differences = |goal: &Goal<'_>| {
            let of_switch = |&switch: &Device| {
                let mut image = self.images[switch.index()].clone();
                let wanted = &goal.images[switch.index()];
                self.chips[switch.index()].assume_hidden_settings(&mut image, wanted);
                table_differences(goal, switch, &image, options.assigned_only)
            };
            switches.iter().flat_map(of_switch).collect()
        };
        verification.differences.extend(nearest(goals, &differences));
        Ok(verification)
    }

    /// What differs outside the tables. If the user has named the one switch to compare (`is_named`),
    /// its absence is a difference even if it is optional.
    fn compare_parts(
        &self,
        described: &Goal<'_>,
        is_asked: &dyn Fn(Device) -> bool,
        is_named: bool,
    ) -> Verification {
        let (fabric, inventory) = (described.fabric, &self.inventory);
        let (mut differences, mut unreached, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for device in fabric.devices().filter(|&it| is_asked(it)) {
            let name = fabric.name(device);
            let mut differs =
                |kind, what: &str| differences.push(Difference::of(kind, fabric, device, what));
            if self.is_empty_slot(device) && !is_named {
                warnings.push(absent_warning(name, fabric.node(device).optional));
            } else if self.lacks(device) {
                differs(Kind::Missing, "it is absent");
            } else if self.is_unread(device) && described.manages(device) {
                differs(Kind::Unread, "it was not read when the snapshot was taken");
                unreached.push(name.to_owned());
            }
            if let Some(&id) = inventory.ids.get(&device) {
                let (has, wanted) = (fabric.width.show(id), fabric.width.show(fabric.id(device)));
                differs(Kind::Id, &format!("its ID is {has}, but should be {wanted}"));
            }
            if inventory.cannot_send.contains(&device) {
                differs(Kind::Endpoint, "Master Enable is clear, so it cannot send");
            }
        }
        for (&end, &condition) in inventory.ports.iter().filter(|it| is_asked(it.0.device)) {
            let Some(link) = fabric.channel_from(end.device, end.port) else { continue };
            if !described.outage.cuts(link) && !self.is_empty_slot(fabric.head(link).device) {
                let kind = if condition.passes_maintenance() { Kind::Port } else { Kind::Link };
                let what = format!(
                    "(to `{}`) {}",
                    fabric.channel_name(link.reverse()),
                    condition.predicate()
                );
                differences.push(Difference::at(kind, fabric, end, what));
            }
        }
        Verification { differences, unreached, warnings, diagnosis: Default::default() }
    }
}

/// The tables that are right for a fabric which lacks the parts of `outage`: those that `apply`
/// writes, those from before the parts went, and those that firmware writes. `lookups` are the ones
/// that the switches are using, which `apply` keeps.
pub(super) fn possible_goals<'a, 'f>(
    scheme: &'a Admissible<'f>,
    options: &'a PlanOptions,
    described: &'a Goal<'f>,
    outage: &'a Outage,
    lookups: &'a [Option<Lookup>],
) -> impl Iterator<Item = Goal<'f>> + 'a {
    let with = move |outage: &Outage, lookups: &[Option<Lookup>]| {
        Goal::with_outage(scheme, options, outage.clone(), described.chips.clone(), lookups).ok()
    };
    let (has_gaps, has_lookups) =
        (*outage != described.outage, lookups.iter().any(Option::is_some));
    (0..5).filter_map(move |variant| match variant {
        0 if has_gaps => with(outage, &[]),
        1 => Some(described.clone()),
        2 if has_lookups => with(outage, lookups),
        3 if has_lookups && has_gaps => with(&described.outage, lookups),
        4 => Goal::of_firmware(scheme, options, outage, described.chips.clone()),
        _ => None,
    })
}

/// How the `known` bits of a register's value fail a check, if they do.
pub(super) fn mismatch(check: &Op, found: u32, known: u32) -> Option<String> {
    let &Op { access: Access::Expect { offset, value, mask }, register, ref meaning } = check
    else {
        return None;
    };
    ((found ^ value) & mask & known != 0).then(|| format!(
        "{register} at {offset:#08x} is {found:#010x}; expected {value:#010x} under the mask {mask:#010x} ({meaning})"
    ))
}

/// The differences from whichever goal has the fewest.
pub(super) fn nearest<'g>(
    goals: impl Iterator<Item = Goal<'g>>,
    differences: &dyn Fn(&Goal<'_>) -> Vec<Difference>,
) -> Vec<Difference> {
    let mut fewest: Option<Vec<Difference>> = None;
    for goal in goals {
        let found = differences(&goal);
        if found.is_empty() {
            return found;
        }
        if fewest.as_ref().is_none_or(|it| found.len() < it.len()) {
            fewest = Some(found);
        }
    }
    fewest.expect("the described tables are always among the goals")
}

/// How the lookups that `image` knows the result of differ from a goal.
pub(super) fn table_differences(
    goal: &Goal<'_>,
    switch: Device,
    image: &Image,
    assigned_only: bool,
) -> Vec<Difference> {
    let (fabric, chip, mut found) = (goal.fabric, &goal.chips[switch.index()], Vec::new());
    let flat = chip.flat_inputs(image);
    if !flat.is_empty() {
        let what = format!(
            "lookup from {}: found flat mode, expected hierarchical mode",
            show_inputs(flat)
        );
        found.push(Difference {
            ports: flat.iter().collect(),
            ..Difference::of(Kind::Mode, fabric, switch, what)
        });
    }
    let without_ways = goal.image_without_missing_ways(switch, image);
    for mismatch in
        chip.mismatches(image, without_ways.as_ref().unwrap_or(&goal.images[switch.index()]))
    {
        if !assigned_only || chip.owner_of(*mismatch.ids.start()).is_some() {
            found.push(Difference::of_route(fabric, switch, chip, &mismatch));
        }
    }
    found
}
