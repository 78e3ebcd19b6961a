//! Computing routes and multicast trees, and the checks that need the router or the chips.
//! `docs/routing.md` describes the method.

mod bound;
mod despite;
mod fit;
mod forwarding;
mod held;
mod judgement;
mod keeping;
mod model;
mod numbering_advice;
mod options;
mod programmable;
mod refine;
mod refusal;
mod renumbering;
mod reroute;
mod saved;
mod search;
mod solve;
mod stand_ins;
mod start;
mod task;
mod tiers;
mod transition;

pub(crate) use despite::{routes_despite, routes_despite_keeping, with_lost_pairs};
pub use fit::check_fit;
pub(crate) use held::routes_held;
pub use judgement::Judgement;
pub(crate) use keeping::routes_keeping;
pub(crate) use numbering_advice::numbering_advice;
pub use options::{Effort, RouteOptions};
pub(crate) use reroute::{reroute_around, reroute_what_is_left};
pub use saved::check_file;

use model::{Demand, Grouping, Net, Problem, Split};
use solve::{Groups, Stranded, Turns};
use start::Start;

use crate::error::Result;
use crate::fabric::{Fabric, Outage, Part};
use crate::scheme::Routes;
use crate::tables::Tables;

/// Computes deadlock-free routes for every pair of endpoints, and a tree for every multicast
/// sender. The same input gives the same routes on every machine.
pub fn route(fabric: &Fabric, options: &RouteOptions) -> Result<Routes> {
    let unused = options.unused(fabric)?;
    refusal::refuse_unsound_routes(fabric, &unused, options)?;
    refusal::refuse_cuts(fabric, options)?;
    let routes = transition::routes(fabric, &unused, options);
    if options.absent.is_empty() || options.given.is_some() {
        return routes;
    }
    // A part that comes back should find its routes, so they change only if they have to.
    let missing = Outage::named(fabric, &[&options.absent[..], &options.avoided].concat())?;
    let go_round = |routes: Option<Routes>| match routes {
        Some(routes) if Tables::with_outage(fabric, &routes, &missing).is_ok() => Ok(routes),
        _ if options.previous.is_some() => transition::routes(fabric, &missing, options),
        previous => refined_routes(fabric, &missing, &RouteOptions { previous, ..options.clone() }),
    };
    let mut whole = routes.ok();
    let superseded = whole.as_mut().and_then(|routes| routes.remarks.superseded.take());
    let mut routes = go_round(whole)?;
    if let Some(superseded) = superseded {
        routes.remarks.superseded = go_round(Some(*superseded)).ok().map(Box::new);
    }
    Ok(routes)
}

fn refined_routes(fabric: &Fabric, unused: &Outage, options: &RouteOptions) -> Result<Routes> {
    let routes = forwarding::routes(fabric, unused, options)?;
    Ok(if fabric.has_forwarders() {
        routes
    } else {
        refine::refined(fabric, unused, options, routes)
    })
}

/// Adds the multicast trees that `routes` lacks. If none are found that are free of deadlock
/// together with the routes, it adds some that are not, for [`check`](crate::check) to report.
pub fn add_multicast(fabric: &Fabric, routes: &mut Routes) -> Result<()> {
    routes.require_shape_of(fabric)?;
    let left_out = Outage::of(fabric, routes.left_out.iter().copied().map(Part::Device));
    add_trees(fabric, routes, &left_out)
}

/// As `add_multicast`, with trees that keep off `unused`.
fn add_trees(fabric: &Fabric, routes: &mut Routes, unused: &Outage) -> Result<()> {
    const STARTS: u64 = 4;
    let net = Net::new(fabric, unused);
    let options = RouteOptions { given: Some(routes.clone()), ..RouteOptions::default() };
    let demand = Demand::new(&net, &options, Grouping::Free, &[]);
    let problem = Problem::new(&net, &demand, &options, Split::WhereKeptRoutesDiffer);
    let mut urgent = Vec::new();
    for seed in 0..=STARTS {
        let mut turns =
            Turns::new(&net, &Start::up_down(&net, seed).order, &[&problem.given.turns]);
        turns.hold_regardless(&problem.given.turns);
        let mut groups = Groups::new(&net, seed, seed == STARTS);
        groups.keep_regardless(&mut turns, &problem.given.trees);
        urgent.iter().for_each(|&group| _ = groups.route(&mut turns, group));
        urgent = groups.route_all(&mut turns).collect();
        if urgent.is_empty() {
            routes.trees = groups.trees();
            break;
        }
    }
    if let Some(&group) = urgent.first() {
        return Err(refusal::no_way(&problem, Stranded::Group(group)));
    }
    if demand.rates.is_some() && !fabric.has_forwarders() {
        // The routes are all given, and some pairs may have none, so only the new trees can move.
        let options = RouteOptions { flows_only: true, ..options.clone() };
        routes.trees = refine::relieve(fabric, unused, &options, routes.clone()).trees;
    }
    Ok(())
}

/// A number of routes that some switch-to-switch channel must carry, however all pairs are routed.
pub fn lower_bound(fabric: &Fabric) -> u64 {
    // Routes through forwarding endpoints can bypass any channel between switches.
    if fabric.has_forwarders() { 0 } else { bound::lower_bound(&Net::whole(fabric)) }
}
