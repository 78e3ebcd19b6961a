//! The script that sets a fabric up, whatever its tables hold.

use super::chosen_ids::script_warning;
use super::{Goal, Job, Plan, PlanOptions, out_of_band, tree};
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;
use crate::reach::Navigator;
use crate::scheme::Admissible;

/// Plans the accesses that bring a fabric up from any table contents. Nothing is to be sending
/// while they run.
pub fn compile(scheme: &Admissible<'_>, options: &PlanOptions) -> Result<Plan> {
    let (fabric, goal) = (scheme.fabric(), Goal::new(scheme, options)?);
    let mut plan = match options.is_out_of_band(fabric) {
        true => out_of_band::plan(&goal, options)?,
        false => whole_fabric(&goal, options)?,
    };
    plan.warnings = warnings(&goal, options);
    let only = options.switch.as_ref().and_then(|name| fabric.find(name.trim()));
    plan.outcomes = goal.into_outcomes(only);
    Ok(plan)
}

/// What the user should know before running a bring-up.
pub(super) fn warnings(goal: &Goal<'_>, options: &PlanOptions) -> Vec<Diagnostic> {
    let (fabric, mut warnings) = (goal.fabric, goal.warnings.clone());
    if !options.is_out_of_band(fabric) && !options.tables_only {
        warnings.extend(script_warning(fabric, |it| goal.manages(it)));
    }
    if options.set_links {
        let cause =
            "these writes reset the ports, which zeroes the ackIDs at the switches' ends only";
        let remedy = "this is no fault if they run before any endpoint has sent a packet since its own reset; on a running board, use `rioroute apply --target i2c --set-links`";
        warnings.push(Diagnostic::warning("links-restarted", cause).help(remedy));
    }
    let is_unconfirmed = |it: &Device| {
        options.from_reset && goal.chips[it.index()].after_reset().defaults.entries.is_none()
    };
    if let Some(switch) = fabric.switches().find(is_unconfirmed) {
        let (name, model) = (fabric.name(switch), &fabric.switch(switch).model.name);
        let cause = format!(
            "every route entry of `{name}` is written, as no source says what a {model}'s entries hold after a reset"
        );
        warnings
            .push(Diagnostic::warning("reset-state", cause).help(
                "this is no fault and needs no action; --from-reset only saves fewer writes",
            ));
    }
    warnings
}

fn whole_fabric(goal: &Goal<'_>, options: &PlanOptions) -> Result<Plan> {
    options.require_in_band()?;
    let fabric = goal.fabric;
    let job = Job::bring_up(goal, options);
    let mut nav = Navigator::for_script(fabric, Plan::new(fabric.width, options), tree(goal)?);
    job.carry_out(&mut nav, goal, options)?;
    Ok(nav.into_bus())
}
