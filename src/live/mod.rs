//! Working on a fabric that can be read: applying, verifying and replaying.

mod apply;
mod contact;
mod difference;
mod options;
mod recovery;
mod script;
mod session;
mod stock;
mod survey;
mod unlock;
mod verify;
mod wire;

pub(crate) use apply::converge;
pub use apply::{Applied, apply};
pub use difference::Difference;
pub use options::LiveOptions;
pub use script::Script;
pub(crate) use script::too_many_steps;
pub(crate) use session::{Intent, Link, Session};
pub(crate) use unlock::{Unlocked, unlock};
pub use verify::{Verification, verify};
pub(crate) use wire::{DeviceRegisters, Wire};
