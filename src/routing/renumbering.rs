//! Carrying routes over from a fabric to what is left of it.

use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{Funnel, MulticastTree, Routes, check_group};
use crate::text::counted;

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
        for (old_to, funnel) in self.endpoints().map(|it| it.0).zip(&mut after.funnels) {
            let unrouted =
                self.endpoints().filter(|it| !before.has_route(self.whole, it.0, old_to));
            unrouted.for_each(|(_, source)| funnel.set_start(self.left, source, None));
        }
    }

    /// A warning that names the pairs which had a route `before` and have none `after`, although
    /// both of their endpoints are left.
    pub fn lost_pairs_warning(&self, before: &Routes, after: &Routes) -> Option<Diagnostic> {
        let pairs = self.endpoints().flat_map(|to| self.endpoints().map(move |from| (from, to)));
        let mut lost = pairs.filter(|(from, to)| {
            before.has_route(self.whole, from.0, to.0) && !after.has_route(self.left, from.1, to.1)
        });
        let (from, to) = lost.next()?;
        let cause = format!(
            "this failure leaves {} without a route, such as {} -> {}",
            counted(1 + lost.count(), "pair"),
            self.left.name(from.1),
            self.left.name(to.1)
        );
        Some(Diagnostic::warning("unrouted", cause).help(
            "this is a fault that no write to a switch can mend, as no path is left or a \
             forwarding DSP would need other ranges; repair the failed part",
        ))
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
        for was in whole.switches().chain(whole.forwarders()) {
            if let Some((device, port)) = self.devices[was.index()].zip(old.exit(was))
                && self.left.channel_from(device, port).is_some()
            {
                new.set_exit(device, port);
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
