//! Checks, computes and programs the routes of a RapidIO fabric.

#[doc(hidden)]
pub mod cli;
mod error;
mod fabric;
mod limits;
mod progress;
mod regs;
mod scheme;
mod text;
mod transport;

pub use error::{Diagnostic, Error, ErrorKind, Result};
pub use fabric::{Fabric, IdWidth};
pub use scheme::Routes;
pub use transport::{Maintenance, Target, TransportError};
