//! The check, and the proof that it was passed.

use super::deadlock::{CauseSearch, Deadlock};
use super::fault::RouteFault;
use super::survey::{Survey, highest_between_switches};
use super::{MulticastTree, Routes, multicast};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Channel, Fabric};

/// Checks that switch tables can carry the routes and multicast trees, and that they cannot
/// deadlock. It takes time linear in the devices for each destination.
pub fn check(fabric: &Fabric, routes: Routes) -> Verdict<'_> {
    let findings = Findings::of(fabric, &routes);
    Verdict { fabric, routes, findings }
}

/// All that the check found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub faulty_routes: Vec<RouteFault>,
    pub other_faults: Vec<Diagnostic>,
    pub deadlocks: Vec<Deadlock>,
    pub warnings: Vec<Diagnostic>,
    /// A warning for those who expect a route for every pair.
    pub unrouted: Option<Diagnostic>,
    /// Pairs without a sound route.
    pub unrouted_count: u64,
    /// Faulty routes included.
    pub route_count: u64,
    pub max_load: u64,
}

impl Findings {
    pub fn of(fabric: &Fabric, routes: &Routes) -> Self {
        if !routes.has_shape_of(fabric) {
            return Self { other_faults: vec![Routes::other_fabric_fault()], ..Self::default() };
        }
        let (mut findings, mut search) =
            Self::begin(fabric, Survey::of(fabric, routes), &routes.trees);
        for destination in fabric.endpoints() {
            if !search.is_done() {
                search.look_in_funnel(destination, routes.to(fabric, destination), |_| None);
            }
        }
        findings.deadlocks = search.finish(&routes.trees);
        findings.other_faults = multicast::faults(fabric, &routes.trees, &routes.left_out);
        findings
    }

    /// What a survey tells. The deadlocks are left to the search, which needs the routes again.
    pub(super) fn begin<'f>(
        fabric: &'f Fabric,
        mut survey: Survey<'f>,
        trees: &[MulticastTree],
    ) -> (Self, CauseSearch<'f>) {
        for (held, next) in trees.iter().flat_map(|tree| tree.turns(fabric)) {
            survey.dependencies.add(held, next);
        }
        let findings = Self {
            route_count: survey.pairs.count() + survey.faults.len() as u64,
            max_load: highest_between_switches(fabric, &survey.loads),
            warnings: survey.pairs.missing_routes_back().into_iter().collect(),
            unrouted: survey.pairs.unrouted(),
            unrouted_count: survey.pairs.missing_count(),
            faulty_routes: survey.faults,
            ..Self::default()
        };
        (findings, CauseSearch::new(fabric, survey.dependencies.cycles()))
    }

    pub fn is_admissible(&self) -> bool {
        self.faulty_routes.is_empty() && self.other_faults.is_empty()
    }

    /// What makes the scheme inadmissible.
    pub fn faults<'a>(&'a self, fabric: &'a Fabric) -> impl Iterator<Item = Diagnostic> + 'a {
        let of_routes = self.faulty_routes.iter().map(|fault| fault.diagnostic(fabric));
        of_routes.chain(self.other_faults.iter().cloned())
    }
}

/// What [`check`] found.
#[derive(Clone, Debug)]
pub struct Verdict<'f> {
    pub(super) fabric: &'f Fabric,
    pub(super) routes: Routes,
    pub(super) findings: Findings,
}

impl<'f> Verdict<'f> {
    /// Whether every route is one simple path, no two conflict, and every multicast tree gives
    /// each other member one copy.
    pub fn is_admissible(&self) -> bool {
        self.findings.is_admissible()
    }

    /// Whether no channels can wait for each other in a cycle.
    pub fn is_deadlock_free(&self) -> bool {
        self.findings.deadlocks.is_empty()
    }

    /// How many routes there are, faulty ones included.
    pub fn route_count(&self) -> u64 {
        self.findings.route_count
    }

    /// How many ordered pairs of endpoints have no sound route.
    pub fn unrouted_pairs(&self) -> u64 {
        self.findings.unrouted_count
    }

    /// The most routes on one channel between switches.
    pub fn max_load(&self) -> u64 {
        self.findings.max_load
    }

    /// Each fault, then each deadlock.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let deadlocks = self.findings.deadlocks.iter().map(|it| it.diagnostic(self.fabric));
        self.findings.faults(self.fabric).chain(deadlocks).collect()
    }

    /// What does not stop the routes from being accepted, such as a missing route back.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.findings.warnings
    }

    /// A warning that names some pairs without a route, for a caller who expects none.
    pub fn unrouted_warning(&self) -> Option<&Diagnostic> {
        self.findings.unrouted.as_ref()
    }

    /// Each deadlock as a warning, for a caller of
    /// [`accept_despite_deadlock`](Self::accept_despite_deadlock).
    pub fn deadlock_warnings(&self) -> Vec<Diagnostic> {
        self.findings.deadlocks.iter().map(|deadlock| deadlock.accepted(self.fabric)).collect()
    }

    /// The routes, ready to compile, unless there is any problem.
    pub fn accept(self) -> Result<Admissible<'f>> {
        Error::unless_empty(ErrorKind::Verdict, self.problems())?;
        self.accept_despite_deadlock()
    }

    /// As [`accept`](Self::accept), for those who know that their traffic cannot fill a cycle.
    pub fn accept_despite_deadlock(self) -> Result<Admissible<'f>> {
        Error::unless_empty(ErrorKind::Verdict, self.findings.faults(self.fabric).collect())?;
        let deadlock_cycles = self.findings.deadlocks.into_iter().map(|it| it.cycle).collect();
        Ok(Admissible { fabric: self.fabric, routes: self.routes, deadlock_cycles })
    }
}

/// Routes that passed the check, with their fabric. Only a [`Verdict`] can make one.
#[derive(Clone, Debug)]
pub struct Admissible<'f> {
    fabric: &'f Fabric,
    routes: Routes,
    deadlock_cycles: Vec<Vec<Channel>>,
}

impl<'f> Admissible<'f> {
    /// The fabric that the routes were checked on.
    pub fn fabric(&self) -> &'f Fabric {
        self.fabric
    }

    /// The routes and multicast trees.
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// How many pairs have a route both here and in `previous`, and not the same one.
    /// It fails if `previous` was made for another fabric.
    pub fn moved_since(&self, previous: &Routes) -> Result<u64> {
        let fabric = self.fabric;
        previous.require_shape_of(fabric)?;
        let moved_to = |destination| {
            let funnels = [previous, &self.routes].map(|routes| routes.to(fabric, destination));
            let has_moved = |&source: &_| {
                funnels.iter().all(|funnel| funnel.first(fabric, source).is_some())
                    && funnels[0].path(fabric, source).ne(funnels[1].path(fabric, source))
            };
            fabric.endpoints().filter(has_moved).count() as u64
        };
        Ok(fabric.endpoints().map(moved_to).sum())
    }

    /// The cycles that were accepted with the routes.
    pub(crate) fn deadlock_cycles(&self) -> &[Vec<Channel>] {
        &self.deadlock_cycles
    }
}
