//! What the caller may ask of a simulation.

use crate::error::{Diagnostic, Result};
use crate::fabric::MOST_PAYLOAD_BYTES;
use crate::traffic::TrafficPattern;

/// Choices for [`simulate`](super::simulate). Start from `SimulateOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SimulateOptions {
    /// The share of its link's time that each sender's packets would fill. Without it, the traffic
    /// is that of the fabric's flows and groups that have a `rate`.
    pub load: Option<f64>,
    /// With `load`: who sends to whom. By default it is the fabric's flows, or else uniform.
    pub traffic: Option<TrafficPattern>,
    /// With a pattern other than the flows: the payload of a packet. It is 256 by default.
    pub payload_bytes: u16,
    /// The packets to create, of which the first tenth warm the fabric up. It is 100,000 by default.
    pub packets: u64,
    /// The seed of the random times and destinations.
    pub seed: u64,
    /// Whether a sender has a queue for each destination, and a switch input one for each output.
    /// By default each has one queue for each priority.
    pub virtual_output_queues: bool,
    /// The packets that a switch input has room for. It is 8 by default.
    pub buffer_packets: u32,
    /// Whether a switch takes in a whole packet before it sends any of it on.
    pub store_and_forward: bool,
    /// What a switch takes to route a header. It is 100 ns by default.
    pub switch_delay_ns: u16,
    /// Whether switches stop and restart flows with XOFF and XON packets.
    pub flow_control: bool,
    /// After this time a sender restarts a stopped flow without an XON. It is 20,000 ns by default.
    pub xoff_timeout_ns: u32,
    /// The share of the XON packets that are lost on purpose, to try that timeout.
    pub xon_loss: f64,
}

impl Default for SimulateOptions {
    fn default() -> Self {
        Self {
            load: None,
            traffic: None,
            payload_bytes: MOST_PAYLOAD_BYTES,
            packets: 100_000,
            seed: 1,
            virtual_output_queues: false,
            buffer_packets: 8,
            store_and_forward: false,
            switch_delay_ns: 100,
            flow_control: false,
            xoff_timeout_ns: 20_000,
            xon_loss: 0.0,
        }
    }
}

impl SimulateOptions {
    /// Refuses a value that is out of range, so that a caller need not compute routes to learn it.
    pub fn validate(&self) -> Result<()> {
        let ranges = [
            ("the load", self.load.unwrap_or(1.0), 1e-6, 10.0),
            ("the payload", self.payload_bytes.into(), 1.0, MOST_PAYLOAD_BYTES.into()),
            ("the number of packets", self.packets as f64, 1.0, 4e9),
            ("the room at a switch input", self.buffer_packets.into(), 1.0, 1e6),
            ("the timeout of an XOFF", self.xoff_timeout_ns.into(), 1.0, 1e9),
            ("the share of lost XON packets", self.xon_loss, 0.0, 1.0),
        ];
        for (what, value, least, most) in ranges {
            if !(least..=most).contains(&value) {
                return Err(Diagnostic::error("out-of-range", format!("{what} cannot be {value}"))
                    .help(format!("use a value from {least} to {most}"))
                    .into_input_error());
            }
        }
        Ok(())
    }
}
