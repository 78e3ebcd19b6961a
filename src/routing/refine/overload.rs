//! Moving the few routes and trees that it takes to make the rates fit.

use super::Refiner;
use crate::fabric::{Fabric, Outage};
use crate::routing::RouteOptions;
use crate::routing::model::{Net, Split};
use crate::routing::solve::Rebalance;
use crate::scheme::Routes;
use crate::traffic::{ChannelUse, has_rates};

/// The same routes if the rates fit, and otherwise those with the least overload that was found.
/// Previous routes may move for this, but given ones do not.
pub(in crate::routing) fn relieve(
    fabric: &Fabric,
    unused: &Outage,
    options: &RouteOptions,
    mut routes: Routes,
) -> Routes {
    let excess = |routes: &Routes| ChannelUse::of(fabric, routes).excess();
    if options.allow_deadlock || !has_rates(fabric) || excess(&routes) == 0.0 {
        return routes;
    }
    // A per-port entry moves the routes of just one input, but costs one more write.
    let splits = match options.previous {
        Some(_) => [Split::Everywhere, Split::WhereKeptRoutesDiffer],
        None => [Split::WhereKeptRoutesDiffer, Split::Everywhere],
    };
    let change = |mut rebalance: Rebalance, passes: usize| {
        options.previous.iter().for_each(|previous| rebalance.respect(previous));
        rebalance.within_capacity(passes)
    };
    let mut net = Net::new(fabric, unused);
    loop {
        let mut refiner = Refiner::new(&net, unused, routes.clone());
        refiner.rebalance(options, &fabric.flows, splits, &change);
        if excess(&refiner.routes) < excess(&routes) {
            log::info!("Move routes off the channels that cannot carry their rates");
            routes = Routes { remarks: routes.remarks, ..refiner.routes };
        }
        if ChannelUse::of(fabric, &routes).fits() || !net.open_spare_host_ports() {
            return routes;
        }
    }
}
