//! Keeping a pair's two routes on one plane of a dual star, so that the loss of a plane
//! interrupts fewer pairs. No load may rise for it.

use super::Refiner;
use crate::fabric::Fabric;
use crate::graph::Planes;
use crate::routing::model::Split;
use crate::routing::solve::Rebalance;
use crate::routing::{RouteOptions, tiers};
use crate::scheme::{Routes, max_load};
use crate::traffic::{ChannelUse, RoundTripCount};

/// A per-port entry costs a write, so shared entries go first.
const SPLITS: [Split; 2] = [Split::WhereKeptRoutesDiffer, Split::Everywhere];

/// The planes of a dual star, unless it has so many endpoints that a look at each pair in every
/// pass would take far longer than routing them did.
pub(super) fn worth_pairing(fabric: &Fabric) -> Option<Planes> {
    const MOST_ENDPOINTS: usize = 1024;
    if fabric.endpoint_count() <= MOST_ENDPOINTS { Planes::find(fabric) } else { None }
}

pub(super) fn pair_round_trips(refiner: &mut Refiner, planes: &Planes, options: &RouteOptions) {
    let (fabric, before) = (refiner.net.fabric, refiner.routes.clone());
    let count = |routes: &Routes| RoundTripCount::of(fabric, planes, routes).on_both_planes;
    let excess = |routes: &Routes| ChannelUse::of(fabric, routes).excess();
    let peak = refiner.peak_of_pairs();
    let pair_the_rest = |refiner: &mut Refiner| {
        let options = tiers::keeping(fabric, options, &refiner.routes, &fabric.flows);
        let change = |rebalance: Rebalance, passes| {
            rebalance.onto_one_plane(planes, &[], Some(peak), passes)
        };
        refiner.rebalance(&options, &[], SPLITS, &change);
    };
    if let Some((first, rest)) = tiers::first_and_rest(fabric, options, &fabric.flows)
        && !first.is_empty()
    {
        let options = tiers::keeping(fabric, options, &before, &rest);
        let change =
            |rebalance: Rebalance, passes| rebalance.onto_one_plane(planes, &first, None, passes);
        refiner.rebalance(&options, &first, SPLITS, &change);
    }
    let flows_have_moved = refiner.routes != before;
    pair_the_rest(refiner);
    // Flows take other routes with them, and the rest may not have been able to make up for that.
    let is_sound = |routes: &Routes| {
        max_load(fabric, routes) <= max_load(fabric, &before)
            && excess(routes) <= excess(&before)
            && count(routes) < count(&before)
    };
    if flows_have_moved && !is_sound(&refiner.routes) {
        (refiner.routes, refiner.fit) = (before.clone(), None);
        pair_the_rest(refiner);
    }
    if !is_sound(&refiner.routes) {
        (refiner.routes, refiner.fit) = (before.clone(), None);
    }
    let (now, then) = (count(&refiner.routes), count(&before));
    log::info!(
        "Keep round trips on one plane of the dual star: those that need both go from {then} to {now}"
    );
}
