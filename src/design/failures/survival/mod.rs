//! The verdict of `failures --must-survive`. The names of the fields are the keys of the JSON.

mod text;
mod trial;

use std::cmp::Ordering;

use serde::Serialize;

use super::{Casualty, FORMAT, FailureOptions, reroute_for_each};
use crate::error::Result;
use crate::scheme::Admissible;
pub(in crate::design) use trial::FailureTrial;

/// Whether a fabric survives the loss of any one link, switch or card, as
/// `rioroute failures --must-survive` judges it. `Display` prints the verdict, and `Serialize`
/// gives the object of its `--json`.
///
/// A failure is survived if some host can still program all that is left, all remaining pairs and
/// multicast groups are connected, and the rates still fit. An endpoint whose every link is lost
/// goes with the failed part. The new routes are those that a degraded [`apply`](crate::apply)
/// would write.
///
/// ```
/// use rioroute::{Fabric, FailureOptions, Survival};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &Default::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let survival = Survival::new(&scheme, &FailureOptions::default())?;
/// assert!(!survival.survives());
/// assert!(survival.fatal_parts().any(|name| name == "hub"));
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Debug, Serialize)]
pub struct Survival {
    format: u32,
    survives: bool,
    /// What is wrong before anything has failed.
    problems: Vec<String>,
    /// The failures that are not survived, the worst first.
    failures: Vec<Outcome>,
    /// The others, from the least headroom to the most.
    survived: Vec<Outcome>,
}

/// What is left after one failure.
#[derive(Debug, Serialize)]
pub(in crate::design) struct Outcome {
    #[serde(flatten)]
    pub casualty: Casualty,
    /// The port that does best at programming the fabric, as `--host` takes it.
    pub host: Option<String>,
    /// Whether that is not the port which the description names.
    pub needs_other_host: bool,
    /// The pairs that are lost, among the endpoints that do not go with the part.
    pub pairs_lost: u64,
    groups_lost: Vec<u16>,
    pub headroom: Option<f64>,
    overloaded_channels: usize,
    /// Why the failure is not survived. It is empty if it is.
    pub causes: Vec<String>,
}

impl Outcome {
    /// A key that orders outcomes from the worst to the best.
    fn rank(&self) -> impl PartialOrd + use<> {
        let losses = std::cmp::Reverse((self.pairs_lost, self.groups_lost.len()));
        let headroom = self.headroom.unwrap_or(f64::INFINITY);
        (self.causes.is_empty(), self.host.is_some(), losses, headroom)
    }

    pub fn worst_first(&self, other: &Self) -> Ordering {
        self.rank().partial_cmp(&other.rank()).expect("a headroom is a number")
    }
}

impl Survival {
    /// Lets each part fail in turn. Of the options it uses `only`, and the parts that `routing`
    /// avoids. It fails only for a name that the fabric does not have.
    pub fn new(scheme: &Admissible<'_>, options: &FailureOptions) -> Result<Self> {
        let casualties = Casualty::list(scheme.fabric(), &options.only)?;
        let trial = FailureTrial::new(scheme, &options.routing)?;
        let mut failures = reroute_for_each(&casualties, |it| trial.outcome_of(it).0);
        failures.sort_by(Outcome::worst_first);
        let survived = failures.split_off(failures.partition_point(|it| !it.causes.is_empty()));
        let problems = trial.problems_of_whole_fabric();
        let survives = problems.is_empty() && failures.is_empty();
        Ok(Self { format: FORMAT, survives, problems, failures, survived })
    }

    /// Whether the whole fabric carries its rates, and every failure that was studied is survived.
    pub fn survives(&self) -> bool {
        self.survives
    }

    /// The parts whose failure is not survived, the worst first: a card by its slot, a switch by
    /// its name, and a link by one of its ends.
    pub fn fatal_parts(&self) -> impl Iterator<Item = &str> {
        self.failures.iter().map(|outcome| outcome.casualty.name.as_str())
    }

    /// The lowest [headroom](crate::Report::headroom) after any of the failures.
    pub fn least_headroom(&self) -> Option<f64> {
        self.failures.iter().chain(&self.survived).filter_map(|it| it.headroom).reduce(f64::min)
    }
}
