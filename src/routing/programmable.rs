//! Choosing routes that the chips can hold, and by which every request can be answered.

use super::model::{Grouping, Net, domains_share_routes};
use super::task::Task;
use super::{RouteOptions, bound, refusal};
use crate::chip::{IdFit, holds_any_unicast};
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::scheme::{Routes, max_load};

/// Routes that keep off `unused`. Where the responses from a port of some endpoint find no way,
/// that endpoint keeps to one port, whose responses take the routes back.
pub(super) fn routes(fabric: &Fabric, unused: &Outage, options: &RouteOptions) -> Result<Routes> {
    /// Other endpoints may fall silent in turn, so the last round holds them all to one port.
    const ROUNDS: usize = 3;
    /// The chips may hold the routes to one port of an endpoint, and not those to another.
    const PORTS_TRIED: usize = 2;
    let mut best =
        for_chips(&Net::new(fabric, unused).with_previous_routes(options), unused, options)?;
    // Fresh routes answer every request, even if the IDs then have to change for them to fit.
    let is_fresh = options.given.is_none() && options.previous.is_none();
    let rank = |fit: &IdFit| (is_fresh && !fit.silent.is_empty(), fit.faults());
    let first_silent = best.1.silent.clone();
    for choice in 0..PORTS_TRIED {
        let (mut idle, mut silent) = (unused.clone(), first_silent.clone());
        for round in 1..=ROUNDS {
            if first_silent.is_empty() || best.1.faults() == IdFit::default().faults() {
                return Ok(best.0);
            }
            if round == ROUNDS {
                silent.extend(fabric.endpoints_with_several_ports());
            }
            let before = idle.clone();
            silent
                .iter()
                .for_each(|&it| keep_to_one_port(fabric, &mut idle, (it, choice), options));
            if idle == before {
                continue;
            }
            log::debug!(
                "Some responses have no route, so try again with their endpoints held to one port"
            );
            let Ok(other) =
                for_chips(&Net::new(fabric, &idle).with_previous_routes(options), unused, options)
            else {
                break;
            };
            silent = other.1.silent.clone();
            if rank(&other.1) < rank(&best.1) {
                best = other;
            }
        }
    }
    Ok(best.0)
}

fn for_chips(net: &Net, unused: &Outage, options: &RouteOptions) -> Result<(Routes, IdFit)> {
    refusal::refuse_cut_groups(net, options)?;
    let bound = if options.flows_only { 0 } else { bound::lower_bound(net) };
    let task = Task { net, options, bound, grouping: Grouping::cheapest_harmless(net, bound) };
    let with_fit = |routes: Routes| {
        let fit = IdFit::of(net.fabric, &routes, unused);
        (routes, fit)
    };
    if keeps_many_whole_domains(net, options)
        && let Ok(routes) = (Task { grouping: Grouping::ByWholeDomain, ..task }).routes()
        && let found = with_fit(routes)
        && found.1.faults() == IdFit::default().faults()
    {
        return Ok(found);
    }
    let free = with_fit(task.routes()?);
    if free.1 == IdFit::default() || holds_any_unicast(net.fabric) {
        return Ok(free);
    }
    log::debug!("Route each domain as a whole, as routes for each ID do not fit the chips");
    // Where neither fits, the compiler's refusal should name only what cannot be helped. Routes
    // that fit give way to ones that also let every unassigned ID be dropped.
    let is_better =
        |(_, fit): &(Routes, IdFit)| *fit == IdFit::default() || fit.faults() < free.1.faults();
    let by_domain = Task { grouping: Grouping::ByDomain, ..task }.routes().ok().map(with_fit);
    let Some(mut by_domain) = by_domain.filter(is_better) else { return Ok(free) };
    by_domain.0.remarks.load_with_free_ids = Some(max_load(net.fabric, &free.0));
    Ok(by_domain)
}

/// Whether the previous routes treat each of many domains as one destination. The chips have far
/// too few tables of low bytes to part them, so a search for each ID would be wasted.
fn keeps_many_whole_domains(net: &Net, options: &RouteOptions) -> bool {
    const MANY: usize = 32;
    let (Some(previous), None) = (&options.previous, &options.given) else { return false };
    let mut homes = [None; 256];
    let has_one_home = net.fabric.endpoints().all(|endpoint| {
        let domain = usize::from(net.fabric.id(endpoint) >> 8);
        net.home(endpoint).is_none_or(|home| *homes[domain].get_or_insert(home) == home)
    });
    has_one_home
        && homes.iter().flatten().count() >= MANY
        && !holds_any_unicast(net.fabric)
        && domains_share_routes(net, previous)
}

/// Adds all but one of an endpoint's links to switches to `idle`, if it then still has a path to
/// all that it had one to, and no given route takes them. It tries from its `choice`-th best.
fn keep_to_one_port(
    fabric: &Fabric,
    idle: &mut Outage,
    (endpoint, choice): (Device, usize),
    options: &RouteOptions,
) {
    let is_choice = |&it: &Channel| !idle.cuts(it) && fabric.is_switch(fabric.head(it).device);
    let mut links: Vec<Channel> = fabric.outputs(endpoint).filter(is_choice).collect();
    let is_optional = |link: Channel| fabric.node(fabric.head(link).device).optional;
    links.sort_by_key(|&link| (!fabric.hosts.contains(&fabric.tail(link)), is_optional(link)));
    let before = Net::new(fabric, idle);
    let only = |&kept: &Channel| {
        let others = links.iter().filter(|&&link| link != kept).map(|&link| Part::Link(link));
        let outage = idle.clone().with(fabric, others);
        let after = Net::new(fabric, &outage);
        let stays_joined = |it: Device| after.joins(endpoint, it) || !before.joins(endpoint, it);
        let suits = fabric.endpoints().all(stays_joined)
            && refusal::refuse_avoided_routes(fabric, &outage, options).is_ok();
        suits.then_some(outage)
    };
    if let Some(outage) = links.iter().cycle().skip(choice).take(links.len()).find_map(only) {
        *idle = outage;
    }
}
