//! Compiling, applying and verifying, judged by the mock.

mod apply;
mod change;
mod counts;
mod flat_rxs;
mod limits;
pub mod random;
mod recovery;
mod scripts;
pub mod support;
mod verify;
