//! Putting a snapshot's tables back.

use std::collections::BTreeSet;

use crate::chip::{Chip, Image};
use crate::device::Condition;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Device, Outage};
use crate::live::{Applied, Inventory, LiveOptions, converge};
use crate::plan::Goal;
use crate::snapshot::Snapshot;
use crate::transport::Maintenance;

/// Gives the switches a snapshot's tables, and the endpoints the IDs of its fabric, with all the
/// care of [`apply`](crate::apply).
///
/// It refuses tables in which an ID circles, and tables that need a part which is gone now. Any
/// other fault is written as it is, so call [`Snapshot::audit`] first.
pub fn restore(
    snapshot: &Snapshot,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Applied> {
    let fabric = &snapshot.fabric;
    let mut options = options.clone();
    options.plan.without.extend(snapshot.missing_parts()?);
    snapshot.refuse_loops()?;
    let (restored, left_out) = (snapshot.as_restored(), options.plan.outage(fabric)?);
    let make_goal = |outage: Outage, chips: Vec<Chip>, _: &[_]| {
        let is_other = |it: &Device| {
            let shape = |chip: &Chip| chip.layout.map(|it| (it.level2_groups, it.mask_count));
            shape(&chips[it.index()]) != shape(&snapshot.chips[it.index()])
        };
        if let Some(switch) = fabric.switches().find(is_other) {
            let cause = format!(
                "the tables of `{}` are not of the size that they had when the snapshot was taken",
                fabric.name(switch)
            );
            return Err(Diagnostic::error("wrong-chip", cause)
                .help("`rioroute apply` fits routes to the chips that it finds")
                .into_verdict());
        }
        if fabric.links().any(|link| outage.cuts(link) && !left_out.cuts(link)) {
            restored.refuse_losses(&outage)?;
        }
        let image = |switch: Device| match outage.lacks(switch) {
            true => Image::default(),
            false => snapshot.goal_for(switch),
        };
        let mut goal = Goal::of_images(fabric, chips, fabric.switches().map(image).collect());
        goal.outage = outage;
        Ok(goal)
    };
    converge(fabric, transport, &options, make_goal)
}

impl Snapshot {
    /// The state that `restore` brings about. It sets IDs and Master Enable, and enables ports.
    pub(crate) fn as_restored(&self) -> Self {
        let mut restored = self.clone();
        restored.inventory.gaps.retain(|&it, _| self.fabric.is_switch(it) || self.lacks(it));
        restored.inventory.ids.clear();
        restored.inventory.cannot_send.clear();
        restored.inventory.ports.retain(|_, condition| !condition.passes_maintenance());
        restored
    }

    /// What a switch is to hold. A setting that was not read keeps the value that it has.
    fn goal_for(&self, switch: Device) -> Image {
        let mut image = Image { is_exact: true, ..self.images[switch.index()].clone() };
        image.cells.retain(&|setting, _| !self.chips[switch.index()].hides(setting));
        image
    }

    /// The devices and links that the saved fabric did without.
    fn missing_parts(&self) -> Result<Vec<String>> {
        let fabric = &self.fabric;
        let unread = fabric.switches().find(|&it| self.is_unread(it) || self.has_no_tables());
        if let Some(switch) = unread {
            let cause = format!("the snapshot has no tables for `{}`", fabric.name(switch));
            return Err(Diagnostic::error("incomplete", cause)
                .help("dump the fabric again while its links work, and without --read-only")
                .into_input_error());
        }
        let absent = fabric.devices().filter(|&it| self.lacks(it));
        let is_dead = |it: Condition| !it.passes_maintenance() && it != Condition::Miswired;
        let dead = self.inventory.ports.iter().filter(|it| is_dead(*it.1));
        Ok((absent.map(|device| fabric.name(device).to_owned()))
            .chain(dead.map(|(end, _)| format!("{}:{}", fabric.name(end.device), end.port)))
            .collect())
    }

    /// Fails if an ID can circle. Every link counts, because a link that is down may come up, and a
    /// slot may be filled.
    fn refuse_loops(&self) -> Result<()> {
        let audit = Self { inventory: Inventory::default(), ..self.clone() }.audit(None);
        let loops = audit.problems().into_iter().filter(|it| it.code() == "loop");
        let remedy = "change one of these entries to `drop` in the snapshot; nothing was written";
        Error::unless_empty(ErrorKind::Verdict, loops.map(|it| it.clone().help(remedy)).collect())
    }

    /// Fails if an endpoint that is still there would no longer get some sender's packets.
    fn refuse_losses(&self, outage: &Outage) -> Result<()> {
        let (fabric, mut now) = (&self.fabric, self.clone());
        for link in fabric.links().filter(|&link| outage.cuts(link)) {
            now.inventory.ports.insert(fabric.tail(link), Condition::Down);
        }
        for id in fabric.assigned_ids() {
            let group = fabric.groups.iter().find(|group| group.id == id);
            let sends = |it: &Device| group.is_none_or(|group| group.senders.contains(it));
            for source in fabric.endpoints().filter(|&it| !outage.lacks(it)).filter(sends) {
                let receivers = |state: &Self| -> BTreeSet<Device> {
                    let copies = fabric.outputs(source).flat_map(|it| state.spread(it, id).copies);
                    copies.map(|it| it.0).filter(|&it| it != source && !outage.lacks(it)).collect()
                };
                let Some(&lost) = receivers(self).difference(&receivers(&now)).next() else {
                    continue;
                };
                let (source, lost) = (fabric.name(source), fabric.name(lost));
                let cause = format!(
                    "the snapshot takes packets from `{source}` to `{lost}` through a part that is gone"
                );
                return Err(Diagnostic::error("missing", cause)
                    .help("put the part back, or route round it with `rioroute apply --avoid`")
                    .into_verdict());
            }
        }
        Ok(())
    }
}
