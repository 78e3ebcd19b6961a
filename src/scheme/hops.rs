//! Routes and multicast trees, told by device names and port numbers.

use std::fmt;

use super::Admissible;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};

/// One link that a route or a multicast tree crosses. `Display` gives its word in a routes file,
/// such as `sw0:4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RouteHop<'f> {
    /// The device that the packet leaves.
    pub from: &'f str,
    /// The port that it leaves by.
    pub from_port: u8,
    /// The device that it enters.
    pub to: &'f str,
    /// The port that it enters by.
    pub to_port: u8,
}

impl<'f> RouteHop<'f> {
    pub(crate) fn new(fabric: &'f Fabric, channel: Channel) -> Self {
        let (tail, head) = (fabric.tail(channel), fabric.head(channel));
        let (from, to) = (fabric.name(tail.device), fabric.name(head.device));
        Self { from, from_port: tail.port, to, to_port: head.port }
    }
}

impl fmt::Display for RouteHop<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.from, self.from_port)
    }
}

impl<'f> Admissible<'f> {
    /// The hops from one endpoint to another, in order. It is empty if the pair has no route,
    /// and fails if either name is not an endpoint's.
    ///
    /// ```
    /// # let fabric = rioroute::Fabric::load("examples/chassis.toml")?;
    /// let routes = rioroute::route(&fabric, &Default::default())?;
    /// let scheme = rioroute::check(&fabric, routes).accept()?;
    /// let path = scheme.path("cpu", "disk")?;
    /// assert_eq!((path[1].from, path[1].from_port, path[1].to), ("hub", 1, "disk"));
    /// # Ok::<(), rioroute::Error>(())
    /// ```
    pub fn path(&self, from: &str, to: &str) -> Result<Vec<RouteHop<'f>>> {
        let fabric = self.fabric();
        let (source, destination) = (endpoint(fabric, from)?, endpoint(fabric, to)?);
        let channels = self.routes().to(fabric, destination).path(fabric, source);
        Ok(channels.map(|channel| RouteHop::new(fabric, channel)).collect())
    }

    /// The hops that carry one sender's packets to the multicast group with that ID, each after
    /// the one that feeds it. It is empty if `sender` sends to no such group, and fails if the
    /// name is not an endpoint's.
    pub fn multicast_tree(&self, id: u16, sender: &str) -> Result<Vec<RouteHop<'f>>> {
        let fabric = self.fabric();
        let tree = self.routes().tree(fabric, id, endpoint(fabric, sender)?);
        let channels = tree.iter().flat_map(|tree| &tree.channels);
        Ok(channels.map(|&channel| RouteHop::new(fabric, channel)).collect())
    }
}

fn endpoint(fabric: &Fabric, name: &str) -> Result<Device> {
    fabric.endpoint_named(name).map_err(Diagnostic::into_input_error)
}
