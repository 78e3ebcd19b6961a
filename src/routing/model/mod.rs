//! What is to be routed, on dense indices. Nothing here changes during a search.

mod demand;
mod domains;
mod kept;
mod net;
mod slots;

pub(super) use demand::{Demand, Grouping, Target};
pub(super) use kept::Kept;
pub(super) use net::{Hop, Net, Node};
pub(super) use slots::{Exits, Slot, Slots, Split};

use super::RouteOptions;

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

    pub fn keeps_routes(&self) -> bool {
        self.options.given.is_some() || self.options.previous.is_some()
    }

    /// The steps of one pass over all targets. Effort is counted in these.
    pub fn pass_work(&self) -> u64 {
        let choices = |slot: Slot| 1 + self.net.hops_from(self.slots.node(slot)).len() as u64;
        self.demand.targets.len() as u64 * self.slots.all().map(choices).sum::<u64>()
    }
}
