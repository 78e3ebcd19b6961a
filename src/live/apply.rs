//! Programming a live fabric with its planned routes, or with routes round the parts that are dead.

use super::converge::{refuse_without_hardware, run_until_settled};
use super::{Degradation, LiveOptions, MovedFlow, PreviewedWrite, Session};
use crate::chip::{Image, Lookup, Network};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Outage};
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

impl Applied {
    /// The result of writing `goal`. `loads` says, by switch, whether it was written whole.
    pub(super) fn new(
        goal: Goal<'_>,
        loads: &[bool],
        changes: usize,
        warnings: Vec<Diagnostic>,
    ) -> Self {
        Self {
            switches_loaded: loads.iter().filter(|&&is_loaded| is_loaded).count(),
            changes,
            moved_flows: 0,
            faults: Vec::new(),
            warnings: [warnings, goal.warnings].concat(),
            routes: None,
            kept_routes: None,
            degradation: None,
            outage: goal.outage,
            is_settled: true,
            tables: goal.images,
            previewed: Vec::new(),
        }
    }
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
    let (described, mut initial_tables) = (Goal::new(scheme, &options.plan)?, None);
    refuse_without_hardware(&described, options)?;
    let mut applied = run_until_settled(scheme.fabric(), transport, options, &mut |session| {
        initial_tables.get_or_insert_with(|| session.initial_tables());
        let Some(routing) = &options.keep_routes else {
            return session.bring_to(scheme, &described);
        };
        let kept = session.kept_scheme(scheme, routing)?;
        let applied = session.bring_to(&kept, &Goal::new(&kept, &options.plan)?)?;
        Ok(Applied { kept_routes: Some(kept.routes().clone()), ..applied })
    })?;
    if let Some(initial_tables) = initial_tables {
        initial_tables.count_moves(scheme.fabric(), &mut applied, options, note);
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
        let (chips, options) = (self.nav.chips().to_vec(), self.options);
        let held = routes_worth_keeping(self.nav.network(), planned, &outage, &|it| {
            self.observed.was_ours(it)
        });
        Goal::around(planned, Some(&held), &options.plan, outage, chips, lookups)
    }
}

/// The routes that the tables hold round an outage. Only the switches that rioroute has set up
/// count.
pub(super) fn routes_worth_keeping(
    network: Network<'_>,
    planned: &Admissible<'_>,
    outage: &Outage,
    was_ours: &dyn Fn(Device) -> bool,
) -> Routes {
    let is_open = |link: Channel| {
        let next = network.fabric.head(link).device;
        !outage.cuts(link) && (!network.fabric.is_switch(next) || was_ours(next))
    };
    routes_held(network, planned.routes(), &is_open)
}
