//! The result of a simulation, as the library's callers and `--json` see it.

use serde::Serialize;

use super::histogram::Histogram;
use super::measure::Measures;
use super::model::{Model, PICOSECONDS_PER_NANOSECOND, Time};
use crate::error::Diagnostic;
use crate::fabric::Fabric;

const FORMAT: u32 = 1;

/// The figures of one run. `Display` prints them for people, and they serialise as the object of
/// `simulate --json`. Rates are taken after the warm-up, while packets are still being created.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    format: u32,
    /// One packet's time on the first sender's link.
    pub packet_ns: f64,
    /// The bytes that that link sends for it, with the header and the control symbols.
    pub packet_bytes: u16,
    /// The data packets that were created.
    pub created: u64,
    /// Those that have arrived. A multicast packet counts once.
    pub delivered: u64,
    /// The unicast packets that overtook another of their flow.
    pub out_of_order: u64,
    /// The share of its link's time that a sender was asked to fill, in the mean over the senders.
    pub offered: f64,
    /// The share that has arrived, in the same mean.
    pub accepted: f64,
    /// From the creation of a write, read or PDU to its last byte. None if none was measured.
    pub latency_ns: Option<Latency>,
    /// Whether packets were left that can never move.
    pub deadlocked: bool,
    /// The switch inputs (`NAME:PORT`) whose full buffers each wait for the next.
    pub deadlock_cycle: Vec<String>,
    /// The flows whose latency budget was missed, or that had no unit to measure.
    pub missed_budgets: usize,
    /// What flow control has done.
    pub flow_control: FlowControlCounts,
    /// By sender.
    pub flows: Vec<SimulatedFlow>,
    /// The channels that carried something, the busiest first.
    pub channels: Vec<SimulatedChannel>,
    /// The runs of a sweep, by rising load. The last is this run.
    pub sweep: Vec<SweepPoint>,
    /// What was assumed or left out.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

/// Latencies in nanoseconds. The percentiles of a flow are within 2%, and those of a run within 0.1%.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The shortest.
    pub min: f64,
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// What 99 of 100 stay within.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

/// The XOFF and XON packets of a whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FlowControlCounts {
    /// Sent by the switches to stop a flow.
    pub xoff_sent: u64,
    /// Sent to restart one.
    pub xon_sent: u64,
    /// Of either kind: dropped at a full input, or lost on purpose.
    pub lost: u64,
    /// How often a sender restarted a flow without an XON.
    pub timeouts: u64,
}

/// The figures of one flow, or of one sender to a multicast group.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SimulatedFlow {
    /// The endpoint that the data comes from.
    pub from: String,
    /// The endpoint that it goes to, or the ID of a group.
    pub to: String,
    /// `write`, `read` or `stream`.
    pub kind: &'static str,
    /// From 0 to 3.
    pub priority: u8,
    /// The data packets that were created.
    pub created: u64,
    /// Those that have arrived.
    pub delivered: u64,
    /// The share of the sender's link time that it was asked to fill.
    pub offered: f64,
    /// The share that has arrived.
    pub accepted: f64,
    /// The payload that has arrived.
    pub bits_per_second: f64,
    /// For a write, a read or a whole PDU. None if none was measured.
    pub latency_ns: Option<Latency>,
    /// Its latency budget, if it has one.
    pub budget_ns: Option<u32>,
    /// The writes, reads or PDUs that took longer.
    pub late: u64,
}

/// The figures of one channel, and of the buffer at its far end.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SimulatedChannel {
    /// The port that it leaves from, as `NAME:PORT`.
    pub from: String,
    /// The port that it arrives at.
    pub to: String,
    /// The share of the time for which it was sending.
    pub busy: f64,
    /// The mean number of packets in the buffer.
    pub mean_buffered: f64,
    /// The most packets that the buffer has held.
    pub most_buffered: u32,
}

/// One run of a sweep.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SweepPoint {
    /// The load that was offered, as in [`Simulation::offered`].
    pub offered: f64,
    /// The load that has arrived, as in [`Simulation::accepted`].
    pub accepted: f64,
    /// The latencies of the run, if any was measured.
    pub latency_ns: Option<Latency>,
    /// Whether the run has deadlocked.
    pub deadlocked: bool,
}

impl SimulatedFlow {
    /// Whether it has a budget, and either missed it or had nothing measured.
    pub fn misses_budget(&self) -> bool {
        self.budget_ns.is_some() && (self.late > 0 || self.latency_ns.is_none())
    }
}

impl Simulation {
    /// Whether no run has deadlocked, and every latency budget is met.
    pub fn is_sound(&self) -> bool {
        !self.deadlocked && self.missed_budgets == 0 && self.sweep.iter().all(|it| !it.deadlocked)
    }

    pub(super) fn point(&self) -> SweepPoint {
        let Self { offered, accepted, latency_ns, deadlocked, .. } = *self;
        SweepPoint { offered, accepted, latency_ns, deadlocked }
    }

    pub(super) fn new(fabric: &Fabric, model: &Model, scale: f64, measures: &Measures) -> Self {
        let window = (measures.window[1] - measures.window[0]).max(1) as f64;
        let flows =
            Vec::from_iter(model.flows.iter().zip(&measures.flows).map(|(flow, counts)| {
                let units =
                    counts.copies_in_window as f64 / f64::from(flow.receivers * flow.segments);
                SimulatedFlow {
                    from: fabric.name(flow.from).to_owned(),
                    to: flow.to.name(fabric),
                    kind: flow.service.kind.name(),
                    priority: flow.service.priority,
                    created: counts.created,
                    delivered: counts.copies / u64::from(flow.receivers),
                    offered: flow.frequency * scale * flow.unit_time,
                    accepted: units * flow.unit_time / window,
                    bits_per_second: units * f64::from(flow.unit_bytes) * 8e12 / window,
                    latency_ns: Latency::of(&counts.latencies),
                    budget_ns: flow.service.budget_ns,
                    late: counts.late,
                }
            }));
        let used = fabric
            .channels()
            .zip(&measures.channels)
            .filter(|it| it.1.busy > 0 || it.1.most_held > 0);
        let mut channels = Vec::from_iter(used.map(|(channel, counts)| SimulatedChannel {
            from: fabric.channel_name(channel),
            to: fabric.channel_name(channel.reverse()),
            busy: (counts.busy as f64 / window).min(1.0),
            mean_buffered: counts.held as f64 / window,
            most_buffered: counts.most_held,
        }));
        channels.sort_by(|one, other| other.busy.total_cmp(&one.busy));
        let senders = model.flows.chunk_by(|one, other| one.from == other.from).count() as f64;
        let first = &model.flows[0];
        let (wire, size) =
            (model.wires[model.hops[first.data_hop as usize].channel as usize], first.size_of(0));
        let delivered = flows.iter().map(|flow| flow.delivered).sum();
        Self {
            format: FORMAT,
            packet_ns: nanoseconds(wire.time_for(size)),
            packet_bytes: wire.bytes_of(size),
            created: measures.created,
            delivered,
            out_of_order: measures.out_of_order,
            offered: flows.iter().map(|flow| flow.offered).sum::<f64>() / senders,
            accepted: flows.iter().map(|flow| flow.accepted).sum::<f64>() / senders,
            latency_ns: Latency::of(&measures.latencies),
            deadlocked: !measures.deadlock.is_empty() || delivered < measures.created,
            deadlock_cycle: measures
                .deadlock
                .iter()
                .map(|it| fabric.channel_name(it.reverse()))
                .collect(),
            missed_budgets: flows.iter().filter(|flow| flow.misses_budget()).count(),
            flow_control: measures.flow_control,
            flows,
            channels,
            sweep: Vec::new(),
            warnings: model.warnings.clone(),
        }
    }
}

impl Latency {
    fn of(times: &Histogram) -> Option<Self> {
        let [min, mean, p50, p99, max] =
            [times.least, times.mean(), times.percentile(50), times.percentile(99), times.most]
                .map(nanoseconds);
        (times.count > 0).then_some(Self { min, mean, p50, p99, max })
    }
}

fn nanoseconds(time: Time) -> f64 {
    time as f64 / PICOSECONDS_PER_NANOSECOND as f64
}
