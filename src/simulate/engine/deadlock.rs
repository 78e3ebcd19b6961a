//! Finding the full buffers that wait for each other.

use super::Engine;
use crate::fabric::Channel;
use crate::simulate::model::PRIORITIES;

impl Engine<'_> {
    /// When nothing can move any more: a cycle of channels, each of which ends in a full buffer
    /// whose packets wait for the next. It is empty if every packet has arrived.
    pub(super) fn find_deadlock(&self) -> Vec<Channel> {
        let mut waits_for = vec![None; self.outputs.len()];
        for (index, queue) in self.switches.turns.iter().enumerate() {
            if !queue.is_empty() {
                let [input, output] = self.model.turns[index / PRIORITIES];
                waits_for[input as usize] = Some(output as usize);
            }
        }
        // A chain that is as long as there are channels has ended up on its cycle.
        let chain =
            |start: Option<usize>| std::iter::successors(start, |&channel| waits_for[channel]);
        let Some(first) = chain(waits_for.iter().position(Option::is_some)).nth(waits_for.len())
        else {
            return Vec::new();
        };
        let mut cycle = vec![first];
        cycle.extend(chain(waits_for[first]).take_while(|&channel| channel != first));
        cycle.into_iter().map(|channel| Channel(channel as u32)).collect()
    }
}
