//! What is to be routed, on dense indices. Nothing here changes during a search.
//!
//! The router's words:
//!
//! - A *node* is a switch, or an endpoint with a choice of ports. A *hop* is a channel between nodes.
//! - A *target* is a set of destinations that share one tree of routes. The tree ends at its *root*.
//! - A *slot* is a place where an exit is chosen for each target: a node, or one input of a switch
//!   that is *split* by input. It has nothing to do with the slot of a card.
//! - A *tie* makes several targets take the same exits, as those of one 16-bit domain may have to.
//! - A hop with a *toll* is only for routes that have no other way.

mod demand;
mod domains;
mod kept;
mod net;
mod past;
mod rates;
mod slots;

pub(super) use demand::{Demand, Grouping, Target};
pub(super) use domains::domains_share_routes;
pub(super) use kept::Kept;
pub(super) use net::{Hop, Net, Node};
pub(super) use rates::{HEAVIEST_RATE, RateWeights};
pub(super) use slots::{Exits, Slot, Slots, Split};

use super::RouteOptions;
use crate::scheme::Routes;

pub(super) struct Problem<'a> {
    pub net: &'a Net<'a>,
    pub demand: &'a Demand,
    pub options: &'a RouteOptions,
    pub slots: Slots,
    /// Routes that must stay.
    pub given: Kept,
    /// Routes that should stay.
    pub previous: Kept,
}

impl<'a> Problem<'a> {
    pub fn new(
        net: &'a Net<'a>,
        demand: &'a Demand,
        options: &'a RouteOptions,
        split: Split,
    ) -> Self {
        let kept = [&options.given, &options.previous];
        let slots = Slots::new(net, split, kept.into_iter().flatten());
        let [given, previous] = kept.map(|it| Kept::new(net, &slots, &demand.targets, it.as_ref()));
        Self { net, demand, options, slots, given, previous }
    }

    /// A problem whose slots can hold `routes`, which include the given ones.
    pub fn around(
        net: &'a Net<'a>,
        demand: &'a Demand,
        options: &'a RouteOptions,
        split: Split,
        routes: &Routes,
    ) -> Self {
        let slots = Slots::new(net, split, options.given.iter().chain([routes]));
        let given = Kept::new(net, &slots, &demand.targets, options.given.as_ref());
        Self { net, demand, options, slots, given, previous: Kept::default() }
    }

    pub fn keeps_routes(&self) -> bool {
        self.options.given.is_some() || self.options.previous.is_some()
    }

    /// The steps of one pass over all targets. Effort is counted in these.
    pub fn pass_work(&self) -> u64 {
        let choices = |slot: Slot| 1 + self.net.hops_from(self.slots.node(slot)).len() as u64;
        self.demand.targets.len() as u64 * self.slots.all().map(choices).sum::<u64>()
    }
}
