//! Keeping a pair's two routes on one plane of a dual star, so that the loss of a plane
//! interrupts fewer pairs. No load may rise for it.

use super::Refiner;
use crate::fabric::Fabric;
use crate::graph::Planes;
use crate::routing::model::Split;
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
    let fabric = refiner.net.fabric;
    let count = |routes: &Routes| RoundTripCount::of(fabric, planes, routes).on_both_planes;
    let pair_the_rest = |refiner: &mut Refiner| {
        let options = tiers::keeping(fabric, options, &refiner.routes, &fabric.flows);
        refiner.press(&options, &[], SPLITS, &|it, passes| it.onto_one_plane(planes, &[], passes));
    };
    let before = refiner.routes.clone();
    if let Some((first, rest)) = tiers::first_and_rest(fabric, options, &fabric.flows)
        && !first.is_empty()
    {
        let options = tiers::keeping(fabric, options, &before, &rest);
        refiner.press(&options, &first, SPLITS, &|it, passes| {
            it.onto_one_plane(planes, &first, passes)
        });
        // The flows take other routes with them, and those may now crowd a channel.
        if max_load(fabric, &refiner.routes) > max_load(fabric, &before)
            || ChannelUse::of(fabric, &refiner.routes).excess()
                > ChannelUse::of(fabric, &before).excess()
        {
            (refiner.routes, refiner.fit) = (before.clone(), None);
        }
    }
    pair_the_rest(refiner);
    log::info!(
        "{} round trips need both planes of the dual star, in place of {}",
        count(&refiner.routes),
        count(&before)
    );
}
