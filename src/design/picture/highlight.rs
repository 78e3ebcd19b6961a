//! Channels that a picture sets apart.

use super::plain;
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{MulticastTree, Routes};
use crate::text::parse_number;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Highlight {
    pub(super) name: String,
    pub(super) channels: Vec<Channel>,
    /// The source and the destination, if it is a route.
    pub(super) pair: Option<[Device; 2]>,
}

impl Highlight {
    pub fn route(fabric: &Fabric, routes: Option<&Routes>, from: &str, to: &str) -> Result<Self> {
        let endpoint = |name| fabric.endpoint_named(name).map_err(Diagnostic::into_input_error);
        let (source, destination) = (endpoint(from)?, endpoint(to)?);
        let path = |routes: &Routes| routes.to(fabric, destination).path(fabric, source).collect();
        let channels: Vec<Channel> = routes.map(path).unwrap_or_default();
        let (from, to) = (fabric.name(source), fabric.name(destination));
        if channels.is_empty() {
            let cause = format!("there is no route from `{from}` to `{to}`");
            return Err(nothing_to_show(cause, "name two different endpoints that have a route"));
        }
        Ok(Self {
            name: plain(&format!("route {from} → {to}")),
            channels,
            pair: Some([source, destination]),
        })
    }

    pub fn tree(fabric: &Fabric, routes: Option<&Routes>, id: &str, sender: &str) -> Result<Self> {
        let device = fabric.endpoint_named(sender).map_err(Diagnostic::into_input_error)?;
        let tree = routes.and_then(|routes| routes.tree(fabric, parse_number(id)?, device));
        let tree = tree.ok_or_else(|| {
            let cause = format!("`{sender}` sends to no multicast group with ID `{id}`");
            nothing_to_show(cause, "give the `id` of a [[multicast]] entry, and one of its `from`")
        })?;
        Ok(Self::of_tree(fabric, tree))
    }

    pub(super) fn of_tree(fabric: &Fabric, tree: &MulticastTree) -> Self {
        Self { name: plain(&tree.name(fabric)), channels: tree.channels.clone(), pair: None }
    }

    pub(super) fn cycle(fabric: &Fabric, cycle: &[Channel]) -> Self {
        let name = plain(&format!("deadlock cycle through {}", fabric.channel_name(cycle[0])));
        Self { name, channels: cycle.to_vec(), pair: None }
    }
}

fn nothing_to_show(cause: String, remedy: &str) -> Error {
    Diagnostic::error("nothing-to-show", cause).help(remedy).into_input_error()
}
