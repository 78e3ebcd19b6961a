//! What one switch has to do with one destination ID.

use std::fmt;

use crate::fabric::{Port, PortSet};

/// What a switch does with a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    Forward(Port),
    Replicate(PortSet),
    Drop,
}

impl Action {
    pub fn outputs(self) -> PortSet {
        match self {
            Self::Forward(port) => PortSet::from_iter([port]),
            Self::Replicate(ports) => ports,
            Self::Drop => PortSet::default(),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forward(port) => write!(out, "port {port}"),
            Self::Replicate(ports) if ports.len() == 1 => write!(out, "a copy to port {ports}"),
            Self::Replicate(ports) => write!(out, "copies to ports {ports}"),
            Self::Drop => out.write_str("drop"),
        }
    }
}

/// Why an entry is wanted. A chip that is short of room gives up the later kinds first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// A route or multicast tree passes here.
    Route,
    /// The responses to a route's requests pass here.
    Response,
    /// A maintenance response or a port-write may pass here.
    Reply,
    /// It keeps out a packet that has no route.
    Fence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// None where all inputs share the entry.
    pub input: Option<Port>,
    pub action: Action,
    pub need: Need,
}

/// The entries of one switch for one ID. No packet for it arrives by an input that has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub id: u16,
    /// By rising input, and never empty.
    pub entries: Vec<Entry>,
}

/// The item that occurs most often, and the least of several such.
pub(crate) fn commonest<T: Copy + Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.chunk_by(T::eq).rev().max_by_key(|run| run.len()).map(|run| run[0])
}
