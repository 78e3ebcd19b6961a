//! Who sends to whom, and how much.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::{Net, Node, RateWeights, domains};
use crate::fabric::{Device, Fabric, Flow};
use crate::routing::RouteOptions;

/// Which destinations must leave a switch by the same exit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::routing) enum Grouping {
    /// Each destination is routed by itself.
    Free,
    /// The destinations on one switch are routed together, which saves time.
    BySwitch,
    /// The destinations of one 16-bit domain are routed together outside it, as real chips need.
    ByDomain,
    /// As `ByDomain`, where the routes that are kept are known to agree within each domain.
    ByWholeDomain,
}

impl Grouping {
    /// Grouping by switch costs no balance where the routes between two switches are a tiny
    /// share of the lower `bound` on the load.
    pub fn cheapest_harmless(net: &Net, bound: u64) -> Self {
        const TINY_SHARE: u64 = 128;
        let most = net.endpoints_by_switch().into_iter().max().unwrap_or(0);
        let is_harmless = net.fabric.flows.is_empty() && most * most * TINY_SHARE <= bound;
        if is_harmless { Self::BySwitch } else { Self::Free }
    }
}

/// Destinations that share one tree of routes.
pub(in crate::routing) struct Target {
    pub members: Vec<Device>,
    pub root: Node,
    /// What each source sends to all the members together. It is zero if only listed pairs are
    /// routed.
    pub from_everyone: i64,
    /// What some send besides.
    pub from_some: Vec<(Device, i64)>,
    /// An index into the ties.
    pub tie: Option<usize>,
}

pub(in crate::routing) struct Demand {
    /// The busiest first.
    pub targets: Vec<Target>,
    /// By tie: the nodes at which its targets must agree.
    pub ties: Vec<FixedBitSet>,
    /// By endpoint: its sources, sorted; none if all pairs are routed.
    listed_sources: Option<Vec<Vec<Device>>>,
    /// Whether flows or groups weigh more than the other pairs.
    pub has_flows: bool,
    /// The weights of the rates. If there are any, only what has a rate is weighed.
    pub rates: Option<RateWeights>,
    pub is_one_piece: bool,
}

impl Demand {
    pub fn new(net: &Net, options: &RouteOptions, grouping: Grouping, flows: &[Flow]) -> Self {
        let fabric = net.fabric;
        let listed_sources = options.flows_only.then(|| listed_sources(net, options));
        let may_share = options.given.is_none() && options.previous.is_none();
        let mut sets: BTreeMap<(Node, u16), Vec<Device>> = BTreeMap::new();
        for endpoint in fabric.endpoints() {
            let key = match grouping {
                Grouping::BySwitch if may_share => 0,
                Grouping::ByDomain if may_share => fabric.id(endpoint) >> 8,
                Grouping::ByWholeDomain => fabric.id(endpoint) >> 8,
                _ => fabric.endpoint_index(endpoint) as u16,
            };
            if let Some(home) = net.home(endpoint) {
                sets.entry((home, key)).or_default().push(endpoint);
            }
        }
        let rates = RateWeights::new(fabric, options, flows);
        let weights = flow_weights(fabric, flows, rates.as_ref());
        let target = |((root, _), members): ((Node, u16), Vec<Device>)| {
            let mut from_some = Vec::new();
            for index in members.iter().map(|&member| fabric.endpoint_index(member)) {
                let listed = listed_sources.iter().flat_map(|sources| &sources[index]);
                from_some.extend(listed.map(|&source| (source, 1)).chain(weights[index].clone()));
            }
            let from_everyone = if options.flows_only { 0 } else { members.len() as i64 };
            Target { members, root, from_everyone, from_some, tie: None }
        };
        let mut targets: Vec<Target> = sets.into_iter().map(target).collect();
        targets.sort_by_cached_key(|it| -it.from_some.iter().map(|it| it.1).sum::<i64>());
        let ties = match grouping {
            Grouping::ByDomain | Grouping::ByWholeDomain => domains::tie(net, &mut targets),
            _ => Vec::new(),
        };
        Self {
            targets,
            ties,
            listed_sources,
            has_flows: !flows.is_empty() || rates.is_some(),
            rates,
            is_one_piece: net.is_one_piece(),
        }
    }

    /// The most that all pairs can weigh together, without their flows.
    pub fn weight_of_pairs(&self, net: &Net) -> i64 {
        let members: usize = self.targets.iter().map(|target| target.members.len()).sum();
        members as i64 * net.fabric.endpoint_count() as i64
    }

    pub fn is_all_pairs(&self) -> bool {
        self.listed_sources.is_none()
    }

    /// The endpoints that want a route to `destination`.
    pub fn sources(&self, fabric: &Fabric, destination: Device) -> Vec<Device> {
        match &self.listed_sources {
            Some(sources) => sources[fabric.endpoint_index(destination)].clone(),
            None => fabric.endpoints().filter(|&source| source != destination).collect(),
        }
    }
}

/// The flows, their replies, each host with everyone that it has a path to, and the given routes.
fn listed_sources(net: &Net, options: &RouteOptions) -> Vec<Vec<Device>> {
    let fabric = net.fabric;
    let mut sources = vec![Vec::new(); fabric.endpoint_count()];
    let hosts = fabric.hosts.iter().map(|host| host.device);
    let with_host = (hosts.flat_map(|host| fabric.endpoints().map(move |it| (host, it))))
        .filter(|&(host, it)| fabric.has_host() && it != host && net.joins(host, it));
    for (one, other) in fabric.flows.iter().map(|flow| (flow.from, flow.to)).chain(with_host) {
        sources[fabric.endpoint_index(one)].push(other);
        sources[fabric.endpoint_index(other)].push(one);
    }
    for (index, sources) in sources.iter_mut().enumerate() {
        if let Some(funnel) = options.given.as_ref().map(|given| &given.funnels[index]) {
            sources.extend(fabric.endpoints().filter(|&it| funnel.first(fabric, it).is_some()));
        }
        sources.sort_unstable();
        sources.dedup();
    }
    sources
}

/// By destination: the source and the weight of each flow. A pair without a flow weighs 1, and all
/// of those together weigh about a thousandth of the heaviest flow, so they only decide where the
/// flows do not.
fn flow_weights(
    fabric: &Fabric,
    flows: &[Flow],
    rates: Option<&RateWeights>,
) -> Vec<Vec<(Device, i64)>> {
    const HEAVIEST_AT_MOST: f64 = (1u64 << 36) as f64;
    let endpoints = fabric.endpoint_count() as f64;
    let heaviest_weight = (1024.0 * endpoints * endpoints).min(HEAVIEST_AT_MOST);
    let heaviest_load = flows.iter().map(|flow| flow.load).fold(0.0, f64::max);
    let mut weights = vec![Vec::new(); fabric.endpoint_count()];
    for flow in flows {
        let weight = match rates {
            Some(rates) => rates.weight(fabric, (flow.rate, flow.payload_bytes)),
            None => (flow.load / heaviest_load * heaviest_weight) as i64,
        };
        weights[fabric.endpoint_index(flow.to)].push((flow.from, weight));
    }
    weights
}
