//! Who sends how much to whom, how long a packet takes, and how full that makes each channel.

mod channel_use;
mod frame;
mod overload;
mod packet;
mod pattern;
mod round_trips;
mod timing;

pub(crate) use channel_use::{ChannelUse, Receiver, Stream, has_rates};
pub(crate) use frame::Frame;
pub(crate) use overload::{in_bits_per_second, in_hundredths, in_percent, overload_warning};
pub(crate) use packet::Packet;
pub use pattern::TrafficPattern;
pub(crate) use round_trips::RoundTripCount;
pub(crate) use timing::{LinkTimes, Timing, Transit};

use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Device, Fabric, Flow};
use crate::graph::{Graph, UNREACHED};

/// A pattern as it falls on one fabric's endpoints.
pub(crate) struct Traffic {
    pub(crate) pattern: TrafficPattern,
    /// Sorted by destination. None for a load of 1 on every route, which is too many to list.
    flows: Option<Vec<Flow>>,
}

impl Traffic {
    /// The traffic of a pattern. Without one it is the file's flows if it has any, and otherwise
    /// uniform.
    pub fn new(fabric: &Fabric, pattern: Option<TrafficPattern>) -> Result<Self> {
        let usual =
            if fabric.flows.is_empty() { TrafficPattern::Uniform } else { TrafficPattern::Flows };
        let pattern = pattern.unwrap_or(usual);
        let count = fabric.endpoint_count();
        let (side, bits) = (count.isqrt(), count.ilog2());
        let unfit = |need: &str| Err(needs(pattern, need, &count.to_string()));
        let mut flows = match pattern {
            TrafficPattern::Uniform => return Ok(Self { pattern, flows: None }),
            TrafficPattern::Flows if fabric.flows.is_empty() => {
                return Err(needs(pattern, "[[flows]]", "none"));
            }
            TrafficPattern::Flows => fabric.flows.iter().map(with_rate_as_load).collect(),
            TrafficPattern::Transpose if side * side != count => {
                return unfit("a square number of endpoints");
            }
            TrafficPattern::Transpose => permutation(fabric, |at| at % side * side + at / side),
            TrafficPattern::Shuffle if !count.is_multiple_of(2) => {
                return unfit("an even number of endpoints");
            }
            TrafficPattern::Shuffle => permutation(fabric, |at| 2 * at % count + 2 * at / count),
            TrafficPattern::BitReversal if !count.is_power_of_two() => {
                return unfit("a number of endpoints that is a power of two");
            }
            TrafficPattern::BitReversal => {
                permutation(fabric, |at| at.reverse_bits().unbounded_shr(usize::BITS - bits))
            }
            TrafficPattern::Neighbours => to_neighbours(fabric)?,
        };
        flows.sort_by_key(|flow| flow.to);
        Ok(Self { pattern, flows: Some(flows) })
    }

    /// The flows, sorted by destination. Uniform traffic has no such list.
    pub(crate) fn flows(&self) -> Option<&[Flow]> {
        self.flows.as_deref()
    }

    /// The endpoints that send to `destination`. In uniform traffic that is every endpoint, routed
    /// or not.
    pub(crate) fn senders_to(&self, fabric: &Fabric, destination: Device) -> Vec<Device> {
        let Some(flows) = self.flows() else { return fabric.endpoints().collect() };
        let rest = &flows[flows.partition_point(|flow| flow.to < destination)..];
        rest.iter().take_while(|flow| flow.to == destination).map(|flow| flow.from).collect()
    }
}

/// The load of a flow with a rate is that rate in Gbit/s.
fn with_rate_as_load(flow: &Flow) -> Flow {
    Flow { load: flow.rate.map_or(flow.load, |rate| rate.bits_per_second() as f64 / 1e9), ..*flow }
}

fn needs(pattern: TrafficPattern, need: &str, found: &str) -> Error {
    let message =
        format!("{} traffic needs {need}, and this fabric has {found}", pattern.adjective());
    Diagnostic::error("bad-traffic", message)
        .help("choose another pattern; `--traffic uniform` suits every fabric")
        .into_input_error()
}

/// A flow from each endpoint to its partner. One that is its own partner sends nothing.
fn permutation(fabric: &Fabric, partner: impl Fn(usize) -> usize) -> Vec<Flow> {
    let endpoints: Vec<Device> = fabric.endpoints().collect();
    let flow = |(at, &from)| Flow::weighing(from, endpoints[partner(at)], 1.0);
    endpoints.iter().enumerate().map(flow).filter(|flow| flow.from != flow.to).collect()
}

/// Each endpoint shares a load of 1 among its neighbours. On a lone switch, all are neighbours.
fn to_neighbours(fabric: &Fabric) -> Result<Vec<Flow>> {
    const MOST_FLOWS: usize = 1 << 24;
    let graph = Graph::new(fabric);
    let (terminals, residents) = (graph.terminals(), graph.residents(fabric));
    let mut flows = Vec::new();
    for &home in &terminals {
        let hops = graph.packet_hops(home);
        let distances = terminals.iter().map(|&node| hops[node]);
        let least = distances.filter(|hops| (1..UNREACHED).contains(hops)).min().unwrap_or(0);
        let nearest = terminals.iter().filter(|&&node| hops[node] == least);
        let neighbours: Vec<Device> = nearest.flat_map(|&node| &residents[node]).copied().collect();
        for &from in &residents[home] {
            let others = neighbours.iter().filter(|&&to| to != from);
            let load = 1.0 / others.clone().count() as f64;
            flows.extend(others.map(|&to| Flow::weighing(from, to, load)));
        }
        if flows.len() > MOST_FLOWS {
            return Err(needs(
                TrafficPattern::Neighbours,
                &format!("at most {MOST_FLOWS} pairs"),
                "more",
            ));
        }
    }
    Ok(flows)
}
