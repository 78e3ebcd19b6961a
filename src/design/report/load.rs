//! What some traffic puts on each channel, and how much of it the fabric can carry.

use serde::Serialize;

use crate::design::table::{Table, decimal};
use crate::fabric::{Channel, Device, Fabric, Flow};
use crate::scheme::Routes;
use crate::text::counted;
use crate::traffic::{Traffic, TrafficPattern};

pub(super) const BUSIEST_SHOWN: usize = 10;

#[derive(Debug, Serialize)]
pub(in crate::design) struct Load {
    pub pattern: TrafficPattern,
    /// Pairs whose traffic is carried.
    pairs: u64,
    unrouted_pairs: u64,
    /// The links without a rate. If there is one, all links are taken to be equally fast.
    links_without_rate: usize,
    /// The traffic at which the first channel is full, if any is carried.
    saturation: Option<Saturation>,
    /// By channel.
    pub channels: Vec<ChannelLoad>,
    /// Channels between switches that carry something, the fullest first.
    #[serde(skip)]
    busiest: Vec<Channel>,
}

/// The traffic scaled until the first channel is full.
#[derive(Debug, Serialize)]
struct Saturation {
    unit: &'static str,
    total: f64,
    per_sender: f64,
    /// What a load of 1 then stands for.
    per_unit_of_load: f64,
    bottleneck: String,
}

#[derive(Debug, Serialize)]
pub(in crate::design) struct ChannelLoad {
    pub from: String,
    pub to: String,
    pub routes: u64,
    pub load: f64,
    /// The share of its rate that it carries at saturation.
    pub utilisation: f64,
}

impl Load {
    /// Puts the traffic on the routes. `route_counts` is the number of routes on each channel.
    pub fn of(fabric: &Fabric, routes: &Routes, traffic: &Traffic, route_counts: &[u64]) -> Self {
        let (loads, pairs, unrouted_pairs) = match traffic.flows() {
            Some(flows) => of_flows(fabric, routes, flows),
            None => of_all_pairs(fabric, routes, route_counts),
        };
        let links_without_rate = fabric.links().filter(|&it| fabric.rate(it).is_none()).count();
        let time_taken = |channel: Channel| {
            let rate = if links_without_rate == 0 { fabric.rate(channel) } else { None };
            loads[channel.index()]
                / rate.map_or(1.0, |it| f64::from(it.megabits_per_second()) / 1e3)
        };
        let mut busiest = Vec::from_iter(fabric.channels().filter(|it| loads[it.index()] > 0.0));
        busiest.sort_by(|&a, &b| time_taken(b).total_cmp(&time_taken(a)));
        let longest_time = busiest.first().map_or(1.0, |&channel| time_taken(channel));
        let sent = (fabric.endpoints()).map(|it| match fabric.is_forwarder(it) {
            true => own_load(fabric, routes, traffic, it),
            false => fabric.outputs(it).map(|channel| loads[channel.index()]).sum::<f64>(),
        });
        let total = sent.clone().sum::<f64>() / longest_time;
        let saturation = busiest.first().map(|&bottleneck| Saturation {
            unit: if links_without_rate == 0 { "Gbit/s" } else { "link rates" },
            total,
            per_sender: total / sent.filter(|&load| load > 0.0).count() as f64,
            per_unit_of_load: 1.0 / longest_time,
            bottleneck: fabric.channel_name(bottleneck),
        });
        let channel_load = |channel: Channel| ChannelLoad {
            from: fabric.channel_name(channel),
            to: fabric.channel_name(channel.reverse()),
            routes: route_counts[channel.index()],
            load: loads[channel.index()],
            utilisation: time_taken(channel) / longest_time,
        };
        let channels = fabric.channels().map(channel_load).collect();
        busiest.retain(|&channel| fabric.joins_switches(channel));
        let pattern = traffic.pattern;
        Self { pattern, pairs, unrouted_pairs, links_without_rate, saturation, channels, busiest }
    }

    /// All that is carried when the first channel is full.
    pub fn throughput(&self) -> Option<f64> {
        self.saturation.as_ref().map(|it| it.total)
    }

    pub(super) fn tables(&self) -> [Table; 2] {
        let mut summary = Table::new(format!("Under {} traffic", self.pattern.adjective()), &[]);
        summary.fact("pairs", self.pairs);
        if self.unrouted_pairs > 0 {
            summary.fact(
                "left out",
                format!("{} with no route", counted(self.unrouted_pairs, "pair")),
            );
        }
        if let Some(Saturation { unit, total, bottleneck, .. }) = &self.saturation {
            let total = decimal(*total);
            let unit =
                if self.links_without_rate > 0 { "times the rate of one link" } else { unit };
            summary.fact(
                "saturation",
                format!("{total} {unit} in all, when the first channel is full"),
            );
            summary.fact("first to fill", bottleneck);
        }
        if self.links_without_rate > 0 {
            let links = counted(self.links_without_rate, "link");
            let text = format!(
                "not given for {links}, so all links count as equal and latency is left out"
            );
            summary.fact("link rates", text);
        }
        let heading = &["from", "to", "routes", "load", "use at saturation"];
        let mut busiest = Table::new("Busiest channels between switches", heading);
        for channel in self.busiest.iter().take(BUSIEST_SHOWN) {
            let ChannelLoad { from, to, routes, load, utilisation } =
                &self.channels[channel.index()];
            busiest.row([
                from,
                to,
                routes,
                &decimal(*load),
                &format!("{:.0}%", 100.0 * utilisation),
            ]);
        }
        [summary, busiest]
    }
}

/// The loads by channel, the pairs carried, and those without a route.
fn of_flows(fabric: &Fabric, routes: &Routes, flows: &[Flow]) -> (Vec<f64>, u64, u64) {
    let mut loads = vec![0.0; fabric.channel_count()];
    let mut carried = 0;
    for &Flow { from, to, load, .. } in flows {
        let funnel = routes.to(fabric, to);
        carried += u64::from(funnel.first(fabric, from).is_some());
        funnel.path(fabric, from).for_each(|channel| loads[channel.index()] += load);
    }
    (loads, carried, flows.len() as u64 - carried)
}

/// What an endpoint sends itself. The load on its links also holds what it forwards.
fn own_load(fabric: &Fabric, routes: &Routes, traffic: &Traffic, source: Device) -> f64 {
    let is_routed = |to: Device| routes.has_route(fabric, source, to);
    match traffic.flows() {
        Some(flows) => {
            flows.iter().filter(|it| it.from == source && is_routed(it.to)).map(|it| it.load).sum()
        }
        None => fabric.endpoints().filter(|&to| is_routed(to)).count() as f64,
    }
}

fn of_all_pairs(fabric: &Fabric, routes: &Routes, route_counts: &[u64]) -> (Vec<f64>, u64, u64) {
    let (carried, endpoints) =
        (routed_pairs(fabric, routes, route_counts), fabric.endpoint_count() as u64);
    let loads = route_counts.iter().map(|&count| count as f64).collect();
    (loads, carried, endpoints * (endpoints - 1) - carried)
}

/// How many pairs have a route. `route_counts` is by channel, and gives the answer at once for an
/// endpoint whose links carry only its own routes.
pub(in crate::design) fn routed_pairs(
    fabric: &Fabric,
    routes: &Routes,
    route_counts: &[u64],
) -> u64 {
    let routes_from = |source: Device| match fabric.is_forwarder(source) {
        true => routes.funnels.iter().filter_map(|it| it.first(fabric, source)).count() as u64,
        false => fabric.outputs(source).map(|channel| route_counts[channel.index()]).sum(),
    };
    fabric.endpoints().map(routes_from).sum()
}
