//! Everything that can change a mock. A mock file is a list of these.

use super::Mock;
use super::alarms::Alarm;
use super::chip::Chip;
use super::counters::Tick;
use super::links::Condition;
use super::maintenance::Leg;
use super::port::{
    INPUT_ERROR_SEEN, INPUT_STOPPED, LinkState, OUTPUT_ERROR_SEEN, OUTPUT_STOPPED, PORT_ERROR,
};
use crate::fabric::{Device, End};

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Write {
        device: Device,
        offset: u32,
        value: u32,
    },
    /// A read can move a selector on, clear a valid bit, or count as a poll.
    Read {
        device: Device,
        offset: u32,
    },
    /// Gives a port a condition, and makes the other end of its link sound.
    Link(End, Condition),
    Stop(End, Stop),
    /// The ackIDs and errors that packets have left at one end of a link.
    AckIds(End, LinkState),
    /// A port whose counters are on has counted something.
    Tick(Tick),
    /// Powers a port of a Tsi57x up or down.
    Power(End, bool),
    Swap(End, End),
    /// Resets a device, or puts one into its empty slot.
    Reset(Device),
    Reboot(Device),
    Remove(Device),
    SetUp,
    /// A DSP's software sets one of its forwarding entries.
    Forward {
        device: Device,
        entry: usize,
        words: [u32; 2],
    },
    /// Loses the request or the response of the transaction that follows this many others.
    Lose(Leg, u64),
    /// A request is sent while a loss is due.
    Request,
}

/// How a port whose link is up has stopped.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stop {
    Output,
    Input,
    PortError,
}

impl Mock {
    pub(super) fn happen(&mut self, event: Event) {
        match event {
            Event::Write { device, offset, value } => self.take_write(device, offset, value),
            Event::Read { device, offset } if !self.note_read(device, offset) => return,
            Event::Read { .. } => {}
            Event::Link(end, condition) => self.retrain(end, condition),
            Event::Stop(end, stop) => self.stop(end, stop),
            Event::AckIds(end, link) => {
                self.socket_mut(end).is_watched = true;
                self.port_mut(end).link = link;
            }
            Event::Tick(tick) => self.advance_counters(tick),
            Event::Power(end, is_on) => self.switch_tsi_port(end, is_on),
            Event::Swap(one, other) => self.swap_plugs(one, other),
            Event::Reset(device) => {
                self.drop_links(device);
                self.chips[device.index()] = Some(Chip::new(&self.fabric, device, None));
                self.notice_links(device);
                let ends: Vec<End> = self.ports_of(device).collect();
                ends.into_iter().for_each(|end| self.bring_in_step(end));
            }
            Event::Reboot(device) => self.restart(device),
            Event::Remove(device) => self.drop_links(device),
            Event::SetUp => {
                for (device, chip) in self.fabric.devices().zip(&mut self.chips) {
                    chip.iter_mut().for_each(|chip| chip.set_up(&self.fabric, device));
                }
            }
            Event::Forward { device, entry, words } => {
                self.forwarding.entry(device).or_default()[entry] = Some(words);
            }
            Event::Lose(leg, later) => self.doomed.push((leg, later)),
            Event::Request => {
                self.doomed.retain(|&(_, later)| later > 0);
                self.doomed.iter_mut().for_each(|(_, later)| *later -= 1);
            }
        }
        if let Some(unsaved) = &mut self.unsaved {
            unsaved.push(event);
        }
    }

    fn take_write(&mut self, device: Device, offset: u32, value: u32) {
        let Some(chip) = &mut self.chips[device.index()] else { return };
        match chip.port_register(offset) {
            Some((port, register)) => self.write_port(End { device, port }, register, value),
            None => chip.write(offset, value),
        }
    }

    /// True if the read changed anything.
    fn note_read(&mut self, device: Device, offset: u32) -> bool {
        let Some(chip) = &mut self.chips[device.index()] else { return false };
        match chip.port_register(offset) {
            Some((port, register)) => self.after_port_read(End { device, port }, register),
            None => {
                chip.clear_counter(offset)
                    || chip.router.as_mut().is_some_and(|router| router.after_read(offset))
            }
        }
    }

    fn plug_in(&mut self, end: End, condition: Condition) {
        if let Some(peer) = self.socket(end).peer {
            self.socket_mut(peer).condition = Condition::Sound;
        }
        self.socket_mut(end).condition = condition;
    }

    /// Clears a link's errors. Both ends keep their ackIDs, so an error that is due to those comes back.
    fn retrain(&mut self, end: End, condition: Condition) {
        self.plug_in(end, condition);
        for end in self.link_ends(end) {
            let link = &mut self.port_mut(end).link;
            (link.errors, link.detected, link.is_halted) = (0, 0, false);
        }
        self.settle(end);
    }

    fn stop(&mut self, end: End, stop: Stop) {
        self.plug_in(end, Condition::Sound);
        if self.chip(end.device).is_none() {
            return;
        }
        let link = &mut self.port_mut(end).link;
        link.is_halted |= matches!(stop, Stop::PortError);
        link.errors |= match stop {
            Stop::Output => OUTPUT_STOPPED | OUTPUT_ERROR_SEEN,
            Stop::Input => INPUT_STOPPED | INPUT_ERROR_SEEN,
            Stop::PortError => PORT_ERROR,
        };
        self.notice_link(end);
        if matches!(stop, Stop::PortError) {
            self.raise(end, Alarm::PortError);
        }
    }

    fn swap_plugs(&mut self, one: End, other: End) {
        let (far_of_one, far_of_other) = (self.socket(one).peer, self.socket(other).peer);
        // Turning one cable round changes nothing.
        if far_of_one == Some(other) {
            return;
        }
        for (near, far) in [(one, far_of_other), (other, far_of_one)] {
            self.socket_mut(near).peer = far;
            if let Some(far) = far {
                self.socket_mut(far).peer = Some(near);
            }
            self.bring_in_step(near);
        }
    }
}
