//! Working on a live fabric.
