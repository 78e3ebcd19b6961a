//! Why there are no routes.

use super::RouteOptions;
use super::model::{Demand, Grouping, Net, Problem};
use super::solve::{MOST_SWITCHES, Stranded, build};
use super::stand_ins::View;
use super::start::Start;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Device, Fabric, Group, Outage};
use crate::scheme::{Findings, Routes};

/// Given and previous routes must be admissible. Given ones must also be free of deadlock, and
/// keep off what is to be avoided.
pub(super) fn refuse_unsound_routes(
    fabric: &Fabric,
    unused: &Outage,
    options: &RouteOptions,
) -> Result<()> {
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
    refuse_avoided_routes(fabric, unused, options)
}

pub(super) fn refuse_avoided_routes(
    fabric: &Fabric,
    unused: &Outage,
    options: &RouteOptions,
) -> Result<()> {
    let Some(given) = &options.given else { return Ok(()) };
    if !fabric.links().any(|link| unused.cuts(link)) {
        return Ok(());
    }
    for (source, destination) in pairs(fabric) {
        let mut path = given.to(fabric, destination).path(fabric, source);
        if let Some(channel) = path.find(|&channel| unused.cuts(channel)) {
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

/// Refuses avoided parts that cut apart endpoints which still have a link, and are to be joined.
pub(super) fn refuse_cuts(fabric: &Fabric, options: &RouteOptions) -> Result<()> {
    if options.avoided.is_empty() || options.may_be_apart {
        return Ok(());
    }
    let absent = Outage::named(fabric, &options.absent)?;
    let unused = absent.clone().with_named(fabric, &options.avoided)?;
    if !fabric.has_forwarders() {
        return refuse_cuts_by(fabric, &absent, &unused, options);
    }
    let view = View::new(fabric);
    refuse_cuts_by(
        &view.fabric,
        &view.outage(&absent),
        &view.outage(&unused),
        &view.options(options),
    )
}

fn refuse_cuts_by(
    fabric: &Fabric,
    absent: &Outage,
    unused: &Outage,
    options: &RouteOptions,
) -> Result<()> {
    let (before, after) = (Net::new(fabric, absent), Net::new(fabric, unused));
    if after.is_one_piece() {
        return Ok(());
    }
    let demand = Demand::new(&before, options, Grouping::Free, &[]);
    let sources = |to: Device| demand.sources(fabric, to).into_iter().map(move |from| (from, to));
    let has_link = |endpoint: Device| after.home(endpoint).is_some();
    let is_cut = |&(from, to): &(Device, Device)| {
        has_link(from) && has_link(to) && before.joins(from, to) && !after.joins(from, to)
    };
    let mut wanted =
        fabric.endpoints().flat_map(sources).chain(fabric.groups.iter().flat_map(group_pairs));
    let Some((source, destination)) = wanted.find(is_cut) else { return Ok(()) };
    // The side to keep is the host's, by its maintenance port if that is left.
    let kept = if has_link(fabric.host) { fabric.host } else { destination };
    let links = fabric.outputs(kept).filter(|&link| !unused.cuts(link));
    let side = links.min_by_key(|&it| it != fabric.host_channel()).map(|it| fabric.head(it).device);
    let side = side.filter(|&it| fabric.is_switch(it)).map(Device::index).or(after.home(kept));
    let is_lost = |&it: &Device| {
        let is_apart = after.home(it).zip(side).is_some_and(|(it, side)| !after.connects(side, it));
        it != kept && is_apart && before.joins(kept, it)
    };
    let lost: Vec<Device> = fabric.endpoints().filter(is_lost).collect();
    let fault = match lost.is_empty() {
        true => unused.cut_apart(fabric, destination, &[source]),
        false => unused.cut_apart(fabric, kept, &lost),
    };
    Err(fault.into_verdict())
}

pub(super) fn refuse_cut_groups(net: &Net, options: &RouteOptions) -> Result<()> {
    if options.failed.is_some() {
        return Ok(());
    }
    let fabric = net.fabric;
    let fault = |index: usize| {
        let group = &net.group(index);
        let (sender, member) = group_pairs(group).find(|&(from, to)| !net.joins(from, to))?;
        let (id, pair) = (fabric.width.show(group.id), from_to(fabric, sender, member));
        let fault =
            Diagnostic::error("no-path", format!("multicast {id}: no usable path leads {pair}"));
        let remedy = "link their switches, or take one of the two out of the group";
        let note = "a forwarding endpoint passes on only unicast packets";
        let fault = if fabric.has_forwarders() { fault.note(note) } else { fault };
        Some(fault.at(fabric.group_declaration(group), "").help(remedy))
    };
    Error::unless_empty(ErrorKind::Verdict, (0..fabric.groups.len()).filter_map(fault).collect())
}

/// Each sender with each member.
fn group_pairs(group: &Group) -> impl Iterator<Item = (Device, Device)> + '_ {
    group.senders.iter().flat_map(|&from| group.members.iter().map(move |&to| (from, to)))
}

fn pairs(fabric: &Fabric) -> impl Iterator<Item = (Device, Device)> + '_ {
    fabric.endpoints().flat_map(|to| fabric.endpoints().map(move |from| (from, to)))
}

/// Refuses a pair that only another endpoint joins, unless something is avoided, and one that
/// is too far apart for any route.
pub(super) fn refuse_impossible_pairs(
    net: &Net,
    demand: &Demand,
    options: &RouteOptions,
) -> Result<()> {
    let fabric = net.fabric;
    let may_be_apart =
        !demand.is_one_piece && !options.may_be_apart && !net.usable.contains(&false);
    let from_any = net.distances(net.switches().take(1));
    let may_be_far = net.switch_count() > MOST_SWITCHES as usize
        && from_any.iter().any(|&distance| distance >= MOST_SWITCHES / 2);
    if !may_be_apart && !may_be_far {
        return Ok(());
    }
    for target in &demand.targets {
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
                    .note("an endpoint passes packets on only if it is a KeyStone with `forwards = true`")
                    .help(remedy_for_no_path(net, options)),
                    Some(distance @ MOST_SWITCHES..) => Diagnostic::error(
                        "R7",
                        format!("the shortest path {} crosses {} switches", pair(), distance + 1),
                    )
                    .help(format!(
                        "a route may cross at most {MOST_SWITCHES} switches; add a link that shortens the path"
                    )),
                    _ => continue,
                };
                return Err(fault.at(fabric.declaration(source), "").into_verdict());
            }
        }
    }
    Ok(())
}

fn remedy_for_no_path(net: &Net, options: &RouteOptions) -> String {
    let fabric = net.fabric;
    let Some(flow) = fabric.flows.iter().find(|flow| !net.joins(flow.from, flow.to)) else {
        return "link their switches, or list the pairs that you need as [[flows]] and use --flows-only".into();
    };
    let flag = if options.flows_only { "" } else { " and use --flows-only" };
    format!("link their switches, or remove the flow {}{flag}", from_to(fabric, flow.from, flow.to))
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
    let cause =
        format!("the router found no deadlock-free {} {limit}", describe(problem, stranded));
    let fault = Diagnostic::error("deadlock", cause)
        .note("the best routes that it found can deadlock in the cycle that is shown next")
        .help(remedy);
    Err(deadlocks.iter().fold(fault.into_verdict(), |error, it| error.and(it.diagnostic(fabric))))
}

/// The error for a pair or a group that has no path, even if deadlock is accepted.
pub(super) fn no_way(problem: &Problem, stranded: Stranded) -> Error {
    let fabric = problem.net.fabric;
    let fault = Diagnostic::error(
        "no-path",
        format!("the router found no {}", describe(problem, stranded)),
    );
    match stranded {
        Stranded::Source { .. } => fault.help(format!(
            "it has to follow the other routes to that endpoint, and would then cross more than {MOST_SWITCHES} switches; shorten those routes"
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
