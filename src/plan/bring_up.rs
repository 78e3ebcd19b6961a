//! The script that sets a fabric up, whatever its tables hold.

use super::chosen_ids::script_warning;
use super::{Goal, Job, Plan, PlanOptions, tree};
use crate::chip::{Image, Load, Setting};
use crate::device::{Serial, set_tag};
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;
use crate::reach::{Assignment, Bus, Navigator, Site, SwitchTables};
use crate::scheme::Admissible;
use crate::transport::Target;

/// Plans the accesses that bring a fabric up from any table contents. Nothing is to be sending
/// while they run.
pub fn compile(scheme: &Admissible<'_>, options: &PlanOptions) -> Result<Plan> {
    let (fabric, goal) = (scheme.fabric(), Goal::new(scheme, options)?);
    let mut plan = match &options.switch {
        Some(name) => one_switch(
            &goal,
            fabric.switch_named(name).map_err(Diagnostic::into_input_error)?,
            options,
        )?,
        None => whole_fabric(&goal, options)?,
    };
    plan.warnings = warnings(&goal, options);
    let only = options.switch.as_ref().and_then(|name| fabric.find(name));
    plan.outcomes = goal.into_outcomes(only);
    Ok(plan)
}

/// What the user should know before running a bring-up.
pub(super) fn warnings(goal: &Goal<'_>, options: &PlanOptions) -> Vec<Diagnostic> {
    let (fabric, mut warnings) = (goal.fabric, goal.warnings.clone());
    if options.switch.is_none() && !options.tables_only {
        warnings.extend(script_warning(fabric, |it| goal.manages(it)));
    }
    let is_unconfirmed = |it: &Device| {
        options.from_reset && goal.chips[it.index()].after_reset().defaults.entries.is_none()
    };
    if let Some(switch) = fabric.switches().find(is_unconfirmed) {
        let (name, model) = (fabric.name(switch), &fabric.switch(switch).model.name);
        let cause =
            format!("`{name}` is written in full: a {model}'s tables after reset are unconfirmed");
        warnings.push(Diagnostic::warning("reset-state", cause).help("this is no fault and needs no action; --from-reset only saves no writes on this switch"));
    }
    warnings
}

fn whole_fabric(goal: &Goal<'_>, options: &PlanOptions) -> Result<Plan> {
    let fabric = goal.fabric;
    let job = Job::bring_up(goal, options);
    let mut nav = Navigator::for_script(fabric, Plan::new(fabric.width, options), tree(goal)?);
    job.carry_out(&mut nav, goal, options)?;
    Ok(nav.into_bus())
}

/// The plan for a way into one switch that needs no routing, such as I2C. Its target means nothing.
fn one_switch(goal: &Goal<'_>, switch: Device, options: &PlanOptions) -> Result<Plan> {
    let fabric = goal.fabric;
    let (mut chip, wanted) =
        (goal.chips[switch.index()].clone(), goal.images[switch.index()].clone());
    chip.hides_shared_registers = chip.may_hide_shared_registers();
    let (site, serial) =
        (Site { name: fabric.name(switch), target: Target::Local }, Serial::of(fabric, switch));
    let mut now = if options.from_reset { chip.after_reset() } else { Image::default() };
    let mut ops = goal.port_writes.get(switch.index()).cloned().unwrap_or_default();
    if options.tables_only {
        now.cells.insert(Setting::Filter, wanted.cell(Setting::Filter));
    } else {
        let links = fabric.outputs(switch).filter(|&channel| !goal.outage.cuts(channel));
        ops.push(set_tag(fabric, switch));
        ops.extend(
            links.flat_map(|channel| {
                chip.port_driver.enable_port(serial, fabric.tail(channel).port)
            }),
        );
    }
    let mut plan = Plan::new(fabric.width, options);
    plan.is_for_one_switch = true;
    plan.begin("Set up one switch");
    for op in ops {
        let check = if chip.hides_register(op.register) { None } else { op.read_back() };
        plan.perform(site, vec![op])?;
        plan.confirm(site, &|| Vec::from_iter(check.clone()))?;
    }
    for (setting, copy, value) in chip.mode_writes(&now, &wanted) {
        let mut tables = SwitchTables {
            name: site.name,
            chip: &chip,
            image: &mut now,
            inputs_share_table: false,
        };
        tables.write(&mut plan, site.target, Assignment { setting, copy, value })?;
    }
    plan.load(site, Load { chip, now, goal: wanted, is_plain: options.plain_writes })?;
    Ok(plan)
}
