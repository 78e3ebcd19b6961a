//! The events that are still to come, in order of time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::simulate::model::Time;

/// What happens. Of events at the same time, the kinds come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    /// The last byte of a packet has crossed this channel.
    Crossed(usize),
    /// The switch has routed the packet that has this stay.
    Routed(usize),
    /// This queue at a sender gets its next unit.
    Created(usize),
    /// An XOFF for this pair may have timed out.
    Timeout(usize),
}

/// An event and its time as one number, which is quick to compare.
type Entry = u128;

/// Most events of a kind lie the same time ahead, so they are added in order. Each of the two common
/// kinds therefore has a plain queue, and only the rest need the heap.
#[derive(Default)]
pub(super) struct Agenda {
    in_order: [VecDeque<Entry>; 2],
    others: BinaryHeap<Reverse<Entry>>,
}

impl Agenda {
    pub fn add(&mut self, time: Time, event: Event) {
        let (kind, subject) = match event {
            Event::Crossed(channel) => (0, channel),
            Event::Routed(stay) => (1, stay),
            Event::Created(queue) => (2, queue),
            Event::Timeout(pair) => (3, pair),
        };
        let entry = Entry::from(time) << 64 | (kind as Entry) << 32 | subject as Entry;
        match self.in_order.get_mut(kind) {
            Some(queue) if queue.back().is_none_or(|&last| (last >> 64) as Time <= time) => {
                queue.push_back(entry)
            }
            _ => self.others.push(Reverse(entry)),
        }
    }

    pub fn take_next(&mut self) -> Option<(Time, Event)> {
        let [crossed, routed] =
            self.in_order.each_ref().map(|queue| queue.front().copied().unwrap_or(Entry::MAX));
        let other = self.others.peek().map_or(Entry::MAX, |entry| entry.0);
        let entry = if other < crossed.min(routed) {
            self.others.pop()?.0
        } else {
            self.in_order[usize::from(routed < crossed)].pop_front()?
        };
        let subject = entry as u32 as usize;
        let event = match (entry >> 32) as u32 {
            0 => Event::Crossed(subject),
            1 => Event::Routed(subject),
            2 => Event::Created(subject),
            _ => Event::Timeout(subject),
        };
        Some(((entry >> 64) as Time, event))
    }
}
