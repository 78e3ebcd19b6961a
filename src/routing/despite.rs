//! The routes that a fabric runs on while some of its parts are dead.
//!
//! A degraded `apply`, the monitor and `failures --must-survive` all get their routes here, so that
//! what one of them calls survivable the others survive.

use super::reroute::{after_failure, leave_unrouted};
use super::{RouteOptions, add_trees, forwarding, route};
use crate::chip::{Chip, always_fits, encode_all};
use crate::error::Result;
use crate::fabric::{Device, Fabric, Outage, Part};
use crate::scheme::{Admissible, Funnel, MulticastTree, Routes, check};
use crate::tables::{Tables, with_old_starts};
use crate::traffic::ChannelUse;

/// Routes for the planned pairs and groups, less the endpoints that `outage` lacks, which use no
/// part of `outage`. Only the routes that must move do. They are admissible, fit the chips, and can
/// deadlock only if the plan was accepted with a deadlock.
///
/// `outage` has to include what it cuts off from the host, since nothing can be written there.
pub(crate) fn routes_despite<'f>(
    planned: &Admissible<'f>,
    outage: &Outage,
    options: &RouteOptions,
) -> Result<Admissible<'f>> {
    let (fabric, routes) = (planned.fabric(), planned.routes());
    if Tables::with_outage(fabric, routes, outage).is_ok() {
        return check(fabric, routes.without(fabric, outage)).accept_despite_deadlock();
    }
    // Chips with few tables for 16-bit IDs may hold only routes that are made afresh.
    reroute(planned, Some(routes), outage, options)
        .or_else(|fault| reroute(planned, None, outage, options).map_err(|_| fault))
}

/// As `routes_despite`, for a fabric that now runs on the routes `held`. Their detours stay if they
/// still work, unless a part has come back and its planned routes can return.
pub(crate) fn routes_despite_keeping<'f>(
    planned: &Admissible<'f>,
    held: &Routes,
    outage: &Outage,
    options: &RouteOptions,
) -> Result<Admissible<'f>> {
    let from_plan = routes_despite(planned, outage, options);
    let has_detours = planned.moved_since(held)? > 0
        || moved_trees(planned.fabric(), held, planned.routes(), outage) > 0;
    if !has_detours {
        return from_plan;
    }
    match (from_plan, reroute(planned, Some(held), outage, options)) {
        (Ok(from_plan), Ok(from_held)) => {
            let distances = |scheme: &Admissible<'_>, other: &Routes| -> Result<(u64, usize)> {
                let trees = moved_trees(scheme.fabric(), scheme.routes(), other, outage);
                Ok((scheme.moved_since(other)?, trees))
            };
            let plan = planned.routes();
            let (kept, fresh) = (distances(&from_held, plan)?, distances(&from_plan, plan)?);
            let is_as_near_the_plan = kept.0 <= fresh.0 && kept.1 <= fresh.1;
            let moves_less = distances(&from_held, held)? < distances(&from_plan, held)?;
            Ok(if is_as_near_the_plan && moves_less { from_held } else { from_plan })
        }
        (Err(_), Ok(from_held)) => Ok(from_held),
        (from_plan, Err(_)) => from_plan,
    }
}

/// How many trees of `routes` are not those of `other`, whose branches to absent members do not count.
fn moved_trees(fabric: &Fabric, routes: &Routes, other: &Routes, outage: &Outage) -> usize {
    let is_kept = |tree: &&MulticastTree| {
        other.tree(fabric, fabric.groups[tree.group].id, tree.sender).is_some_and(|old| {
            let old = old.leading_to(fabric, |it| !outage.lacks(it)).channels;
            old.len() == tree.channels.len() && old.iter().all(|it| tree.channels.contains(it))
        })
    };
    routes.trees.len() - routes.trees.iter().filter(is_kept).count()
}

/// Runs the router from `previous`, and checks the result. A sender keeps its port if it can.
fn reroute<'f>(
    planned: &Admissible<'f>,
    previous: Option<&Routes>,
    outage: &Outage,
    options: &RouteOptions,
) -> Result<Admissible<'f>> {
    let (fabric, plan) = (planned.fabric(), planned.routes());
    let allow_deadlock = !planned.deadlock_cycles().is_empty();
    let options = RouteOptions {
        previous: previous.cloned(),
        outage: Some(outage.clone()),
        allow_deadlock,
        ..after_failure(fabric, plan, options)
    };
    let attempt = |seen_as: &Fabric| {
        let mut routes = route(seen_as, &options)?;
        leave_unrouted(fabric, plan, &mut routes);
        forwarding::keep_to_planned_ranges(fabric, plan, fabric, &mut routes)?;
        accept(fabric, routes, outage, allow_deadlock)
    };
    let needless_moves = |(scheme, _): &(Admissible<'_>, usize)| {
        previous
            .map_or(0, |previous| intact_routes_moved(fabric, previous, scheme.routes(), outage))
    };
    let mut best = attempt(fabric);
    // Routes keep off a host's spare ports, so that maintenance responses find the port in use. A
    // long way round to that port can leave other responses no way, and force sound routes to move.
    if !best.as_ref().is_ok_and(|it| needless_moves(it) == 0)
        && let Some(Ok(other)) = fabric.with_host_ports_alike().map(|it| attempt(&it))
        && !best.as_ref().is_ok_and(|it| needless_moves(it) <= needless_moves(&other))
    {
        best = Ok(other);
    }
    let (mut scheme, unanswered) = best?;
    let before = previous.unwrap_or(plan);
    let excess = |it: &Admissible<'_>| ChannelUse::of(fabric, it.routes()).excess();
    for with_old_ports in [with_old_starts, with_old_tree_starts] {
        if let Some(routes) = with_old_ports(fabric, scheme.routes(), before, outage)
            && let Ok((other, lost)) = accept(fabric, routes, outage, allow_deadlock)
            && lost <= unanswered
            && excess(&other) <= excess(&scheme)
        {
            scheme = other;
        }
    }
    Ok(scheme)
}

/// Makes the trees anew of the groups in which a sender has left a port that still works, with that
/// sender held to that port. None if there is no such group, or if no such trees are found.
fn with_old_tree_starts(
    fabric: &Fabric,
    routes: &Routes,
    before: &Routes,
    outage: &Outage,
) -> Option<Routes> {
    let old_start = |tree: &MulticastTree| {
        let old = before.tree(fabric, fabric.groups[tree.group].id, tree.sender)?;
        old.channels.first().copied().filter(|&it| !outage.cuts(it))
    };
    let has_moved =
        |it: &MulticastTree| old_start(it).is_some_and(|old| it.channels.first() != Some(&old));
    let (mut result, mut has_changed) = (routes.clone(), false);
    for trees in routes.trees.chunk_by(|one, next| one.group == next.group) {
        if !trees.iter().any(has_moved) {
            continue;
        }
        let mut unused =
            outage.clone().with(fabric, routes.left_out.iter().copied().map(Part::Device));
        for old in trees.iter().filter_map(old_start) {
            let others = fabric.outputs(fabric.tail(old).device).filter(|&it| it != old);
            others.for_each(|link| unused.add_link(link));
        }
        let mut trial = result.clone();
        trial.trees.retain(|it| it.group != trees[0].group);
        if add_trees(fabric, &mut trial, &unused).is_ok() {
            // The other groups stay as they are, even those that use a port which was held back here.
            let new = trial.trees.into_iter().filter(|it| it.group == trees[0].group);
            let start = result.trees.partition_point(|it| it.group < trees[0].group);
            result.trees.splice(start..start + trees.len(), new);
            has_changed = true;
        }
    }
    has_changed.then_some(result)
}

/// Checks routes as `apply` would. It also gives the number of responses that have no way.
fn accept<'f>(
    fabric: &'f Fabric,
    routes: Routes,
    outage: &Outage,
    allow_deadlock: bool,
) -> Result<(Admissible<'f>, usize)> {
    let verdict = check(fabric, routes);
    let scheme = if allow_deadlock { verdict.accept_despite_deadlock() } else { verdict.accept() }?;
    let tables = Tables::with_outage(fabric, scheme.routes(), outage)?;
    if !always_fits(fabric) {
        encode_all(&tables, &Chip::all(fabric), &[])?;
    }
    let unanswered = tables.responses_without_way().len();
    Ok((scheme, unanswered))
}

/// How many routes of `before` cross no part of an outage, and yet are others in `after`.
fn intact_routes_moved(fabric: &Fabric, before: &Routes, after: &Routes, outage: &Outage) -> usize {
    let changed = before.funnels.iter().zip(&after.funnels).filter(|(old, new)| old != new);
    let moved_to = |(old, new): (&Funnel, &Funnel)| {
        let has_moved = |&source: &Device| {
            old.first(fabric, source).is_some()
                && !old.path(fabric, source).any(|it| outage.cuts(it))
                && old.path(fabric, source).ne(new.path(fabric, source))
        };
        fabric.endpoints().filter(has_moved).count()
    };
    changed.map(moved_to).sum()
}

/// The routes in use, together with routes for the planned pairs and group members that they have
/// lost. A file of these serves the whole fabric once its parts are back. If there are no such
/// routes, the result lacks those pairs.
pub(crate) fn with_lost_pairs(planned: &Admissible<'_>, in_use: &Routes) -> Routes {
    let (fabric, plan) = (planned.fabric(), planned.routes());
    if planned.moved_since(in_use).is_ok_and(|moved| moved == 0) && in_use.trees == plan.trees {
        return plan.clone();
    }
    let options = RouteOptions {
        given: Some(Routes { left_out: plan.left_out.clone(), ..in_use.clone() }),
        previous: Some(plan.clone()),
        allow_deadlock: !planned.deadlock_cycles().is_empty(),
        ..after_failure(fabric, plan, &RouteOptions::default())
    };
    let Ok(mut routes) = route(fabric, &options) else { return in_use.clone() };
    leave_unrouted(fabric, plan, &mut routes);
    routes
}

impl Routes {
    /// These routes without the pairs and the multicast branches of the endpoints that are missing.
    pub(crate) fn without(&self, fabric: &Fabric, outage: &Outage) -> Self {
        let mut routes = self.clone();
        routes.remove_pairs(fabric, |_, from, to| outage.lacks(from) || outage.lacks(to));
        let trees = self.trees.iter().filter(|tree| !outage.lacks(tree.sender));
        routes.trees = trees.map(|it| it.leading_to(fabric, |it| !outage.lacks(it))).collect();
        routes.trees.retain(|tree| !tree.channels.is_empty());
        let is_left_out = |&it: &_| {
            self.left_out.contains(&it)
                || (outage.lacks(it) && fabric.groups.iter().any(|group| group.includes(it)))
        };
        routes.left_out = fabric.endpoints().filter(is_left_out).collect();
        routes
    }
}
