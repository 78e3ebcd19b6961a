//! How long a packet takes through an otherwise empty fabric.

use serde::Serialize;

use super::along::Sums;
use crate::design::table::Table;
use crate::fabric::{Channel, Device, Fabric};
use crate::graph::Tally;
use crate::scheme::Routes;
use crate::threads::in_shares;
use crate::traffic::Traffic;

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Timing {
    pub packet_bytes: u16,
    /// What a switch takes to route a header.
    pub switch_delay_ns: u16,
}

/// Over the pairs that have traffic and a route.
#[derive(Serialize)]
pub(super) struct Latency {
    #[serde(flatten)]
    timing: Timing,
    end_to_end: Times,
    /// Without the endpoints' own links, as textbooks count.
    between_switches: Times,
}

#[derive(Serialize)]
struct Times {
    store_and_forward: Spread,
    cut_through: Spread,
}

#[derive(Serialize)]
struct Spread {
    mean_ns: u64,
    max_ns: u64,
}

/// What the time along some channels depends on.
#[derive(Clone, Copy, Default)]
struct Way {
    /// For one byte to cross them all.
    byte_ns: f64,
    /// For one byte to cross the slowest.
    slowest_byte_ns: f64,
    /// The channels that leave a switch.
    switches: u32,
}

impl Latency {
    /// None unless every link has a rate.
    pub fn of(fabric: &Fabric, routes: &Routes, traffic: &Traffic, timing: Timing) -> Option<Self> {
        let byte_ns = |it| Some(8000.0 / f64::from(fabric.rate(it)?.megabits_per_second()));
        let byte_ns: Vec<f64> = fabric.channels().map(byte_ns).collect::<Option<_>>()?;
        let times = |counts: &(dyn Fn(Channel) -> bool + Sync)| {
            let add = |channel: Channel, rest: Way| {
                if !counts(channel) {
                    return rest;
                }
                Way {
                    byte_ns: rest.byte_ns + byte_ns[channel.index()],
                    slowest_byte_ns: rest.slowest_byte_ns.max(byte_ns[channel.index()]),
                    switches: rest.switches
                        + u32::from(fabric.is_switch(fabric.tail(channel).device)),
                }
            };
            Times::of(fabric, routes, traffic, timing, add)
        };
        let between_switches = times(&|channel| fabric.joins_switches(channel));
        Some(Self { timing, end_to_end: times(&|_| true), between_switches })
    }

    pub fn table(&self) -> Table {
        let Timing { packet_bytes, switch_delay_ns } = self.timing;
        let title =
            format!("Unloaded latency of {packet_bytes} bytes, at {switch_delay_ns} ns a switch");
        let mut table = Table::new(title, &["", "store-and-forward", "cut-through"]);
        let show = |it: &Spread| format!("mean {} ns, worst {} ns", it.mean_ns, it.max_ns);
        for (name, times) in
            [("end to end", &self.end_to_end), ("between switches", &self.between_switches)]
        {
            table.row([&name, &show(&times.store_and_forward), &show(&times.cut_through)]);
        }
        table
    }
}

impl Times {
    fn of(
        fabric: &Fabric,
        routes: &Routes,
        traffic: &Traffic,
        timing: Timing,
        add: impl Fn(Channel, Way) -> Way + Sync,
    ) -> Self {
        let measure = |destinations: &[Device]| {
            let mut tallies = [Tally::default(); 2];
            let mut ways = Sums::new(fabric, &add);
            for &destination in destinations {
                let funnel = routes.to(fabric, destination);
                ways.forget();
                let senders = traffic.senders_to(fabric, destination);
                for first in senders.into_iter().filter_map(|it| funnel.first(fabric, it)) {
                    let times = ways.from(funnel, first).nanoseconds(timing);
                    tallies.iter_mut().zip(times).for_each(|(tally, time)| tally.add(time, 1));
                }
            }
            tallies
        };
        let mut total = [Tally::default(); 2];
        for part in in_shares(&Vec::from_iter(fabric.endpoints()), measure) {
            total.iter_mut().zip(part).for_each(|(total, part)| total.merge(part));
        }
        let [store_and_forward, cut_through] =
            total.map(|tally| Spread { mean_ns: tally.mean().round() as u64, max_ns: tally.max });
        Self { store_and_forward, cut_through }
    }
}

impl Way {
    /// Store-and-forward, then cut-through, where the rest follows the first byte at the pace of
    /// the slowest link.
    fn nanoseconds(self, timing: Timing) -> [u64; 2] {
        let bytes = f64::from(timing.packet_bytes);
        let routing = f64::from(self.switches) * f64::from(timing.switch_delay_ns);
        [bytes * self.byte_ns, self.byte_ns + (bytes - 1.0) * self.slowest_byte_ns]
            .map(|sending| (sending + routing + 0.5) as u64)
    }
}
