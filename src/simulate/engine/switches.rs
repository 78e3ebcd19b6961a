//! The buffers and queues at the inputs of the switches.

use std::collections::VecDeque;

use super::links::{Claimant, Departure};
use super::{Engine, Packet};
use crate::simulate::model::{Model, PRIORITIES, Time};

/// A packet's time in the buffer of one input.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub packet: Packet,
    /// The hop that it came by.
    pub hop: u32,
    /// The channel of that hop.
    pub input: u32,
    /// The copies that have not yet left. The buffer is free when none is left.
    copies_left: u16,
    began: Time,
    /// When its last byte is in.
    pub whole_at: Time,
}

pub(super) struct Switches {
    pub stays: Vec<Stay>,
    unused_stays: Vec<u32>,
    /// By turn and priority: the stays that want that output, each with the hop that it will take.
    pub turns: Vec<VecDeque<(u32, u32)>>,
    /// By input and priority, with FIFO queues: the stays, of which only the first may want an output.
    lines: Vec<VecDeque<u32>>,
}

impl Switches {
    pub fn new(model: &Model) -> Self {
        Self {
            stays: Vec::new(),
            unused_stays: Vec::new(),
            turns: vec![VecDeque::new(); model.turns.len() * PRIORITIES],
            lines: vec![VecDeque::new(); model.wires.len() * PRIORITIES],
        }
    }

    pub fn begin_stay(
        &mut self,
        packet: Packet,
        hop: u32,
        input: usize,
        began: Time,
        whole_at: Time,
    ) -> usize {
        let stay = Stay { packet, hop, input: input as u32, copies_left: 1, began, whole_at };
        let Some(unused) = self.unused_stays.pop() else {
            self.stays.push(stay);
            return self.stays.len() - 1;
        };
        self.stays[unused as usize] = stay;
        unused as usize
    }
}

/// Where a turn or a channel has its queue of that priority.
pub(super) fn at_priority(index: u32, priority: impl Into<usize>) -> usize {
    index as usize * PRIORITIES + priority.into()
}

impl Engine<'_> {
    /// Queues a packet whose header the switch has routed.
    pub(super) fn take_in(&mut self, stay: usize) {
        let Stay { packet, input, .. } = self.switches.stays[stay];
        if packet.is_control() {
            return self.pass_control_on(stay);
        }
        if self.options.flow_control {
            self.note_arrival(stay);
        }
        if !self.options.virtual_output_queues {
            let line = &mut self.switches.lines[at_priority(input, packet.priority)];
            line.push_back(stay as u32);
            if line.len() > 1 {
                return;
            }
        }
        self.claim_outputs(stay);
    }

    /// The copies of a multicast packet leave one by one, each as soon as its output is free.
    fn claim_outputs(&mut self, stay: usize) {
        let Stay { packet, hop, .. } = self.switches.stays[stay];
        let (arrival, priority) = (self.model.hops[hop as usize], usize::from(packet.priority));
        self.switches.stays[stay].copies_left = arrival.branches;
        for hop in arrival.following() {
            let next = self.model.hops[hop as usize];
            let channel = next.channel as usize;
            if self.is_clear(channel, priority) {
                self.start_crossing(channel, Departure { packet, hop, stay: Some(stay as u32) });
                continue;
            }
            let queue = &mut self.switches.turns[at_priority(next.turn, priority)];
            queue.push_back((stay as u32, hop));
            if queue.len() == 1 {
                self.outputs[channel].claim(priority, Claimant::Turn(next.turn));
                self.serve(channel);
            }
        }
    }

    pub(super) fn take_from_turn(
        &mut self,
        channel: usize,
        turn: u32,
        priority: usize,
    ) -> Departure {
        let queue = &mut self.switches.turns[at_priority(turn, priority)];
        let (stay, hop) = queue.pop_front().expect("only a turn with a packet claims an output");
        if !queue.is_empty() {
            self.outputs[channel].claim(priority, Claimant::Turn(turn));
        }
        Departure { packet: self.switches.stays[stay as usize].packet, hop, stay: Some(stay) }
    }

    /// One copy has left. After the last, the buffer is free and the next in line may go.
    pub(super) fn finish_copy(&mut self, index: usize) {
        let stay = &mut self.switches.stays[index];
        stay.copies_left -= 1;
        if stay.copies_left > 0 {
            return;
        }
        let Stay { packet, input, began, .. } = *stay;
        self.switches.unused_stays.push(index as u32);
        self.measures.count_stay(input as usize, began, self.now);
        self.outputs[input as usize].room += 1;
        if !self.options.virtual_output_queues && !packet.is_control() {
            let line = &mut self.switches.lines[at_priority(input, packet.priority)];
            line.pop_front();
            if let Some(&next) = line.front() {
                self.claim_outputs(next as usize);
            }
        }
        self.serve(input as usize);
    }
}
