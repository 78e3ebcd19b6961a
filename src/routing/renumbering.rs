//! Carrying routes over from a fabric to what is left of it.

use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{Funnel, MulticastTree, Routes, check_group};

/// A map from a fabric's devices and channels to those of what is left of it.
pub(super) struct Renumbering<'a> {
    whole: &'a Fabric,
    left: &'a Fabric,
    /// By device of `whole`.
    devices: Vec<Option<Device>>,
    /// By channel of `whole`.
    channels: Vec<Option<Channel>>,
}

impl<'a> Renumbering<'a> {
    pub fn new(whole: &'a Fabric, left: &'a Fabric) -> Self {
        let devices = whole.devices().map(|it| left.same_as(whole, it)).collect();
        let channels = whole.channels().map(|it| left.same_channel_as(whole, it)).collect();
        Self { whole, left, devices, channels }
    }

    /// Each endpoint that is left, with its number in `whole` first.
    fn endpoints(&self) -> impl Iterator<Item = (Device, Device)> + '_ {
        self.whole.endpoints().filter_map(|it| Some((it, self.devices[it.index()]?)))
    }

    /// The routes that still arrive, and the trees of the groups that they still serve in full.
    pub fn unbroken(&self, routes: &Routes) -> Routes {
        let funnels = self.endpoints().map(|(was, _)| self.funnel(routes.to(self.whole, was)));
        let trees = Vec::from_iter(routes.trees.iter().filter_map(|tree| self.tree(tree)));
        let left_out =
            Vec::from_iter(routes.left_out.iter().filter_map(|it| self.devices[it.index()]));
        let serve = |trees: &&[MulticastTree]| {
            check_group(self.left, &self.left.groups[trees[0].group].without(&left_out), trees)
                .is_ok()
        };
        let trees = trees.chunk_by(|one, next| one.group == next.group).filter(serve);
        let trees = trees.flatten().cloned().collect();
        Routes { funnels: funnels.collect(), trees, left_out, remarks: Default::default() }
    }

    /// Takes the pairs that had no route `before` out of the routes of what is left.
    pub fn leave_unrouted(&self, before: &Routes, after: &mut Routes) {
        for ((destination, _), new) in self.endpoints().zip(&mut after.funnels) {
            let old = before.to(self.whole, destination);
            let unrouted =
                self.endpoints().filter(|&(was, _)| old.first(self.whole, was).is_none());
            unrouted.for_each(|(_, source)| new.set_start(self.left, source, None));
        }
    }

    fn funnel(&self, old: &Funnel) -> Funnel {
        let (whole, mut new) = (self.whole, Funnel::empty(self.left));
        for (was, source) in self.endpoints() {
            if old.path(whole, was).all(|channel| self.channels[channel.index()].is_some()) {
                new.set_start(
                    self.left,
                    source,
                    old.first(whole, was).map(|it| whole.tail(it).port),
                );
            }
        }
        for was in whole.switches() {
            if let Some((switch, port)) = self.devices[was.index()].zip(old.exit(was))
                && self.left.channel_from(switch, port).is_some()
            {
                new.set_exit(switch, port);
            }
        }
        for &(input, port) in old.exceptions() {
            if let Some(input) = self.channels[input.index()]
                && self.left.channel_from(self.left.head(input).device, port).is_some()
            {
                new.set_exception(input, port);
            }
        }
        new
    }

    /// A tree without the branches that no longer lead to a member.
    fn tree(&self, tree: &MulticastTree) -> Option<MulticastTree> {
        let left = self.left;
        let channels = tree.channels.iter().filter_map(|it| self.channels[it.index()]).collect();
        let id = self.whole.groups[tree.group].id;
        let group = left.groups.binary_search_by_key(&id, |group| group.id).ok()?;
        let tree = MulticastTree { group, sender: self.devices[tree.sender.index()]?, channels };
        Some(tree.leading_to(left, |_| true))
    }
}
