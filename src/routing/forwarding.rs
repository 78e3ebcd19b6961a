//! Routing through endpoints that forward.
//!
//! Such an endpoint has one exit for each destination, as a switch of type A has. So the router
//! works on a fabric in which a switch stands in for each, and the routes are carried back.

use super::model::Net;
use super::stand_ins::View;
use super::{Effort, RouteOptions, programmable, refine, refusal};
use crate::error::Result;
use crate::fabric::{Channel, Device, End, Fabric, Outage};
use crate::graph::Sets;
use crate::scheme::Routes;
use crate::tables::Tables;

/// How many ways of opening the rings are tried before the router gives up.
const MOST_OPENINGS: usize = 32;

/// Routes that keep off `unused`. Where the shortest ones need too many ranges or leave a response
/// with no way, rings of forwarding endpoints are used as chains, in which a pair has one path.
pub(super) fn routes(fabric: &Fabric, unused: &Outage, options: &RouteOptions) -> Result<Routes> {
    if !fabric.has_forwarders() {
        return programmable::routes(fabric, unused, options);
    }
    refusal::refuse_cut_groups(&Net::new(fabric, unused), options)?;
    let view = View::new(fabric);
    let attempt = |idle: &Outage, options: &RouteOptions| -> Result<(Routes, (usize, usize))> {
        let (idle, viewed) = (view.outage(idle), view.options(options));
        let routes = programmable::routes(&view.fabric, &idle, &viewed)?;
        let routes = refine::relieve(&view.fabric, &idle, &viewed, routes);
        let mut routes = view.real_routes(&routes);
        options.given.iter().for_each(|given| restore_own_routes(fabric, given, &mut routes));
        let tables = Tables::despite(fabric, &routes, unused);
        let misfits = tables.forwarding().err().map_or(0, |error| error.diagnostics().len());
        let faults = (misfits, tables.responses_without_way().len());
        Ok((routes, faults))
    };
    let mut best = attempt(unused, options)?;
    let mut tried = vec![unused.clone()];
    let spare = links_of_forwarders(fabric, unused);
    for first in (0..spare.len()).step_by(spare.len().div_ceil(MOST_OPENINGS).max(1)) {
        if best.1 == (0, 0) {
            break;
        }
        let idle = with_rings_opened(fabric, unused, &[&spare[first..], &spare[..first]].concat());
        if tried.contains(&idle) || refusal::refuse_avoided_routes(fabric, &idle, options).is_err()
        {
            continue;
        }
        log::info!(
            "Use the rings of forwarding DSPs as chains, as the shortest routes do not suit them"
        );
        // Only the first try is worth a long search, as the others differ just in the chains.
        let effort = if tried.len() == 1 { options.effort } else { Effort::Fast };
        let other = attempt(&idle, &RouteOptions { effort, ..options.clone() });
        if let Some(better) = other.ok().filter(|other| other.1 < best.1) {
            best = better;
        }
        tried.push(idle);
    }
    Ok(best.0)
}

/// The router sends an endpoint's own packets the way that it forwards, but a given route may
/// start by another port.
fn restore_own_routes(fabric: &Fabric, given: &Routes, routes: &mut Routes) {
    for (old, new) in given.funnels.iter().zip(&mut routes.funnels) {
        for forwarder in fabric.forwarders() {
            let mut path = old.path(fabric, forwarder).peekable();
            let Some(&first) = path.peek() else { continue };
            if new.first(fabric, forwarder) != Some(first) {
                new.set_start(fabric, forwarder, Some(fabric.tail(first).port));
                let path = Vec::from_iter(path);
                for &[input, exit] in path.array_windows() {
                    let end = fabric.tail(exit);
                    match fabric.routes_by_input(end.device) {
                        true => new.set_exception(input, end.port),
                        false => new.set_exit(end.device, end.port),
                    }
                }
            }
        }
    }
}

/// The usable links that have a forwarding endpoint at an end.
fn links_of_forwarders(fabric: &Fabric, unused: &Outage) -> Vec<Channel> {
    let has_forwarder = |link: Channel| {
        [fabric.tail(link), fabric.head(link)].iter().any(|end| fabric.is_forwarder(end.device))
    };
    fabric.links().filter(|&link| has_forwarder(link) && !unused.cuts(link)).collect()
}

/// Adds to `unused` each of `links` that joins what is joined already, by switches or by earlier ones.
fn with_rings_opened(fabric: &Fabric, unused: &Outage, links: &[Channel]) -> Outage {
    let ends = |link: Channel| [fabric.tail(link).device, fabric.head(link).device];
    let is_inner = |link: &Channel| ends(*link).iter().all(|&device| fabric.relays(device));
    let of_switches =
        fabric.links().filter(|&link| fabric.joins_switches(link) && !unused.cuts(link));
    let (mut islands, mut idle) = (Sets::new(fabric.device_count()), unused.clone());
    for link in of_switches.chain(links.iter().copied().filter(is_inner)) {
        let [one, other] = ends(link).map(|device| islands.lowest(device.index()));
        islands.join(one, other);
        if one == other && !fabric.joins_switches(link) {
            idle.add_link(link);
        }
    }
    // An endpoint that does not forward needs one way into each island. A host keeps its own.
    for &link in links.iter().filter(|link| !is_inner(link)) {
        let output = if fabric.relays(ends(link)[0]) { link.reverse() } else { link };
        let island = islands.lowest(fabric.head(output).device.index());
        let mut others = fabric.outputs(fabric.tail(output).device).filter(|&it| it != output);
        let is_way_in = |it: Channel| {
            !idle.cuts(it) && islands.lowest(fabric.head(it).device.index()) == island
        };
        if others.any(is_way_in) && !fabric.hosts.contains(&fabric.tail(output)) {
            idle.add_link(link);
        }
    }
    idle
}

/// Takes out the `routes` that would need other ranges than those of `plan`. The DSPs have written
/// those themselves, and no host can change them. `routes` belong to `left`, which is either the
/// `whole` fabric of the plan or a part of it.
pub(super) fn keep_to_planned_ranges(
    whole: &Fabric,
    plan: &Routes,
    left: &Fabric,
    routes: &mut Routes,
) -> Result<()> {
    if !left.has_forwarders() {
        return Ok(());
    }
    let ranges = Tables::new(whole, plan).forwarding()?;
    let in_whole = Vec::from_iter(left.devices().map(|device| whole.same_as(left, device)));
    let is_served = |exit: Channel, to: Device| {
        let End { device, port } = left.tail(exit);
        let port_for = |id: u16| Some(ranges.find(in_whole[device.index()]?, id)?.1.port);
        left.is_switch(device) || left.ids(to).all(|id| port_for(id) == Some(port))
    };
    routes.remove_pairs(left, |funnel, from, to| {
        !funnel.path(left, from).skip(1).all(|exit| is_served(exit, to))
    });
    Ok(())
}
