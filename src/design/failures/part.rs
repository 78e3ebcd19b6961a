//! A link or a switch that may fail.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::routing::{RouteOptions, route};
use crate::scheme::Routes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Switch(Device),
    /// The first of its two channels.
    Link(Channel),
}

impl Part {
    pub fn all(fabric: &Fabric) -> Vec<Self> {
        fabric.switches().map(Self::Switch).chain(fabric.links().map(Self::Link)).collect()
    }

    /// `NAME` for a switch, or `NAME:PORT` for either end of a link.
    pub fn named(fabric: &Fabric, name: &str) -> Result<Self> {
        let part = if name.contains(':') {
            fabric.channel_named(name).map(|it| Self::Link(it.min(it.reverse())))
        } else {
            fabric.switch_named(name.trim()).map(Self::Switch)
        };
        part.map_err(Diagnostic::into_input_error)
    }

    pub(super) fn takes_down(self, fabric: &Fabric, channel: Channel) -> bool {
        match self {
            Self::Switch(switch) => {
                [fabric.tail(channel), fabric.head(channel)].iter().any(|end| end.device == switch)
            }
            Self::Link(link) => link.link() == channel.link(),
        }
    }

    /// A route that crosses the part uses exactly one of these.
    pub(super) fn exits(self, fabric: &Fabric) -> Vec<Channel> {
        match self {
            Self::Switch(switch) => fabric.outputs(switch).collect(),
            Self::Link(link) => vec![link, link.reverse()],
        }
    }

    /// The endpoint that has no link but this one.
    pub(super) fn only_link_of(self, fabric: &Fabric) -> Option<Device> {
        let Self::Link(link) = self else { return None };
        let ends = [fabric.tail(link).device, fabric.head(link).device];
        ends.into_iter().find(|&it| !fabric.is_switch(it) && fabric.outputs(it).count() == 1)
    }

    /// By device: whether the host's maintenance packets can still get there.
    pub(super) fn reach_of_host(self, fabric: &Fabric) -> Vec<bool> {
        let mut reached = vec![false; fabric.device_count()];
        reached[fabric.host.index()] = true;
        let mut pending = vec![fabric.host_channel()];
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            if !self.takes_down(fabric, channel)
                && !std::mem::replace(&mut reached[device.index()], true)
            {
                pending.extend(fabric.outputs(device).filter(|_| fabric.is_switch(device)));
            }
        }
        reached
    }

    /// Routes round the part, for the pairs that had one `before` and still can.
    pub(super) fn reroute(
        self,
        fabric: &Fabric,
        before: &Routes,
        options: &RouteOptions,
    ) -> Result<Routes> {
        let mut options = RouteOptions {
            previous: Some(before.clone()),
            allows_cut_groups: true,
            ..options.clone()
        };
        match self {
            Self::Switch(switch) => options.avoided_switches.push(switch),
            Self::Link(link) => options.avoided_links.push(link),
        }
        let mut after = route(fabric, &options)?;
        for (old, new) in before.funnels.iter().zip(&mut after.funnels) {
            let unrouted = fabric.endpoints().filter(|&source| old.first(fabric, source).is_none());
            unrouted.for_each(|source| new.set_start(fabric, source, None));
        }
        Ok(after)
    }
}
