//! Working on a fabric that can be read: applying, verifying and replaying.

mod script;
mod wire;

pub use script::Script;
pub(crate) use script::too_many_steps;
