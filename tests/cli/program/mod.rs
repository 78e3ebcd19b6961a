//! Compiling, applying and verifying, judged by the mock.

mod apply;
mod change;
mod counts;
mod degraded;
mod endpoints;
mod flat_rxs;
mod groups;
mod locks;
mod partial;
mod running;
mod tsi;
mod limits;
mod recovery;
mod scripts;
mod soak;
pub mod support;
mod traffic;
mod verify;
