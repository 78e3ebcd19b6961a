//! How long a packet takes through an otherwise empty fabric.

use serde::Serialize;

use super::along::Sums;
use crate::design::table::Table;
use crate::fabric::{Channel, Device, Fabric};
use crate::graph::Tally;
use crate::scheme::Routes;
use crate::threads::in_shares;
use crate::traffic::{LinkTimes, Timing, Traffic, Transit};

/// The times of one packet, over the pairs that have traffic and a route.
#[derive(Debug, Serialize)]
pub(super) struct Latency {
    #[serde(flatten)]
    timing: Timing,
    end_to_end: Times,
    /// The times without the endpoints' own links, as textbooks count.
    between_switches: Times,
}

#[derive(Debug, Serialize)]
struct Times {
    store_and_forward: Spread,
    cut_through: Spread,
}

#[derive(Debug, Serialize)]
struct Spread {
    mean_ns: u64,
    max_ns: u64,
}

impl Latency {
    /// The latencies, if every link has a rate.
    pub fn of(fabric: &Fabric, routes: &Routes, traffic: &Traffic, timing: Timing) -> Option<Self> {
        let links = LinkTimes::of(fabric)?;
        let times = |counts: &(dyn Fn(Channel) -> bool + Sync)| {
            let add =
                |channel, rest| if counts(channel) { links.prepend(channel, rest) } else { rest };
            Times::of(fabric, routes, traffic, timing, add)
        };
        let between_switches = times(&|channel| fabric.joins_switches(channel));
        Some(Self { timing, end_to_end: times(&|_| true), between_switches })
    }

    pub fn worst_store_and_forward_ns(&self) -> u64 {
        self.end_to_end.store_and_forward.max_ns
    }

    pub fn worst_cut_through_ns(&self) -> u64 {
        self.end_to_end.cut_through.max_ns
    }

    pub fn table(&self) -> Table {
        let Timing { packet_bytes, switch_delay_ns } = self.timing;
        let title = format!(
            "Unloaded latency of {packet_bytes} bytes, with {switch_delay_ns} ns in each switch"
        );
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
        add: impl Fn(Channel, Transit) -> Transit + Sync,
    ) -> Self {
        let measure = |destinations: &[Device]| {
            let mut tallies = [Tally::default(); 2];
            let mut transits = Sums::new(fabric, &add);
            for &destination in destinations {
                let funnel = routes.to(fabric, destination);
                transits.forget();
                let senders = traffic.senders_to(fabric, destination);
                for first in senders.into_iter().filter_map(|it| funnel.first(fabric, it)) {
                    let transit = transits.from(funnel, first);
                    let times =
                        [transit.store_and_forward_ns(timing), transit.cut_through_ns(timing)];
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
