//! Routing round an outage, so that only the routes that must move do.

use super::forwarding::keep_to_planned_ranges;
use super::renumbering::Renumbering;
use super::{RouteOptions, route};
use crate::error::{Diagnostic, Result};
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
    leave_unrouted(fabric, before, &mut after);
    keep_to_planned_ranges(fabric, before, fabric, &mut after)?;
    Ok(after)
}

/// Routes of `left`, which is `whole` less some parts, for the pairs that had a route `before`.
/// They come with a warning if some of those pairs get none.
pub(crate) fn reroute_what_is_left(
    whole: &Fabric,
    before: &Routes,
    left: &Fabric,
    options: &RouteOptions,
) -> Result<(Routes, Option<Diagnostic>)> {
    let renumbering = Renumbering::new(whole, left);
    let previous = Some(renumbering.unbroken(before));
    let mut options = RouteOptions { previous, ..after_failure(whole, before, options) };
    options.avoided.retain(|name| Part::all_avoidable_named(left, name).is_ok());
    options.absent.retain(|name| Part::all_named(left, name).is_ok());
    let mut routes = route(left, &options)?;
    renumbering.leave_unrouted(before, &mut routes);
    keep_to_planned_ranges(whole, before, left, &mut routes)?;
    let warning = renumbering.lost_pairs_warning(before, &routes);
    Ok((routes, warning))
}

/// Takes the pairs that had no route `before` out of the new routes.
pub(super) fn leave_unrouted(fabric: &Fabric, before: &Routes, after: &mut Routes) {
    after.remove_pairs(fabric, |_, from, to| !before.has_route(fabric, from, to));
}

/// The options for rerouting after a failure. Pairs that it cuts apart go without a route, and the
/// endpoints that the groups had left out stay out.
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
