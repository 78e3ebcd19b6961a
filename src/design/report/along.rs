//! Adding something up along many routes, in time linear in the channels that they share.

use crate::fabric::{Channel, Fabric};
use crate::scheme::Funnel;

/// The sums along the routes of one funnel, each shared tail worked out once. `add` takes a channel
/// and the sum for the route after it. The routes must be admissible.
pub(super) struct Sums<'f, T, F> {
    fabric: &'f Fabric,
    add: F,
    /// By channel: the sum from there to the current destination.
    known: Vec<Option<T>>,
    touched: Vec<Channel>,
}

impl<'f, T: Copy + Default, F: Fn(Channel, T) -> T> Sums<'f, T, F> {
    pub fn new(fabric: &'f Fabric, add: F) -> Self {
        Self { fabric, add, known: vec![None; fabric.channel_count()], touched: Vec::new() }
    }

    /// Forgets the known sums, as is needed before turning to another funnel.
    pub fn forget(&mut self) {
        self.touched.drain(..).for_each(|channel| self.known[channel.index()] = None);
    }

    /// The sum for the route that starts with `channel`.
    pub fn from(&mut self, funnel: &Funnel, channel: Channel) -> T {
        let rest = funnel.next(self.fabric, channel).map(|next| match self.known[next.index()] {
            Some(sum) => sum,
            None => self.learn(funnel, next),
        });
        (self.add)(channel, rest.unwrap_or_default())
    }

    fn learn(&mut self, funnel: &Funnel, channel: Channel) -> T {
        let sum = self.from(funnel, channel);
        self.known[channel.index()] = Some(sum);
        self.touched.push(channel);
        sum
    }
}
