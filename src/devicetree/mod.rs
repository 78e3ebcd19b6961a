//! Devicetrees, as blobs or as Linux unpacks them, and where a board's RapidIO controller is.

mod blob;
mod controller;
mod node;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use blob::is_blob;
pub(crate) use controller::{Controller, Region};
pub(crate) use node::Node;
pub(crate) use tree::{Tree, is_unpacked};
