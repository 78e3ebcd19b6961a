//! What the caller may ask of the router.

use super::transition::Transition;
use crate::error::Result;
use crate::fabric::{Fabric, Outage, Part};
use crate::scheme::Routes;

/// How long to search. It counts work, never time, so that results repeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// One start and hardly any improvement.
    Fast,
    /// Several starts, each improved until little more is gained.
    #[default]
    Default,
    /// About ten times the work of the default.
    Best,
}

impl Effort {
    /// The steps that one search may take.
    pub(super) fn work(self) -> u64 {
        match self {
            Self::Fast => 1 << 21,
            Self::Default => 1 << 25,
            Self::Best => 10 << 25,
        }
    }
}

/// Choices for [`route`](super::route). Start from `RouteOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RouteOptions {
    /// How long to search for a better balance.
    pub effort: Effort,
    /// Connect only the fabric's flows, their replies, and the host with everyone.
    pub flows_only: bool,
    /// Routes to keep as they are; the rest are completed around them.
    pub given: Option<Routes>,
    /// Routes now in use. Only those that have to move do.
    pub previous: Option<Routes>,
    /// Complete the given routes even if no deadlock-free way is found. The result may then need
    /// [`accept_despite_deadlock`](crate::Verdict::accept_despite_deadlock).
    pub allow_deadlock: bool,
    /// The switches and links to leave unused. They are kept by name, as the options may be used
    /// on what is left of the fabric after a failure.
    pub(crate) avoided: Vec<String>,
    /// The devices and links that are not there, also by name.
    pub(crate) absent: Vec<String>,
    /// A part that is left unused even if it cuts a multicast member off.
    pub(crate) failed: Option<Part>,
    /// The parts that are dead, with all that they cut off from the host. No route uses them.
    pub(crate) outage: Option<Outage>,
    /// After a failure, pairs that have no path go without a route.
    pub(crate) may_be_apart: bool,
    /// What one search has to do about `previous`. The router sets it.
    pub(crate) transition: Transition,
}

impl RouteOptions {
    /// Leaves a switch (`NAME`) or a link (`NAME:PORT`, either end) unused. Endpoints that
    /// have no other link get no routes, and are left out of their groups. If it cuts any others
    /// apart, [`route`](super::route) fails.
    pub fn avoid(&mut self, fabric: &Fabric, name: &str) -> Result<()> {
        Part::all_avoidable_named(fabric, name)?;
        self.avoided.push(name.to_owned());
        Ok(())
    }

    /// Says that a device (`NAME`) or a link (`NAME:PORT`) is not there, as
    /// [`PlanOptions::without`](crate::PlanOptions::without) does. The routes stay those of the
    /// whole fabric, unless some between the other endpoints have to go round it.
    pub fn without(&mut self, fabric: &Fabric, name: &str) -> Result<()> {
        Part::all_named(fabric, name)?;
        self.absent.push(name.to_owned());
        Ok(())
    }

    /// What no route may use.
    pub(super) fn unused(&self, fabric: &Fabric) -> Result<Outage> {
        let dead = self.outage.clone().unwrap_or_else(|| Outage::none(fabric));
        dead.with(fabric, self.failed).with_named(fabric, &self.avoided)
    }
}
