//! What the caller may ask of the router.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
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
    /// Either channel of each link to leave unused.
    pub(crate) avoided_links: Vec<Channel>,
    pub(crate) avoided_switches: Vec<Device>,
}

impl RouteOptions {
    /// Leaves a switch (`NAME`) or a link (`NAME:PORT`, either end) unused. Pairs of endpoints
    /// that this cuts apart get no route; a multicast group that it cuts apart is an error.
    pub fn avoid(&mut self, fabric: &Fabric, name: &str) -> Result<()> {
        let name = name.trim();
        let found = if name.contains(':') {
            fabric.channel_named(name).map(|link| self.avoided_links.push(link))
        } else {
            fabric.switch_named(name).map(|switch| self.avoided_switches.push(switch))
        };
        found.map_err(Diagnostic::into_input_error)
    }

    /// By channel: whether routes may use it.
    pub(super) fn usable_channels(&self, fabric: &Fabric) -> Vec<bool> {
        let mut usable = vec![true; fabric.channel_count()];
        let of_switches = self.avoided_switches.iter().flat_map(|&switch| fabric.outputs(switch));
        for channel in of_switches.chain(self.avoided_links.iter().copied()) {
            usable[channel.index()] = false;
            usable[channel.reverse().index()] = false;
        }
        usable
    }
}
