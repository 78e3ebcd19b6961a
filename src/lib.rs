//! Checks, computes and programs the routes of a RapidIO fabric.

mod audit;
mod chip;
#[doc(hidden)]
pub mod cli;
mod design;
mod devicetree;
mod emit;
mod error;
mod fabric;
mod import;
mod limits;
mod live;
mod mock;
mod plan;
mod progress;
mod regs;
mod routing;
mod scheme;
mod tables;
mod text;
mod transport;

pub use audit::*;
pub use error::{Diagnostic, Error, ErrorKind, Result};
pub use fabric::{Fabric, IdWidth};
pub use live::*;
pub use mock::*;
pub use plan::*;
pub use routing::*;
pub use scheme::*;
pub use transport::*;
