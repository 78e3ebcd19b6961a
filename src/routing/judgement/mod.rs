//! All that can be said for or against some routes: admissibility, deadlock, fit and rates.

mod json;
mod management;
mod summary;

use self::management::ManagementPaths;
use super::saved::complete_trees;
use super::{RouteOptions, lower_bound, numbering_advice, route};
use crate::chip::{judge_fit, needs_no_judging};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::Fabric;
use crate::scheme::{Deadlock, Findings, Routes, RoutesFile};
use crate::traffic::{ChannelUse, has_rates};

/// What `rioroute check` finds: whether routes are admissible, cannot deadlock, fit the chips
/// and carry the rates. `Display` gives the command's summary, and `Serialize` the object of its `--json`.
///
/// Unlike a [`Verdict`](crate::Verdict), it keeps no routes, so it suits a file of any size.
///
/// ```
/// use rioroute::{Fabric, Judgement, RoutesFile};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let file = RoutesFile::read(&fabric, "short.routes", "cpu -> disk: cpu:0".as_bytes())?;
/// let judgement = Judgement::of_file(file)?;
/// assert_eq!(judgement.problem_count(), 1);
/// assert!(judgement.diagnostics().any(|fault| fault.code() == "R2"));
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Debug)]
pub struct Judgement<'f> {
    fabric: &'f Fabric,
    /// Whether there are routes to judge. If the router found none, the findings are empty.
    has_routes: bool,
    findings: Findings,
    /// Problems that leave the routes admissible, such as a chip that cannot hold them.
    refusals: Vec<Diagnostic>,
    /// The use of the channels, if the fabric has rates and the routes are admissible.
    rates: Option<ChannelUse>,
    /// The problems that `rates` shows.
    overloads: Vec<Diagnostic>,
    /// The paths from each host port, if there are several and the chips can hold the routes.
    management: Vec<ManagementPaths>,
    lower_bound: Option<u64>,
    accepts_deadlock: bool,
}

impl<'f> Judgement<'f> {
    /// Judges exactly the routes of a file, with the multicast trees that it lacks added.
    /// Faulty routes are problems in the result, not errors.
    pub fn of_file(mut file: RoutesFile<'f>) -> Result<Self> {
        let fabric = file.fabric;
        if let Err(error) = complete_trees(&mut file) {
            let refusals = refusals_in(error)?;
            let mut findings = file.into_findings()?;
            // These only say that trees are missing, and the refusal says why.
            findings.other_faults.clear();
            return Ok(Self::new(fabric, findings, refusals));
        }
        // Only the fit, the responses and the rates need all destinations in memory at once.
        if needs_no_judging(fabric) && !has_rates(fabric) && fabric.hosts.len() == 1 {
            return Ok(Self::new(fabric, file.into_findings()?, Vec::new()));
        }
        let routes = file.routes()?;
        Self::with_fit(fabric, &routes, file.into_findings()?)
    }

    /// Computes routes and judges them. If the router finds none, its reasons are the problems.
    pub fn of_computed(fabric: &'f Fabric, options: &RouteOptions) -> Result<Self> {
        log::info!("Compute the routes, and check them");
        match route(fabric, options) {
            Ok(routes) => {
                let mut findings = Findings::of(fabric, &routes);
                findings.warnings.extend(numbering_advice(fabric, &routes, options));
                Self::with_fit(fabric, &routes, findings)
            }
            Err(error) => Ok(Self::without_routes(fabric, refusals_in(error)?)),
        }
    }

    fn with_fit(fabric: &'f Fabric, routes: &Routes, mut findings: Findings) -> Result<Self> {
        let fit = if findings.is_admissible() { judge_fit(fabric, routes) } else { Ok(None) };
        let fit = fit.map(|warning| findings.warnings.extend(warning));
        let refusals = fit.err().map_or(Ok(Vec::new()), refusals_in)?;
        let mut judgement = Self::new(fabric, findings, refusals);
        if judgement.is_admissible() && judgement.refusals.is_empty() {
            judgement.management = ManagementPaths::of_every_port(fabric, routes)?;
            for fault in judgement.management.iter().filter_map(|it| it.fault(fabric)) {
                let list = if fault.is_warning() {
                    &mut judgement.findings.warnings
                } else {
                    &mut judgement.refusals
                };
                list.push(fault);
            }
        }
        if judgement.is_admissible() && has_rates(fabric) {
            let rates = ChannelUse::of(fabric, routes);
            judgement.findings.warnings.extend(rates.doubts(fabric));
            judgement.overloads = rates.overloads(fabric);
            judgement.rates = Some(rates);
        }
        Ok(judgement)
    }

    fn new(fabric: &'f Fabric, mut findings: Findings, refusals: Vec<Diagnostic>) -> Self {
        findings.warnings.extend([fabric.rate_warnings(), fabric.tag_warnings()].concat());
        // The bound is for all pairs over all links.
        let lower_bound = findings.unrouted.is_none().then(|| lower_bound(fabric));
        Self { has_routes: true, findings, lower_bound, ..Self::without_routes(fabric, refusals) }
    }

    fn without_routes(fabric: &'f Fabric, refusals: Vec<Diagnostic>) -> Self {
        Self {
            fabric,
            has_routes: false,
            findings: Findings::default(),
            refusals,
            rates: None,
            overloads: Vec::new(),
            management: Vec::new(),
            lower_bound: None,
            accepts_deadlock: false,
        }
    }

    /// Makes each deadlock a warning instead of a problem.
    pub fn accept_deadlock(&mut self) {
        self.accepts_deadlock = true;
    }

    /// How many problems there are. With none, the routes can be used.
    pub fn problem_count(&self) -> usize {
        let Findings { faulty_routes, other_faults, deadlocks, .. } = &self.findings;
        let deadlocks = if self.accepts_deadlock { 0 } else { deadlocks.len() };
        let others = self.refusals.len() + self.overloads.len();
        faulty_routes.len() + other_faults.len() + deadlocks + others
    }

    /// The warnings, the faults, the deadlocks, what the router or the chips refuse, and then the
    /// overloads. Each is put into words only when it is reached, since there can be very many.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let (fabric, findings) = (self.fabric, &self.findings);
        let in_words =
            if self.accepts_deadlock { Deadlock::accepted } else { Deadlock::diagnostic };
        let deadlocks = findings.deadlocks.iter().map(move |it| in_words(it, fabric));
        let warnings = findings.warnings.iter().cloned();
        warnings
            .chain(findings.faults(fabric))
            .chain(deadlocks)
            .chain(self.refusals.iter().chain(&self.overloads).cloned())
    }

    /// Whether there are routes, and they are admissible. They may still not fit the chips.
    pub fn is_admissible(&self) -> bool {
        self.has_routes && self.findings.is_admissible()
    }

    /// Whether there are routes, and the sound ones cannot deadlock.
    pub fn is_deadlock_free(&self) -> bool {
        self.has_routes && self.findings.deadlocks.is_empty()
    }

    /// How many routes there are, faulty ones included.
    pub fn route_count(&self) -> u64 {
        self.findings.route_count
    }

    /// How many ordered pairs have no sound route. It is zero if the router found no routes at all.
    pub fn unrouted_pairs(&self) -> u64 {
        self.findings.unrouted_count
    }

    /// The most routes on one channel between switches.
    pub fn max_load(&self) -> u64 {
        self.findings.max_load
    }

    /// The factor by which all rates of the fabric can grow before a channel is full. It is below
    /// 1 if a channel is overloaded, and `None` if no rate is carried over a link with a rate.
    pub fn headroom(&self) -> Option<f64> {
        self.rates.as_ref()?.headroom()
    }

    /// The fabric's [`lower_bound`] on that load, if every pair has a route.
    pub fn lower_bound(&self) -> Option<u64> {
        self.lower_bound
    }
}

/// A negative verdict becomes part of the judgement. Any other error ends it.
fn refusals_in(error: Error) -> Result<Vec<Diagnostic>> {
    if error.kind() == ErrorKind::Verdict { Ok(error.diagnostics().to_vec()) } else { Err(error) }
}
