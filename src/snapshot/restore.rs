//! Putting a snapshot's tables back.

use crate::chip::{Chip, Image};
use crate::device::Condition;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Outage};
use crate::live::{Applied, Gap, LiveOptions, converge};
use crate::plan::Goal;
use crate::snapshot::Snapshot;
use crate::transport::Maintenance;

/// Gives the switches a snapshot's tables, and the endpoints the IDs of its fabric, with all the
/// care of [`apply`](crate::apply). It writes whatever the snapshot holds: call
/// [`Snapshot::audit`] first.
pub fn restore(
    snapshot: &Snapshot,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Applied> {
    let fabric = &snapshot.fabric;
    let mut options = options.clone();
    options.plan.without.extend(snapshot.missing_parts()?);
    let make_goal = |outage: Outage, chips: Vec<Chip>, _: &[_]| {
        let is_other = |it: &Device| {
            let shape = |chip: &Chip| chip.layout.map(|it| (it.level2_groups, it.mask_count));
            shape(&chips[it.index()]) != shape(&snapshot.chips[it.index()])
        };
        if let Some(switch) = fabric.switches().find(is_other) {
            let cause = format!("the tables of `{}` are of another size now", fabric.name(switch));
            return Err(Diagnostic::error("wrong-chip", cause)
                .help("`rioroute apply` fits routes to the chips that it finds")
                .into_verdict());
        }
        let image = |switch: Device| match outage.lacks(switch) {
            true => Image::default(),
            false => Image { is_exact: true, ..snapshot.images[switch.index()].clone() },
        };
        let mut goal = Goal::of_images(fabric, chips, fabric.switches().map(image).collect());
        goal.outage = outage;
        Ok(goal)
    };
    converge(fabric, transport, &options, make_goal)
}

impl Snapshot {
    /// The devices and links that the saved fabric did without.
    fn missing_parts(&self) -> Result<Vec<String>> {
        let fabric = &self.fabric;
        let is_unread = |it: &Device| self.inventory.gaps.get(it) == Some(&Gap::Unread);
        if let Some(switch) = fabric.switches().find(is_unread) {
            let cause = format!("the snapshot has no tables for `{}`", fabric.name(switch));
            return Err(Diagnostic::error("incomplete", cause)
                .help("only a snapshot that was made without --read-only is sure to be whole")
                .into_input_error());
        }
        let absent = self.inventory.gaps.iter().filter(|it| *it.1 == Gap::Absent);
        let is_dead = |it: Condition| !it.passes_maintenance() && it != Condition::Miswired;
        let dead = self.inventory.ports.iter().filter(|it| is_dead(*it.1));
        Ok((absent.map(|(&device, _)| fabric.name(device).to_owned()))
            .chain(dead.map(|(end, _)| format!("{}:{}", fabric.name(end.device), end.port)))
            .collect())
    }
}
