//! What the caller may ask of a monitor.

use std::time::Duration;

use crate::live::LiveOptions;

/// Choices for a [`Monitor`](super::Monitor). Start from `MonitorOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MonitorOptions {
    /// Mend what can be mended. Otherwise the monitor only tells what it sees.
    pub repair: bool,
    /// With `repair`: arm the switches to discard the traffic for a port whose link dies.
    pub discard: bool,
    /// How long [`run`](super::Monitor::run) waits between two rounds if no port-write arrives.
    pub interval: Duration,
    /// How long a link is held back when it returns after its second failure. Further failures
    /// make that longer. Zero holds no link back.
    pub hold_down: Duration,
    /// As for [`apply`](crate::apply). Its `stop` ends [`run`](super::Monitor::run). The monitor
    /// chooses `repair`, `allow_degraded`, `assigned_only` and the wait for links itself.
    pub live: LiveOptions,
}

impl Default for MonitorOptions {
    fn default() -> Self {
        Self {
            repair: false,
            discard: true,
            interval: Duration::from_millis(250),
            hold_down: Duration::from_secs(2),
            live: LiveOptions::default(),
        }
    }
}
