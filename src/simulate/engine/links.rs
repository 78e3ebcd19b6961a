//! Each channel's choice of its next packet, and that packet's crossing.

use std::collections::VecDeque;

use super::agenda::Event;
use super::{Engine, Packet};
use crate::simulate::model::{PRIORITIES, Time};

/// A packet, with the hop that it is to take and the stay in a buffer that it comes from.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub packet: Packet,
    /// The hop, or for an XOFF or XON a place in the list of their ways.
    pub hop: u32,
    pub stay: Option<u32>,
}

/// Who wants a channel.
#[derive(Clone, Copy)]
pub(super) enum Claimant {
    /// An input of the same switch, by its turn.
    Turn(u32),
    /// The endpoint's own queues.
    Sender,
}

/// The sending end of a channel.
pub(super) struct Output {
    crossing: Option<Departure>,
    /// The free buffers at the far end. A packet takes one as it starts.
    pub room: u32,
    /// By priority: the claimants, in the order of their turns.
    claimants: [VecDeque<Claimant>; PRIORITIES],
    /// XOFF and XON packets, which go before all others (RapidIO 4.0 Part 9, §2.4.2).
    control: VecDeque<Departure>,
    /// How many claimants and control packets wait.
    waiting: u32,
}

impl Output {
    pub fn new(room: u32) -> Self {
        Self {
            crossing: None,
            room,
            claimants: Default::default(),
            control: VecDeque::new(),
            waiting: 0,
        }
    }

    pub fn claim(&mut self, priority: usize, claimant: Claimant) {
        self.claimants[priority].push_back(claimant);
        self.waiting += 1;
    }

    pub fn add_control(&mut self, departure: Departure) {
        self.control.push_back(departure);
        self.waiting += 1;
    }
}

impl Engine<'_> {
    /// Whether a packet could start at once, with nobody to wait for.
    pub(super) fn is_clear(&self, channel: usize, priority: usize) -> bool {
        let output = &self.outputs[channel];
        output.crossing.is_none()
            && output.waiting == 0
            && output.room > self.model.kept_room[priority]
    }

    /// Starts the next packet, if the channel is idle and one may go.
    #[inline]
    pub(super) fn serve(&mut self, channel: usize) {
        let output = &self.outputs[channel];
        if output.waiting > 0
            && output.crossing.is_none()
            && let Some(departure) = self.choose(channel)
        {
            self.start_crossing(channel, departure);
        }
    }

    /// Takes the next packet for a channel. The highest priority goes first, and its claimants take
    /// turns.
    fn choose(&mut self, channel: usize) -> Option<Departure> {
        if let Some(departure) = self.outputs[channel].control.pop_front() {
            self.outputs[channel].waiting -= 1;
            return Some(departure);
        }
        for priority in (0..PRIORITIES).rev() {
            if self.outputs[channel].room <= self.model.kept_room[priority] {
                return None;
            }
            while let Some(claimant) = self.outputs[channel].claimants[priority].pop_front() {
                self.outputs[channel].waiting -= 1;
                let departure = match claimant {
                    Claimant::Turn(turn) => Some(self.take_from_turn(channel, turn, priority)),
                    Claimant::Sender => self.take_from_sender(channel, priority),
                };
                if departure.is_some() {
                    return departure;
                }
            }
        }
        None
    }

    /// Sends a packet over a channel. The times are those of `report`: with cut-through, a packet
    /// follows its first byte at the pace of the slowest link so far.
    pub(super) fn start_crossing(&mut self, channel: usize, departure: Departure) {
        let (wire, Departure { packet, hop, stay }) = (self.model.wires[channel], departure);
        let whole_at =
            stay.map_or(0, |stay| self.switches.stays[stay as usize].whole_at + self.switch_delay);
        let end: Time = (self.now + wire.time_for(packet.size)).max(whole_at + wire.byte_time());
        self.outputs[channel].crossing = Some(departure);
        self.agenda.add(end, Event::Crossed(channel));
        self.measures.count_crossing(channel, self.now, end);
        let goes_on = match packet.is_control() {
            true => self.control_goes_on(channel, hop),
            false => self.model.hops[hop as usize].branches > 0,
        };
        if goes_on {
            self.outputs[channel].room -= 1;
            let stay = self.switches.begin_stay(packet, hop, channel, self.now, end);
            let is_read =
                if self.options.store_and_forward { end } else { self.now + wire.byte_time() };
            self.agenda.add(is_read + self.switch_delay, Event::Routed(stay));
            self.measures
                .count_held(channel, self.options.buffer_packets - self.outputs[channel].room);
        }
        if let (Some(_), true) = (stay, self.options.flow_control && !packet.is_control()) {
            self.note_departure(hop, packet.priority);
        }
    }

    pub(super) fn finish_crossing(&mut self, channel: usize) {
        let Some(Departure { packet, hop, stay }) = self.outputs[channel].crossing.take() else {
            return;
        };
        self.serve(channel);
        if let Some(stay) = stay {
            self.finish_copy(stay as usize);
        }
        if packet.is_control() {
            self.finish_control_hop(packet, hop);
        } else if self.model.hops[hop as usize].delivers {
            self.receive(packet);
        }
    }
}
