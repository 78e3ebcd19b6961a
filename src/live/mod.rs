//! Working on a fabric that can be read: applying, verifying and replaying.

mod script;
mod wire;

pub use script::Script;
