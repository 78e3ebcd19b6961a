//! The script that takes a running fabric from one description to another.

use super::traffic::multicast_starts;
use super::{Change, Goal, Job, Plan, PlanOptions, RunningState, order, tree};
use crate::chip::{Chip, Image, Network};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::reach::Navigator;
use crate::scheme::Admissible;

/// Plans only the change from a fabric that was set up as `old`, and is now cabled as `new`.
/// Devices are matched by name. The script first checks every value that it will replace.
pub fn compile_change(
    old: &Admissible<'_>,
    new: &Admissible<'_>,
    options: &PlanOptions,
) -> Result<Plan> {
    if old.fabric().width != new.fabric().width {
        return Err(Diagnostic::error(
            "transient-loss",
            "no traffic survives a change of the ID width",
        )
        .help("stop the traffic, and compile without --from")
        .into_verdict());
    }
    let fabric = &new.fabric().with_remains_of(old.fabric());
    let same_sink =
        options.port_writes_to.clone().filter(|name| old.fabric().endpoint_named(name).is_ok());
    let old = Goal::new(old, &PlanOptions { port_writes_to: same_sink, ..PlanOptions::default() })?;
    let dead = Outage::named(new.fabric(), &options.without)?;
    let goal = extend(Goal::new(new, options)?, fabric);

    let former = |device: Device| {
        let former = old.fabric.same_as(fabric, device)?;
        let chip = |fabric: &Fabric, it: Device| {
            let switch = fabric.switch(it);
            (switch.model.family, switch.model.identity, switch.ports, switch.layout)
        };
        Some(former)
            .filter(|&it| !fabric.is_switch(device) || chip(old.fabric, it) == chip(fabric, device))
    };
    let is_old_link = |link: Channel| {
        let ends = [fabric.tail(link), fabric.head(link)];
        old.fabric.same_channel_as(fabric, link).is_some()
            && ends.iter().all(|end| former(end.device).is_some())
    };
    let is_dead = |link: Channel| match link.index() < new.fabric().channel_count() {
        true => dead.cuts(link),
        false => options.removed_links_are_dead,
    };
    // A device that has none of its links left has been moved, and so perhaps reset.
    let stays = |device: Device| {
        if fabric.outputs(device).any(is_old_link) { former(device) } else { None }
    };
    let image = |switch: Device| stays(switch).map(|it| old.images[it.index()].clone());
    let images: Vec<Image> = fabric.switches().map(|it| image(it).unwrap_or_default()).collect();
    let renamed =
        |&(first, id): &(Channel, u16)| Some((fabric.same_channel_as(old.fabric, first)?, id));
    let before = RunningState {
        network: Network { images: &images, ..goal.network() },
        ids: fabric.endpoints().map(|it| stays(it).map(|it| old.fabric.id(it))).collect(),
        carries: fabric.links().map(|link| is_old_link(link) && !is_dead(link)).collect(),
        replies_only: old.replies_only.iter().filter_map(renamed).collect(),
        multicast: multicast_starts(old.fabric).filter_map(|it| renamed(&it)).collect(),
        is_foreign: vec![false; fabric.switch_count()],
    };

    let is_same =
        |it: Device| stays(it).is_some_and(|was| old.fabric.node(was).tag == fabric.node(it).tag);
    let mut job = Job {
        sets_up: fabric.devices().map(|it| !options.tables_only && !is_same(it)).collect(),
        loads: fabric.switches().map(|it| goal.manages(it) && stays(it).is_none()).collect(),
        opens: fabric
            .links()
            .map(|it| !options.tables_only && !goal.outage.cuts(it) && !is_old_link(it))
            .collect(),
        ..Job::nothing(&goal)
    };
    let (mut changes, risks) = order(&before, &goal, &job.loads, options.allow_transient)?;
    changes.retain(|change| !matches!(*change, Change::Renumber(it) if !goal.manages(it)));
    job.changes = changes;

    let mut nav = Navigator::for_script(fabric, Plan::new(fabric.width), tree(&goal)?);
    nav.assume_running(images.clone(), &Vec::from_iter(old.fabric.assigned_ids()));
    if let Some(id) = before.ids[fabric.endpoint_index(fabric.host)] {
        nav.assume_host_id(id);
    }
    for link in fabric.links().filter(|&it| is_old_link(it) && !goal.outage.cuts(it)) {
        nav.open(link);
    }
    job.carry_out(&mut nav, &goal, options)?;
    let mut plan = nav.into_bus();
    plan.warnings = [goal.warnings.clone(), risks].concat();
    plan.outcomes = goal.into_outcomes(None);
    Ok(plan)
}

/// The same goal on a fabric that has the old one's remains too. They count as absent.
fn extend<'f>(goal: Goal<'_>, fabric: &'f Fabric) -> Goal<'f> {
    let own = goal.fabric;
    let mut outage = Outage::none(fabric);
    for device in fabric.devices() {
        if own.same_as(fabric, device).is_none_or(|it| goal.outage.lacks(it)) {
            outage.add_device(fabric, device);
        }
    }
    let is_cut = |link: &Channel| link.index() >= own.channel_count() || goal.outage.cuts(*link);
    fabric.links().filter(is_cut).for_each(|link| outage.add_link(link));
    let Goal { mut images, mut links_in_use, replies_only, port_writes, warnings, .. } = goal;
    images.resize(fabric.switch_count(), Image::default());
    links_in_use.resize(fabric.channel_count() / 2, false);
    let chips = Chip::all(fabric);
    Goal { fabric, chips, images, outage, links_in_use, replies_only, port_writes, warnings }
}
