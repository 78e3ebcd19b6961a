//! End-to-end tests of the command: one program, so that it is linked once.

mod audit;
mod cards;
mod check;
mod command_line;
mod design;
mod emit;
mod fabric_file;
mod formats;
mod health;
mod i2c;
mod import;
mod layers;
mod library;
mod linux;
mod manual;
mod mock;
mod monitor;
#[cfg(feature = "place")]
mod place;
mod program;
mod random;
mod routing;
#[cfg(feature = "simulate")]
mod simulate;
mod support;
