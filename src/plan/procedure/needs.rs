//! What the loss of each device means: what goes with it, and whether the rest still works.

use super::Member;
use super::units::Units;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device};
use crate::plan::Goal;
use crate::scheme::Routes;

/// Each device as a member of a procedure, and a warning if the routes cannot do without an optional
/// switch.
pub(super) fn members(
    goal: &Goal<'_>,
    units: &Units,
    routes: &Routes,
) -> (Vec<Member>, Option<Diagnostic>) {
    let (fabric, is_crossed) = (goal.fabric, crossed_units(goal, units, routes));
    let member = |device: Device| {
        let unit = units.of(device);
        let shares_fate = units.leader(unit) != device.index() && units.can_fail(unit);
        let mut keepers = units.ancestry(unit).skip(usize::from(!shares_fate));
        let is_doubtful = |&link: &Channel| {
            !goal.outage.cuts(link)
                && !units.is_within_unit(fabric, link)
                && units.is_doubtful(fabric.head(link).device)
                // A switch is not written once the device that leads to it has gone.
                && units.list[unit].parent != Some(units.of(fabric.head(link).device))
        };
        let port = |link: Channel| (fabric.tail(link).port, fabric.head(link).device.index());
        let is_optional = units.list[unit].is_optional;
        Member {
            name: fabric.name(device).to_owned(),
            chip: goal.chips.get(device.index()).cloned(),
            i2c: None,
            behind: keepers.find(|&it| units.can_fail(it)).map(|it| units.leader(it)),
            shares_fate,
            is_optional,
            is_needed: !is_optional || is_crossed[unit],
            doubtful_ports: fabric.onward(device).filter(is_doubtful).map(port).collect(),
        }
    };
    let is_relied_on =
        |&it: &Device| units.list[units.of(it)].is_optional && is_crossed[units.of(it)];
    let relied_on: Vec<Device> = fabric.switches().filter(is_relied_on).collect();
    let warning = (!relied_on.is_empty()).then(|| {
        let names = fabric.some_names(&relied_on);
        let cause = format!("routes between other endpoints cross these optional switches: {names}");
        Diagnostic::warning("optional-transit", cause)
            .note("firmware computes no routes, so if such a switch is missing it sets up the rest and returns a failure")
            .help("this is no fault while they are fitted; for a shelf that runs without one, compile a second file with `--without NAME`")
    });
    (fabric.devices().map(member).collect(), warning)
}

/// By unit: whether it passes on packets that come from outside it and are for an endpoint outside
/// it. What can be reached only through a unit counts as inside.
fn crossed_units(goal: &Goal<'_>, units: &Units, routes: &Routes) -> Vec<bool> {
    let (fabric, mut is_crossed) = (goal.fabric, vec![false; units.list.len()]);
    let is_outside =
        |device: Device, unit: usize| units.ancestry(units.of(device)).all(|it| it != unit);
    let mut note = |channel: Channel, source: Device, destination: Device| {
        let unit = units.of(fabric.head(channel).device);
        is_crossed[unit] |= is_outside(source, unit) && is_outside(destination, unit);
    };
    let present = || fabric.endpoints().filter(|&it| !goal.outage.lacks(it));
    let mut last_seen_for = vec![None; fabric.channel_count()];
    for destination in present() {
        for source in present() {
            for channel in routes.to(fabric, destination).path(fabric, source) {
                if last_seen_for[channel.index()].replace(destination) == Some(destination) {
                    break;
                }
                note(channel, fabric.tail(channel).device, destination);
            }
        }
    }
    for tree in routes.trees.iter().filter(|tree| !goal.outage.lacks(tree.sender)) {
        for (input, output) in tree.turns(fabric).filter(|&(_, it)| !goal.outage.cuts(it)) {
            let next = fabric.head(output).device;
            note(input, tree.sender, next);
        }
    }
    is_crossed
}
