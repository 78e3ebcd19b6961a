//! The devices and links that have been found so far.

use std::collections::BTreeMap;

use super::switch::Switch;
use crate::device::{Condition, PortState, Serial};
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
    /// The same way, but by this ID and no spare one, as an endpoint may answer to no other.
    Addressed(PortRef, u16),
}

/// The way of one ID from the host to a port.
pub(super) struct Detour {
    /// The first switches, at which it has to be steered: each one's output, with its input.
    pub steered: Vec<(Port, PortRef)>,
    /// How many switches it crosses in all.
    pub hops: usize,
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
    /// The far end of the link is an enumeration boundary.
    Boundary,
    /// Something is there that cannot be described, for this reason.
    Strange(String),
    At(PortRef),
}

impl Peer {
    pub fn port(&self) -> Option<PortRef> {
        match *self {
            Self::At(peer) => Some(peer),
            _ => None,
        }
    }
}

/// A port of a node.
pub(super) struct FoundPort {
    /// Its state as found, before any port was opened.
    pub state: PortState,
    /// Whether a request may be sent out of it.
    pub is_usable: bool,
    pub peer: Peer,
}

impl FoundPort {
    pub fn has_link(&self) -> bool {
        !self.state.is(Condition::Down)
    }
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
    /// Its Base Device ID register, which holds an ID of each width.
    pub id_register: u32,
    pub has_master_enable: bool,
    /// Whether `found_ports` is sure to hold all of its ports.
    pub counts_its_ports: bool,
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
    /// Whether some endpoint can send through tables that somebody has written. It is false until
    /// those have been read whole.
    pub has_traffic: bool,
    /// Set if the walk was given up, because it needs the host to have this ID.
    pub better_host_id: Option<u16>,
}

impl Switches for Map {
    fn tables(&mut self, switch: usize) -> SwitchTables<'_> {
        self.switch_mut(switch).tables()
    }
}

impl Map {
    pub fn new(width: IdWidth) -> Self {
        Self {
            width,
            host_id: 0,
            host_port: 0,
            nodes: Vec::new(),
            has_traffic: false,
            better_host_id: None,
        }
    }

    pub fn host_port_ref(&self) -> PortRef {
        PortRef { node: HOST, port: self.host_port }
    }

    pub fn peer(&self, at_port: PortRef) -> Option<PortRef> {
        self.nodes[at_port.node].found_ports.get(&at_port.port)?.peer.port()
    }

    /// Every port of every node.
    pub fn ports(&self) -> impl Iterator<Item = (PortRef, &FoundPort)> {
        self.nodes.iter().enumerate().flat_map(|(node, it)| {
            it.found_ports.iter().map(move |(&port, found)| (PortRef { node, port }, found))
        })
    }

    pub fn switch_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].switch.is_some())
    }

    /// The IDs that the endpoints found so far hold.
    pub fn endpoint_ids(&self) -> impl Iterator<Item = u16> {
        self.nodes.iter().map(|node| node.id).filter(|&id| id != self.width.all_ones())
    }

    pub fn has_endpoint(&self, id: u16) -> bool {
        self.endpoint_ids().any(|it| it == id)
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

    /// How `id` can get out of `exit`: along `path_to(exit)` until it meets a route in service that
    /// leads there.
    pub fn detour(&self, exit: PortRef, id: u16) -> Detour {
        let mut path = self.path_to(exit);
        let next = |&last: &PortRef| {
            let input = self.peer(last)?;
            let is_in_service =
                self.has_traffic && !self.nodes[input.node].switch.as_ref()?.holds_garbage;
            if is_in_service { self.exit_after(input, id) } else { None }
        };
        let starts = [self.host_port_ref()].into_iter().chain(path.iter().map(|hop| hop.1));
        let meeting = starts.enumerate().find_map(|(depth, start)| {
            let most = (MOST_HOPS.saturating_sub(depth)).min(self.nodes.len());
            let mut exits = std::iter::successors(Some(start), next).take(most + 1);
            Some((depth, depth + exits.position(|it| it == exit)?))
        });
        let (depth, hops) = meeting.unwrap_or((path.len(), path.len()));
        path.truncate(depth);
        Detour { steered: path, hops }
    }

    /// Whether two IDs take the whole of `path_to(exit)` by the same entries, as those of one domain
    /// often do.
    pub fn shares_path(&self, exit: PortRef, ids: [u16; 2]) -> bool {
        self.path_to(exit).into_iter().all(|(input, hop)| {
            let switch = self.switch(hop.node);
            switch.entry(input, ids[0]) == switch.entry(input, ids[1])
                && switch.exit(input, ids[1]) == Some(hop.port)
        })
    }

    /// The inputs that a response crosses from `input` on, as far as it goes over known links.
    pub fn way_back(&self, input: PortRef) -> impl Iterator<Item = PortRef> {
        let next = |&at: &PortRef| self.peer(self.exit_after(at, self.host_id)?);
        std::iter::successors(Some(input), next).take(MOST_HOPS + 1)
    }

    fn exit_after(&self, input: PortRef, id: u16) -> Option<PortRef> {
        Some(PortRef {
            port: self.nodes[input.node].switch.as_ref()?.exit(input.port, id)?,
            ..input
        })
    }

    /// Whether a response that comes in at `input` gets to the host over known links, crossing
    /// only the first `nodes` nodes.
    pub fn returns(&self, input: PortRef, nodes: usize) -> bool {
        let mut path =
            self.way_back(input).enumerate().take_while(|(at, it)| *at == 0 || it.node < nodes);
        path.any(|(_, at)| at == self.host_port_ref())
    }
}
