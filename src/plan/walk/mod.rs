//! The two walks of a job: one sets each device up, and the other lets the endpoints send.

mod checks;
mod scope;

use super::order::Change;
use super::{Goal, Job, PlanOptions};
use crate::chip::{Image, Setting, port_driver};
use crate::device::{Op, Patience, expect_layout, set_tag};
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::reach::{Assignment, Bus, Navigator};

pub(super) use scope::Scope;

const RELEASE_STAGE: &str = "With every table written, let the endpoints send";

/// A job as it is being carried out.
pub(super) struct Walk<'a, 'f, B> {
    job: &'a Job,
    pub nav: &'a mut Navigator<'f, B>,
    goal: &'a Goal<'a>,
    options: &'a PlanOptions,
    /// None stands for the whole fabric.
    scope: Option<&'a Scope>,
    is_met: Vec<bool>,
    /// By channel: whether the port that it leaves from has been seen to work.
    is_polled: Vec<bool>,
    /// The devices in the order in which they were met.
    order: Vec<Device>,
    /// The endpoints whose new IDs lead elsewhere until the entries in use have been changed.
    postponed: Vec<Device>,
}

impl<'a, 'f, B: Bus> Walk<'a, 'f, B> {
    pub fn new(
        job: &'a Job,
        nav: &'a mut Navigator<'f, B>,
        goal: &'a Goal<'a>,
        options: &'a PlanOptions,
    ) -> Self {
        Self {
            job,
            nav,
            goal,
            options,
            scope: None,
            is_met: vec![false; goal.fabric.device_count()],
            is_polled: vec![false; goal.fabric.channel_count()],
            order: Vec::new(),
            postponed: Vec::new(),
        }
    }

    /// The first walk, down the tree from the host.
    pub fn set_up(&mut self) -> Result<()> {
        let fabric = self.goal.fabric;
        self.nav.begin(
            "Set up each device, and write the tables of the idle switches from the far end back",
        );
        self.visit(fabric.host)?;
        for link in fabric.links().filter(|it| self.job.opens[it.link()]) {
            self.nav.note_lack_of_data(link, false);
        }
        // An endpoint with several ports has been met by one of them.
        for channel in fabric.switches().flat_map(|switch| fabric.outputs(switch)) {
            let device = fabric.head(channel).device;
            if !fabric.is_switch(device) && !self.postponed.contains(&device) {
                self.check_cross_link(channel)?;
            }
        }
        Ok(())
    }

    /// Sets up a device and those behind it. The tree, and so the recursion, is at most 256 deep.
    fn visit(&mut self, device: Device) -> Result<()> {
        let fabric = self.goal.fabric;
        self.is_met[device.index()] = true;
        self.order.push(device);
        if self.works_on(device) {
            match self.gets_id(device) && !self.nav.can_renumber(device, fabric.id(device))? {
                true => self.postponed.push(device),
                false => self.arrive(device)?,
            }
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
        for channel in fabric.onward(device).filter(|&it| fabric.joins_switches(it)) {
            self.check_cross_link(channel)?;
        }
        if self.is_loaded(device) {
            // A second visit to the switch would have to be repeated for every way to it.
            if self.scope.is_some() && self.job.sets_up[device.index()] {
                self.finish(device)?;
            }
            self.nav.load(device, &self.goal.images[device.index()], self.options.plain_writes)?;
        }
        Ok(())
    }

    fn is_loaded(&self, device: Device) -> bool {
        self.job.loads.get(device.index()) == Some(&true) && self.works_on(device)
    }

    /// Whether a device is an endpoint that gets its ID when it is set up, as it is not in service.
    fn gets_id(&self, device: Device) -> bool {
        self.job.sets_up[device.index()]
            && !self.goal.fabric.is_switch(device)
            && !self.job.changes.contains(&Change::Renumber(device))
    }

    /// Checks a device, and makes the writes that come before those of the devices behind it.
    fn arrive(&mut self, device: Device) -> Result<()> {
        let fabric = self.goal.fabric;
        let (ops, gets_id) = (self.settings_of(device), self.gets_id(device));
        // Whether the endpoint is fresh or has been set up before, it then has its own ID.
        let id_comes_first = gets_id && self.nav.attempts_ids() && device != fabric.host;
        if id_comes_first {
            self.nav.renumber(device, fabric.id(device))?;
        }
        if self.job.checks && (!ops.is_empty() || self.is_loaded(device)) {
            self.check_device(device)?;
        }
        ops.into_iter().try_for_each(|op| self.nav.configure(device, op))?;
        if gets_id && !id_comes_first {
            self.nav.renumber(device, fabric.id(device))?;
        }
        if self.is_loaded(device) { self.prepare(device) } else { Ok(()) }
    }

    /// The writes that set a device up, apart from its ID and its tables.
    fn settings_of(&self, device: Device) -> Vec<Op> {
        let (fabric, serial) = (self.goal.fabric, self.nav.serial(device));
        let sets_up = self.job.sets_up[device.index()];
        let ports = fabric.outputs(device).filter(|channel| self.job.opens[channel.link()]);
        let mut ops: Vec<Op> = if sets_up { vec![set_tag(fabric, device)] } else { Vec::new() };
        ops.extend(ports.flat_map(|channel| {
            port_driver(fabric, device).enable_port(serial, fabric.tail(channel).port)
        }));
        ops.extend(self.goal.port_writes.get(device.index()).into_iter().flatten().cloned());
        if sets_up && device == fabric.host {
            // Hosts differ in where the timeout's count is, so a script has to be told which it is.
            if let (true, Some(kind)) = (self.job.checks, self.nav.kind(device)) {
                ops.push(kind.set_timeout(serial, Patience::Usual));
            }
            ops.push(serial.let_send(fabric, device));
        }
        ops
    }

    /// Writes the modes that steering through a switch, and loading it, rely on.
    fn prepare(&mut self, switch: Device) -> Result<()> {
        self.nav.reach(switch)?;
        let (chip, wanted) = (self.nav.chip(switch).clone(), &self.goal.images[switch.index()]);
        let mut now = if self.options.from_reset { chip.after_reset() } else { Image::default() };
        now.is_exact = wanted.is_exact;
        // The output filter counts as part of the ports, which are already set up.
        if self.options.tables_only
            && let Some(filter) = wanted.cells.get(Setting::Filter)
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

    pub fn set_message_id(&mut self, endpoint: Device) -> Result<()> {
        let (width, id) = (self.goal.fabric.width, self.goal.fabric.id(endpoint));
        let op = self.nav.kind(endpoint).and_then(|kind| kind.set_message_id(width, id));
        op.map_or(Ok(()), |op| self.nav.configure(endpoint, op))
    }

    /// The second walk, once every table is written.
    pub fn release(&mut self) -> Result<()> {
        let fabric = self.goal.fabric;
        self.nav.begin(RELEASE_STAGE);
        std::mem::take(&mut self.postponed).into_iter().try_for_each(|it| self.arrive(it))?;
        let mut order = std::mem::take(&mut self.order);
        order.retain(|&device| self.goal.manages(device));
        for &device in &order {
            if !self.options.tables_only {
                self.check_ports(device)?;
            }
            if self.job.sets_up[device.index()] {
                self.finish(device)?;
            }
        }
        // A Linux host that waits for Discovered starts at once, so no entry is borrowed after it.
        let is_due =
            |it: &Device| self.job.checks && self.job.sets_up[it.index()] && !fabric.is_switch(*it);
        let mut endpoints: Vec<Device> = order.iter().copied().filter(is_due).collect();
        self.nav.return_loans()?;
        endpoints.sort_by_cached_key(|&it| self.nav.is_routed_to(it));
        for endpoint in endpoints {
            self.nav.configure(endpoint, self.nav.serial(endpoint).release(fabric, endpoint))?;
            self.nav.return_loans()?;
        }
        for channel in order.into_iter().flat_map(|device| fabric.outputs(device)) {
            if self.vouches_for(channel) && !self.goal.manages(fabric.head(channel).device) {
                self.poll(channel)?;
            }
        }
        Ok(())
    }

    /// The last accesses to a device. An endpoint's Discovered bit is set later still.
    fn finish(&mut self, device: Device) -> Result<()> {
        let (fabric, serial) = (self.goal.fabric, self.nav.serial(device));
        // A tag that has changed shows that two paths lead to one chip.
        if self.job.checks && device != fabric.host {
            self.nav.perform(device, vec![self.expect_tag(device)])?;
        }
        if fabric.is_switch(device) {
            return self.nav.configure(device, serial.mark_discovered());
        }
        self.confirm_id(device)?;
        self.set_message_id(device)?;
        if self.job.checks {
            Ok(())
        } else {
            self.nav.configure(device, serial.let_send(fabric, device))
        }
    }
}
