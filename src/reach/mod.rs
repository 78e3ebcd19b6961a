//! Getting a request to a device: the bus, the entries borrowed on the way, and undoing writes.

mod bus;
mod exclusion;
mod journal;
mod lender;
mod loans;
mod navigator;
mod retrying;
mod search;
mod switch;
mod wire;

pub(crate) use bus::{Bus, Site};
pub(crate) use journal::{Entry, Journal, Recover, Undo, Unrestored, left_as_found};
pub(crate) use loans::{Borrowing, Hop, Loans, Steering};
pub(crate) use navigator::{Address, Detour, Navigator, RequestPath};
pub(crate) use retrying::Retrying;
pub(crate) use search::{BOOT_ID, every_id};
pub(crate) use switch::{Assignment, SwitchTables, Switches};
pub(crate) use wire::{DeviceRegisters, READ_ATTEMPTS, Wire, is_adjacent};
