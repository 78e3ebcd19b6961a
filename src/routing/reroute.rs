//! Routing round an outage, so that only the routes that must move do.

use super::renumbering::Renumbering;
use super::{RouteOptions, route};
use crate::error::Result;
use crate::fabric::{Fabric, Part};
use crate::scheme::Routes;

/// Routes of the same fabric that avoid a part, for the pairs that had a route `before` and still
/// can. A multicast group that the part cuts apart gets partial trees.
pub(crate) fn reroute_around(
    fabric: &Fabric,
    before: &Routes,
    part: Part,
    options: &RouteOptions,
) -> Result<Routes> {
    let options = RouteOptions {
        previous: Some(before.clone()),
        failed: Some(part),
        ..after_failure(fabric, before, options)
    };
    let mut after = route(fabric, &options)?;
    for (old, new) in before.funnels.iter().zip(&mut after.funnels) {
        let unrouted = fabric.endpoints().filter(|&source| old.first(fabric, source).is_none());
        unrouted.for_each(|source| new.set_start(fabric, source, None));
    }
    Ok(after)
}

/// Routes of `left`, which is `whole` less some parts, for the pairs that had a route `before`.
pub(crate) fn reroute_what_is_left(
    whole: &Fabric,
    before: &Routes,
    left: &Fabric,
    options: &RouteOptions,
) -> Result<Routes> {
    let renumbering = Renumbering::new(whole, left);
    let previous = Some(renumbering.unbroken(before));
    let mut options = RouteOptions { previous, ..after_failure(whole, before, options) };
    options.avoided.retain(|name| Part::all_avoidable_named(left, name).is_ok());
    options.absent.retain(|name| Part::all_named(left, name).is_ok());
    let mut routes = route(left, &options)?;
    renumbering.leave_unrouted(before, &mut routes);
    Ok(routes)
}

/// A failure does not bring back the endpoints that the groups had done without.
pub(super) fn after_failure(
    fabric: &Fabric,
    before: &Routes,
    options: &RouteOptions,
) -> RouteOptions {
    let mut options = RouteOptions { may_be_apart: true, ..options.clone() };
    let links = before.left_out.iter().flat_map(|&endpoint| fabric.outputs(endpoint));
    options.avoided.extend(links.map(|link| fabric.channel_name(link)));
    options
}
