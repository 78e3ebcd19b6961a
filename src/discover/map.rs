//! The devices and links that have been found so far.

use std::collections::BTreeMap;

use super::switch::Switch;
use crate::device::{PortState, Serial};
use crate::fabric::{IdWidth, Port};
use crate::reach::{SwitchTables, Switches};
use crate::transport::Target;

/// The host's place among the nodes, which are in the order that they were met in.
pub(super) const HOST: usize = 0;
/// The most switches that a request can cross, since its hop count has 8 bits.
pub(super) const MOST_HOPS: usize = 255;

/// One port of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PortRef {
    pub node: usize,
    pub port: Port,
}

/// How to get a request to a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Approach {
    Local,
    /// The tables lead there, and back, as they are.
    Existing(Target),
    /// Steer it to that port's switch by the links that each was first met over, and then out.
    Borrowed(PortRef),
}

/// A device that may not be on the map yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub approach: Approach,
    /// The port that it is behind; none for the host.
    pub behind: Option<PortRef>,
}

/// What is behind a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Peer {
    Untried,
    Silent,
    /// Something is there that cannot be described, for this reason.
    Strange(String),
    At(PortRef),
}

/// A port of a node.
pub(super) struct FoundPort {
    /// Its state as found, before any port was opened.
    pub state: PortState,
    /// Whether a request may be sent out of it.
    pub is_usable: bool,
    pub peer: Peer,
}

/// A device that has been found.
pub(super) struct Node {
    /// How to reach it. That crosses only nodes that were met earlier.
    pub approach: Approach,
    /// The port that it was first met behind, and its own end of that link.
    pub entrance: Option<(PortRef, Port)>,
    pub identity: u32,
    pub tag: u32,
    /// The tag, or the mark that stands in for it during the walk.
    pub tag_now: u32,
    pub serial: Serial,
    pub found_ports: BTreeMap<Port, FoundPort>,
    /// Its lock had our ID before we took it.
    pub had_stale_lock: bool,
    /// The ID of an endpoint.
    pub id: u16,
    /// The tables take its own ID from the host to it, and its responses back.
    pub is_in_service: bool,
    pub switch: Option<Switch>,
}

pub(super) struct Map {
    pub width: IdWidth,
    /// The ID that responses return to, and that holds the locks.
    pub host_id: u16,
    pub host_port: Port,
    pub nodes: Vec<Node>,
}

impl Switches for Map {
    fn tables(&mut self, switch: usize) -> SwitchTables<'_> {
        self.switch_mut(switch).tables()
    }
}

impl Map {
    pub fn new(width: IdWidth) -> Self {
        Self { width, host_id: 0, host_port: 0, nodes: Vec::new() }
    }

    pub fn host_port_ref(&self) -> PortRef {
        PortRef { node: HOST, port: self.host_port }
    }

    pub fn peer(&self, at_port: PortRef) -> Option<PortRef> {
        match self.nodes[at_port.node].found_ports.get(&at_port.port)?.peer {
            Peer::At(peer) => Some(peer),
            _ => None,
        }
    }

    pub fn set_peer(&mut self, at_port: PortRef, peer: Peer) {
        let found_ports = &mut self.nodes[at_port.node].found_ports;
        found_ports.entry(at_port.port).and_modify(|found| found.peer = peer);
    }

    pub fn link(&mut self, one: PortRef, other: PortRef) {
        self.set_peer(one, Peer::At(other));
        self.set_peer(other, Peer::At(one));
    }

    pub fn switch(&self, node: usize) -> &Switch {
        self.nodes[node].switch.as_ref().expect("requests are steered only through switches")
    }

    pub fn switch_mut(&mut self, node: usize) -> &mut Switch {
        self.nodes[node].switch.as_mut().expect("requests are steered only through switches")
    }

    /// Whether a request may be sent out of a port to see what is there.
    pub fn is_untried(&self, at_port: PortRef) -> bool {
        let found = self.nodes[at_port.node].found_ports.get(&at_port.port);
        found.is_some_and(|found| found.is_usable && found.peer == Peer::Untried)
    }

    /// Each switch's output on the way from the host to `exit`, with its input.
    pub fn path_to(&self, exit: PortRef) -> Vec<(Port, PortRef)> {
        let (mut path, mut exit) = (Vec::new(), exit);
        while let Some((parent, input)) = self.nodes[exit.node].entrance {
            path.push((input, exit));
            exit = parent;
        }
        path.reverse();
        path
    }

    /// A label such as `host/0/4`, made of the ports that lead to whatever is behind `exit`.
    /// Devices get their names only after the walk.
    pub fn label(&self, exit: Option<PortRef>) -> String {
        let path = exit.into_iter().flat_map(|exit| self.path_to(exit));
        let ports = exit.map(|_| self.host_port).into_iter().chain(path.map(|(_, it)| it.port));
        ports.fold("host".to_owned(), |label, port| format!("{label}/{port}"))
    }

    /// Whether a response that comes in at `input` gets to the host over known links, crossing
    /// only the first `nodes` nodes.
    pub fn returns(&self, input: PortRef, nodes: usize) -> bool {
        let next = |at: &PortRef| {
            let port = self.nodes[at.node].switch.as_ref()?.exit(at.port, self.host_id)?;
            self.peer(PortRef { port, ..*at }).filter(|next| next.node < nodes)
        };
        let mut path = std::iter::successors(Some(input), next).take(MOST_HOPS + 1);
        path.any(|at| at == self.host_port_ref())
    }
}
