//! The plan for switches that are reached out of band, as by I2C or JTAG. The targets of its
//! accesses mean nothing.

use super::{Goal, Plan, PlanOptions};
use crate::chip::{Chip, Image, Load, Setting, set_up_links};
use crate::device::{Op, Serial, expect_chip, set_tag};
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;
use crate::reach::{Assignment, Bus, Site, SwitchTables};
use crate::transport::Target;

impl Goal<'_> {
    /// The switch that `options` name, or else all that are not left out. If their links are to be
    /// set, it fails unless that can be done.
    pub fn switches_in_scope(&self, options: &PlanOptions) -> Result<Vec<Device>> {
        let fabric = self.fabric;
        let switches = match &options.switch {
            Some(name) => vec![self.managed_switch(name)?],
            None => fabric.switches().filter(|&it| self.manages(it)).collect(),
        };
        if !options.set_links {
            return Ok(switches);
        }
        let mut quadrants = 0;
        for &switch in &switches {
            quadrants += fabric.quadrants(switch)?.len();
        }
        if quadrants == 0 {
            let cause = "the fabric file gives no rate for the links of these switches";
            let remedy =
                "add a line such as `link_rate = \"4x 5.0 Gbaud\"`, or give each link its rate";
            return Err(Diagnostic::error("link-rate", cause).help(remedy).into_input_error());
        }
        Ok(switches)
    }

    /// The writes that let data through the linked ports of a switch.
    pub fn port_enables(&self, switch: Device) -> Vec<Op> {
        let (fabric, driver) = (self.fabric, self.chips[switch.index()].port_driver);
        let links = fabric.outputs(switch).filter(|&link| !self.outage.cuts(link));
        links
            .flat_map(|link| driver.enable_port(Serial::of(fabric, switch), fabric.tail(link).port))
            .collect()
    }
}

/// The plan for one switch or for all. It checks every chip's identity before its first write,
/// unless it is for one switch and sets no link.
pub(super) fn plan(goal: &Goal<'_>, options: &PlanOptions) -> Result<Plan> {
    let (fabric, switches) = (goal.fabric, goal.switches_in_scope(options)?);
    let site = |switch: Device| Site { name: fabric.name(switch), target: Target::Local };
    let mut plan = Plan::new(fabric.width, options);
    (plan.is_out_of_band, plan.names_switches) = (true, options.switch.is_none());
    if plan.names_switches || options.set_links {
        plan.begin("Check the chips, which also shows that the byte order is right");
        switches.iter().try_for_each(|&it| plan.perform(site(it), expect_chip(fabric, it)))?;
    }
    if options.set_links {
        plan.begin("Set the lanes and speeds of the links");
        for &switch in &switches {
            let links = set_up_links(fabric, switch, &goal.outage, None)?;
            plan.perform(site(switch), links.ops())?;
            plan.confirm(site(switch), &|| links.checks.clone())?;
        }
    }
    let chip_of = |switch: Device| {
        let mut chip = goal.chips[switch.index()].clone();
        chip.hides_shared_registers = chip.may_hide_shared_registers();
        chip
    };
    plan.begin(if plan.names_switches { "Set up the ports" } else { "Set up one switch" });
    for &switch in &switches {
        let mut ops = goal.port_writes.get(switch.index()).cloned().unwrap_or_default();
        if !options.tables_only {
            ops.push(set_tag(fabric, switch));
            ops.extend(goal.port_enables(switch));
        }
        write_settings(&mut plan, site(switch), &chip_of(switch), ops)?;
    }
    if plan.names_switches {
        plan.begin("Write the tables");
    }
    for &switch in &switches {
        let (chip, wanted) = (chip_of(switch), &goal.images[switch.index()]);
        let mut now = if options.from_reset { chip.after_reset() } else { Image::default() };
        if options.tables_only {
            now.cells.insert(Setting::Filter, wanted.cell(Setting::Filter));
        }
        let load = Load { chip, now, goal: wanted.clone(), is_plain: options.plain_writes };
        write_whole(&mut plan, site(switch), load)?;
    }
    Ok(plan)
}

/// Writes registers outside the tables, and reads each back.
pub(crate) fn write_settings(
    bus: &mut dyn Bus,
    site: Site<'_>,
    chip: &Chip,
    ops: Vec<Op>,
) -> Result<()> {
    for op in ops {
        let check = if chip.hides_register(op.register) { None } else { op.read_back() };
        bus.perform(site, vec![op])?;
        bus.confirm(site, &|| Vec::from_iter(check.clone()))?;
    }
    Ok(())
}

/// Writes a switch's modes, and then all its tables.
pub(crate) fn write_whole(bus: &mut dyn Bus, site: Site<'_>, mut load: Load) -> Result<()> {
    for (setting, copy, value) in load.chip.mode_writes(&load.now, &load.goal) {
        let (chip, image) = (&load.chip, &mut load.now);
        let mut tables = SwitchTables { name: site.name, chip, image };
        tables.write(bus, site.target, Assignment { setting, copy, value })?;
    }
    bus.load(site, load)
}
