//! What the caller may ask of a report.

use crate::error::{Error, Result};
use crate::traffic::{Timing, TrafficPattern};

/// Choices for a [`Report`](super::Report). Start from `ReportOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The traffic to load the routes with. By default it is the fabric's flows, or else uniform.
    pub traffic: Option<TrafficPattern>,
    /// The packet's size on the link, for latency. It is at least 1, and 256 by default.
    pub packet_bytes: u16,
    /// What a switch takes to route a header, for latency. It is 100 ns by default.
    pub switch_delay_ns: u16,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self { traffic: None, packet_bytes: 256, switch_delay_ns: 100 }
    }
}

impl ReportOptions {
    pub(super) fn timing(&self) -> Result<Timing> {
        if self.packet_bytes == 0 {
            return Err(Error::usage(
                "a packet of no bytes has no latency",
                "set `packet_bytes` to at least 1",
            ));
        }
        Ok(Timing { packet_bytes: self.packet_bytes, switch_delay_ns: self.switch_delay_ns })
    }
}
