//! What the caller may ask of a plan.

use std::time::Duration;

use crate::error::{Error, Result};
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
    /// Compile for a way into each switch that needs no routing, such as I2C or JTAG. The endpoints
    /// are left alone. A plan for one `switch`, or for a fabric with no host, is always of this kind.
    pub out_of_band: bool,
    /// Give the links of CPS Gen2 switches the widths and speeds of the description. This restarts
    /// links, so it is refused unless the work is done out of band.
    pub set_links: bool,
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

    /// Whether a bring-up with these options sends no maintenance packets.
    pub(crate) fn is_out_of_band(&self, fabric: &Fabric) -> bool {
        self.out_of_band || self.switch.is_some() || !fabric.has_host()
    }

    /// Refuses the options that do not go with maintenance packets. Setting a rate could cut their path.
    pub(crate) fn require_in_band(&self) -> Result<()> {
        let (cause, remedy) = if self.set_links {
            (
                "link speeds and widths are handled only out of band, where no change can cut the management path",
                "use `--target i2c`, or `rioroute compile --out-of-band` with no --from",
            )
        } else if self.out_of_band {
            (
                "this work needs maintenance packets, so it cannot be done out of band",
                "use `rioroute apply --target i2c`, which reads the switches and changes only what differs",
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(cause, remedy))
    }

    pub(crate) fn with_checks(&self) -> Self {
        Self { records_checks: true, ..self.clone() }
    }

    /// These options without the assumptions that only a script needs, as `apply` reads the fabric.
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
            out_of_band: false,
            set_links: false,
            link_wait: Duration::from_millis(500),
            avoided: Vec::new(),
            removed_links_are_dead: false,
            records_checks: false,
        }
    }
}
