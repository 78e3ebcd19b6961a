//! Computing routes and multicast trees, and the checks that need the router or the chips.
//! `docs/routing.md` describes the method.

mod bound;
mod fit;
mod judgement;
mod model;
mod options;
mod refusal;
mod renumbering;
mod reroute;
mod saved;
mod search;
mod solve;
mod start;
mod task;

pub use fit::check_fit;
pub use judgement::Judgement;
pub use options::{Effort, RouteOptions};
pub(crate) use reroute::{reroute_around, reroute_what_is_left};
pub use saved::check_file;

use model::{Demand, Grouping, Net, Problem, Split};
use solve::{Groups, Stranded, Turns};
use start::Start;
use task::Task;

use crate::chip::{IdFit, id_fit};
use crate::error::Result;
use crate::fabric::Fabric;
use crate::scheme::Routes;

/// Computes deadlock-free routes for every pair of endpoints, and a tree for every multicast
/// sender. The same input gives the same routes on every machine.
pub fn route(fabric: &Fabric, options: &RouteOptions) -> Result<Routes> {
    let net = Net::new(fabric, options.usable_channels(fabric)?);
    refusal::refuse_unsound_routes(&net, options)?;
    refusal::refuse_cut_groups(&net, options)?;
    let bound = if options.flows_only { 0 } else { bound::lower_bound(&net) };
    let task =
        Task { net: &net, options, bound, grouping: Grouping::cheapest_harmless(&net, bound) };
    let free = task.routes()?;
    let fit = id_fit(fabric, &free);
    if fit == IdFit::default() {
        return Ok(free);
    }
    log::debug!("routes for each ID do not suit the chips: routing each domain as one");
    // Where neither fits, the compiler's refusal should name only what cannot be helped. Routes
    // that fit give way to ones that also let every unassigned ID be dropped.
    let is_better = |routes: &Routes| {
        let other = id_fit(fabric, routes);
        other == IdFit::default() || other.collisions < fit.collisions
    };
    let by_domain = Task { grouping: Grouping::ByDomain, ..task }.routes().ok();
    Ok(by_domain.filter(is_better).unwrap_or(free))
}

/// Adds the multicast trees that `routes` lacks. If none are found that are free of deadlock
/// together with the routes, it adds some that are not, for [`check`](crate::check) to report.
pub fn add_multicast(fabric: &Fabric, routes: &mut Routes) -> Result<()> {
    const STARTS: u64 = 4;
    let net = Net::whole(fabric);
    routes.require_shape_of(fabric)?;
    let options = RouteOptions { given: Some(routes.clone()), ..RouteOptions::default() };
    let demand = Demand::new(&net, &options, Grouping::Free, &[]);
    let problem = Problem::new(&net, &demand, &options, Split::WhereKeptRoutesDiffer);
    let mut urgent = Vec::new();
    for seed in 0..=STARTS {
        let mut turns =
            Turns::new(&net, &Start::up_down(&net, seed).order, &[&problem.given.turns]);
        turns.hold_regardless(&problem.given.turns);
        let mut groups = Groups::new(&net, seed, seed == STARTS);
        groups.keep_regardless(&mut turns, &problem.given);
        urgent.iter().for_each(|&group| _ = groups.route(&mut turns, group));
        urgent = groups.route_all(&mut turns).collect();
        if urgent.is_empty() {
            routes.trees = groups.into_trees();
            break;
        }
    }
    urgent.first().map_or(Ok(()), |&it| Err(refusal::no_way(&problem, Stranded::Group(it))))
}

/// A number of routes that some switch-to-switch channel must carry, however all pairs are routed.
pub fn lower_bound(fabric: &Fabric) -> u64 {
    bound::lower_bound(&Net::whole(fabric))
}
