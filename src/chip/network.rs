//! Following packets through the images of a fabric's switches.

use fixedbitset::FixedBitSet;

use super::{Chip, Image, Spread};
use crate::fabric::{Channel, Fabric};

/// A fabric with the chip and the image of each switch.
#[derive(Clone, Copy)]
pub(crate) struct Network<'a> {
    pub fabric: &'a Fabric,
    pub chips: &'a [Chip],
    pub images: &'a [Image],
}

impl<'a> Network<'a> {
    /// The links that a packet on `input` may leave the next switch by; none if that is unknown.
    /// No source says that an entry which names its own input drops, so the way back counts.
    pub fn outputs(self, input: Channel, id: u16) -> impl Iterator<Item = Channel> + 'a {
        let end = self.fabric.head(input);
        let decision = (self.chips.get(end.device.index())).and_then(|chip| {
            chip.lookup_onward(&self.images[end.device.index()], end.port, id).ok()
        });
        let ports = decision.map(|it| it.action.outputs()).unwrap_or_default();
        ports.iter().filter_map(move |it| self.fabric.channel_from(end.device, it))
    }

    /// The channel after `input`, if there is exactly one. It is never the way back: no source says
    /// that a packet does return, so no delivery may rely on that.
    pub fn next(self, input: Channel, id: u16) -> Option<Channel> {
        let mut outputs = self.outputs(input, id);
        let first = outputs.next()?;
        (outputs.next().is_none() && first != input.reverse()).then_some(first)
    }

    /// The channels from `first` on. A packet that loops is followed only so far.
    pub fn path(self, first: Channel, id: u16) -> impl Iterator<Item = Channel> + 'a {
        std::iter::successors(Some(first), move |&channel| self.next(channel, id))
            .take(self.fabric.switch_count() + 2)
    }

    /// As `path`, but it ends where a chip might do other than its registers say.
    pub fn sure_path(self, first: Channel, id: u16) -> impl Iterator<Item = Channel> + 'a {
        let next = move |&input: &Channel| {
            let end = self.fabric.head(input);
            let (chip, image) =
                (self.chips.get(end.device.index())?, &self.images[end.device.index()]);
            self.fabric.channel_from(end.device, chip.sure_exit(image, end.port, id)?)
        };
        std::iter::successors(Some(first), next).take(self.fabric.switch_count() + 2)
    }

    /// Each channel that packets reach from `pending` on, with each channel that follows it. Only
    /// the turns that `is_allowed` are taken. Each comes after one that feeds it.
    pub fn turns_from(
        self,
        mut pending: Vec<Channel>,
        id: u16,
        is_allowed: &dyn Fn((Channel, Channel)) -> bool,
    ) -> Vec<(Channel, Channel)> {
        let mut is_seen = FixedBitSet::with_capacity(self.fabric.channel_count());
        let mut turns = Vec::new();
        while let Some(held) = pending.pop() {
            for next in self.outputs(held, id).filter(|&next| is_allowed((held, next))) {
                turns.push((held, next));
                pending.extend((!is_seen.put(next.index())).then_some(next));
            }
        }
        turns
    }

    /// Follows every copy, over the channels that `is_open`.
    pub fn spread(self, first: Channel, id: u16, is_open: impl Fn(Channel) -> bool) -> Spread<()> {
        let exits =
            |input: Channel| self.outputs(input, id).filter(|&it| is_open(it)).map(Ok).collect();
        Spread::follow(self.fabric, first, |channel| (!is_open(channel)).then_some(()), exits)
    }
}
