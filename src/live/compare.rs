//! Comparing the switches' tables with a goal.

use super::difference::Kind;
use super::{Difference, Session};
use crate::chip::{Value, show_inputs};
use crate::device::Register;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Outage};
use crate::plan::Goal;
use crate::progress::Progress;

impl Session<'_, '_> {
    /// The parts of the outage `now` that were already missing when the tables were written. They
    /// are those that the tables send no packets to.
    pub(super) fn outage_when_applied(&self, described: &Goal<'_>, now: &Outage) -> Outage {
        let (fabric, mut outage) = (described.fabric, described.outage.clone());
        let starts: Vec<Channel> = fabric.endpoint_outputs().filter(|&it| !now.cuts(it)).collect();
        let mut is_routed = vec![false; fabric.device_count()];
        for endpoint in fabric.endpoints().filter(|&it| now.lacks(it)) {
            for &first in &starts {
                let id = fabric.id(endpoint);
                let mut path = self.nav.network().path(first, id);
                let planned: Vec<Channel> = described.network().path(first, id).collect();
                let arrives = planned.last().is_some_and(|&it| fabric.head(it).device == endpoint);
                if arrives && path.find(|&it| now.cuts(it)).is_some_and(|it| planned.contains(&it))
                {
                    planned.iter().for_each(|&it| is_routed[fabric.head(it).device.index()] = true);
                }
            }
        }
        for device in fabric.devices().filter(|&it| now.lacks(it) && !is_routed[it.index()]) {
            outage.add_device(fabric, device);
        }
        outage
    }

    /// Notes how the tables differ from `goal`, or from whichever of `others` they are nearer to.
    pub(super) fn compare_tables<'g>(
        &mut self,
        goal: &Goal<'_>,
        mut others: impl Iterator<Item = Goal<'g>>,
    ) -> Result<()> {
        self.nav.begin("Read the tables");
        let mut found = self.table_differences(goal, goal)?;
        while !found.is_empty()
            && let Some(other) = others.next()
        {
            found = std::cmp::min_by_key(found, self.table_differences(goal, &other)?, Vec::len);
        }
        self.observed.differences.append(&mut found);
        Ok(())
    }

    /// Forgets what was found about other devices, unless it may explain why `switch` was not read.
    pub(super) fn keep_to(&mut self, switch: Device, unreached: &mut Vec<String>) {
        let (fabric, name) = (self.nav.fabric(), self.nav.fabric().name(switch));
        if self.observed.is_present(switch) {
            self.observed.differences.retain(|it| it.device == name);
            unreached.retain(|it| it.split(':').next() == Some(name));
        } else if self.observed.differences.iter().all(|it| it.device != name) {
            let missing = Difference::of(Kind::Missing, fabric, switch, "it cannot be reached");
            self.observed.differences.push(missing);
        }
    }

    /// How the switches that `present` manages differ from `goal`.
    fn table_differences(
        &mut self,
        present: &Goal<'_>,
        goal: &Goal<'_>,
    ) -> Result<Vec<Difference>> {
        let (fabric, mut found) = (self.nav.fabric(), Vec::new());
        let progress = Progress::new("reading switches", fabric.switch_count());
        let mut lacks_ways = false;
        let only = self.options.plan.switch.as_ref().and_then(|name| fabric.find(name.trim()));
        for switch in fabric.switches().filter(|&it| only.is_none_or(|only| only == it)) {
            if !present.manages(switch) || !self.observed.is_present(switch) {
                continue;
            }
            let wanted = &goal.images[switch.index()];
            self.read_for_comparison(switch, wanted)?;
            let unconfirmed = self.unconfirmed_inputs(switch)?;
            if !unconfirmed.is_empty() {
                let what = format!(
                    "the table of {} does not read the same as the global table",
                    show_inputs(unconfirmed)
                );
                let ports = unconfirmed.iter().collect();
                found.push(Difference {
                    ports,
                    ..Difference::of(Kind::Unread, fabric, switch, what)
                });
            }
            let (chip, mut image) = (self.nav.chip(switch), self.nav.image(switch).clone());
            chip.assume_hidden_settings(&mut image, wanted);
            if !self.options.assigned_only
                && wanted.defaults.associations.is_some()
                && image.defaults.associations.replace(Value::Off).is_none()
            {
                let what = "so many multicast masks are in use that they could not be checked for every unassigned ID";
                found.push(Difference::of(Kind::Masks, fabric, switch, what));
            }
            let flat = chip.flat_inputs(&image);
            if !flat.is_empty() {
                let what = format!(
                    "lookup from {}: found flat mode, expected hierarchical mode",
                    show_inputs(flat)
                );
                let ports = flat.iter().collect();
                found
                    .push(Difference { ports, ..Difference::of(Kind::Mode, fabric, switch, what) });
            }
            let without_ways = goal.image_without_missing_ways(switch, &image);
            let mismatches = chip.mismatches(&image, without_ways.as_ref().unwrap_or(wanted));
            found
                .extend(mismatches.iter().map(|it| Difference::of_route(fabric, switch, chip, it)));
            lacks_ways |= without_ways.is_some();
            found.extend(self.port_write_differences(switch, goal)?);
            progress.advance(1);
        }
        if lacks_ways && found.is_empty() {
            let cause = "no route from the host crosses some switches, and the tables lack the entries that lead requests to them";
            let remedy = "this is no fault, but `status` and `verify --read-only` cannot see those switches; `rioroute apply` adds the entries and moves no route";
            self.observed.warnings.push(Diagnostic::warning("no-switch-ids", cause).help(remedy));
        }
        Ok(found)
    }

    fn port_write_differences(
        &mut self,
        switch: Device,
        goal: &Goal<'_>,
    ) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        for op in goal.port_writes.get(switch.index()).into_iter().flatten() {
            if self.nav.hides_register(switch, op.register) {
                continue;
            }
            let raw = self.nav.read(switch, Register::new(op.register, op.access.offset()))?;
            if !op.is_met_by(raw) {
                let what = format!(
                    "its {} register is {raw:#010x}; expected: {}",
                    op.register, op.meaning
                );
                found.push(Difference::of(Kind::PortWrites, goal.fabric, switch, what));
            }
        }
        Ok(found)
    }
}
