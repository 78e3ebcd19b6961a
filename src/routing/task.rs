//! The searches that make up one call of the router.

use super::model::{Demand, Grouping, Net, Problem, Split};
use super::search::Search;
use super::{RouteOptions, refusal, tiers};
use crate::error::Result;
use crate::fabric::Flow;
use crate::scheme::Routes;

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub net: &'a Net<'a>,
    pub options: &'a RouteOptions,
    /// No routes have a lower peak.
    pub bound: u64,
    pub grouping: Grouping,
}

impl Task<'_> {
    pub fn routes(self) -> Result<Routes> {
        self.in_tiers(&self.net.fabric.flows)
    }

    fn in_tiers(self, flows: &[Flow]) -> Result<Routes> {
        let (fabric, options) = (self.net.fabric, self.options);
        let routes = self.balanced_for(flows)?;
        let is_free = !options.flows_only && options.previous.is_none() && !options.allow_deadlock;
        let (Some((first, rest)), true) = (tiers::first_and_rest(fabric, options, flows), is_free)
        else {
            return Ok(routes);
        };
        // The other pairs have only given way to the first tier so far, and crowd the hops that
        // it left free. Now that tier stays, and the others are balanced among themselves.
        let options = &tiers::keeping(fabric, options, &routes, &first);
        Ok(Task { options, ..self }.in_tiers(&rest).unwrap_or(routes))
    }

    /// Routes that are balanced for `flows`. Per-port entries cost register writes, so they are
    /// only used where they do better.
    fn balanced_for(self, flows: &[Flow]) -> Result<Routes> {
        let Self { net, options, bound, grouping } = self;
        let demand = Demand::new(net, options, grouping, flows);
        refusal::refuse_impossible_pairs(net, &demand, options)?;
        let shared = Problem::new(net, &demand, options, Split::WhereKeptRoutesDiffer);
        let outcome = Search::new(&shared, bound).run();
        let has_type_b = net.fabric.switches().any(|it| net.fabric.switch(it).per_port_tables);
        if !has_type_b || outcome.as_ref().is_ok_and(|it| it.score().is_optimal(bound)) {
            return outcome.map(|it| it.routes()).or_else(|it| refusal::last_resort(&shared, it));
        }
        let per_port = Problem::new(net, &demand, options, Split::Everywhere);
        let search = Search::new(&per_port, bound);
        let solution = match outcome {
            Ok(solution) if solution.score().moved > 0 => {
                let moved = solution.score().moved;
                search.run().ok().filter(|it| it.score().moved < moved).unwrap_or(solution)
            }
            Ok(solution) => search.with_splits(&solution).unwrap_or(solution),
            Err(_) => match search.run() {
                Ok(solution) => solution,
                Err(stranded) => return refusal::last_resort(&per_port, stranded),
            },
        };
        Ok(solution.routes())
    }
}
