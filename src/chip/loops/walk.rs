//! Finding a loop that a packet can get into, in time linear in the channels.

use std::collections::BTreeSet;

use super::Circling;
use crate::chip::Network;
use crate::fabric::Channel;

/// A search for loops, which is reused for one ID after another.
#[derive(Default)]
pub(super) struct Walk {
    id: u16,
    /// By channel: the last round in which it was found to lead into no loop.
    cleared: Vec<u32>,
    round: u32,
}

impl Walk {
    pub fn new(channels: usize) -> Self {
        Self { cleared: vec![0; channels], ..Self::default() }
    }

    pub fn begin(&mut self, id: u16) {
        (self.id, self.round) = (id, self.round + 1);
    }

    /// Searches depth first from `start`, since a mask can send a packet several ways. `exits` gives
    /// the channels that follow one, and may give fewer as time goes on.
    pub fn find_loop(
        &mut self,
        start: Channel,
        exits: &mut dyn FnMut(Channel) -> Vec<Channel>,
    ) -> Option<Circling> {
        let mut path: Vec<Channel> = Vec::new();
        let mut untried: Vec<Vec<Channel>> = Vec::new();
        let mut next = Some(start);
        loop {
            match next {
                Some(channel) if self.cleared[channel.index()] == self.round => {}
                Some(channel) => {
                    if let Some(at) = path.iter().position(|&it| it == channel) {
                        let cycle = path.split_off(at);
                        return Some(Circling { id: self.id, approach: path, cycle });
                    }
                    untried.push(exits(channel));
                    path.push(channel);
                }
                None => {
                    untried.pop();
                    self.cleared[path.pop()?.index()] = self.round;
                }
            }
            next = untried.last_mut()?.pop();
        }
    }
}

impl Network<'_> {
    /// An endpoint's channel and an ID that circles for ever from there, whoever wrote the tables.
    pub fn looping_id(self) -> Option<(Channel, u16)> {
        let (fabric, last) = (self.fabric, self.fabric.width.all_ones());
        let mut ids: BTreeSet<u16> = (0..=last).step_by(0x100).collect();
        self.chips
            .iter()
            .zip(self.images)
            .for_each(|(chip, image)| chip.add_edges(image, &mut ids));
        let mut walk = Walk::new(fabric.channel_count());
        ids.range(..=last).find_map(|&id| {
            walk.begin(id);
            let mut exits = |input: Channel| self.outputs(input, id).collect();
            let mut starts = fabric.endpoint_outputs();
            Some((starts.find(|&start| walk.find_loop(start, &mut exits).is_some())?, id))
        })
    }
}
