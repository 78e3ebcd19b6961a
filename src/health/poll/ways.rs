//! Following each ID from the host, to find an address for every device.
//!
//! Where a switch's tables can be read, its entry says which link a request takes, so none is sent
//! into a dead port. `blind.rs` crosses the other switches.

use super::Round;
use super::registers::ReadOnly;
use crate::fabric::{Channel, Device, Outage, Part, PortSet, SwitchIds};
use crate::health::Crossing;
use crate::health::traffic::Tables;
use crate::reach::Site;
use crate::regs::standard::ComponentTag;
use crate::transport::Target;

/// What becomes of a response on its way to the host.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WayBack {
    Clear,
    /// It crosses a link or an entry of which nothing is known.
    Unknown,
    /// It is lost if the switches that could not be read hold the planned tables.
    LostIfAsPlanned,
    Lost,
}

impl Round<'_, '_> {
    /// Reads the devices that the tables lead to. If only some are `wanted`, it stops once they
    /// have answered.
    pub(super) fn find_devices(&mut self, wanted: &[Device]) {
        let fabric = self.fabric;
        if !self.health.host_can_send() {
            return;
        }
        log::info!("Follow each ID from the host, and read the devices on its way");
        wanted.iter().for_each(|it| self.is_wanted[it.index()] = true);
        let wants_all = wanted.len() == fabric.device_count();
        let (first, others): (Vec<Device>, Vec<Device>) =
            fabric.endpoints().partition(|it| self.is_wanted[it.index()]);
        let switch_ids = SwitchIds::of(fabric);
        let mut missing = wanted.iter().peekable();
        // A request that the plan expects to be lost is sent only if something is still missing.
        for is_last_resort in [false, true] {
            if is_last_resort && !self.may_find_more() {
                break;
            }
            for device in first.iter().chain(&others).copied().chain(fabric.switches()) {
                while missing.next_if(|&&it| self.health.device(it).is_some()).is_some() {}
                if missing.peek().is_none() && !wants_all {
                    return;
                }
                if !fabric.is_switch(device) {
                    self.follow(fabric.id(device), is_last_resort);
                    continue;
                }
                for id in switch_ids.of_switch(device) {
                    if self.is_wanted[device.index()] && self.health.device(device).is_none() {
                        self.follow(id, is_last_resort);
                    }
                }
            }
        }
        self.explain_silences();
    }

    /// Whether a device has not answered, although no dead link cuts it off.
    fn may_find_more(&self) -> bool {
        let (fabric, health) = (self.fabric, &self.health);
        let dead = fabric.links().filter(|&it| health.is_obstructed(it)).map(Part::Link);
        let cut_off = Outage::of(fabric, dead).with_what_is_cut_off(fabric);
        let is_due = |it: Device| !cut_off.lacks(it) && !health.is_never_asked[it.index()];
        fabric
            .devices()
            .any(|it| self.is_wanted[it.index()] && is_due(it) && health.device(it).is_none())
    }

    /// Follows one ID from the host, and sends a request over each link that has not had one.
    fn follow(&mut self, id: u16, is_last_resort: bool) {
        let mut channel = self.fabric.host_channel();
        let mut path = Vec::new();
        // Whether the request is known to come over `channel`, and not only planned to.
        let mut is_sure = true;
        for hops in 0..u8::MAX {
            let device = self.fabric.head(channel).device;
            if self.fatal.is_some() || self.health.is_obstructed(channel) || path.contains(&channel)
            {
                return;
            }
            path.push(channel);
            let is_of_use = self.fabric.is_switch(device) || self.is_wanted[device.index()];
            if is_sure && is_of_use && self.answers_to(device, id) {
                self.ask(channel, Target::Remote { id, hops }, is_last_resort);
            }
            if !self.fabric.is_switch(device)
                || self.health.is_obstructed(channel)
                || self.health.is_reset(device)
            {
                return;
            }
            let next = match self.read_exits(channel, id) {
                Some(exits) if is_sure => self.only_exit(channel, exits),
                _ => {
                    let target = Target::Remote { id, hops: hops + 1 };
                    let found = self.probe(channel, target, is_sure, is_last_resort);
                    is_sure = found.is_some();
                    found.or_else(|| self.planned_exit(channel, id))
                }
            };
            let Some(next) = next else { return };
            channel = next;
        }
    }

    /// Whether a request with this ID may be sent to the device. A switch answers to any ID.
    pub(super) fn answers_to(&self, device: Device, id: u16) -> bool {
        let fabric = self.fabric;
        fabric.is_switch(device)
            || (fabric.id(device) == id
                && fabric.endpoint(device).configure
                && device != fabric.host)
    }

    /// Sends the first request over a channel that `target` is known to lead to.
    fn ask(&mut self, channel: Channel, target: Target, is_last_resort: bool) {
        if self.is_asked[channel.index()] || !self.is_worth_asking(channel, is_last_resort) {
            return;
        }
        self.is_asked[channel.index()] = true;
        let device = self.fabric.head(channel).device;
        if let Some(tag) = self.try_at(device, target, |it| it.read(ComponentTag::OFFSET)) {
            let stranger = self.find_stranger(channel, target, tag);
            match self.unless_lost(stranger) {
                Some(Some(stranger)) => return self.note(channel, Crossing::Miswired(stranger)),
                Some(None) if self.arrive(channel, target, tag) => return,
                _ => {}
            }
        }
        self.note_silence(channel);
    }

    pub(super) fn note_silence(&mut self, channel: Channel) {
        self.note(channel, Crossing::Silent);
        self.reread_status(channel);
    }

    /// Whether the response to a request over `channel` may come back. One that is sent to a dead
    /// port costs a timeout, and takes room in that port's queue.
    pub(super) fn is_worth_asking(&mut self, channel: Channel, is_last_resort: bool) -> bool {
        !self.has_seen_trouble
            || match self.way_back(channel).0 {
                WayBack::Clear | WayBack::Unknown => true,
                WayBack::LostIfAsPlanned => is_last_resort,
                WayBack::Lost => false,
            }
    }

    /// Follows the response to a request that came over `channel`. Also returns the channels that
    /// it is thought to take.
    fn way_back(&mut self, channel: Channel) -> (WayBack, Vec<Channel>) {
        let (fabric, id) = (self.fabric, self.fabric.id(self.fabric.host));
        let (mut path, mut is_read, mut is_seen) = (Vec::new(), true, true);
        let mut next = Some(channel.reverse());
        while let Some(channel) = next.filter(|it| !path.contains(it)) {
            let device = fabric.head(channel).device;
            path.push(channel);
            is_seen &= self.health.has_trained(channel);
            if self.health.is_obstructed(channel) {
                break;
            }
            if device == fabric.host {
                return (if is_seen { WayBack::Clear } else { WayBack::Unknown }, path);
            }
            if !fabric.is_switch(device) || self.health.is_reset(device) {
                break;
            }
            next = match self.read_exits(channel, id) {
                Some(exits) => self.only_exit(channel, exits),
                None if self.planned.is_none() => return (WayBack::Unknown, path),
                None => {
                    is_read = false;
                    self.planned_exit(channel, id)
                }
            };
        }
        (if is_read { WayBack::Lost } else { WayBack::LostIfAsPlanned }, path)
    }

    /// Blames a silence on its link only if the response would have come back.
    fn explain_silences(&mut self) {
        let mut is_reread = vec![false; self.fabric.channel_count()];
        for channel in self.fabric.channels() {
            if self.health.crossings[channel.index()] != Crossing::Silent {
                continue;
            }
            for crossed in self.way_back(channel).1 {
                if !std::mem::replace(&mut is_reread[crossed.index()], true) {
                    self.reread_status(crossed);
                }
            }
            if self.way_back(channel).0 != WayBack::Clear {
                self.health.crossings[channel.index()] = Crossing::Untried;
            }
        }
    }

    /// The ports by which the switch at the end of `input` sends an ID on, read now if need be.
    /// It is none if its tables cannot be read.
    pub(super) fn read_exits(&mut self, input: Channel, id: u16) -> Option<PortSet> {
        let end = self.fabric.head(input);
        let site = Site { name: self.fabric.name(end.device), target: self.target_of(end.device)? };
        let (chip, image) = (
            self.chips.get(end.device.index())?,
            self.images.get_mut(end.device.index())?.as_mut()?,
        );
        while let Err(setting) = chip.lookup(image, end.port, id) {
            if self.fatal.is_some() {
                return None;
            }
            let mut registers = ReadOnly::new(&mut self.wire, site, &mut self.reads);
            let outcome = chip.read(&mut registers, image, end.port, [setting]);
            if outcome.is_err() {
                self.images[end.device.index()] = None;
                return self.unless_lost(outcome).and(None);
            }
        }
        self.exits(input, id)
    }

    /// The one channel among `exits`. A request is never copied, nor sent back the way it came.
    pub(super) fn only_exit(&self, input: Channel, exits: PortSet) -> Option<Channel> {
        let (switch, port) = (self.fabric.head(input).device, exits.iter().next()?);
        self.fabric
            .channel_from(switch, port)
            .filter(|&it| exits.len() == 1 && it != input.reverse())
    }

    pub(super) fn planned_exit(&self, input: Channel, id: u16) -> Option<Channel> {
        self.planned?.next(input, id)
    }
}
