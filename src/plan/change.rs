//! The script that takes a running fabric from one description to another.

use super::assumptions::Basis;
use super::traffic::multicast_starts;
use super::{Change, Goal, Job, Plan, PlanOptions, RunningState, keep_running_ids, order, tree};
use crate::chip::{Chip, Image, Network, Setting, Value};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::reach::{Address, Assignment, Navigator};
use crate::scheme::Admissible;

/// Plans only the change from a fabric that was set up as `old`, and is now cabled as `new`.
/// Devices are matched by name. The script first checks every value that it relies on.
pub fn compile_change(
    old: &Admissible<'_>,
    new: &Admissible<'_>,
    options: &PlanOptions,
) -> Result<Plan> {
    new.fabric().require_host()?;
    options.require_in_band()?;
    if old.fabric().width != new.fabric().width {
        let [from, to] = [old, new].map(|it| it.fabric().width.bits());
        let cause =
            format!("the IDs would change from {from} to {to} bits, which interrupts all traffic");
        let remedy = "stop the traffic, and compile without --from";
        return Err(Diagnostic::error("transient-loss", cause).help(remedy).into_verdict());
    }
    let fabric = &new.fabric().with_remains_of(old.fabric());
    let same_sink =
        options.port_writes_to.clone().filter(|name| old.fabric().endpoint_named(name).is_ok());
    let routed_all_pairs = old.routes().join_all_pairs(old.fabric());
    let (old, with_cards) = old_goals(old, same_sink, &options.without)?;
    let dead = Outage::named(new.fabric(), &options.without)?;
    let goal = extend(Goal::new(new, options)?, fabric);

    let counterpart = |device: Device| {
        let counterpart = old.fabric.same_as(fabric, device)?;
        let chip = |fabric: &Fabric, it: Device| {
            let switch = fabric.switch(it);
            (switch.model.family, switch.model.identity, switch.ports, switch.layout)
        };
        Some(counterpart)
            .filter(|&it| !fabric.is_switch(device) || chip(old.fabric, it) == chip(fabric, device))
    };
    let is_old_link = |link: Channel| {
        let ends = [fabric.tail(link), fabric.head(link)];
        old.fabric.same_channel_as(fabric, link).is_some()
            && ends.iter().all(|end| counterpart(end.device).is_some())
    };
    let is_dead = |link: Channel| match link.index() < new.fabric().channel_count() {
        true => dead.cuts(link),
        false => options.removed_links_are_dead,
    };
    // A device that has none of its links left has been moved, and so perhaps reset.
    let stays = |device: Device| {
        if fabric.outputs(device).any(is_old_link) { counterpart(device) } else { None }
    };
    let images_of = |old: &Goal<'_>| -> Vec<Image> {
        let image = |switch: Device| stays(switch).map(|it| old.images[it.index()].clone());
        fabric.switches().map(|it| image(it).unwrap_or_default()).collect()
    };
    let (images, mut with_cards) = (images_of(&old), images_of(&with_cards));
    // A fabric that an earlier release set up lacks the entries that only lead to switches, so the
    // script must not check them.
    for &(was, entry) in &old.switch_entries {
        if let Some(at) = fabric.same_as(old.fabric, was).filter(|&it| stays(it).is_some()) {
            let wanted = goal.images[at.index()].cell(entry);
            if wanted != images[at.index()].cell(entry) {
                with_cards[at.index()].set(entry, None, wanted.common);
            }
        }
    }
    let old_id = |it: Device| Some((it, old.fabric.id(counterpart(it)?)));
    keep_running_ids(fabric, fabric.endpoints().filter(|&it| goal.manages(it)).filter_map(old_id))?;
    let renamed =
        |&(first, id): &(Channel, u16)| Some((fabric.same_channel_as(old.fabric, first)?, id));
    let before = RunningState {
        network: Network { images: &images, ..goal.network() },
        ids: fabric.endpoints().map(|it| stays(it).map(|it| old.fabric.id(it))).collect(),
        carries: fabric.links().map(|link| is_old_link(link) && !is_dead(link)).collect(),
        replies_only: old.replies_only.iter().filter_map(renamed).collect(),
        multicast: multicast_starts(old.fabric).filter_map(|it| renamed(&it)).collect(),
        interruptible_groups: Vec::new(),
        is_foreign: vec![false; fabric.switch_count()],
    };

    let is_same =
        |it: Device| stays(it).is_some_and(|was| old.fabric.node(was).tag == fabric.node(it).tag);
    // A link that no route used may have been dead at the time, and so never enabled.
    let was_in_use = |link: Channel| {
        old.fabric.same_channel_as(fabric, link).is_some_and(|it| old.links_in_use[it.link()])
    };
    let is_new =
        |link: Channel| !is_old_link(link) || (goal.links_in_use[link.link()] && !was_in_use(link));
    let mut job = Job {
        sets_up: fabric.devices().map(|it| !options.tables_only && !is_same(it)).collect(),
        loads: fabric.switches().map(|it| goal.manages(it) && stays(it).is_none()).collect(),
        opens: fabric
            .links()
            .map(|it| !options.tables_only && !goal.outage.cuts(it) && is_new(it))
            .collect(),
        ..Job::nothing(&goal)
    };
    let (mut changes, risks) = order(&before, &goal, &job.loads, options.allow_transient)?;
    changes.retain(|change| !matches!(*change, Change::Renumber(it) if !goal.manages(it)));
    job.changes = changes;

    let mut nav = Navigator::for_script(fabric, Plan::new(fabric.width, options), tree(&goal)?);
    if options.allow_transient {
        nav.allow_disturbing();
    }
    nav.assume_running(images.clone(), &Vec::from_iter(old.fabric.assigned_ids()));
    if let Some(id) = before.ids[fabric.endpoint_index(fabric.host)] {
        nav.assume_host_id(id);
    }
    for endpoint in fabric.endpoints() {
        let id = before.ids[fabric.endpoint_index(endpoint)];
        id.into_iter().for_each(|id| nav.note_in_service(endpoint, id));
        let is_renamed = !nav.attempts_ids() && has_only_a_new_name(old.fabric, fabric, endpoint);
        if let Some(held) = id.or(is_renamed.then(|| fabric.id(endpoint))) {
            nav.assume_address(endpoint, Address::own(held));
        }
    }
    for link in fabric.links() {
        nav.note_lack_of_data(link, !before.carries[link.link()] || job.opens[link.link()]);
        if is_old_link(link) && !goal.outage.cuts(link) && !job.opens[link.link()] {
            nav.open(link);
        }
    }
    let loses_links = fabric.links().any(|link| goal.outage.cuts(link));
    if loses_links || !job.changes.is_empty() || job.opens.contains(&true) {
        let (before, chips) = (&before, nav.chips());
        let basis = Basis {
            before,
            with_cards: &with_cards,
            chips,
            goal: &goal,
            job: &job,
            routed_all_pairs,
        };
        job.assumptions = basis.assumptions(options);
    }
    job.carry_out(&mut nav, &goal, options)?;
    clear_routes_to_cards(&mut nav, &goal, [&images, &with_cards])?;
    let mut plan = nav.into_bus();
    plan.warnings = [goal.warnings.clone(), risks].concat();
    plan.outcomes = goal.into_outcomes(None);
    Ok(plan)
}

/// What the running fabric holds if the optional devices among `without` were missing when it was
/// written, and what it holds if they have been pulled since.
fn old_goals<'f>(
    old: &Admissible<'f>,
    port_writes_to: Option<String>,
    without: &[String],
) -> Result<(Goal<'f>, Goal<'f>)> {
    let (fabric, mut options) =
        (old.fabric(), PlanOptions { port_writes_to, ..PlanOptions::default() });
    let with_cards = Goal::new(old, &options)?;
    let is_optional = |part: &Part| matches!(*part, Part::Device(it) if fabric.node(it).optional);
    let is_card =
        |name: &&String| Part::all_named(fabric, name).is_ok_and(|it| it.iter().all(is_optional));
    options.without = without.iter().filter(is_card).cloned().collect();
    // Routes that need a card cannot have been applied without it.
    let without_cards =
        if options.without.is_empty() { None } else { Goal::new(old, &options).ok() };
    Ok((without_cards.unwrap_or_else(|| with_cards.clone()), with_cards))
}

/// Whether an endpoint has the place and the ID that one of another name had.
fn has_only_a_new_name(old: &Fabric, fabric: &Fabric, endpoint: Device) -> bool {
    fabric.outputs(endpoint).map(|it| fabric.head(it)).any(|end| {
        let link = old.same_as(fabric, end.device).and_then(|it| old.channel_from(it, end.port));
        let counterpart = link.map(|link| old.head(link).device);
        counterpart.is_some_and(|it| !old.is_switch(it) && old.id(it) == fabric.id(endpoint))
    })
}

/// Writes the settings that differ from the goal only if the missing cards were there when the
/// fabric was set up. `images` are those without the cards, and with them.
fn clear_routes_to_cards(
    nav: &mut Navigator<'_, Plan>,
    goal: &Goal<'_>,
    images: [&[Image]; 2],
) -> Result<()> {
    nav.begin("Remove the routes that may still lead to the missing cards");
    for switch in goal.fabric.switches().filter(|&it| goal.manages(it)) {
        let (chip, wanted) = (&goal.chips[switch.index()], &goal.images[switch.index()]);
        let [without, with] = images.map(|it| &it[switch.index()]);
        if without == with {
            continue;
        }
        for setting in chip.settings_to_compare(with, without) {
            for (copy, value) in chip.pending(with, wanted, setting).copies {
                let input = copy.unwrap_or_default();
                let leftover = match (with.get(setting, input), value) {
                    (Some(Value::Ports(old)), Value::Ports(new)) => {
                        Some(Value::Ports(old.union(new)))
                    }
                    (old, _) => old,
                };
                let is_in_use = copy.is_none_or(|input| chip.linked.contains(input));
                let differs = with.get(setting, input) != without.get(setting, input);
                if is_in_use && differs && setting > Setting::Default {
                    nav.reach(switch)?;
                    nav.image_mut(switch).set(setting, copy, leftover);
                    nav.change(switch, Assignment { setting, copy, value })?;
                }
            }
        }
    }
    nav.return_loans()
}

/// The same goal on a `fabric` that also has the devices and links which the change removes. Those
/// count as absent.
fn extend<'f>(goal: Goal<'f>, fabric: &'f Fabric) -> Goal<'f> {
    let own = goal.fabric;
    let mut outage = Outage::none(fabric);
    for device in fabric.devices() {
        if own.same_as(fabric, device).is_none_or(|it| goal.outage.lacks(it)) {
            outage.add_device(fabric, device);
        }
    }
    let is_cut = |link: &Channel| link.index() >= own.channel_count() || goal.outage.cuts(*link);
    fabric.links().filter(is_cut).for_each(|link| outage.add_link(link));
    let (mut images, mut links_in_use) = (goal.images, goal.links_in_use);
    images.resize(fabric.switch_count(), Image::default());
    links_in_use.resize(fabric.link_count(), false);
    Goal { fabric, chips: Chip::all(fabric), images, outage, links_in_use, ..goal }
}
