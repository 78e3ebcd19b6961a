//! Improving finished routes: ending overloads, keeping round trips on one plane, and breaking
//! small rings in a better place.

mod overload;
mod planes;
mod ring;

pub(super) use overload::relieve;

use super::model::{Demand, Grouping, Hop, Net, Problem, Split, domains_share_routes};
use super::solve::Rebalance;
use super::{Effort, RouteOptions};
use crate::chip::{IdFit, holds_any_unicast};
use crate::fabric::{Fabric, Flow, Outage};
use crate::scheme::{Routes, channel_loads};
use crate::traffic::has_rates;

/// The same routes, or better ones that suit the chips as well. They keep off `unused`.
pub(super) fn refined(
    fabric: &Fabric,
    unused: &Outage,
    options: &RouteOptions,
    routes: Routes,
) -> Routes {
    let routes = relieve(fabric, unused, options, routes);
    if options.allow_deadlock || options.previous.is_some() || options.effort == Effort::Fast {
        return routes;
    }
    let net = Net::new(fabric, unused);
    let (dual_star, is_ring) = (planes::worth_pairing(fabric), ring::is_small_ring(&net));
    if dual_star.is_none() && !is_ring {
        return routes;
    }
    let mut refiner = Refiner::new(&net, unused, routes.clone());
    match &dual_star {
        Some(planes) => planes::pair_round_trips(&mut refiner, planes, options),
        None => ring::skew(&mut refiner, options),
    }
    let mut better = Routes { remarks: routes.remarks.clone(), ..refiner.routes };
    // Version 0.1.0 could not read rates, so it has set up no fabric that has any.
    if better != routes && !has_rates(fabric) {
        better.remarks.superseded = Some(Box::new(routes));
    }
    better
}

/// Routes, and how well they suit the chips.
struct Refiner<'a> {
    net: &'a Net<'a>,
    unused: &'a Outage,
    routes: Routes,
    /// How well the routes suit the chips. That takes long to find, so it waits until there are
    /// other routes to compare.
    fit: Option<IdFit>,
}

impl<'a> Refiner<'a> {
    fn new(net: &'a Net<'a>, unused: &'a Outage, routes: Routes) -> Self {
        Self { net, unused, routes, fit: None }
    }

    /// The most routes on one hop between switches, with slower links counting for more.
    fn peak_of_pairs(&self) -> f64 {
        let (net, loads) = (self.net, channel_loads(self.net.fabric, &self.routes));
        let hops = (0..net.hops.len()).filter(|&hop| net.joins_switches(hop));
        let share = |hop: Hop| loads[net.hops[hop].channel.index()] as f64 * net.hops[hop].slowness;
        hops.map(share).fold(0.0, f64::max)
    }

    /// Takes other routes, unless they suit the chips less. Tells whether it did.
    fn offer(&mut self, routes: Routes) -> bool {
        let fit_of = |routes: &Routes| IdFit::of(self.net.fabric, routes, self.unused);
        let (old, new) = (self.fit.get_or_insert_with(|| fit_of(&self.routes)), fit_of(&routes));
        let suits = new.collisions <= old.collisions
            && new.circles <= old.circles
            && new.silent.len() <= old.silent.len()
            && new.strays <= old.strays;
        if suits {
            (self.routes, self.fit) = (routes, Some(new));
        }
        suits
    }

    /// Lets `change` work on the routes with each way of dividing the switches' tables in turn. It
    /// is given the number of passes that the effort allows.
    fn rebalance(
        &mut self,
        options: &RouteOptions,
        flows: &[Flow],
        splits: [Split; 2],
        change: &dyn Fn(Rebalance, usize) -> Option<Routes>,
    ) {
        const FEWEST_PASSES: u64 = 8;
        const MOST_PASSES: u64 = 512;
        let (net, fabric) = (self.net, self.net.fabric);
        let has_type_b = fabric.switches().any(|it| fabric.switch(it).per_port_tables);
        // A study of failures reroutes many times, and a boot waits for it.
        let work = options.effort.work() / if options.previous.is_some() { 16 } else { 2 };
        let options = &RouteOptions { previous: None, ..options.clone() };
        for split in splits.into_iter().filter(|&it| has_type_b || it != Split::Everywhere) {
            // Real chips may hold 16-bit IDs only if each domain's routes stay together.
            for grouping in [Grouping::Free, Grouping::ByWholeDomain] {
                if grouping != Grouping::Free
                    && (holds_any_unicast(fabric) || !domains_share_routes(net, &self.routes))
                {
                    break;
                }
                let demand = Demand::new(net, options, grouping, flows);
                let problem = Problem::around(net, &demand, options, split, &self.routes);
                let passes = work / problem.pass_work().max(1);
                let passes = passes.clamp(FEWEST_PASSES, MOST_PASSES) as usize;
                let changed = change(Rebalance::new(&problem, &self.routes), passes);
                if changed.is_none_or(|routes| self.offer(routes)) {
                    break;
                }
            }
        }
    }
}
