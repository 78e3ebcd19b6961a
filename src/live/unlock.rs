//! Freeing the locks that a dead host has left.

use super::{LiveOptions, Permissions, Session};
use crate::error::Result;
use crate::fabric::{Device, Fabric};
use crate::transport::Maintenance;

/// What [`unlock`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unlocked {
    /// The locks that were held, and are free now.
    pub freed: Vec<FreedLock>,
    /// The devices that could not be reached, and so may still be locked.
    pub unreached: Vec<String>,
}

/// A host lock that [`unlock`] has freed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FreedLock {
    /// The switch or endpoint that was locked.
    pub device: String,
    /// The ID of the host that held the lock.
    pub holder: u16,
}

/// Frees every host lock, whoever holds it. Make sure first that the holder is gone, since a live
/// host would lose its locks too.
pub fn unlock(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Unlocked> {
    Session::run(fabric, transport, Permissions::UNLOCK, options, |session| {
        let name = |device: Device| fabric.name(device).to_owned();
        let freed =
            session.freed.iter().map(|&(it, holder)| FreedLock { device: name(it), holder });
        let unreached = session.observed.inventory().gaps.into_keys().map(name);
        Ok(Unlocked { freed: freed.collect(), unreached: unreached.collect() })
    })
}
