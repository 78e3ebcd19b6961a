//! Trying routes that break the two directions of a ring at different switches.

use super::Refiner;
use crate::routing::RouteOptions;
use crate::routing::model::{Demand, Grouping, Net, Problem, Split};
use crate::routing::search::Search;
use crate::routing::solve::Rebalance;
use crate::routing::start::Start;

/// On a longer ring the gain is a smaller share of the load, and never worthwhile.
pub(super) fn is_small_ring(net: &Net) -> bool {
    const MOST_SWITCHES: usize = 32;
    net.switch_count() <= MOST_SWITCHES && Start::is_ring(net)
}

pub(super) fn skew(refiner: &mut Refiner, options: &RouteOptions) {
    /// Some routes get longer, which a smaller gain than this is not worth.
    const WORTHWHILE: f64 = 0.99;
    let net = refiner.net;
    if options.given.is_some() {
        return;
    }
    let demand = Demand::new(net, options, Grouping::Free, &net.fabric.flows);
    if demand.has_flows {
        return;
    }
    let problem = Problem::new(net, &demand, options, Split::WhereKeptRoutesDiffer);
    let present =
        Problem::around(net, &demand, options, Split::WhereKeptRoutesDiffer, &refiner.routes);
    let present = Rebalance::new(&present, &refiner.routes).score();
    if let Some(skewed) = Search::new(&problem, 0).run_from(&Start::skewed_ring(net))
        && skewed.score().tolls <= present.tolls
        && skewed.score().peak < present.peak * WORTHWHILE
    {
        refiner.offer(skewed.routes());
    }
}
