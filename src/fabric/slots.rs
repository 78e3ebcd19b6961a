//! Which devices are on the card in one slot.
//!
//! A device's name says so: `s1.dsp0` is in slot `s1`. A flat fabric file therefore has the same
//! slots as the file with cards that it was expanded from.

use std::collections::HashMap;

use super::{Device, Fabric};

/// A slot, and the devices of the card in it.
#[derive(Clone, Debug)]
pub(crate) struct Slot<'f> {
    pub name: &'f str,
    /// Sorted, so the switches come first.
    pub devices: Vec<Device>,
}

/// The slot in a device's name. A name such as `sw.3` or `sw.1.2` only numbers a device.
pub(super) fn slot_in(name: &str) -> Option<&str> {
    let (slot, rest) = name.split_once('.')?;
    let is_number = rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    (!slot.is_empty() && !is_number).then_some(slot)
}

impl Fabric {
    /// The slot that a device is in. A name that a device has is never a slot's as well.
    pub(crate) fn slot_of(&self, device: Device) -> Option<&str> {
        slot_in(self.name(device)).filter(|slot| self.find(slot).is_none())
    }

    /// Every slot, in the order of its first device.
    pub(crate) fn slots(&self) -> Vec<Slot<'_>> {
        let mut places: HashMap<&str, usize> = HashMap::new();
        let mut slots = Vec::new();
        for device in self.devices() {
            let Some(name) = self.slot_of(device) else { continue };
            let place = *places.entry(name).or_insert(slots.len());
            if place == slots.len() {
                slots.push(Slot { name, devices: Vec::new() });
            }
            slots[place].devices.push(device);
        }
        slots
    }

    /// The slot of that name. Letter case matters only where two names differ by nothing else.
    pub(crate) fn find_slot(&self, name: &str) -> Option<Slot<'_>> {
        if name.contains(':') || self.find(name).is_some() {
            return None;
        }
        let mut alike = self.slots();
        let lower_case = name.to_lowercase();
        alike.retain(|slot| slot.name.to_lowercase() == lower_case);
        let is_only_one = alike.len() == 1;
        alike.into_iter().find(|slot| is_only_one || slot.name == name)
    }
}
