//! Compiling, applying and verifying, judged by the mock.

mod apply;
mod change;
mod counts;
mod flat_rxs;
mod groups;
mod limits;
mod recovery;
mod scripts;
mod soak;
pub mod support;
mod traffic;
mod verify;
