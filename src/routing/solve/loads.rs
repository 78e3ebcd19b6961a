//! The traffic on each hop, and what it costs.
//!
//! Costs use only the four basic operations, which IEEE 754 defines to the last bit, so that
//! every processor finds the same routes.

use super::ceiling::Ceiling;
use crate::routing::model::{HEAVIEST_RATE, Hop, Net, Problem};

/// What a unit of traffic pays for a hop with a toll: more than for any path without one.
pub(super) const TOLL: f64 = 1e6;
/// What a unit of traffic pays for an empty hop, where the fullest costs 1.
const LENGTH_COST: f64 = 0.02;
/// The share of the cost that evens out the hops far below the peak.
const SPREAD_COST: f64 = 0.02;

#[derive(Clone, Copy, Default)]
struct HopLoad {
    load: i64,
    /// The fullness that a unit of traffic adds.
    unit: f64,
    /// What the present load costs.
    cost: f64,
    /// What one more unit would, with any toll.
    price: f64,
}

#[derive(Clone)]
pub(super) struct Loads<'a> {
    net: &'a Net<'a>,
    hops: Vec<HopLoad>,
    /// The load that counts as full between switches, on a link of the fastest rate.
    scale: f64,
    /// Cost rises with fullness to the power of two to the power of this.
    steepness: u32,
    /// Whether the loads are rates. An endpoint's ports then fill up like any other hop.
    are_rates: bool,
    /// The limits of the hops. If there are any, they alone decide the costs.
    ceiling: Option<Ceiling>,
}

impl<'a> Loads<'a> {
    pub fn new(problem: &Problem<'a>, steepness: u32) -> Self {
        let net = problem.net;
        let mut hops = vec![HopLoad::default(); net.hops.len()];
        let (sent, received) = traffic_by_node(problem);
        // An endpoint's port is full when all of that endpoint's traffic takes it.
        for node in net.switch_count()..net.node_count() {
            let ports = &net.hops[net.hops_from(node)];
            let quickest = ports.iter().map(|it| it.slowness).fold(f64::INFINITY, f64::min);
            for (hop, port) in net.hops_from(node).zip(ports) {
                hops[hop].unit = port.slowness / quickest / sent[node].max(1) as f64;
                hops[port.reverse].unit = port.slowness / quickest / received[node].max(1) as f64;
            }
        }
        let are_rates = problem.demand.rates.is_some();
        let mut loads = Self { net, hops, scale: 1.0, steepness, are_rates, ceiling: None };
        loads.rescale(steepness);
        loads
    }

    /// Whether a hop counts towards the peak.
    fn counts(&self, hop: Hop) -> bool {
        self.are_rates || self.net.joins_switches(hop)
    }

    /// Makes the hop with the peak count as full.
    pub fn rescale(&mut self, steepness: u32) {
        let least = if self.are_rates { HEAVIEST_RATE as f64 } else { 1.0 };
        (self.scale, self.steepness) = (self.peak().max(least), steepness);
        for hop in 0..self.hops.len() {
            if self.counts(hop) {
                self.hops[hop].unit = self.net.hops[hop].slowness / self.scale;
            }
            self.add(hop, 0);
        }
    }

    /// Rescales if one of these hops has outgrown the scale.
    pub fn keep_in_scale(&mut self, mut hops: impl Iterator<Item = Hop>) {
        if hops.any(|hop| self.counts(hop) && self.fullness(hop) > 1.1) {
            self.rescale(self.steepness);
        }
    }

    pub fn scale(&self) -> f64 {
        self.scale
    }

    pub fn load(&self, hop: Hop) -> i64 {
        self.hops[hop].load
    }

    fn fullness(&self, hop: Hop) -> f64 {
        self.hops[hop].load as f64 * self.hops[hop].unit
    }

    /// The highest load between switches, or the highest rate on any hop. Slower links count for more.
    pub fn peak(&self) -> f64 {
        (0..self.hops.len())
            .filter(|&hop| self.counts(hop))
            .map(|hop| self.load(hop) as f64 * self.net.hops[hop].slowness)
            .fold(0.0, f64::max)
    }

    /// The traffic on hops with a toll.
    pub fn tolls(&self) -> i64 {
        let tolled = (0..self.hops.len()).filter(|&hop| self.net.hops[hop].has_toll);
        tolled.map(|hop| self.load(hop)).sum()
    }

    /// Lowest when every endpoint uses its ports evenly, or when rates are spread over all hops.
    pub fn port_imbalance(&self) -> f64 {
        if self.are_rates {
            let share = |hop: Hop| self.load(hop) as f64 * self.net.hops[hop].slowness;
            return (0..self.hops.len()).map(|hop| share(hop) * share(hop)).sum();
        }
        let ports = (0..self.hops.len()).filter(|&hop| !self.net.joins_switches(hop));
        ports.map(|hop| self.fullness(hop) * self.fullness(hop)).sum()
    }

    /// What all loads cost together.
    pub fn cost(&self) -> f64 {
        self.hops.iter().map(|hop| hop.cost).sum()
    }

    pub fn set_ceiling(&mut self, ceiling: Ceiling) {
        self.ceiling = Some(ceiling);
        (0..self.hops.len()).for_each(|hop| self.add(hop, 0));
    }

    /// The highest load between switches, with slower links counting for more.
    pub fn peak_between_switches(&self) -> f64 {
        let hops = (0..self.hops.len()).filter(|&hop| self.net.joins_switches(hop));
        hops.map(|hop| self.load(hop) as f64 * self.net.hops[hop].slowness).fold(0.0, f64::max)
    }

    /// By hop: the most that it may carry, give or take `slack`, if no hop between switches is to
    /// be above `peak`. An endpoint's port may carry as much as its busiest one does now.
    pub fn limits_for(&self, peak: f64, slack: i64) -> Vec<i64> {
        /// Dividing by the slowness must give back the load that was multiplied by it.
        const ROUNDING: f64 = 1.0 + 1e-14;
        let net = self.net;
        let limit = |hop: Hop| {
            let facts = &net.hops[hop];
            let ports = net.hops_from(facts.tail.max(facts.head));
            let ports = ports.flat_map(|port| [port, net.hops[port].reverse]);
            let share = |port: Hop| self.load(port) as f64 * net.hops[port].slowness;
            let most =
                if net.joins_switches(hop) { peak } else { ports.map(share).fold(0.0, f64::max) };
            (most / facts.slowness * ROUNDING) as i64 + slack
        };
        (0..self.hops.len()).map(limit).collect()
    }

    /// Whether a hop's load is above the ceiling.
    pub fn exceeds(&self, hop: Hop) -> bool {
        self.ceiling.as_ref().is_some_and(|it| it.excess(hop, self.load(hop)) > 0)
    }

    /// All the load above the ceiling, with slower links counting for more.
    pub fn excess(&self) -> f64 {
        let Some(ceiling) = &self.ceiling else { return 0.0 };
        let excess = |hop| ceiling.excess(hop, self.load(hop)) as f64 * self.net.hops[hop].slowness;
        (0..self.hops.len()).map(excess).sum()
    }

    /// Makes the hops that are still above the ceiling dearer.
    pub fn learn_penalties(&mut self) {
        let Some(mut ceiling) = self.ceiling.take() else { return };
        (0..self.hops.len()).for_each(|hop| ceiling.learn(hop, self.load(hop)));
        self.set_ceiling(ceiling);
    }

    pub fn price(&self, hop: Hop) -> f64 {
        self.hops[hop].price
    }

    /// How the hop's cost would change with that much more traffic, or less. Tolls are left out.
    pub fn change(&self, hop: Hop, traffic: i64) -> f64 {
        self.cost_and_price(hop, self.hops[hop].load + traffic).0 - self.hops[hop].cost
    }

    pub fn add(&mut self, hop: Hop, traffic: i64) {
        let load = self.hops[hop].load + traffic;
        let (cost, price) = self.cost_and_price(hop, load);
        let toll = if self.net.hops[hop].has_toll { TOLL } else { 0.0 };
        self.hops[hop] = HopLoad { load, cost, price: price + toll, ..self.hops[hop] };
    }

    fn cost_and_price(&self, hop: Hop, load: i64) -> (f64, f64) {
        /// Beyond this a power could overflow, and no move is worth it anyway.
        const FULLEST: f64 = 1e4;
        if let Some(ceiling) = &self.ceiling {
            return ceiling.cost_and_price(hop, load);
        }
        let load = load as f64;
        let fullness = (load * self.hops[hop].unit).min(FULLEST);
        let (mut square, mut steep, mut share) = (fullness, 1.0, 1.0);
        for _ in 0..self.steepness {
            steep *= square;
            square *= square;
            share *= 0.5;
        }
        let (spread, slowness) = (SPREAD_COST * fullness, self.net.hops[hop].slowness);
        let mean_price = steep * share + 0.5 * spread + LENGTH_COST;
        (load * mean_price * slowness, (steep + spread + LENGTH_COST) * slowness)
    }
}

/// What each node sends, and what it receives.
fn traffic_by_node(problem: &Problem) -> (Vec<i64>, Vec<i64>) {
    let (net, targets) = (problem.net, &problem.demand.targets);
    let from_each: i64 = targets.iter().map(|target| target.from_everyone).sum();
    let mut sent = vec![from_each; net.node_count()];
    let mut received = vec![0; net.node_count()];
    for target in targets {
        received[target.root] += target.from_everyone * net.fabric.endpoint_count() as i64;
        for &(source, weight) in &target.from_some {
            net.home(source).into_iter().for_each(|home| sent[home] += weight);
            received[target.root] += weight;
        }
    }
    (sent, received)
}
