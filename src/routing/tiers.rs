//! The order in which traffic is balanced: first the flows and groups with a rate, then the flows
//! with only a load, and then all other pairs. Each tier goes round those before it.

use super::RouteOptions;
use super::model::RateWeights;
use crate::fabric::{Fabric, Flow};
use crate::scheme::{MulticastTree, Routes};

/// Divides flows into those that the router weighs first, and the rest. None if it weighs neither
/// flows nor groups, so that all pairs count the same.
pub(super) fn first_and_rest(
    fabric: &Fabric,
    options: &RouteOptions,
    flows: &[Flow],
) -> Option<(Vec<Flow>, Vec<Flow>)> {
    match RateWeights::new(fabric, options, flows) {
        Some(_) => Some(flows.iter().partition(|flow| flow.rate.is_some())),
        None => (!flows.is_empty()).then(|| (flows.to_vec(), Vec::new())),
    }
}

/// The options, with the `routes` of some flows and the trees of the groups with a rate added to
/// what is given. The flows are sorted by pair.
pub(super) fn keeping(
    fabric: &Fabric,
    options: &RouteOptions,
    routes: &Routes,
    flows: &[Flow],
) -> RouteOptions {
    let given = options.given.as_ref();
    let mut part = routes.clone();
    let is_given = |group| {
        given.is_some_and(|it| it.trees.binary_search_by_key(&group, |tree| tree.group).is_ok())
    };
    part.trees.retain(|&MulticastTree { group, .. }| {
        fabric.groups[group].rate.is_some() || is_given(group)
    });
    part.remove_pairs(fabric, |_, from, to| {
        flows.binary_search_by_key(&(from, to), |it| (it.from, it.to)).is_err()
            && !given.is_some_and(|it| it.has_route(fabric, from, to))
    });
    RouteOptions { given: Some(part), ..options.clone() }
}
