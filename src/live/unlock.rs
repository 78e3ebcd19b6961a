//! Freeing the locks that a dead host has left.

use super::LiveOptions;
use super::session::{Intent, Session};
use crate::error::Result;
use crate::fabric::{Device, Fabric};
use crate::transport::Maintenance;

pub(crate) struct Unlocked {
    /// Each device that was locked, with the holder's ID.
    pub freed: Vec<(Device, u16)>,
    pub unreached: Vec<Device>,
}

/// Frees every host lock, whoever holds it.
pub(crate) fn unlock(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Unlocked> {
    Session::run(fabric, transport, Intent::Unlock, options, |session| {
        let unreached = fabric.devices().filter(|&device| !session.is_present(device)).collect();
        Ok(Unlocked { freed: std::mem::take(&mut session.freed), unreached })
    })
}
