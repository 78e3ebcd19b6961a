//! Routes for a description that keep as many as possible of those that a fabric's tables hold.

use rustc_hash::FxHashMap;

use super::{RouteOptions, route, routes_held};
use crate::chip::Network;
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::scheme::{Admissible, Findings, Routes, check};

/// Routes for the pairs and groups of `planned`. A route that the tables deliver over open links
/// moves only if it is faulty, is to be avoided, or has to make way: for a pair or a tree that would
/// otherwise deadlock with it, or for the rates.
pub(crate) fn routes_keeping<'f>(
    planned: &Admissible<'f>,
    network: Network<'_>,
    is_open: &dyn Fn(Channel) -> bool,
    options: &RouteOptions,
) -> Result<Admissible<'f>> {
    let (fabric, plan) = (planned.fabric(), planned.routes());
    let mut held = routes_held(network, plan, is_open);
    let is_cold = |to: Device| fabric.endpoints().all(|it| !held.has_route(fabric, it, to));
    if fabric.endpoints().all(is_cold) {
        return Ok(planned.clone());
    }
    // Routes from a file say which port each endpoint sends by.
    if options.previous.is_none() && planned.moved_since(&held)? > 0 {
        held = routes_held(network, &with_likely_ports(network, &held, plan, is_open), is_open);
    }
    loop {
        let faulty = Findings::of(fabric, &held).faulty_routes;
        if faulty.is_empty() {
            break;
        }
        for pair in faulty.into_iter().map(|fault| fault.pair) {
            held.funnels[fabric.endpoint_index(pair.destination)].set_start(
                fabric,
                pair.source,
                None,
            );
        }
    }
    let routes = route(fabric, &RouteOptions { previous: Some(held), ..options.clone() })?;
    check(fabric, routes).accept()
}

/// The tables do not say which port an endpoint sends by, and several may deliver. This starts
/// from the ports of `held`, and changes one wherever that explains a table entry which no route
/// uses yet. Otherwise that entry would be cleared, and the traffic on it lost.
fn with_likely_ports(
    network: Network<'_>,
    held: &Routes,
    plan: &Routes,
    is_open: &dyn Fn(Channel) -> bool,
) -> Routes {
    let (fabric, mut likely) = (network.fabric, plan.clone());
    let undecided: Vec<Device> = fabric.endpoints_with_several_ports().collect();
    // Every switch has an entry for the host, whether or not a route uses it.
    for to in fabric.endpoints().filter(|&it| it != fabric.host && !undecided.is_empty()) {
        let funnel = held.to(fabric, to);
        let mut users: FxHashMap<Channel, u32> = FxHashMap::default();
        for exit in fabric.endpoints().flat_map(|from| funnel.path(fabric, from).skip(1)) {
            *users.entry(exit).or_default() += 1;
        }
        for &from in undecided.iter().filter(|&&it| funnel.first(fabric, it).is_some()) {
            let own: Vec<Channel> = funnel.path(fabric, from).skip(1).collect();
            let explains_more = |way: &Vec<Channel>| {
                way.last().is_some_and(|&last| fabric.head(last).device == to)
                    && way[1..].iter().any(|exit| !users.contains_key(exit))
                    && own.iter().all(|exit| users[exit] > 1 || way.contains(exit))
            };
            let way_from =
                |first| network.path(first, fabric.id(to)).take_while(|&it| is_open(it)).collect();
            if let Some(way) = fabric.outputs(from).map(way_from).find(explains_more) {
                own.iter().for_each(|&exit| *users.entry(exit).or_default() -= 1);
                way[1..].iter().for_each(|&exit| *users.entry(exit).or_default() += 1);
                let port = fabric.tail(way[0]).port;
                likely.funnels[fabric.endpoint_index(to)].set_start(fabric, from, Some(port));
            }
        }
    }
    likely
}
