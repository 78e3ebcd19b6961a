//! Getting a request to a device: the bus, the entries borrowed on the way, and undoing writes.

mod bus;
mod navigator;
mod retrying;
mod wire;

pub(crate) use bus::{Bus, Site};
pub(crate) use navigator::{Navigator, RequestPath, Undo};
pub(crate) use retrying::Retrying;
pub(crate) use wire::{DeviceRegisters, Wire, is_adjacent};

/// The longest path of a request. Its hop count has 8 bits, and counts the channels before the last.
pub(crate) const MOST_CHANNELS: usize = 256;
