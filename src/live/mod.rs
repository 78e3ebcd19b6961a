//! Working on a fabric that can be read: surveying it, applying, verifying and unlocking.

mod apply;
mod compare;
mod converge;
mod damage;
mod degradation;
mod devices;
mod difference;
mod host;
mod inventory;
mod links;
mod observed;
mod options;
mod outage;
mod permissions;
mod probe;
mod recovery;
mod repair;
mod rewrite;
mod search;
mod service;
mod session;
mod survey;
mod tables;
mod unlock;
mod verify;

pub use apply::{Applied, apply};
pub(crate) use converge::converge;
pub use degradation::Degradation;
pub use difference::Difference;
pub(crate) use inventory::{Gap, Inventory};
pub(crate) use observed::Observed;
pub use options::LiveOptions;
pub(crate) use permissions::Permissions;
pub(crate) use session::Session;
pub use unlock::{FreedLock, Unlocked, unlock};
pub use verify::{Verification, verify};
