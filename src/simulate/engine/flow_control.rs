//! Stopping and restarting flows with XOFF and XON packets (RapidIO 4.0 Part 9, §2.4).
//!
//! The specification leaves it to a switch when to send them. Here a switch stops the flow of each
//! packet that finds a long queue for its output, and restarts those flows when the queue is short.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::agenda::Event;
use super::links::Departure;
use super::switches::{Stay, at_priority};
use super::{Engine, Packet, Role};
use crate::fabric::{Channel, FlowKind};
use crate::simulate::SimulateOptions;
use crate::simulate::model::{Model, PICOSECONDS_PER_NANOSECOND, PRIORITIES, Time};

/// The packets of one priority at one input that want one output.
#[derive(Clone, Default)]
struct Backlog {
    length: u32,
    /// The controlled flow list (§2.4.2.2): each flow that it has stopped, and when.
    stopped: Vec<(u32, Time)>,
}

pub(super) struct FlowControl {
    /// By turn and priority.
    backlogs: Vec<Backlog>,
    /// A backlog of this length stops flows, and one of half this length restarts them.
    watermark: u32,
    timeout: Time,
    /// The ways back to the senders, one after another. None ends each.
    ways: Vec<Option<u32>>,
    /// By flow and input: where its way back starts.
    way_starts: FxHashMap<(u32, u32), u32>,
    random: Rng,
}

impl FlowControl {
    pub fn new(model: &Model, options: &SimulateOptions, random: Rng) -> Self {
        let turns = if options.flow_control { model.turns.len() } else { 0 };
        Self {
            backlogs: vec![Backlog::default(); turns * PRIORITIES],
            watermark: (options.buffer_packets / 4).max(3).min(options.buffer_packets),
            timeout: Time::from(options.xoff_timeout_ns) * PICOSECONDS_PER_NANOSECOND,
            ways: Vec::new(),
            way_starts: FxHashMap::default(),
            random,
        }
    }
}

impl Engine<'_> {
    pub(super) fn note_arrival(&mut self, stay: usize) {
        let Stay { packet, hop, input, .. } = self.switches.stays[stay];
        // Responses free resources, so only requests are stopped (§2.4.3).
        let is_response = packet.role == Role::Data
            && self.model.flows[packet.flow as usize].service.kind == FlowKind::Read;
        for next in self.model.hops[hop as usize].following() {
            let backlog = &mut self.control.backlogs
                [at_priority(self.model.hops[next as usize].turn, packet.priority)];
            backlog.length += 1;
            if backlog.length < self.control.watermark || is_response {
                continue;
            }
            // A sender that has timed out is sending again, and needs another XOFF.
            backlog.stopped.retain(|&(flow, since)| {
                flow != packet.flow || self.now < since + self.control.timeout
            });
            if backlog.stopped.iter().all(|it| it.0 != packet.flow) {
                backlog.stopped.push((packet.flow, self.now));
                self.measures.flow_control.xoff_sent += 1;
                self.send_control(Role::Xoff, packet.flow, input);
            }
        }
    }

    pub(super) fn note_departure(&mut self, hop: u32, priority: u8) {
        let turn = self.model.hops[hop as usize].turn;
        let backlog = &mut self.control.backlogs[at_priority(turn, priority)];
        backlog.length -= 1;
        if backlog.length > self.control.watermark / 2 {
            return;
        }
        for (flow, _) in std::mem::take(&mut backlog.stopped) {
            self.measures.flow_control.xon_sent += 1;
            if self.control.random.f64() < self.options.xon_loss {
                self.measures.flow_control.lost += 1;
            } else {
                self.send_control(Role::Xon, flow, self.model.turns[turn as usize][0]);
            }
        }
    }

    fn send_control(&mut self, role: Role, flow: u32, input: u32) {
        let (size, priority) = (self.model.control_size, PRIORITIES as u8 - 1);
        let packet = Packet { created: self.now, flow, sequence: 0, size, priority, role };
        let hop = self.way_back(flow, input);
        self.queue_control(Departure { packet, hop, stay: None });
    }

    pub(super) fn pass_control_on(&mut self, stay: usize) {
        let Stay { packet, hop, .. } = self.switches.stays[stay];
        self.queue_control(Departure { packet, hop: hop + 1, stay: Some(stay as u32) });
    }

    fn queue_control(&mut self, departure: Departure) {
        if let Some(channel) = self.control.ways[departure.hop as usize] {
            self.outputs[channel as usize].add_control(departure);
            self.serve(channel as usize);
        }
    }

    /// Whether the far end passes it on. A switch that has no room drops it (§2.4.6).
    pub(super) fn control_goes_on(&mut self, channel: usize, hop: u32) -> bool {
        let (has_further, has_room) =
            (self.control.ways[hop as usize + 1].is_some(), self.outputs[channel].room > 0);
        self.measures.flow_control.lost += u64::from(has_further && !has_room);
        has_further && has_room
    }

    /// Lets an XOFF or XON that has reached the sender count up or down there (§2.4.2.3).
    pub(super) fn finish_control_hop(&mut self, packet: Packet, hop: u32) {
        if self.control.ways[hop as usize + 1].is_some() {
            return;
        }
        let flow = &self.model.flows[packet.flow as usize];
        let (index, priority) = (flow.pair as usize, usize::from(flow.service.priority));
        let pair = &mut self.senders.pairs[index];
        if packet.role == Role::Xoff {
            pair.stops[priority] = pair.stops[priority].saturating_add(1);
            pair.stopped_until[priority] = self.now + self.control.timeout;
            self.agenda.add(pair.stopped_until[priority], Event::Timeout(index));
        } else {
            pair.stops[priority] = pair.stops[priority].saturating_sub(1);
            self.unpark(index);
        }
    }

    /// Restarts the flows of a pair whose XON has not come in time (§2.4.2.1).
    pub(super) fn restart_orphans(&mut self, index: usize) {
        let pair = &mut self.senders.pairs[index];
        for (stops, &until) in pair.stops.iter_mut().zip(&pair.stopped_until) {
            if *stops > 0 && until <= self.now {
                *stops = 0;
                self.measures.flow_control.timeouts += 1;
            }
        }
        self.unpark(index);
    }

    /// Where in `ways` the way of an XOFF or XON from that input starts. It goes back along the
    /// path that the flow has taken, which §2.4.1 allows.
    fn way_back(&mut self, flow: u32, input: u32) -> u32 {
        let (hops, ways) = (&self.model.hops, &mut self.control.ways);
        *self.control.way_starts.entry((flow, input)).or_insert_with(|| {
            // Each hop that has been reached, with the place of the one before it.
            let mut reached = vec![(self.model.flows[flow as usize].first_hop, None)];
            let mut place = 0;
            while hops[reached[place].0 as usize].channel != input {
                reached.extend(
                    hops[reached[place].0 as usize].following().map(|hop| (hop, Some(place))),
                );
                place += 1;
            }
            let start = ways.len() as u32;
            let back = std::iter::successors(Some(place), |&place| reached[place].1);
            ways.extend(
                back.map(|place| {
                    Some(Channel(hops[reached[place].0 as usize].channel).reverse().0)
                }),
            );
            ways.push(None);
            start
        })
    }
}
