//! Why there are no routes.

use super::RouteOptions;
use super::model::{Demand, Net, Problem};
use super::solve::{MOST_SWITCHES, Stranded, build};
use super::start::Start;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Device, Fabric, Group};
use crate::scheme::{Findings, Routes};

/// Given and previous routes must be admissible. Given ones must also be free of deadlock, and
/// keep off what is to be avoided.
pub(super) fn refuse_unsound_routes(net: &Net, options: &RouteOptions) -> Result<()> {
    let fabric = net.fabric;
    for (routes, must_stay) in [(&options.given, true), (&options.previous, false)] {
        let Some(routes) = routes else { continue };
        routes.require_shape_of(fabric)?;
        let findings = Findings::of(fabric, routes);
        let mut problems: Vec<Diagnostic> =
            findings.faulty_routes.iter().map(|fault| fault.diagnostic(fabric)).collect();
        if must_stay && !options.allow_deadlock {
            problems.extend(findings.deadlocks.iter().map(|deadlock| deadlock.diagnostic(fabric)));
        }
        Error::unless_empty(ErrorKind::Verdict, problems)?;
    }
    let Some(given) = &options.given else { return Ok(()) };
    if !net.usable.contains(&false) {
        return Ok(());
    }
    for (source, destination) in pairs(fabric) {
        let mut path = given.to(fabric, destination).path(fabric, source);
        if let Some(channel) = path.find(|channel| !net.usable[channel.index()]) {
            let cause = format!(
                "the given route {} -> {} takes `{}`, which is to be avoided",
                fabric.name(source),
                fabric.name(destination),
                fabric.channel_name(channel)
            );
            let remedy = "pass the file to --reroute-from instead, which lets routes move";
            return Err(Diagnostic::error("avoided", cause).help(remedy).into_verdict());
        }
    }
    Ok(())
}

pub(super) fn refuse_cut_groups(net: &Net, options: &RouteOptions) -> Result<()> {
    if options.failed.is_some() {
        return Ok(());
    }
    let fabric = net.fabric;
    let is_cut = |&(sender, member): &(Device, Device)| {
        sender != member
            && !net
                .home(sender)
                .zip(net.home(member))
                .is_some_and(|(from, to)| net.connects(from, to))
    };
    let fault = |group: &Group| {
        let pairs =
            group.senders.iter().flat_map(|&it| group.members.iter().map(move |&to| (it, to)));
        let (sender, member) = pairs.into_iter().find(is_cut)?;
        let (id, pair) = (fabric.width.show(group.id), from_to(fabric, sender, member));
        let fault =
            Diagnostic::error("no-path", format!("multicast {id}: no usable path leads {pair}"));
        Some(
            fault
                .at(fabric.group_declaration(group), "")
                .help("take one of the two out of the group, or give `apply` or `compile` the dead part as `--without NAME`"),
        )
    };
    Error::unless_empty(ErrorKind::Verdict, fabric.groups.iter().filter_map(fault).collect())
}

fn pairs(fabric: &Fabric) -> impl Iterator<Item = (Device, Device)> + '_ {
    fabric.endpoints().flat_map(|to| fabric.endpoints().map(move |from| (from, to)))
}

/// Refuses a pair that only another endpoint joins, unless something is avoided, and one that
/// is too far apart for any route.
pub(super) fn refuse_impossible_pairs(net: &Net, demand: &Demand) -> Result<()> {
    let fabric = net.fabric;
    let may_be_apart = !demand.is_one_piece && !net.usable.contains(&false);
    let from_any = net.distances(net.switches().take(1));
    let may_be_far = net.switch_count() > MOST_SWITCHES as usize
        && from_any.iter().any(|&distance| distance >= MOST_SWITCHES / 2);
    for target in demand.targets.iter().filter(|_| may_be_apart || may_be_far) {
        let distances = net.distances(net.entrances(target.root));
        for &destination in &target.members {
            for source in demand.sources(fabric, destination) {
                let Some(home) = net.home(source) else { continue };
                let is_beside = net.hops_from(home).any(|it| net.hops[it].head == target.root);
                let distance = net.entrances(home).map(|switch| distances[switch]).min();
                let pair = || from_to(fabric, source, destination);
                let fault = match distance.filter(|&it| it != Net::UNREACHED) {
                    _ if is_beside => continue,
                    None if may_be_apart => Diagnostic::error(
                        "no-path",
                        format!("every path {} leads through another endpoint", pair()),
                    )
                    .note("endpoints do not forward packets")
                    .help("link their switches, or list the pairs that you need as [[flows]] and use --flows-only"),
                    Some(distance @ MOST_SWITCHES..) => Diagnostic::error(
                        "R7",
                        format!("the shortest path {} crosses {} switches", pair(), distance + 1),
                    )
                    .help(format!("a route may cross {MOST_SWITCHES}: add a link that shortens it")),
                    _ => continue,
                };
                return Err(fault.at(fabric.declaration(source), "").into_verdict());
            }
        }
    }
    Ok(())
}

fn from_to(fabric: &Fabric, source: Device, destination: Device) -> String {
    format!("from `{}` to `{}`", fabric.name(source), fabric.name(destination))
}

/// Completes the routes whatever cycles that closes. Unless the caller accepts those, they
/// are the explanation.
pub(super) fn last_resort(problem: &Problem, stranded: Stranded) -> Result<Routes> {
    let (net, fabric) = (problem.net, problem.net.fabric);
    let routes = build(problem, &Start::up_down(net, 0), 2, true, &|| {})
        .map_err(|stranded| no_way(problem, stranded))?
        .routes();
    let deadlocks = Findings::of(fabric, &routes).deadlocks;
    if deadlocks.is_empty() || problem.options.allow_deadlock {
        return Ok(routes);
    }
    let (limit, remedy) = match problem.options.given {
        Some(_) => (
            "that goes with the given routes".to_owned(),
            "remove a given route of that cycle, or pass the file to --reroute-from, which lets routes move",
        ),
        None => (
            format!("within {MOST_SWITCHES} switches"),
            "add a link that shortens the longest loops",
        ),
    };
    let cause = format!("found no deadlock-free {} {limit}", describe(problem, stranded));
    let fault = Diagnostic::error("deadlock", cause)
        .note("the best completion that was found has the cycle shown next")
        .help(remedy);
    Err(deadlocks.iter().fold(fault.into_verdict(), |error, it| error.and(it.diagnostic(fabric))))
}

/// For what has no way even if deadlock is accepted.
pub(super) fn no_way(problem: &Problem, stranded: Stranded) -> Error {
    let fabric = problem.net.fabric;
    let fault = Diagnostic::error("no-path", format!("found no {}", describe(problem, stranded)));
    match stranded {
        Stranded::Source { .. } => fault.help(format!(
            "joining the other routes to that endpoint takes it over {MOST_SWITCHES} switches: shorten those"
        )),
        Stranded::Group(group) => fault
            .at(fabric.group_declaration(&fabric.groups[group]), "")
            .help("a sender uses one port for a group, so one port must reach all members: split the group"),
    }
    .into_verdict()
}

fn describe(problem: &Problem, stranded: Stranded) -> String {
    let Problem { net, slots, demand, .. } = problem;
    let fabric = net.fabric;
    match stranded {
        Stranded::Group(group) => {
            format!("tree for multicast {}", fabric.width.show(fabric.groups[group].id))
        }
        Stranded::Source { target, slot } => {
            let destination = demand.targets[target].members[0];
            let source = (demand.sources(fabric, destination).into_iter())
                .find(|&source| slots.of_source(net, source) == Some(slot));
            let source = source.unwrap_or(net.device(slots.node(slot)));
            format!("route {}", from_to(fabric, source, destination))
        }
    }
}
