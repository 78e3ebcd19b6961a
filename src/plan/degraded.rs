//! The goal of a fabric some of whose parts are dead, and the order of the writes that lead there.

use super::{Change, Goal, PlanOptions, RunningState, order};
use crate::chip::{Chip, Lookup};
use crate::error::{Diagnostic, Result};
use crate::fabric::Outage;
use crate::routing::{RouteOptions, routes_despite, routes_despite_keeping};
use crate::scheme::{Admissible, Routes};
use crate::tables::Tables;

impl<'f> Goal<'f> {
    /// The goal of a plan despite an outage, and the routes that it carries. These are the planned
    /// routes unless some need a missing part. `held` are the routes that the fabric runs on now, if
    /// they are known; their detours stay. `outage` includes what it cuts off from the host.
    pub fn around(
        planned: &Admissible<'f>,
        held: Option<&Routes>,
        options: &PlanOptions,
        outage: Outage,
        chips: Vec<Chip>,
        lookups: &[Option<Lookup>],
    ) -> Result<(Routes, Self)> {
        let fabric = planned.fabric();
        if planned.works_despite(&outage) {
            let routes = planned.routes().without(fabric, &outage);
            return Ok((routes, Self::with_outage(planned, options, outage, chips, lookups)?));
        }
        log::info!("Compute routes round the parts that are dead");
        let routing = RouteOptions::default();
        let scheme = match held {
            Some(held) => routes_despite_keeping(planned, held, &outage, &routing)?,
            None => routes_despite(planned, &outage, &routing)?,
        };
        let goal = Self::with_outage(&scheme, options, outage, chips, lookups)?;
        Ok((scheme.routes().clone(), goal))
    }
}

impl Admissible<'_> {
    /// Whether the endpoints that are left need no part of an outage to reach each other.
    pub(crate) fn works_despite(&self, outage: &Outage) -> bool {
        let fabric = self.fabric();
        *outage == Outage::none(fabric)
            || Tables::with_outage(fabric, self.routes(), outage).is_ok()
    }
}

/// As `order`, but a multicast tree that a dead link has already cut may lose copies while it moves.
/// Chips with one mask for all inputs cannot always avoid that, and a refusal would leave the whole
/// fabric unmended.
pub(crate) fn order_after_failure(
    mut before: RunningState<'_>,
    goal: &Goal<'_>,
    loaded: &[bool],
    allow_transient: bool,
) -> Result<(Vec<Change>, Vec<Diagnostic>)> {
    let refusal = match order(&before, goal, loaded, allow_transient) {
        Err(refusal) => refusal,
        ordered => return ordered,
    };
    before.interruptible_groups = before.groups_cut_by(&goal.outage);
    if before.interruptible_groups.is_empty() {
        return Err(refusal);
    }
    let (changes, mut risks) = order(&before, goal, loaded, allow_transient)?;
    let ids =
        Vec::from_iter(before.interruptible_groups.iter().map(|&id| goal.fabric.width.show(id)));
    let cause = format!(
        "the failure cut the tree of multicast {}; while the tree is moved, the members that still got their copies may miss some",
        ids.join(" and of ")
    );
    risks.push(
        Diagnostic::warning("group-interrupted", cause)
            .help("this is no further fault and needs no action; multicast works again once the change is made"),
    );
    Ok((changes, risks))
}
