//! What is counted while the engine runs.

use super::histogram::Histogram;
use super::model::{Flow, Model, PICOSECONDS_PER_NANOSECOND, Time};
use super::outcome::FlowControlCounts;
use crate::fabric::Channel;

#[derive(Clone, Debug)]
pub(super) struct FlowMeasures {
    pub created: u64,
    /// A multicast packet counts once for each receiver.
    pub copies: u64,
    pub copies_in_window: u64,
    pub latencies: Histogram,
    /// The units that took longer than the flow's budget.
    pub late: u64,
}

/// Times within the window.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ChannelMeasures {
    pub busy: Time,
    /// Summed over the packets in the buffer at its far end.
    pub held: Time,
    pub most_held: u32,
}

pub(super) struct Measures {
    packets_wanted: u64,
    pub created: u64,
    /// From the end of the warm-up to the last creation. An end that has not come is `Time::MAX`.
    pub window: [Time; 2],
    pub flows: Vec<FlowMeasures>,
    pub channels: Vec<ChannelMeasures>,
    pub latencies: Histogram,
    /// The unicast packets that arrived in another order than they left in.
    pub out_of_order: u64,
    pub flow_control: FlowControlCounts,
    pub deadlock: Vec<Channel>,
}

impl Measures {
    pub fn new(model: &Model, packets_wanted: u64) -> Self {
        let flow = FlowMeasures {
            created: 0,
            copies: 0,
            copies_in_window: 0,
            latencies: Histogram::new(5),
            late: 0,
        };
        Self {
            packets_wanted,
            created: 0,
            window: [Time::MAX; 2],
            flows: vec![flow; model.flows.len()],
            channels: vec![ChannelMeasures::default(); model.wires.len()],
            latencies: Histogram::new(9),
            out_of_order: 0,
            flow_control: FlowControlCounts::default(),
            deadlock: Vec::new(),
        }
    }

    pub fn wants_more_packets(&self) -> bool {
        self.created < self.packets_wanted
    }

    pub fn count_creation(&mut self, flow: usize, packets: u32, now: Time) {
        self.created += u64::from(packets);
        self.flows[flow].created += u64::from(packets);
        if self.created > self.packets_wanted / 10 {
            self.window[0] = self.window[0].min(now);
        }
        if !self.wants_more_packets() {
            self.window[1] = now;
        }
    }

    pub fn count_crossing(&mut self, channel: usize, start: Time, end: Time) {
        self.channels[channel].busy += self.within_window(start, end);
    }

    pub fn count_held(&mut self, channel: usize, packets: u32) {
        self.channels[channel].most_held = self.channels[channel].most_held.max(packets);
    }

    pub fn count_stay(&mut self, channel: usize, start: Time, end: Time) {
        self.channels[channel].held =
            self.channels[channel].held.saturating_add(self.within_window(start, end));
    }

    pub fn count_delivery(&mut self, number: usize, flow: &Flow, sequence: u32, now: Time) {
        let counts = &mut self.flows[number];
        self.out_of_order += u64::from(flow.receivers == 1 && counts.copies != u64::from(sequence));
        counts.copies += 1;
        counts.copies_in_window += u64::from(self.window[0] < now && now <= self.window[1]);
    }

    pub fn count_latency(&mut self, number: usize, flow: &Flow, created: Time, now: Time) {
        if created < self.window[0] {
            return;
        }
        let budget = flow
            .service
            .budget_ns
            .map_or(Time::MAX, |it| Time::from(it) * PICOSECONDS_PER_NANOSECOND);
        self.flows[number].late += u64::from(now - created > budget);
        self.flows[number].latencies.add(now - created);
        self.latencies.add(now - created);
    }

    fn within_window(&self, start: Time, end: Time) -> Time {
        end.min(self.window[1]).saturating_sub(start.max(self.window[0]))
    }
}
