//! R1 to R8: when an unordered set of channels is a route.

use crate::fabric::{Channel, Device, Fabric};

/// The hop count has 8 bits, so a packet reaches 256 switches (RapidIO 4.1 Part 3, §2.5).
pub(crate) const MOST_SWITCHES: usize = 256;
/// The channels of the longest route.
pub(super) const MOST_CHANNELS: usize = MOST_SWITCHES + 1;

/// A source and a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pair {
    pub source: Device,
    pub destination: Device,
}

impl Pair {
    /// `cpu -> dsp0`
    pub fn name(self, fabric: &Fabric) -> String {
        format!("{} -> {}", fabric.name(self.source), fabric.name(self.destination))
    }

    /// The pair's route, as a line of a routes file.
    pub fn route_text(self, fabric: &Fabric, path: &[Channel]) -> String {
        let words = path.iter().map(|&channel| format!(" {}", fabric.channel_name(channel)));
        format!("{}:{}", self.name(fabric), words.collect::<String>())
    }
}

/// How a set of channels fails to be a route, with a channel that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breach {
    NoStart,
    SecondStart(Channel),
    NoEnd,
    SecondEnd(Channel),
    EntersSource(Channel),
    LeavesDestination(Channel),
    EntersTwice(Channel),
    LeavesTwice(Channel),
    NeverLeft(Channel),
    NeverEntered(Channel),
    TouchesEndpoint(Channel, Device),
    TooLong(usize),
    DetachedCycle(Channel),
}

impl Breach {
    pub fn rule(self) -> &'static str {
        match self {
            Self::NoStart | Self::SecondStart(_) => "R1",
            Self::NoEnd | Self::SecondEnd(_) => "R2",
            Self::EntersSource(_) => "R3",
            Self::LeavesDestination(_) => "R4",
            Self::EntersTwice(_) | Self::LeavesTwice(_) => "R5",
            Self::NeverLeft(_) | Self::NeverEntered(_) => "R5",
            Self::TouchesEndpoint(..) => "R6",
            Self::TooLong(_) => "R7",
            Self::DetachedCycle(_) => "R8",
        }
    }

    pub fn channel(self) -> Option<Channel> {
        match self {
            Self::NoStart | Self::NoEnd | Self::TooLong(_) => None,
            Self::SecondStart(channel)
            | Self::SecondEnd(channel)
            | Self::EntersSource(channel)
            | Self::LeavesDestination(channel)
            | Self::EntersTwice(channel)
            | Self::LeavesTwice(channel)
            | Self::NeverLeft(channel)
            | Self::NeverEntered(channel)
            | Self::TouchesEndpoint(channel, _)
            | Self::DetachedCycle(channel) => Some(channel),
        }
    }
}

/// The first channel of the current set to enter a device, and the first to leave it.
#[derive(Clone, Copy, Default)]
struct Record {
    input: Option<Channel>,
    output: Option<Channel>,
}

/// Judges one set after another, each in time proportional to its size.
pub(crate) struct Rules<'f> {
    fabric: &'f Fabric,
    /// Rises with each use of `devices_seen` or `channels_seen`, so that they need no clearing.
    stamp: u64,
    devices_seen: Vec<u64>,
    channels_seen: Vec<u64>,
    /// By device; all empty between sets.
    records: Vec<Record>,
}

impl<'f> Rules<'f> {
    pub fn new(fabric: &'f Fabric) -> Self {
        Self {
            fabric,
            stamp: 0,
            devices_seen: vec![0; fabric.device_count()],
            channels_seen: vec![0; fabric.channel_count()],
            records: vec![Record::default(); fabric.device_count()],
        }
    }

    /// Puts a route's channels in path order, each once.
    pub fn arrange(&mut self, pair: Pair, channels: &mut Vec<Channel>) -> Result<(), Breach> {
        if self.is_path(pair, channels) { Ok(()) } else { self.sort_out(pair, channels) }
    }

    /// The usual case, in one pass: a route that is in order already.
    fn is_path(&mut self, pair: Pair, channels: &[Channel]) -> bool {
        let fabric = self.fabric;
        let Some((&last, inner)) = channels.split_last() else { return false };
        self.stamp += 1;
        let mut at = pair.source;
        // Either of these may forward, but not this route.
        self.devices_seen[pair.source.index()] = self.stamp;
        self.devices_seen[pair.destination.index()] = self.stamp;
        for &channel in inner {
            let leaves_here = fabric.tail(channel).device == at;
            at = fabric.head(channel).device;
            let seen = std::mem::replace(&mut self.devices_seen[at.index()], self.stamp);
            if !leaves_here || !fabric.relays(at) || seen == self.stamp {
                return false;
            }
        }
        fabric.tail(last).device == at
            && fabric.head(last).device == pair.destination
            && channels.len() <= MOST_CHANNELS
    }

    fn sort_out(&mut self, pair: Pair, channels: &mut Vec<Channel>) -> Result<(), Breach> {
        let fabric = self.fabric;
        self.stamp += 1;
        channels.retain(|channel| {
            std::mem::replace(&mut self.channels_seen[channel.index()], self.stamp) != self.stamp
        });
        for &channel in channels.iter() {
            self.records[fabric.tail(channel).device.index()].output.get_or_insert(channel);
            self.records[fabric.head(channel).device.index()].input.get_or_insert(channel);
        }
        let path = self.first_breach(pair, channels).map_or_else(|| self.walk(pair, channels), Err);
        for &channel in channels.iter() {
            self.records[fabric.tail(channel).device.index()] = Record::default();
            self.records[fabric.head(channel).device.index()] = Record::default();
        }
        *channels = path?;
        Ok(())
    }

    /// R1 to R7. Of several breaches it picks the one that says most about the slip.
    fn first_breach(&self, pair: Pair, channels: &[Channel]) -> Option<Breach> {
        let Pair { source, destination } = pair;
        let (start, end) = (self.records[source.index()], self.records[destination.index()]);
        let breaches = || channels.iter().filter_map(|&channel| self.breach_by(pair, channel));
        let is_gap = |it: &Breach| matches!(it, Breach::NeverLeft(_) | Breach::NeverEntered(_));
        (start.output.is_none().then_some(Breach::NoStart))
            .or(end.input.is_none().then_some(Breach::NoEnd))
            .or(start.input.map(Breach::EntersSource))
            .or(end.output.map(Breach::LeavesDestination))
            .or_else(|| breaches().min_by_key(is_gap))
            .or((channels.len() > MOST_CHANNELS).then_some(Breach::TooLong(channels.len())))
    }

    fn breach_by(&self, pair: Pair, channel: Channel) -> Option<Breach> {
        let fabric = self.fabric;
        let (from, to) = (fabric.tail(channel).device, fabric.head(channel).device);
        let (left, entered) = (self.records[from.index()], self.records[to.index()]);
        let is_stranger = |&device: &Device| {
            !fabric.relays(device) && device != pair.source && device != pair.destination
        };
        if let Some(endpoint) = [to, from].into_iter().find(is_stranger) {
            Some(Breach::TouchesEndpoint(channel, endpoint))
        } else if left.output != Some(channel) && from == pair.source {
            Some(Breach::SecondStart(channel))
        } else if entered.input != Some(channel) && to == pair.destination {
            Some(Breach::SecondEnd(channel))
        } else if entered.input != Some(channel) {
            Some(Breach::EntersTwice(channel))
        } else if left.output != Some(channel) {
            Some(Breach::LeavesTwice(channel))
        } else if entered.output.is_none() && to != pair.destination {
            Some(Breach::NeverLeft(channel))
        } else if left.input.is_none() && from != pair.source {
            Some(Breach::NeverEntered(channel))
        } else {
            None
        }
    }

    /// R8. The other rules hold, so the walk ends at the destination.
    fn walk(&self, pair: Pair, channels: &[Channel]) -> Result<Vec<Channel>, Breach> {
        let leaving = |device: Device| self.records[device.index()].output;
        let path: Vec<Channel> =
            std::iter::successors(leaving(pair.source), |&it| leaving(self.fabric.head(it).device))
                .collect();
        if path.len() < channels.len()
            && let Some(&stray) = channels.iter().find(|channel| !path.contains(channel))
        {
            return Err(Breach::DetachedCycle(stray));
        }
        Ok(path)
    }
}
