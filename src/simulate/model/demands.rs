//! Who sends how much to whom.

use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{self, DataRate, Device, Fabric, Service};
use crate::scheme::Admissible;
use crate::simulate::SimulateOptions;
use crate::text::counted;
use crate::traffic::{Receiver, Traffic, TrafficPattern, has_rates};

/// The limit on flows. Each has its own queue and figures, so this bounds the memory.
const MOST_FLOWS: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    pub from: Device,
    pub to: Receiver,
    pub payload_bytes: u16,
    pub service: Service,
    /// With a load, its weight among its sender's flows. Otherwise its payload in bit/s.
    pub amount: f64,
}

impl Demand {
    fn of(flow: &fabric::Flow, amount: f64) -> Self {
        let fabric::Flow { from, to, payload_bytes, service, .. } = *flow;
        Self { from, to: Receiver::Endpoint(to), payload_bytes, service, amount }
    }
}

/// The traffic to simulate, sorted by sender. It is never empty.
pub(super) fn list(
    scheme: &Admissible<'_>,
    options: &SimulateOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Demand>> {
    let mut demands = match (options.load, options.traffic) {
        (Some(_), _) => of_pattern(scheme, options)?,
        (None, None | Some(TrafficPattern::Flows)) if has_rates(scheme.fabric()) => {
            warnings.extend(silent_flows(scheme.fabric()));
            at_their_rates(scheme)
        }
        (None, _) => {
            return Err(Error::usage(
                "nothing says how much traffic to simulate",
                "add `--load 0.5`, or simulate flows that have a `rate` in the fabric file",
            ));
        }
    };
    require_few_enough(demands.len())?;
    if demands.is_empty() {
        return Err(Diagnostic::error("bad-traffic", "no endpoint has anything to send")
            .help("choose another pattern, or give routes for some pairs")
            .into_input_error());
    }
    demands.sort_by_key(|demand| demand.from);
    Ok(demands)
}

fn of_pattern(scheme: &Admissible<'_>, options: &SimulateOptions) -> Result<Vec<Demand>> {
    let fabric = scheme.fabric();
    let traffic = Traffic::new(fabric, options.traffic)?;
    let mut demands: Vec<Demand> = match traffic.flows() {
        Some(flows) => flows.iter().map(|flow| Demand::of(flow, flow.load)).collect(),
        None => {
            require_few_enough(fabric.endpoint_count() * (fabric.endpoint_count() - 1))?;
            let pairs =
                fabric.endpoints().flat_map(|to| fabric.endpoints().map(move |from| (from, to)));
            let routed = pairs.filter(|&(from, to)| scheme.routes().has_route(fabric, from, to));
            routed
                .map(|(from, to)| Demand::of(&fabric::Flow::weighing(from, to, 1.0), 1.0))
                .collect()
        }
    };
    if traffic.pattern != TrafficPattern::Flows {
        demands.iter_mut().for_each(|demand| demand.payload_bytes = options.payload_bytes);
    }
    Ok(demands)
}

fn at_their_rates(scheme: &Admissible<'_>) -> Vec<Demand> {
    let fabric = scheme.fabric();
    let bits = |rate: DataRate| rate.bits_per_second() as f64;
    let flows = fabric.flows.iter().filter_map(|flow| Some(Demand::of(flow, bits(flow.rate?))));
    let trees = scheme.routes().trees.iter().filter(|tree| !tree.channels.is_empty());
    let groups = trees.filter_map(|tree| {
        let group = &fabric.groups[tree.group];
        Some(Demand {
            from: tree.sender,
            to: Receiver::Group(tree.group),
            payload_bytes: group.payload_bytes,
            service: Service::default(),
            amount: bits(group.rate?),
        })
    });
    flows.chain(groups).collect()
}

fn silent_flows(fabric: &Fabric) -> Option<Diagnostic> {
    let count = fabric.flows.iter().filter(|flow| flow.rate.is_none()).count();
    let cause = format!("the simulation leaves out {} without a `rate`", counted(count, "flow"));
    let remedy = "this is no fault if they carry little; otherwise give each a rate, or use --load";
    (count > 0).then(|| Diagnostic::warning("no-rate", cause).help(remedy))
}

fn require_few_enough(count: usize) -> Result<()> {
    if count <= MOST_FLOWS {
        return Ok(());
    }
    Err(Diagnostic::error(
        "limit",
        format!("the traffic has {count} flows; the limit is {MOST_FLOWS}"),
    )
    .help("choose a pattern with fewer pairs, such as `--traffic shuffle`")
    .into_input_error())
}
