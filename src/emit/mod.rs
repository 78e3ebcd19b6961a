//! The forms that a plan is printed in. Each streams, and holds one switch's writes at a time.

mod c;
mod dump;
mod header;
mod json;
mod macros;
mod printable;
mod script;
mod sh;
mod step;
mod tables;

pub use c::Firmware;
pub use header::Header;
pub use script::Script;
pub(crate) use script::too_many_steps;
#[cfg(feature = "place")]
pub(crate) use {macros::Macros, macros::name_collision, printable::c_identifier};
