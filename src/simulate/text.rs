//! A simulation in words and tables.

use std::fmt;

use super::{Latency, SimulatedFlow, Simulation};
use crate::design::table::{self, Table, decimal};
use crate::text::counted;
use crate::traffic::in_bits_per_second;

const FLOWS_SHOWN: usize = 40;
const CHANNELS_SHOWN: usize = 8;

impl fmt::Display for Simulation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write_with_summary(out, &self.summary(), &self.tables())
    }
}

impl Simulation {
    /// The verdicts and the main figures, a sentence each.
    pub(super) fn summary(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if self.deadlocked {
            sentences.push(format!(
                "The fabric has deadlocked. The buffers at these inputs are full, and each waits for the next: {}.",
                self.deadlock_cycle.join(" -> ")
            ));
        } else if let Some(point) = self.sweep.iter().find(|point| point.deadlocked) {
            sentences.push(format!("The fabric has deadlocked at a load of {:.3}.", point.offered));
        }
        if self.missed_budgets > 0 {
            sentences.push(format!(
                "The latency budget is not met for {}.",
                counted(self.missed_budgets, "flow")
            ));
        } else if !self.deadlocked && self.flows.iter().any(|flow| flow.budget_ns.is_some()) {
            sentences.push("Every latency budget is met.".to_owned());
        }
        sentences.push(format!(
            "The fabric has delivered {} of {}. A packet takes {} ns on a link, for {} bytes with its header and control symbols.",
            self.delivered, counted(self.created, "packet"), decimal(self.packet_ns), self.packet_bytes
        ));
        sentences.push(format!(
            "On average, a sender offers {:.3} of its link's time, and the fabric accepts {:.3}.",
            self.offered, self.accepted
        ));
        if let Some(Latency { mean, p50, p99, max, .. }) = self.latency_ns {
            sentences.push(format!(
                "The mean latency is {mean:.0} ns; the median is {p50:.0} ns, 99% stay within {p99:.0} ns, and the worst is {max:.0} ns."
            ));
        }
        let control = self.flow_control;
        if control.xoff_sent > 0 {
            sentences.push(format!(
                "The switches sent {} XOFF and {} XON packets, and the fabric lost {} of them. A timeout restarted a flow {}.",
                control.xoff_sent, control.xon_sent, control.lost, counted(control.timeouts, "time")
            ));
        }
        sentences
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        table::without_empty(vec![
            self.sweep_table(),
            self.flow_table(),
            self.link_table(),
            self.buffer_table(),
        ])
    }

    fn sweep_table(&self) -> Table {
        let mut table = Table::new(
            "Latency against load",
            &["offered", "accepted", "mean (ns)", "99% (ns)", "remark"],
        );
        for point in &self.sweep {
            let [mean, _, p99, _] = latencies(point.latency_ns);
            let remark = if point.deadlocked { "deadlock" } else { "" };
            table.row([
                &format!("{:.3}", point.offered),
                &format!("{:.3}", point.accepted),
                &mean,
                &p99,
                &remark,
            ]);
        }
        table
    }

    /// Of many flows, those that miss their budgets come first, and then the slowest.
    fn flow_table(&self) -> Table {
        let mut flows: Vec<&SimulatedFlow> = self.flows.iter().collect();
        let mut title = "Flows".to_owned();
        if flows.len() > FLOWS_SHOWN {
            title =
                format!("The {FLOWS_SHOWN} slowest of {} flows (--json lists all)", flows.len());
            let slowness = |it: &SimulatedFlow| {
                (it.misses_budget(), it.latency_ns.map(|times| times.p99.to_bits()))
            };
            flows.sort_by_key(|flow| std::cmp::Reverse(slowness(flow)));
            flows.truncate(FLOWS_SHOWN);
        }
        let heading = &[
            "flow",
            "kind",
            "offered",
            "accepted",
            "payload",
            "mean (ns)",
            "median",
            "99%",
            "worst",
            "budget (ns)",
        ];
        let mut table = Table::new(title, heading);
        for flow in flows {
            let [mean, p50, p99, max] = latencies(flow.latency_ns);
            let budget = match (flow.budget_ns, flow.latency_ns, flow.late) {
                (None, ..) => String::new(),
                (Some(budget), None, _) => format!("{budget}: nothing was measured"),
                (Some(budget), _, 0) => format!("{budget}: met"),
                (Some(budget), _, late) => format!("{budget}: missed {}", counted(late, "time")),
            };
            table.row([
                &format!("{} -> {}", flow.from, flow.to),
                &flow.kind,
                &format!("{:.3}", flow.offered),
                &format!("{:.3}", flow.accepted),
                &in_bits_per_second(flow.bits_per_second),
                &mean,
                &p50,
                &p99,
                &max,
                &budget,
            ]);
        }
        table
    }

    fn link_table(&self) -> Table {
        let mut table = Table::new("The busiest links", &["from", "to", "busy"]);
        for channel in self.channels.iter().take(CHANNELS_SHOWN) {
            table.row([&channel.from, &channel.to, &format!("{:.0}%", 100.0 * channel.busy)]);
        }
        table
    }

    fn buffer_table(&self) -> Table {
        let mut channels = Vec::from_iter(self.channels.iter().filter(|it| it.most_buffered > 0));
        channels.sort_by(|one, other| other.mean_buffered.total_cmp(&one.mean_buffered));
        let mut table =
            Table::new("The fullest buffers", &["input", "mean packets", "most packets"]);
        for channel in channels.into_iter().take(CHANNELS_SHOWN) {
            table.row([
                &channel.to,
                &format!("{:.2}", channel.mean_buffered),
                &channel.most_buffered,
            ]);
        }
        table
    }
}

/// The mean, the median, the 99th percentile and the worst.
fn latencies(latency: Option<Latency>) -> [String; 4] {
    let times = latency.map_or([None; 4], |it| [it.mean, it.p50, it.p99, it.max].map(Some));
    times.map(|time| time.map_or("-".to_owned(), |time| format!("{time:.0}")))
}
