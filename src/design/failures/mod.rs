//! What the failure of each single link, switch and card does. The names of the fields are the keys
//! of the JSON.

mod baseline;
mod casualty;
mod obstacles;
mod survival;
mod text;

use std::cmp::Reverse;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::fabric::Fabric;
use crate::routing::RouteOptions;
use crate::scheme::Admissible;
use crate::traffic::{Traffic, TrafficPattern};
use baseline::Baseline;
pub(super) use casualty::{Casualty, reroute_for_each};
pub use survival::Survival;
#[cfg(feature = "pictures")]
pub(super) use survival::{FailureTrial, Outcome};

/// The version of the JSON.
const FORMAT: u32 = 1;

/// Choices for a [`FailureStudy`] or a [`Survival`]. Start from `FailureOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FailureOptions {
    /// The switches (`NAME`), cards (`SLOT`) and links (`NAME:PORT`, either end) to study. Empty
    /// means all.
    pub only: Vec<String>,
    /// The traffic whose throughput is compared. By default it is the fabric's flows, or else
    /// uniform.
    pub traffic: Option<TrafficPattern>,
    /// How to reroute round each failure. Its `previous` routes are replaced by those studied.
    pub routing: RouteOptions,
}

/// What the failure of each single switch, card and link does, as `rioroute failures` gives it.
/// `Display` prints its tables, and `Serialize` gives the object of its `--json`.
///
/// ```
/// use rioroute::{Fabric, FailureOptions, FailureStudy};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &Default::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let mut options = FailureOptions::default();
/// options.only = vec!["left:9".into(), "hub".into()];
/// let study = FailureStudy::new(&scheme, &options)?;
/// assert_eq!(study.single_points_of_failure().len(), 1);
/// assert_eq!(study.failures()[0].name, "hub");
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Debug, Serialize)]
pub struct FailureStudy {
    format: u32,
    routes: u64,
    max_load: u64,
    single_points_of_failure: usize,
    /// The worst first.
    failures: Vec<Failure>,
}

/// What the failure of one switch, card or link does. Pairs are ordered: each is one route.
#[derive(Debug, Serialize)]
pub struct Failure {
    kind: &'static str,
    /// The switch, the card's slot, or one end of the link as `NAME:PORT`.
    pub name: String,
    /// The link's other end; `None` for a switch or a card.
    pub other_end: Option<String>,
    /// Whether any pair is lost, or there is a `problem`.
    pub is_single_point_of_failure: bool,
    /// The routes that cross the part, and stop at once.
    pub pairs_cut: u64,
    /// Those of them that get a new route by a change of the switches' tables alone.
    pub pairs_restored: u64,
    /// Those that do not.
    pub pairs_lost: u64,
    /// The lost pairs that have a new route, if their sender moves to another of its ports.
    pub pairs_needing_another_port: u64,
    /// The senders' trees that cross the part.
    pub multicast_trees_cut: usize,
    /// The most routes on one channel between switches afterwards.
    pub max_load: u64,
    /// The total throughput at saturation, over what it was; `None` if nothing is carried or
    /// rerouting failed.
    pub throughput: Option<f64>,
    /// The factor by which the fabric's rates can still grow afterwards. It is `None` if no rate is
    /// carried or rerouting failed.
    pub headroom: Option<f64>,
    /// Working switches whose tables the host can no longer change.
    pub switches_out_of_reach: usize,
    /// Why the router gave no usable routes, why some of them cannot be put to use, or which
    /// channel is overloaded.
    pub problem: Option<String>,
}

impl FailureOptions {
    /// Refuses a name in `only` that the fabric does not have.
    pub(crate) fn require_known_parts(&self, fabric: &Fabric) -> Result<()> {
        Casualty::list(fabric, &self.only).map(drop)
    }
}

impl FailureStudy {
    /// Takes each part in turn, reroutes round it with as few moves as it can, and checks the new
    /// routes. Each part costs one run of the router. It fails only for a name or a traffic
    /// pattern that does not suit the fabric.
    pub fn new(scheme: &Admissible<'_>, options: &FailureOptions) -> Result<Self> {
        let parts = Casualty::list(scheme.fabric(), &options.only)?;
        let traffic = Traffic::new(scheme.fabric(), options.traffic)?;
        let baseline = Baseline::new(scheme, &options.routing, &traffic);
        let mut failures = reroute_for_each(&parts, |part| baseline.fail(part));
        failures.sort_by_key(|it| {
            Reverse((it.is_single_point_of_failure, it.pairs_lost, it.max_load, it.pairs_cut))
        });
        Ok(Self {
            format: FORMAT,
            routes: baseline.before.routes,
            max_load: baseline.before.max_load,
            single_points_of_failure: failures
                .iter()
                .filter(|it| it.is_single_point_of_failure)
                .count(),
            failures,
        })
    }

    /// How many pairs have a route with everything working.
    pub fn route_count(&self) -> u64 {
        self.routes
    }

    /// The most routes on one channel between switches with everything working.
    pub fn max_load(&self) -> u64 {
        self.max_load
    }

    /// Every part that was studied, the worst first.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// The failures that rerouting does not mend, the worst first.
    pub fn single_points_of_failure(&self) -> &[Failure] {
        &self.failures[..self.single_points_of_failure]
    }
}

/// The first message of an error, for a cell of a table.
pub(super) fn first_cause(error: &Error) -> String {
    error.diagnostics().first().map(|it| it.message().to_owned()).unwrap_or_default()
}
