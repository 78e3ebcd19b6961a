//! Working on a fabric that can be read: surveying it, applying, verifying and unlocking.

mod apply;
mod contact;
mod difference;
mod options;
mod recovery;
mod session;
mod stock;
mod survey;
mod unlock;
mod verify;

pub(crate) use apply::converge;
pub use apply::{Applied, apply};
pub use difference::Difference;
pub use options::LiveOptions;
pub(crate) use session::{Intent, Link, Session};
pub(crate) use unlock::{Unlocked, unlock};
pub use verify::{Verification, verify};
