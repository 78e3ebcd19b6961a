//! What the caller may ask of a plan.

use std::time::Duration;

use crate::error::Result;
use crate::fabric::{Fabric, Outage};

/// Choices for compiling and applying. Start from `PlanOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanOptions {
    /// The endpoints and ports are already set up: write the switches' tables and nothing else.
    pub tables_only: bool,
    /// Write one entry at a time, with no block or auto-increment access.
    pub plain_writes: bool,
    /// The switches are fresh from reset: skip what a reset is confirmed to have done.
    pub from_reset: bool,
    /// Make a change even if packets can be lost, or can deadlock, while it runs.
    pub allow_transient: bool,
    /// Devices (`NAME`) and links (`NAME:PORT`) that are not there.
    pub without: Vec<String>,
    /// The endpoint that switches send their error reports to.
    pub port_writes_to: Option<String>,
    /// Write this switch alone.
    pub switch: Option<String>,
    /// How long a link may take to come up.
    pub link_wait: Duration,
    /// Switches (`NAME`) and links (`NAME:PORT`) that the routes were computed to avoid. They are
    /// left as they are, but may still carry older traffic.
    pub avoided: Vec<String>,
    /// The links that a change removes have failed, so no traffic is left on them.
    pub(crate) removed_links_are_dead: bool,
    /// The plan is for firmware, and keeps the accesses that read each write back.
    pub(crate) records_checks: bool,
}

impl PlanOptions {
    /// All that the plan is to leave alone.
    pub(crate) fn outage(&self, fabric: &Fabric) -> Result<Outage> {
        Outage::named(fabric, &[&self.without[..], &self.avoided].concat())
    }

    pub(crate) fn with_checks(&self) -> Self {
        Self { records_checks: true, ..self.clone() }
    }

    /// Without the assumptions that only a script needs.
    pub(crate) fn for_live_use(&self) -> Self {
        Self { tables_only: false, from_reset: false, ..self.clone() }
    }
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            tables_only: false,
            plain_writes: false,
            from_reset: false,
            allow_transient: false,
            without: Vec::new(),
            port_writes_to: None,
            switch: None,
            link_wait: Duration::from_millis(500),
            avoided: Vec::new(),
            removed_links_are_dead: false,
            records_checks: false,
        }
    }
}
