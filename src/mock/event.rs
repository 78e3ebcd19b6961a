//! Everything that can change a mock. A mock file is a list of these.

use super::Mock;
use super::chip::Chip;
use super::links::Condition;
use crate::fabric::{Device, End};

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Write {
        device: Device,
        offset: u32,
        value: u32,
    },
    /// A read can move a selector on, or count as a poll.
    Read {
        device: Device,
        offset: u32,
    },
    /// Gives a port a condition, and makes the other end of its link sound.
    Link(End, Condition),
    Swap(End, End),
    /// Also puts a device into its empty slot.
    Reset(Device),
    Remove(Device),
    SetUp,
}

impl Mock {
    pub(super) fn happen(&mut self, event: Event) {
        match event {
            Event::Write { device, offset, value } => {
                if let Some(chip) = &mut self.chips[device.index()] {
                    chip.write(offset, value);
                }
            }
            Event::Read { device, offset } if !self.note_read(device, offset) => return,
            Event::Read { .. } => {}
            Event::Link(end, condition) => {
                if let Some(peer) = self.socket(end).peer {
                    self.socket_mut(peer).condition = Condition::Sound;
                }
                self.socket_mut(end).condition = condition;
            }
            Event::Swap(one, other) => self.swap_plugs(one, other),
            Event::Reset(device) => {
                self.chips[device.index()] = Some(Chip::new(&self.fabric, device, None));
            }
            Event::Remove(device) => self.chips[device.index()] = None,
            Event::SetUp => {
                for (device, chip) in self.fabric.devices().zip(&mut self.chips) {
                    chip.iter_mut().for_each(|chip| chip.set_up(&self.fabric, device));
                }
            }
        }
        if let Some(unsaved) = &mut self.unsaved {
            unsaved.push(event);
        }
    }

    /// True if the read changed anything.
    fn note_read(&mut self, device: Device, offset: u32) -> bool {
        let Some(chip) = &mut self.chips[device.index()] else { return false };
        match chip.port_with_status_at(offset) {
            Some(port) => self.note_poll(End { device, port }),
            None => chip.router.as_mut().is_some_and(|router| router.after_read(offset)),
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
        }
    }
}
