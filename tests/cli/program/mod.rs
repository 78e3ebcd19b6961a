//! Compiling, applying and verifying, judged by the mock.

mod apply;
mod change;
mod counts;
mod flat_rxs;
mod groups;
mod limits;
mod recovery;
mod scripts;
pub mod support;
mod traffic;
mod verify;
