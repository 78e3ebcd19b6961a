//! Multicast groups that have a rate: their trees add to the load, and keep off the fullest hops.

use super::{Groups, Solution};
use crate::routing::model::Hop;

impl Solution<'_> {
    /// Adds the traffic of a group's trees to the loads (`sign` 1), or takes it away (-1).
    pub(super) fn count_group(&mut self, groups: &Groups, group: usize, sign: i64) {
        let Some(rates) = &self.problem.demand.rates else { return };
        let hops = groups.hops_of(group);
        hops.iter().for_each(|&hop| self.loads.add(hop, sign * rates.groups[group]));
        self.loads.keep_in_scale(hops.into_iter());
    }

    /// Finds trees for a group with a rate that has none, and counts them. Tells whether it did.
    pub(super) fn route_rated_group(&mut self, groups: &mut Groups, group: usize) -> bool {
        let (net, rates) = (self.problem.net, &self.problem.demand.rates);
        let senders = net.group(group).senders.len().max(1) as i64;
        let weight = rates.as_ref().map_or(1, |rates| rates.groups[group]);
        let price = |hop: Hop, senders: i64| {
            self.loads.change(hop, weight.saturating_mul(senders))
                / (weight as f64 * senders as f64)
        };
        // Several senders share one tree, so some of their packets go the other way.
        let back = |hop: Hop| if senders > 1 { price(net.hops[hop].reverse, 1) } else { 0.0 };
        let prices = (0..net.hops.len()).map(|hop| price(hop, senders) + back(hop)).collect();
        let is_routed = groups.route_at_prices(&mut self.turns, group, prices);
        self.count_group(groups, group, 1);
        is_routed
    }

    /// Gives a group with a rate other trees, if those cost less than its present ones.
    pub(super) fn improve_group(&mut self, groups: &mut Groups, group: usize) {
        let cost = self.loads.cost();
        self.count_group(groups, group, -1);
        let old = groups.withdraw(&mut self.turns, group);
        self.turns.forget_refusals();
        if !self.route_rated_group(groups, group) || self.loads.cost() >= cost {
            self.count_group(groups, group, -1);
            groups.withdraw(&mut self.turns, group);
            self.turns.forget_refusals();
            groups.keep_regardless(&mut self.turns, &old);
            self.count_group(groups, group, 1);
        }
        self.trees = groups.trees();
    }
}
