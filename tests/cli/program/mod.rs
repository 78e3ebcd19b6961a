//! Compiling, applying and verifying, judged by the mock.

mod apply;
mod assigned_only;
mod change;
mod counts;
mod dead_parts;
mod degraded;
mod drain;
mod endpoints;
mod flat_rxs;
mod further_ids;
mod groups;
mod keeping;
mod limits;
mod locks;
mod partial;
mod recovery;
mod redundant;
mod repair;
mod running;
mod scripts;
mod shut;
mod soak;
mod stages;
pub mod support;
mod traffic;
mod tsi;
mod verify;
