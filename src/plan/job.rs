//! Carrying out the work on a fabric, in the one order that scripts and `apply` share.

use std::collections::{BTreeMap, BTreeSet};

use super::order::Change;
use super::{Goal, PlanOptions};
use crate::chip::{Image, Setting, port_driver};
use crate::device::{Op, expect_identity, expect_layout, expect_tag, set_id, set_tag};
use crate::error::Result;
use crate::fabric::{Channel, Device, Port};
use crate::reach::{Assignment, Bus, Navigator};

/// What there is to do.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// By device: give it its tag and ID, and enable it and its ports.
    pub sets_up: Vec<bool>,
    /// By switch: no traffic crosses it, and it is written whole.
    pub loads: Vec<bool>,
    /// By link: enable it at both ends.
    pub opens: Vec<bool>,
    /// The writes to the other switches, in an order that keeps traffic flowing.
    pub changes: Vec<Change>,
    /// Wait for the links and check each device, unless a survey has done so.
    pub checks: bool,
}

impl Job {
    pub fn nothing(goal: &Goal<'_>) -> Self {
        let fabric = goal.fabric;
        Self {
            sets_up: vec![false; fabric.device_count()],
            loads: vec![false; fabric.switch_count()],
            opens: vec![false; fabric.channel_count() / 2],
            changes: Vec::new(),
            checks: true,
        }
    }

    /// Does the work. The navigator's tree has to reach every device that has some.
    pub fn carry_out<B: Bus>(
        &self,
        nav: &mut Navigator<'_, B>,
        goal: &Goal<'_>,
        options: &PlanOptions,
    ) -> Result<()> {
        let checks = if self.checks { self.old_values(nav, goal) } else { BTreeMap::new() };
        let unchecked = self.expect_old_values(nav, checks, false)?;
        let is_met = vec![false; goal.fabric.device_count()];
        let mut walk = Walk { job: self, nav, goal, options, is_met, order: Vec::new() };
        walk.nav.begin("Set up each device, and write each idle switch after those behind it");
        walk.visit(goal.fabric.host)?;
        let order = walk.order;
        self.expect_old_values(nav, unchecked, true)?;
        nav.begin("Change the entries in use, in an order that keeps packets flowing");
        for &change in &self.changes {
            match change {
                Change::Write { switch, setting, copy, value } => {
                    nav.change(switch, Assignment { setting, copy, value })?
                }
                Change::Renumber(host) if host == goal.fabric.host => {
                    nav.renumber_host(goal.fabric.id(host))?;
                }
                Change::Renumber(endpoint) => {
                    nav.configure(endpoint, set_id(goal.fabric.width, goal.fabric.id(endpoint)))?;
                }
            }
        }
        nav.begin("With every table written, let the endpoints send");
        for device in order.into_iter().filter(|&it| it != goal.fabric.host) {
            if self.sets_up[device.index()] && goal.manages(device) {
                // A tag that has changed shows that two paths lead to one chip.
                if self.checks {
                    nav.perform(device, vec![expect_tag(goal.fabric, device)])?;
                }
                nav.configure(device, nav.serial(device).release(goal.fabric, device))?;
            }
        }
        nav.return_loans()
    }

    /// By switch: checks of every value that the changes replace on a linked input.
    fn old_values<B: Bus>(
        &self,
        nav: &Navigator<'_, B>,
        goal: &Goal<'_>,
    ) -> BTreeMap<Device, Vec<Op>> {
        let mut replaced: BTreeSet<(Device, Setting, Port)> = BTreeSet::new();
        for change in &self.changes {
            let &Change::Write { switch, setting, copy, .. } = change else { continue };
            let chip = &goal.chips[switch.index()];
            // An entry means what the plan takes it to mean only under these settings.
            for setting in [Setting::Mode, Setting::LocalDomain, Setting::Default, setting] {
                let inputs = chip.copies_in_use(setting, copy);
                replaced.extend(inputs.map(|input| (switch, setting, input)));
            }
        }
        let mut checks: BTreeMap<Device, Vec<Op>> = BTreeMap::new();
        for (switch, setting, input) in replaced {
            let (chip, image) = (&goal.chips[switch.index()], nav.image(switch));
            checks.entry(switch).or_default().extend(chip.expectations(image, setting, input));
        }
        checks
    }

    /// Returns the checks of the switches that only a new link leads to, unless `is_last_chance`.
    fn expect_old_values<B: Bus>(
        &self,
        nav: &mut Navigator<'_, B>,
        checks: BTreeMap<Device, Vec<Op>>,
        is_last_chance: bool,
    ) -> Result<BTreeMap<Device, Vec<Op>>> {
        nav.begin("Check every value that will be replaced");
        let mut left = BTreeMap::new();
        for (switch, ops) in checks {
            if !is_last_chance && !nav.can_reach(switch) {
                left.insert(switch, ops);
                continue;
            }
            nav.reach(switch)?;
            let identity =
                nav.entrance().into_iter().flat_map(|end| expect_identity(nav.fabric(), end));
            nav.perform(switch, identity.chain(ops).collect())?;
        }
        Ok(left)
    }
}

/// One walk of the tree from the host.
struct Walk<'a, 'f, B> {
    job: &'a Job,
    nav: &'a mut Navigator<'f, B>,
    goal: &'a Goal<'a>,
    options: &'a PlanOptions,
    is_met: Vec<bool>,
    order: Vec<Device>,
}

impl<B: Bus> Walk<'_, '_, B> {
    /// Sets up a device and those behind it. The tree, and so the recursion, is at most 256 deep.
    fn visit(&mut self, device: Device) -> Result<()> {
        let fabric = self.goal.fabric;
        self.is_met[device.index()] = true;
        self.order.push(device);
        if self.goal.manages(device) {
            self.arrive(device)?;
        }
        let is_child = |nav: &Navigator<'_, B>, channel: Channel| {
            nav.parent(fabric.head(channel).device) == Some(channel)
        };
        for channel in fabric.outputs(device) {
            if is_child(self.nav, channel) {
                self.await_link(channel)?;
                self.visit(fabric.head(channel).device)?;
            }
        }
        fabric.onward(device).try_for_each(|channel| self.check_cross_link(channel))?;
        if self.is_loaded(device) {
            self.nav.load(device, &self.goal.images[device.index()], self.options.plain_writes)?;
        }
        Ok(())
    }

    fn is_loaded(&self, device: Device) -> bool {
        self.job.loads.get(device.index()) == Some(&true)
    }

    fn arrive(&mut self, device: Device) -> Result<()> {
        let (fabric, serial) = (self.goal.fabric, self.nav.serial(device));
        let sets_up = self.job.sets_up[device.index()];
        let ports = fabric.outputs(device).filter(|channel| self.job.opens[channel.link()]);
        let mut ops: Vec<Op> = if sets_up { vec![set_tag(fabric, device)] } else { Vec::new() };
        ops.extend(ports.flat_map(|channel| {
            port_driver(fabric, device).enable_port(serial, fabric.tail(channel).port)
        }));
        ops.extend(self.goal.port_writes.get(device.index()).into_iter().flatten().cloned());
        if sets_up && device == fabric.host {
            if self.job.checks {
                ops.push(serial.shorten_timeout());
            }
            ops.push(serial.release(fabric, device));
        }
        // The ID comes last, as an older endpoint may from then on ignore the all-ones ID.
        let is_renumbered = self.job.changes.contains(&Change::Renumber(device));
        if sets_up && !fabric.is_switch(device) && !is_renumbered {
            ops.push(set_id(fabric.width, fabric.id(device)));
        }
        if self.job.checks && device != fabric.host && (!ops.is_empty() || self.is_loaded(device)) {
            self.nav.reach(device)?;
            let mut checks = Vec::from_iter(
                self.nav.entrance().into_iter().flat_map(|end| expect_identity(fabric, end)),
            );
            let is_generic =
                fabric.is_switch(device) && fabric.switch(device).model.identity.is_none();
            if sets_up && is_generic {
                checks.push(serial.expect_register_map());
            }
            self.nav.perform(device, checks)?;
        }
        ops.into_iter().try_for_each(|op| self.nav.configure(device, op))?;
        if self.is_loaded(device) { self.prepare(device) } else { Ok(()) }
    }

    /// Writes the modes that steering through a switch, and loading it, rely on.
    fn prepare(&mut self, switch: Device) -> Result<()> {
        self.nav.reach(switch)?;
        let (chip, wanted) = (self.nav.chip(switch).clone(), &self.goal.images[switch.index()]);
        let mut now = if self.options.from_reset { chip.after_reset() } else { Image::default() };
        now.is_exact = wanted.is_exact;
        // The filter belongs with the ports.
        if self.options.tables_only
            && let Some(filter) = wanted.cells.get(&Setting::Filter)
        {
            now.cells.insert(Setting::Filter, filter.clone());
        }
        let mode_writes = chip.mode_writes(&now, wanted);
        self.nav.prepare_load(switch, now);
        for (setting, copy, value) in mode_writes {
            self.nav.change(switch, Assignment { setting, copy, value })?;
        }
        match chip.layout {
            Some(layout) if self.job.checks && chip.facts.reports_its_layout() => {
                self.nav.perform(switch, expect_layout(&layout, chip.linked.iter()))
            }
            _ => Ok(()),
        }
    }

    fn await_link(&mut self, channel: Channel) -> Result<()> {
        let fabric = self.goal.fabric;
        let (from, to) = (fabric.tail(channel), fabric.head(channel).device);
        let can_ask = self.goal.manages(from.device) && self.goal.manages(to);
        if self.job.checks && self.job.opens[channel.link()] && can_ask {
            let serial = self.nav.serial(from.device);
            let poll = serial.await_link(from.port, fabric.name(to), self.options.link_wait);
            self.nav.perform(from.device, vec![poll])?;
        }
        self.nav.open(channel);
        Ok(())
    }

    /// A link outside the tree is checked once both its ends are set up, and not towards a
    /// switch that the request has already crossed.
    fn check_cross_link(&mut self, channel: Channel) -> Result<()> {
        let (fabric, end) = (self.goal.fabric, self.goal.fabric.head(channel));
        let is_due =
            self.job.checks && self.job.opens[channel.link()] && !self.nav.is_open(channel);
        if !is_due || !self.is_met[end.device.index()] || !self.goal.manages(end.device) {
            return Ok(());
        }
        let is_own_end = end.device == fabric.host || end.device == fabric.tail(channel).device;
        if !is_own_end && self.nav.borrowed_path_over(channel).is_none() {
            return Ok(());
        }
        self.await_link(channel)?;
        if let Some(site) = self.nav.reach_over(channel)? {
            let mut checks = expect_identity(fabric, end);
            if self.job.sets_up[end.device.index()] {
                checks.push(expect_tag(fabric, end.device));
            }
            self.nav.bus_mut().perform(site, checks)?;
        }
        Ok(())
    }
}
