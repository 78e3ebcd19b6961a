//! How a running fabric is doing: the state of its links, and the causes of what is wrong.
//!
//! [`Poller`] reads a fabric without writing to it. What it has seen is a [`Health`], a plain value
//! that `verify` and `check --target` can also make from their own survey. A [`Diagnosis`] follows
//! from that value and from the route tables.

mod counters;
mod diagnosis;
mod links;
mod poll;
mod reading;
mod status;
mod stranger;
mod traffic;

pub use counters::{Count, Counters, PortCounts};
pub(crate) use diagnosis::diagnose;
pub use diagnosis::{Cause, Diagnosis};
pub use links::LinkState;
pub(crate) use poll::{Poller, locate};
pub(crate) use reading::{Crossing, DeviceReading, Health};
pub use status::{LinkStatus, Status, status};
pub(crate) use stranger::{Answer, Stranger};
