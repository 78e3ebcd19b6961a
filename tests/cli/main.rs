//! End-to-end tests of the command: one program, so that it is linked once.

mod fabric_file;
mod support;
