//! Orders of the hops to start a search from. Routes that take hops only in rising order
//! cannot deadlock, and each of these orders leaves good paths in some kind of fabric.

mod dimensions;
mod levels;
mod up_down;

use super::model::{Hop, Net, Node};

pub(super) use levels::Levels;

pub(super) enum Shape {
    /// A mesh, torus or the like.
    Product,
    /// Each destination is to get a trunk of its own.
    FatTree(Levels),
    Any,
}

pub(super) struct Start {
    /// Every hop, once.
    pub order: Vec<Hop>,
    pub shape: Shape,
    /// The seed of the random choices that follow.
    pub seed: u64,
}

impl Start {
    /// The starts that the fabric's shape suggests, if any.
    pub fn structured(net: &Net) -> Vec<Self> {
        let by_dimension = dimensions::orders(net).into_iter().flatten();
        let mut starts = Vec::from_iter(by_dimension.map(|order| (order, Shape::Product)));
        if let Some(levels) = Levels::of(net) {
            let order = levels.order(net);
            // Trunks do harm where links are missing.
            starts.extend([(order.clone(), Shape::FatTree(levels)), (order, Shape::Any)]);
        }
        starts.into_iter().map(|(order, shape)| Self { order, shape, seed: 0 }).collect()
    }

    /// An up/down start, which connects all that can be connected in any fabric.
    pub fn up_down(net: &Net, seed: u64) -> Self {
        let places = up_down::places(net, |_| true, &mut fastrand::Rng::with_seed(seed));
        Self {
            order: order_by(net, |hop| (0, up_then_down(net, &places, hop))),
            shape: Shape::Any,
            seed,
        }
    }

    /// Whether every switch is linked to exactly two others.
    pub fn is_ring(net: &Net) -> bool {
        net.switches().all(|switch| {
            let mut beside = Vec::from_iter(net.switches_beside(switch));
            beside.sort_unstable();
            beside.dedup();
            beside.len() == 2
        })
    }

    /// Up/down lets no route pass through the lowest switch of a ring. This order breaks one
    /// direction at a neighbour of that switch instead, so the two busiest channels of each
    /// direction need not also carry the routes of the switch where it is broken.
    pub fn skewed_ring(net: &Net) -> Self {
        let places = up_down::places(net, |_| true, &mut fastrand::Rng::with_seed(0));
        let lowest = net.switches().max_by_key(|&switch| places[switch]);
        let link = lowest.and_then(|it| Some((net.switches_beside(it).next()?, it)));
        let is_early = |hop: Hop| Some((net.hops[hop].tail, net.hops[hop].head)) == link;
        let key = |hop| (usize::from(!is_early(hop)), up_then_down(net, &places, hop));
        Self { order: order_by(net, key), shape: Shape::Any, seed: 0 }
    }
}

/// Hops towards switches with lower `places` come first, and then those away from them.
fn up_then_down(net: &Net, places: &[usize], hop: Hop) -> isize {
    let place = |node: Node| places[node] as isize;
    let (tail, head) = (place(net.hops[hop].tail), place(net.hops[hop].head));
    if head < tail { -tail } else { tail }
}

/// Sorts the hops between switches by `key`, after those out of endpoints and before the rest.
fn order_by(net: &Net, key: impl Fn(Hop) -> (usize, isize)) -> Vec<Hop> {
    let mut order: Vec<Hop> = (0..net.hops.len()).collect();
    order.sort_by_cached_key(|&hop| match net.hops[hop] {
        _ if net.joins_switches(hop) => (1, key(hop)),
        facts if net.is_switch(facts.tail) => (2, (0, 0)),
        _ => (0, (0, 0)),
    });
    order
}
