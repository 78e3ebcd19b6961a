//! The routes and trees as hops that point to the hops after them.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::Admissible;
use crate::tables::Tables;

/// A packet's crossing of one channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hop {
    pub channel: u32,
    /// The turn by which it enters the channel. It means nothing on a first hop.
    pub turn: u32,
    /// The first of the hops that follow, which stand in a row.
    pub next: u32,
    /// How many follow: none at the end, and several where a multicast tree branches.
    pub branches: u16,
    /// Whether the device at the far end takes a copy.
    pub delivers: bool,
}

impl Hop {
    pub fn following(self) -> std::ops::Range<u32> {
        self.next..self.next + u32::from(self.branches)
    }
}

/// Routes to one destination share their hops from where they meet.
pub(super) struct HopBuilder<'a> {
    scheme: &'a Admissible<'a>,
    /// The switches' tables, which only the ways of responses need.
    tables: OnceCell<Tables<'a>>,
    hops: Vec<Hop>,
    turns: Vec<[u32; 2]>,
    turn_numbers: FxHashMap<[u32; 2], u32>,
    /// By destination and channel: the hop that follows.
    after: FxHashMap<(Device, Channel), u32>,
}

impl<'a> HopBuilder<'a> {
    pub fn new(scheme: &'a Admissible<'a>) -> Self {
        let (turn_numbers, after) = Default::default();
        Self {
            scheme,
            tables: OnceCell::new(),
            hops: Vec::new(),
            turns: Vec::new(),
            turn_numbers,
            after,
        }
    }

    /// The hops, and the turns that they are numbered by.
    pub fn finish(self) -> (Vec<Hop>, Vec<[u32; 2]>) {
        (self.hops, self.turns)
    }

    pub fn channel_of(&self, hop: u32) -> usize {
        self.hops[hop as usize].channel as usize
    }

    /// The first hop of a route, if that pair has one.
    pub fn route(&mut self, from: Device, to: Device) -> Option<u32> {
        let fabric = self.scheme.fabric();
        self.chain(to, &Vec::from_iter(self.scheme.routes().to(fabric, to).path(fabric, from)))
    }

    /// The first hop of a response, which leaves by the port that its request came in by.
    pub fn response(&mut self, asker: Device, responder: Device) -> Option<u32> {
        let (fabric, routes) = (self.scheme.fabric(), self.scheme.routes());
        let start = routes.to(fabric, responder).path(fabric, asker).last()?.reverse();
        let tables = self.tables.get_or_init(|| Tables::new(fabric, routes));
        let next = |&input: &Channel| match tables.carries(asker, input) {
            true => routes.to(fabric, asker).next(fabric, input),
            false => tables.response_after(asker, input),
        };
        let way =
            Vec::from_iter(std::iter::successors(Some(start), next).take(fabric.channel_count()));
        self.chain(asker, &way)
    }

    /// The first hop of a multicast tree, and the number of members that it reaches.
    pub fn tree(&mut self, group: usize, sender: Device) -> Option<(u32, u32)> {
        let fabric: &Fabric = self.scheme.fabric();
        let group = &fabric.groups[group];
        let tree = self.scheme.routes().tree(fabric, group.id, sender)?;
        let mut leaving: FxHashMap<Device, Vec<Channel>> = FxHashMap::default();
        tree.channels
            .iter()
            .for_each(|&it| leaving.entry(fabric.tail(it).device).or_default().push(it));
        let is_member = |it: Channel| group.members.binary_search(&fabric.head(it).device).is_ok();
        let (first, &start) = (self.hops.len(), leaving.remove(&sender)?.first()?);
        self.push(None, start, is_member(start));
        let mut hop = first;
        while hop < self.hops.len() {
            let input = Channel(self.hops[hop].channel);
            let outputs = leaving.remove(&fabric.head(input).device).unwrap_or_default();
            (self.hops[hop].next, self.hops[hop].branches) =
                (self.hops.len() as u32, outputs.len() as u16);
            outputs
                .into_iter()
                .for_each(|output| _ = self.push(Some(input), output, is_member(output)));
            hop += 1;
        }
        Some((first as u32, self.hops[first..].iter().filter(|it| it.delivers).count() as u32))
    }

    /// Adds the hops of a route, and gives the first. None unless the channels end at the
    /// destination.
    fn chain(&mut self, to: Device, channels: &[Channel]) -> Option<u32> {
        let fabric = self.scheme.fabric();
        let arrives = |channel: Channel| fabric.head(channel).device == to;
        if !arrives(*channels.last()?) {
            return None;
        }
        let first = self.push(None, channels[0], arrives(channels[0]));
        let mut hop = first;
        for pair in channels.windows(2) {
            let known = self.after.get(&(to, pair[0])).copied();
            let next = known.unwrap_or_else(|| self.push(Some(pair[0]), pair[1], arrives(pair[1])));
            (self.hops[hop as usize].next, self.hops[hop as usize].branches) = (next, 1);
            if known.is_some() {
                break;
            }
            self.after.insert((to, pair[0]), next);
            hop = next;
        }
        Some(first)
    }

    fn push(&mut self, input: Option<Channel>, output: Channel, delivers: bool) -> u32 {
        let turn = input.map_or(0, |input| {
            *self.turn_numbers.entry([input.0, output.0]).or_insert_with(|| {
                self.turns.push([input.0, output.0]);
                self.turns.len() as u32 - 1
            })
        });
        self.hops.push(Hop { channel: output.0, turn, next: 0, branches: 0, delivers });
        self.hops.len() as u32 - 1
    }
}
