//! Choosing the path of a maintenance request.

use super::Navigator;
use crate::chip::MOST_CHANNELS;
use crate::fabric::{Channel, Device};
use crate::reach::Bus;

/// The channels from the host to a device, and the ID that is to lead along them.
#[derive(Clone, Debug)]
pub(crate) struct RequestPath {
    pub id: u16,
    pub channels: Vec<Channel>,
}

impl RequestPath {
    /// The channel by which the request arrives.
    pub fn entrance(&self) -> Channel {
        self.channels[self.channels.len() - 1]
    }
}

impl<B: Bus> Navigator<'_, B> {
    /// Whether the tables already take the response of the device at the end of `path[0]` to
    /// the host, crossing no device on `path`.
    pub fn returns(&self, path: &[Channel]) -> bool {
        let fabric = self.fabric;
        let is_ahead = |device: Device| path.iter().any(|&it| fabric.head(it).device == device);
        for channel in self.network().sure_path(path[0].reverse(), self.host_id) {
            let device = fabric.head(channel).device;
            if is_ahead(device) {
                return false;
            }
            let is_unread = self.images().get(device.index()).is_some_and(|it| it.cells.is_empty());
            if channel == fabric.host_channel().reverse()
                || (self.trusts_unread_switches && (is_unread || device == fabric.host))
            {
                return true;
            }
            if !self.is_open[channel.link()] && channel != path[0].reverse() {
                return false;
            }
        }
        false
    }

    /// Whether the response at the end of a path takes the same links back.
    pub fn retraces(&self, request: &RequestPath) -> bool {
        let back = request.channels.iter().rev().map(|channel| channel.reverse());
        back.clone().eq(self.network().sure_path(request.entrance().reverse(), self.host_id))
    }

    /// Whether a path works as the tables are.
    pub(super) fn leads_there(&self, request: &RequestPath) -> bool {
        let taken = self.network().sure_path(self.fabric.host_channel(), request.id);
        taken.take(request.channels.len()).eq(request.channels.iter().copied())
            && self.returns(&request.channels[request.channels.len() - 1..])
    }

    /// Where `id` leads over open links, up to the first channel that `is_last`, if a request can
    /// go there and back with nothing borrowed.
    pub fn existing_path(&self, id: u16, is_last: impl Fn(Channel) -> bool) -> Option<RequestPath> {
        let mut path = Vec::new();
        for channel in self.network().sure_path(self.fabric.host_channel(), id).take(MOST_CHANNELS)
        {
            path.push(channel);
            if is_last(channel) {
                let works = self.is_simple(&path) && self.returns(&[channel]);
                return works.then_some(RequestPath { id, channels: path });
            }
            if !self.is_open[channel.link()] {
                break;
            }
        }
        None
    }

    fn any_existing_path(
        &self,
        device: Device,
        is_last: impl Fn(Channel) -> bool,
    ) -> Option<RequestPath> {
        let mut ids = self.ids_to_address(device).into_iter();
        let path_of = |id: u16| self.existing_path(id, &is_last);
        if !self.fabric.is_switch(device) {
            return ids.find_map(path_of);
        }
        // The first ID is usually the one that worked last time.
        path_of(ids.next()?).or_else(|| {
            let (mut crossings, network) = (self.crossings.borrow_mut(), self.network());
            crossings.update(network);
            ids.filter(|&id| crossings.enters(network, id, device)).find_map(path_of)
        })
    }

    /// Whether a device can be reached with nothing borrowed.
    pub fn is_routed_to(&self, device: Device) -> bool {
        device == self.fabric.host || self.existing_path_to(device).is_some()
    }

    pub fn can_reach(&self, device: Device) -> bool {
        self.existing_path_to(device).or_else(|| self.borrowed_path_to(device)).is_some()
    }

    pub(super) fn existing_path_to(&self, device: Device) -> Option<RequestPath> {
        let is_last =
            |it: Channel| self.fabric.head(it).device == device && self.is_open[it.link()];
        self.any_existing_path(device, is_last)
    }

    pub fn existing_path_over(&self, channel: Channel) -> Option<RequestPath> {
        self.any_existing_path(self.fabric.head(channel).device, |it| it == channel)
    }

    pub(super) fn borrowed_path_to(&self, device: Device) -> Option<RequestPath> {
        let requests =
            self.paths_to(device).map(|path| RequestPath { id: self.spare_id, channels: path });
        requests.into_iter().find(|request| self.can_borrow(&request.channels))
    }

    pub fn borrowed_path_over(&self, channel: Channel) -> Option<RequestPath> {
        let channels = self.paths_over(channel).next()?;
        Some(RequestPath { id: self.spare_id, channels })
    }

    /// The paths that end in a channel, and whose entries may be borrowed.
    fn paths_over(&self, channel: Channel) -> impl Iterator<Item = Vec<Channel>> + '_ {
        let paths = self.paths_to(self.fabric.tail(channel).device);
        paths.map(move |path| [path, vec![channel]].concat()).filter(|path| self.can_borrow(path))
    }

    /// As `paths_over`. First comes the path that `id` already takes as far as the last switch.
    pub fn paths_for(&self, id: u16, channel: Channel) -> Vec<Vec<Channel>> {
        let (fabric, last) = (self.fabric, self.fabric.tail(channel).device);
        let route = self.network().sure_path(fabric.host_channel(), id);
        let route =
            route.take_while(|it| self.is_open[it.link()] && fabric.tail(*it).device != last);
        let route: Vec<Channel> = route.chain([channel]).collect();
        let is_whole = route
            .array_windows()
            .all(|&[it, next]| fabric.head(it).device == fabric.tail(next).device);
        let mut paths: Vec<Vec<Channel>> = Vec::new();
        if is_whole && !self.enters_cold_switch(&route) && self.can_borrow(&route) {
            paths.push(route);
        }
        for path in self.paths_over(channel) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    /// Whether steering responses back along `path` could send the host's data where it is lost.
    pub fn endangers_data(&self, path: &[Channel]) -> bool {
        path.iter().any(|channel| self.lacks_data[channel.link()])
    }

    /// The open paths to a device. First come those that retrace a route to the host, as they need
    /// no entry of the host's.
    fn paths_to(&self, device: Device) -> impl Iterator<Item = Vec<Channel>> + '_ {
        let fabric = self.fabric;
        let retraced = fabric.outputs(device).map(move |output| {
            let back = self.network().path(output, self.host_id).map(Channel::reverse);
            back.collect::<Vec<Channel>>().into_iter().rev().collect()
        });
        let mut retraced: Vec<Vec<Channel>> =
            if device == fabric.host { Vec::new() } else { retraced.collect() };
        retraced.sort_by_key(|path| (self.endangers_data(path), path.len()));
        let parent = |channel: &Channel| self.parents[fabric.tail(*channel).device.index()];
        let up = std::iter::successors(self.parents[device.index()], parent);
        let mut in_tree: Vec<Channel> = up.take(MOST_CHANNELS + 1).collect();
        in_tree.reverse();
        // While its switches await their load, the tree's own entries are the only ones to trust.
        if self.enters_cold_switch(&in_tree) {
            retraced.clear();
        }
        let is_open = |path: &Vec<Channel>| path.iter().all(|channel| self.is_open[channel.link()]);
        retraced.into_iter().chain([in_tree]).filter(is_open)
    }

    /// Whether a path enters a switch that is about to be written whole.
    fn enters_cold_switch(&self, path: &[Channel]) -> bool {
        path.iter()
            .any(|&it| self.awaits_load.get(self.fabric.head(it).device.index()) == Some(&true))
    }

    fn can_borrow(&self, path: &[Channel]) -> bool {
        let may_cross = |input: &Channel| {
            self.may_borrow.get(self.fabric.head(*input).device.index()) == Some(&true)
        };
        path.first() == Some(&self.fabric.host_channel())
            && path.len() <= MOST_CHANNELS
            && path[..path.len() - 1].iter().all(may_cross)
            && self.is_simple(path)
    }

    fn is_simple(&self, path: &[Channel]) -> bool {
        let mut devices: Vec<Device> = path.iter().map(|&it| self.fabric.head(it).device).collect();
        devices.push(self.fabric.host);
        devices.sort_unstable();
        devices.array_windows().all(|[one, next]| one != next)
    }
}
