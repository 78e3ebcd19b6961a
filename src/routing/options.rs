//! What the caller may ask of the router.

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
    /// Complete the given routes even if no deadlock-free way is found.
    pub(crate) allows_deadlock: bool,
    /// Give partial trees where something avoided cuts a multicast member off.
    pub(crate) allows_cut_groups: bool,
    /// The switches and links to leave unused.
    pub(crate) avoided: Vec<Part>,
}

impl RouteOptions {
    /// Leaves a switch (`NAME`) or a link (`NAME:PORT`, either end) unused. Pairs of endpoints
    /// that this cuts apart get no route; a multicast group that it cuts apart is an error.
    pub fn avoid(&mut self, fabric: &Fabric, name: &str) -> Result<()> {
        self.avoided.push(Part::switch_or_link_named(fabric, name)?);
        Ok(())
    }

    /// By channel: whether routes may use it.
    pub(super) fn usable_channels(&self, fabric: &Fabric) -> Vec<bool> {
        let outage = Outage::of(fabric, self.avoided.iter().copied());
        fabric.channels().map(|channel| !outage.cuts(channel)).collect()
    }
}
