//! The endpoints as senders: creating units, and choosing which queue sends next.

use std::collections::VecDeque;

use fastrand::Rng;

use super::agenda::Event;
use super::arrivals::Arrivals;
use super::links::{Claimant, Departure};
use super::switches::at_priority;
use super::{Engine, Packet, Role};
use crate::fabric::FlowKind;
use crate::simulate::model::{Model, PRIORITIES, Time};

/// A read has one of 256 transaction IDs until its response is in (RapidIO 4.1 Part 1, §4.1.5).
const MOST_OPEN_READS: u32 = 256;

struct QueueState {
    /// The next unit to be created.
    coming: Arrivals,
    /// The unit at the head of the queue.
    leaving: Arrivals,
    /// In a queue of responses, in place of the arrivals: each one's flow, and when its read began.
    responses: VecDeque<(u32, Time)>,
    length: u64,
    /// The segments of the unit at the head that have left.
    segments_sent: u32,
}

#[derive(Clone, Default)]
struct ClassState {
    /// The queues that have a unit and are not parked. They take turns.
    ready: VecDeque<usize>,
    /// The link time that it has had, over its weight. The class with the least goes next.
    served: u64,
}

/// What a sender knows of one destination.
#[derive(Clone, Default)]
pub(super) struct Pair {
    /// By priority: the XOFFs that no XON has answered (RapidIO 4.0 Part 9, §2.4.2.3).
    pub stops: [u32; PRIORITIES],
    /// By priority: when the last of them times out.
    pub stopped_until: [Time; PRIORITIES],
    pub open_reads: u32,
    /// By priority: the queue that is in the middle of a PDU. The receiver has one context to
    /// reassemble in, so no other PDU may start (RapidIO 4.0 Part 10, §3.2.5).
    open_pdus: [Option<u32>; PRIORITIES],
    /// The queues whose first unit waits for one of these.
    parked: Vec<usize>,
}

pub(super) struct Senders {
    queues: Vec<QueueState>,
    classes: Vec<ClassState>,
    pub pairs: Vec<Pair>,
    /// By channel and priority: whether the sender is among the claimants.
    claims: Vec<bool>,
    /// By channel and priority: how far the class that sent last had been served.
    clocks: Vec<u64>,
    /// By flow: the data packets sent.
    sent: Vec<u32>,
}

impl Senders {
    pub fn new(model: &Model, scale: f64, random: &mut Rng) -> Self {
        let queues = model.queues.queues.iter().map(|queue| {
            let coming = Arrivals::new(&queue.flows, scale, random.fork());
            QueueState {
                leaving: coming.clone(),
                coming,
                responses: VecDeque::new(),
                length: 0,
                segments_sent: 0,
            }
        });
        let pair_count = model.flows.iter().map(|flow| flow.pair as usize + 1).max().unwrap_or(0);
        Self {
            queues: queues.collect(),
            classes: vec![ClassState::default(); model.queues.classes.len()],
            pairs: vec![Pair::default(); pair_count],
            claims: vec![false; model.wires.len() * PRIORITIES],
            clocks: vec![0; model.wires.len() * PRIORITIES],
            sent: vec![0; model.flows.len()],
        }
    }
}

impl Engine<'_> {
    pub(super) fn start_creating(&mut self) {
        for (index, queue) in self.model.queues.queues.iter().enumerate() {
            if !queue.flows.is_empty() {
                self.agenda.add(self.senders.queues[index].coming.time, Event::Created(index));
            }
        }
    }

    pub(super) fn create(&mut self, queue: usize) {
        if !self.measures.wants_more_packets() {
            return;
        }
        let coming = &mut self.senders.queues[queue].coming;
        let flow = coming.flow as usize;
        self.measures.count_creation(flow, self.model.flows[flow].segments, self.now);
        coming.advance(&self.model.queues.queues[queue].flows);
        self.agenda.add(coming.time, Event::Created(queue));
        self.lengthen(queue);
    }

    /// Queues the response to a read request that has arrived.
    pub(super) fn respond(&mut self, request: Packet) {
        let queue = self.model.queues.response_queue[request.flow as usize];
        self.senders.queues[queue].responses.push_back((request.flow, request.created));
        self.lengthen(queue);
    }

    /// Lets the parked queues of a pair try again.
    pub(super) fn unpark(&mut self, pair: usize) {
        for queue in std::mem::take(&mut self.senders.pairs[pair].parked) {
            self.make_ready_after_a_pause(queue);
        }
    }

    fn lengthen(&mut self, queue: usize) {
        self.senders.queues[queue].length += 1;
        if self.senders.queues[queue].length == 1 {
            self.make_ready_after_a_pause(queue);
        }
    }

    /// Makes a queue ready that was empty or parked. Its class has saved up no claim on the link in
    /// that time.
    fn make_ready_after_a_pause(&mut self, queue: usize) {
        let index = self.model.queues.queues[queue].class;
        let class = self.model.queues.classes[index];
        let state = &mut self.senders.classes[index];
        if state.ready.is_empty() {
            state.served = state
                .served
                .max(self.senders.clocks[at_priority(class.channel as u32, class.priority)]);
        }
        self.make_ready(queue);
        self.serve(class.channel);
    }

    fn make_ready(&mut self, queue: usize) {
        let index = self.model.queues.queues[queue].class;
        let class = self.model.queues.classes[index];
        self.senders.classes[index].ready.push_back(queue);
        self.claim_for_sender(class.channel, class.priority);
    }

    fn claim_for_sender(&mut self, channel: usize, priority: usize) {
        if !std::mem::replace(&mut self.senders.claims[at_priority(channel as u32, priority)], true)
        {
            self.outputs[channel].claim(priority, Claimant::Sender);
        }
    }

    /// The next packet of that priority, unless every queue that has one must wait.
    pub(super) fn take_from_sender(
        &mut self,
        channel: usize,
        priority: usize,
    ) -> Option<Departure> {
        let place = at_priority(channel as u32, priority);
        self.senders.claims[place] = false;
        loop {
            let class = self.neediest_class(channel, priority)?;
            let queue = self.senders.classes[class].ready.pop_front()?;
            let Some(departure) = self.take_from_queue(queue, priority) else { continue };
            let (state, time) = (
                &mut self.senders.classes[class],
                self.model.wires[channel].time_for(departure.packet.size),
            );
            self.senders.clocks[place] = state.served;
            state.served += time / u64::from(self.model.queues.classes[class].weight);
            if self.senders.queues[queue].length > 0 {
                state.ready.push_back(queue);
            }
            if self.neediest_class(channel, priority).is_some() {
                self.claim_for_sender(channel, priority);
            }
            return Some(departure);
        }
    }

    fn neediest_class(&self, channel: usize, priority: usize) -> Option<usize> {
        let (queues, states) = (&self.model.queues, &self.senders.classes);
        let is_ready =
            |&it: &usize| queues.classes[it].priority == priority && !states[it].ready.is_empty();
        queues.classes_of[channel].clone().filter(is_ready).min_by_key(|&it| states[it].served)
    }

    /// The next packet of a queue. If it must wait, the queue is parked.
    fn take_from_queue(&mut self, index: usize, priority: usize) -> Option<Departure> {
        let queue = &mut self.senders.queues[index];
        let response = queue.responses.pop_front();
        let (number, created) = response.unwrap_or((queue.leaving.flow, queue.leaving.time));
        let (flow, segment) = (&self.model.flows[number as usize], queue.segments_sent);
        let (kind, pair) = (flow.service.kind, &mut self.senders.pairs[flow.pair as usize]);
        // An XOFF stops its own priority and the lower ones (RapidIO 4.0 Part 9, §2.4.5).
        let must_wait = pair.stops[priority..].iter().any(|&count| count > 0)
            || kind == FlowKind::Read && pair.open_reads == MOST_OPEN_READS
            || kind == FlowKind::Stream
                && pair.open_pdus[priority].is_some_and(|it| it as usize != index);
        if response.is_none() && must_wait {
            pair.parked.push(index);
            return None;
        }
        queue.segments_sent = (segment + 1) % flow.segments;
        if queue.segments_sent == 0 {
            queue.length -= 1;
            queue.leaving.advance(&self.model.queues.queues[index].flows);
        }
        let sequence = &mut self.senders.sent[number as usize];
        let (size, role) = (flow.size_of(segment), Role::Data);
        let packet = Packet {
            created,
            flow: number,
            sequence: *sequence,
            size,
            priority: priority as u8,
            role,
        };
        if kind == FlowKind::Read && response.is_none() {
            pair.open_reads += 1;
            let packet = Packet { size: flow.request_size, role: Role::ReadRequest, ..packet };
            return Some(Departure { packet, hop: flow.first_hop, stay: None });
        }
        *sequence += 1;
        if kind == FlowKind::Stream {
            pair.open_pdus[priority] = (queue.segments_sent > 0).then_some(index as u32);
            if queue.segments_sent == 0 {
                // These have waited for their turn, so they keep their claim on the link.
                std::mem::take(&mut pair.parked)
                    .into_iter()
                    .for_each(|parked| self.make_ready(parked));
            }
        }
        Some(Departure { packet, hop: flow.data_hop, stay: None })
    }
}
