//! Routes in the compact form that large fabrics need: one funnel per destination.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric, Port};

/// Ports count to 254, which leaves this for "none" in a byte.
const NO_PORT: Port = Port::MAX;

/// All routes to one destination. It holds one exit for each way into a switch, so routes
/// that conflict cannot be put in it; routes that loop or stop short can.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Funnel {
    /// By endpoint: the port that its route starts from.
    starts: Box<[Port]>,
    /// By switch, or by device if endpoints forward: the exit for every input without an exception.
    exits: Box<[Port]>,
    /// Inputs of type B switches that leave another way, sorted by channel.
    exceptions: Vec<(Channel, Port)>,
}

impl Funnel {
    pub fn empty(fabric: &Fabric) -> Self {
        Self {
            starts: vec![NO_PORT; fabric.endpoint_count()].into(),
            exits: vec![NO_PORT; exit_count(fabric)].into(),
            exceptions: Vec::new(),
        }
    }

    /// The first channel of the route from `source`, if that pair is routed.
    pub fn first(&self, fabric: &Fabric, source: Device) -> Option<Channel> {
        fabric.channel_from(source, self.starts[fabric.endpoint_index(source)])
    }

    pub fn set_start(&mut self, fabric: &Fabric, source: Device, port: Option<Port>) {
        self.starts[fabric.endpoint_index(source)] = port.unwrap_or(NO_PORT);
    }

    /// A switch's usual exit. It may have one although no route crosses it.
    pub fn exit(&self, switch: Device) -> Option<Port> {
        Some(self.exits[switch.index()]).filter(|&port| port != NO_PORT)
    }

    pub fn set_exit(&mut self, switch: Device, port: Port) {
        self.exits[switch.index()] = port;
    }

    pub fn set_exception(&mut self, input: Channel, port: Port) {
        match self.exceptions.binary_search_by_key(&input, |&(channel, _)| channel) {
            Ok(at) => self.exceptions[at].1 = port,
            Err(at) => self.exceptions.insert(at, (input, port)),
        }
    }

    /// The channel after `input`; none once the destination is reached.
    pub fn next(&self, fabric: &Fabric, input: Channel) -> Option<Channel> {
        let device = fabric.head(input).device;
        let usual = *self.exits.get(device.index())?;
        let exception = self.exceptions.binary_search_by_key(&input, |&(channel, _)| channel);
        fabric.channel_from(device, exception.map_or(usual, |at| self.exceptions[at].1))
    }

    /// The channels from `source` in order; empty if that pair is not routed.
    pub fn path<'a>(
        &'a self,
        fabric: &'a Fabric,
        source: Device,
    ) -> impl Iterator<Item = Channel> + 'a {
        std::iter::successors(self.first(fabric, source), |&channel| self.next(fabric, channel))
            .take(fabric.channel_count())
    }

    /// The inputs that do not take their switch's usual exit, by rising channel.
    pub fn exceptions(&self) -> &[(Channel, Port)] {
        &self.exceptions
    }

    /// Whether `source` has a route, even one that starts from a port without a link.
    pub(super) fn has_start(&self, fabric: &Fabric, source: Device) -> bool {
        self.starts[fabric.endpoint_index(source)] != NO_PORT
    }

    fn has_shape_of(&self, fabric: &Fabric) -> bool {
        self.starts.len() == fabric.endpoint_count()
            && self.exits.len() == exit_count(fabric)
            && self.exceptions.iter().all(|(input, _)| input.index() < fabric.channel_count())
    }
}

fn exit_count(fabric: &Fabric) -> usize {
    if fabric.has_forwarders() { fabric.device_count() } else { fabric.switch_count() }
}

/// The channels that carry one sender's packets to a group, each after the one that feeds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MulticastTree {
    /// An index into the fabric's groups.
    pub group: usize,
    pub sender: Device,
    pub channels: Vec<Channel>,
}

/// A fabric's unicast routes and multicast trees, not yet checked.
#[derive(Clone, Debug)]
pub struct Routes {
    /// By endpoint.
    pub(crate) funnels: Vec<Funnel>,
    /// Sorted by group, then sender.
    pub(crate) trees: Vec<MulticastTree>,
    /// The senders and members that the trees do without, as all their links were avoided. Sorted.
    pub(crate) left_out: Vec<Device>,
    pub(crate) remarks: Remarks,
}

/// What the router has learnt on the way to some routes. A routes file does not hold it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Remarks {
    /// The routes that version 0.1.0 computed from the same input, if the router has improved on
    /// them. A running fabric that holds those is left as it is.
    pub superseded: Option<Box<Routes>>,
    /// The load of routes for each ID by itself, if the chips could hold only routes for whole
    /// 16-bit domains.
    pub load_with_free_ids: Option<u64>,
}

impl Eq for Routes {}

impl PartialEq for Routes {
    fn eq(&self, other: &Self) -> bool {
        self.funnels == other.funnels
            && self.trees == other.trees
            && self.left_out == other.left_out
    }
}

impl Routes {
    pub(crate) fn empty(fabric: &Fabric) -> Self {
        let funnels = vec![Funnel::empty(fabric); fabric.endpoint_count()];
        Self { funnels, trees: Vec::new(), left_out: Vec::new(), remarks: Default::default() }
    }

    pub(crate) fn to(&self, fabric: &Fabric, destination: Device) -> &Funnel {
        &self.funnels[fabric.endpoint_index(destination)]
    }

    /// Whether every endpoint has a route to every other.
    pub(crate) fn join_all_pairs(&self, fabric: &Fabric) -> bool {
        fabric.endpoints().zip(&self.funnels).all(|(to, funnel)| {
            fabric.endpoints().all(|from| from == to || funnel.first(fabric, from).is_some())
        })
    }

    pub(crate) fn has_route(&self, fabric: &Fabric, from: Device, to: Device) -> bool {
        self.to(fabric, to).first(fabric, from).is_some()
    }

    /// Takes out the route of each pair that `is_removed`, which is given the pair's funnel, its
    /// source and its destination.
    pub(crate) fn remove_pairs(
        &mut self,
        fabric: &Fabric,
        is_removed: impl Fn(&Funnel, Device, Device) -> bool,
    ) {
        for (to, funnel) in fabric.endpoints().zip(&mut self.funnels) {
            for from in fabric.endpoints() {
                if is_removed(funnel, from, to) {
                    funnel.set_start(fabric, from, None);
                }
            }
        }
    }

    /// The tree by which `sender` reaches the multicast group with that ID.
    pub(crate) fn tree(&self, fabric: &Fabric, id: u16, sender: Device) -> Option<&MulticastTree> {
        self.trees.iter().find(|tree| tree.sender == sender && fabric.groups[tree.group].id == id)
    }

    pub(crate) fn require_shape_of(&self, fabric: &Fabric) -> Result<()> {
        if self.has_shape_of(fabric) {
            Ok(())
        } else {
            Err(Self::other_fabric_fault().into_verdict())
        }
    }

    pub(super) fn other_fabric_fault() -> Diagnostic {
        Diagnostic::error("other-fabric", "the routes were made for another fabric")
            .help("compute them, or read their file, with this fabric")
    }

    /// Whether every index in here means something in `fabric`.
    pub(crate) fn has_shape_of(&self, fabric: &Fabric) -> bool {
        let tree_has_shape = |tree: &MulticastTree| {
            fabric.groups.get(tree.group).is_some_and(|group| group.senders.contains(&tree.sender))
                && tree.channels.iter().all(|channel| channel.index() < fabric.channel_count())
        };
        self.funnels.len() == fabric.endpoint_count()
            && self.funnels.iter().all(|funnel| funnel.has_shape_of(fabric))
            && self.trees.iter().all(tree_has_shape)
            && self.left_out.iter().all(|&it| fabric.groups.iter().any(|group| group.includes(it)))
    }
}
