//! Programming a live fabric with its planned routes, or with routes round the parts that are dead.

use super::converge::{refuse_without_hardware, run_until_settled};
use super::{Degradation, LiveOptions, MovedFlow, PreviewedWrite, Session};
use crate::chip::{Image, Lookup};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Outage};
use crate::plan::Goal;
use crate::routing::routes_held;
use crate::scheme::{Admissible, Routes};
use crate::transport::Maintenance;

/// What [`apply`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Applied {
    /// Idle switches that were written whole.
    pub switches_loaded: usize,
    /// Entries, masks, modes and IDs that were changed one by one.
    pub changes: usize,
    /// How many pairs and multicast senders worked before, and now take other links. It is 0 after
    /// [`restore`](crate::restore).
    pub moved_flows: u64,
    /// The faulty parts that the rest was programmed without. It is empty unless
    /// [`LiveOptions::allow_degraded`] is set.
    pub faults: Vec<Diagnostic>,
    /// Empty slots, accepted risks, and the like.
    pub warnings: Vec<Diagnostic>,
    /// The routes that the fabric now runs on. They lack the endpoints that are absent. There are
    /// none after [`restore`](crate::restore), whose tables do not come from routes.
    pub routes: Option<Routes>,
    /// With [`LiveOptions::keep_routes`]: the routes for the whole fabric that took the place of the
    /// scheme's. Give them to [`verify`](super::verify) from now on.
    pub kept_routes: Option<Routes>,
    /// What the faults cost, or which routes go round an empty optional slot. There is none if the
    /// fabric runs as planned, or if only one switch was to be written.
    pub degradation: Option<Degradation>,
    /// All that the tables keep off.
    pub(crate) outage: Outage,
    /// False if a link showed itself dead only once the tables were written, so that routes may
    /// still cross it. A session with `LiveOptions::checks_every_link` then goes round it.
    pub(crate) is_settled: bool,
    /// By switch: what it holds in the end.
    pub(crate) tables: Vec<Image>,
    /// In a preview: what would be written.
    pub(crate) previewed: Vec<PreviewedWrite>,
}

/// Programs a fabric under its host locks, and reads back what it writes. Switches that carry
/// traffic get only what differs, in an order that keeps it flowing. On failure it rolls back,
/// and the error says what state is left.
///
/// With [`LiveOptions::allow_degraded`] it routes round the parts that are dead, and moves only the
/// routes that it must. Once the parts are back, the same call restores the planned routes.
pub fn apply(
    scheme: &Admissible<'_>,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Applied> {
    let applied = apply_noting_moves(scheme, transport, options, &mut drop)?;
    // A host that had its ID already was not written to.
    transport.confirm_host_id()?;
    Ok(applied)
}

/// Does the work of [`apply`], and calls `note` for each working flow that it moves.
pub(super) fn apply_noting_moves<'f>(
    scheme: &Admissible<'f>,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    note: &mut dyn FnMut(MovedFlow<'f>),
) -> Result<Applied> {
    let (described, mut outset) = (Goal::new(scheme, &options.plan)?, None);
    refuse_without_hardware(&described, options)?;
    let mut applied = run_until_settled(scheme.fabric(), transport, options, &mut |session| {
        outset.get_or_insert_with(|| session.outset());
        let Some(routing) = &options.keep_routes else {
            return session.bring_to(scheme, &described);
        };
        let kept = session.kept_scheme(scheme, routing)?;
        let applied = session.bring_to(&kept, &Goal::new(&kept, &options.plan)?)?;
        Ok(Applied { kept_routes: Some(kept.routes().clone()), ..applied })
    })?;
    if let (Some(outset), Some(routes), 1..) = (outset, &applied.routes, applied.changes) {
        // With one switch named the others keep their tables, which may hold other routes.
        let partial = options.plan.switch.is_some().then_some(&applied.tables[..]);
        outset.each_move(scheme.fabric(), routes, partial, &mut |flow| {
            applied.moved_flows += 1;
            note(flow);
        });
    }
    Ok(applied)
}

impl<'f> Session<'f, '_> {
    /// Does the work of [`apply`] on the surveyed fabric. `described` is the goal of `planned` if
    /// nothing is missing.
    pub(crate) fn bring_to(
        &mut self,
        planned: &Admissible<'f>,
        described: &Goal<'_>,
    ) -> Result<Applied> {
        if let Some(superseded) = self.superseded_routes_in_use(planned) {
            return self.bring_to(&superseded, &Goal::new(&superseded, &self.options.plan)?);
        }
        let mut in_use = None;
        let (mut applied, damage) = self.converge(described, &mut |session, outage, lookups| {
            let (routes, goal) = match session.options.allow_degraded {
                true => session.goal_despite(planned, outage, lookups)?,
                false => session.planned_goal(planned, outage, lookups)?,
            };
            in_use = Some(routes);
            Ok(goal)
        })?;
        if let (Some(routes), None) = (&in_use, &self.options.plan.switch) {
            applied.degradation = Degradation::of(planned, routes, &damage);
        }
        Ok(Applied { routes: in_use, ..applied })
    }

    /// The planned routes and their goal for the surveyed fabric. It fails if they need the outage.
    fn planned_goal(
        &self,
        planned: &Admissible<'f>,
        outage: Outage,
        lookups: &[Option<Lookup>],
    ) -> Result<(Routes, Goal<'f>)> {
        let (routes, chips) =
            (planned.routes().without(planned.fabric(), &outage), self.nav.chips().to_vec());
        Ok((routes, Goal::with_outage(planned, &self.options.plan, outage, chips, lookups)?))
    }

    /// As `planned_goal`, but the routes that need the outage go round it.
    pub(super) fn goal_despite(
        &self,
        planned: &Admissible<'f>,
        outage: Outage,
        lookups: &[Option<Lookup>],
    ) -> Result<(Routes, Goal<'f>)> {
        if planned.works_despite(&outage) {
            return self.planned_goal(planned, outage, lookups);
        }
        let (fabric, chips, options) = (planned.fabric(), self.nav.chips().to_vec(), self.options);
        // What a switch holds that rioroute has not set up is not worth keeping.
        let is_open = |link: Channel| {
            let next = fabric.head(link).device;
            !outage.cuts(link) && (!fabric.is_switch(next) || self.observed.was_ours(next))
        };
        let held = routes_held(self.nav.network(), planned.routes(), &is_open);
        Goal::around(planned, Some(&held), &options.plan, outage, chips, lookups)
    }
}
