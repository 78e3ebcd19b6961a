//! Bringing the tables to their goal over I2C, without disturbing the traffic that they carry.

use std::thread::sleep;
use std::time::Duration;

use super::Board;
use crate::chip::{Image, Load};
use crate::device::set_tag;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device};
use crate::live::Applied;
use crate::live::moves::InitialTables;
use crate::live::preview::{WHOLE_SWITCH, pause_in_words};
use crate::live::tables::assigned_only_warning;
use crate::plan::{
    Change, Goal, RunningState, judge_partial_change, multicast_starts, order_after_failure,
    write_whole,
};
use crate::reach::{Assignment, SwitchTables};

/// The writes that lead to a goal.
pub(super) struct Rewrite<'f> {
    goal: Goal<'f>,
    /// The switches to write to.
    switches: Vec<Device>,
    /// By switch: no traffic crosses it, so it is written whole.
    loads: Vec<bool>,
    /// The writes to the others, in an order that keeps traffic flowing.
    changes: Vec<Change>,
    faults: Vec<Diagnostic>,
}

impl<'f> Board<'f, '_> {
    pub(super) fn initial_tables(&self, carried: &[bool]) -> InitialTables {
        InitialTables {
            chips: self.chips.clone(),
            images: self.images.clone(),
            carries: carried.to_vec(),
        }
    }

    /// The traffic that the fabric carries. The endpoints cannot be asked, so each is taken to be in service with its described ID.
    fn running_state(&self, goal: &Goal<'_>, carries: &[bool]) -> RunningState<'_> {
        let fabric = self.fabric;
        RunningState {
            network: self.network(),
            ids: fabric.endpoints().map(|it| Some(fabric.id(it))).collect(),
            carries: carries.to_vec(),
            replies_only: goal.replies_only.clone(),
            multicast: multicast_starts(fabric).collect(),
            interruptible_groups: Vec::new(),
            is_foreign: fabric.switches().map(|it| !self.was_ours(it)).collect(),
        }
    }

    /// Reads the switches that are in service, and orders the writes. It changes nothing.
    /// `carried` says, by link, whether data crossed it when the visit began.
    pub(super) fn plan_rewrite(
        &mut self,
        mut goal: Goal<'f>,
        scope: &[Device],
        carried: &[bool],
    ) -> Result<Rewrite<'f>> {
        let (fabric, plan) = (self.fabric, &self.options.plan);
        // Among switches that rioroute has set up, one with no tag has been reset or replaced.
        let is_any_ours = fabric.switches().any(|it| self.was_ours(it));
        let is_reset = |it: Channel| is_any_ours && self.tag(fabric.tail(it).device) == Some(0);
        let still_carries = |it: Channel| {
            carried[it.link()] && !self.is_dead(it) && !is_reset(it) && !is_reset(it.reverse())
        };
        let carries = Vec::from_iter(fabric.links().map(still_carries));
        let is_busy = self.running_state(&goal, &carries).busy_switches();
        let switches = Vec::from_iter(scope.iter().copied().filter(|&it| goal.manages(it)));
        let is_idle =
            |it: Device| switches.contains(&it) && !self.was_ours(it) && !is_busy[it.index()];
        let mut loads = Vec::from_iter(fabric.switches().map(is_idle));
        for switch in self.answered() {
            if goal.manages(switch) && !loads[switch.index()] {
                self.read_for_change(switch, &goal.images[switch.index()])?;
            }
        }
        let faults = match plan.switch {
            Some(_) => self.confine(&mut goal, &switches, &carries)?,
            None => Vec::new(),
        };
        let before = || self.running_state(&goal, &carries);
        let (changes, risks) =
            match order_after_failure(before(), &goal, &loads, plan.allow_transient) {
                // Tables that hold garbage deliver some packets by chance, which nobody relies on.
                Err(_) if !is_any_ours && !has_traffic(&before()) => {
                    switches.iter().for_each(|it| loads[it.index()] = true);
                    (Vec::new(), Vec::new())
                }
                ordered => ordered?,
            };
        self.warnings.extend(risks);
        Ok(Rewrite { goal, switches, loads, changes, faults })
    }

    fn read_for_change(&mut self, switch: Device, wanted: &Image) -> Result<()> {
        if !self.options.assigned_only || !self.was_ours(switch) {
            return self
                .with(switch, |bus, tables| tables.chip.read_all(bus, tables.image, wanted));
        }
        if !self.warnings.contains(&assigned_only_warning()) {
            self.warnings.push(assigned_only_warning());
        }
        self.with(switch, |bus, tables| {
            tables.chip.read_assigned_for_change(bus, tables.image, wanted)
        })
    }

    /// Makes the other switches' goal what they hold, and judges the fabric that would result.
    fn confine(
        &self,
        goal: &mut Goal<'f>,
        switches: &[Device],
        carries: &[bool],
    ) -> Result<Vec<Diagnostic>> {
        let (fabric, intended) = (self.fabric, goal.clone());
        for switch in fabric.switches().filter(|it| intended.manages(*it) && !switches.contains(it))
        {
            goal.images[switch.index()] = self.images[switch.index()].clone();
        }
        let will_be_open = |it: Channel| {
            switches.contains(&fabric.tail(it).device)
                || self.port(it).is_none_or(|end| end.is_open_for_data())
        };
        let will_carry =
            |it: Channel| !goal.outage.cuts(it) && will_be_open(it) && will_be_open(it.reverse());
        let after = RunningState {
            network: goal.network(),
            carries: fabric.links().map(will_carry).collect(),
            ..self.running_state(goal, carries)
        };
        match judge_partial_change(&self.running_state(goal, carries), &after, &intended)? {
            Some(shortfall) if !self.options.allow_degraded => Err(shortfall.into_verdict()),
            shortfall => Ok(Vec::from_iter(shortfall)),
        }
    }

    /// Makes the writes. The idle switches get their tables before any port is opened. A switch gets
    /// its tag last, as the sign that it is set up.
    pub(super) fn carry_out(&mut self, rewrite: Rewrite<'f>) -> Result<Applied> {
        let Rewrite { goal, switches, loads, changes, faults } = rewrite;
        log::info!("Write the idle switches, and open the ports");
        for &switch in &switches {
            match loads[switch.index()] {
                true => self.load(switch, &goal.images[switch.index()])?,
                false => self.align_port_tables(switch)?,
            }
        }
        switches.iter().try_for_each(|&it| self.write(it, goal.port_enables(it)))?;
        log::info!("Change the entries in use, in the safest order that was found");
        changes.iter().try_for_each(|&change| self.make(change))?;
        for &switch in &switches {
            let mut ops = goal.port_writes.get(switch.index()).cloned().unwrap_or_default();
            ops.push(set_tag(self.fabric, switch));
            self.write(switch, ops)?;
        }
        let count = changes.iter().filter(|it| matches!(it, Change::Write { .. })).count();
        let applied = Applied::new(goal, &loads, count, std::mem::take(&mut self.warnings));
        Ok(Applied { faults, previewed: std::mem::take(&mut self.previewed), ..applied })
    }

    fn load(&mut self, switch: Device, wanted: &Image) -> Result<()> {
        if self.options.is_preview {
            self.preview(Some(switch), WHOLE_SWITCH.to_owned());
            return Ok(());
        }
        let (chip, is_plain) = (self.chips[switch.index()].clone(), self.options.plan.plain_writes);
        let load = Load { chip, now: Image::default(), goal: wanted.clone(), is_plain };
        self.has_written = true;
        self.with(switch, |bus, _| write_whole(bus.wire, bus.site, load))
    }

    /// Copies the global table of a CPS Gen1 to its ports, unless they are known to hold it. They
    /// forward by tables of their own, and only the global one was read.
    fn align_port_tables(&mut self, switch: Device) -> Result<()> {
        if self.options.is_preview || !self.chips[switch.index()].facts.hides_port_tables {
            return Ok(());
        }
        let is_ours = self.was_ours(switch);
        self.with(switch, |bus, SwitchTables { chip, image, .. }| {
            match is_ours && chip.read_unconfirmed_inputs(bus, image)?.is_empty() {
                true => Ok(()),
                false => chip.copy_table_to_ports(bus, image),
            }
        })
    }

    fn make(&mut self, change: Change) -> Result<()> {
        match (change, self.options.is_preview) {
            (Change::Write { switch, setting, copy, value }, true) => {
                self.preview(
                    Some(switch),
                    self.chips[switch.index()].assignment(setting, copy, value),
                );
            }
            (Change::Write { switch, setting, copy, value }, false) => {
                let new = Assignment { setting, copy, value };
                self.has_written = true;
                self.with(switch, |bus, mut tables| tables.write(bus.wire, bus.site.target, new))?;
            }
            (Change::Pause { micros }, true) => self.preview(None, pause_in_words(micros)),
            (Change::Pause { micros }, false) => sleep(Duration::from_micros(micros.into())),
            (Change::Renumber(_), _) => unreachable!("every endpoint is taken to hold its ID"),
        }
        Ok(())
    }
}

/// Whether any two endpoints can send to each other.
fn has_traffic(state: &RunningState<'_>) -> bool {
    let endpoints = state.network.fabric.endpoints();
    let talks = |one: Device| {
        endpoints.clone().any(|other| state.connects(one, other) && state.connects(other, one))
    };
    endpoints.clone().any(talks)
}
