//! What the caller may ask of the work on a live fabric.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::fabric::Channel;
use crate::plan::PlanOptions;
use crate::routing::RouteOptions;

/// Choices for [`apply`](super::apply) and [`verify`](super::verify). Start from
/// `LiveOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiveOptions {
    /// The choices that compiling has too. `tables_only` and `from_reset` have no effect, since the
    /// state of the fabric is read.
    pub plan: PlanOptions,
    /// How long to wait for another host's lock.
    pub lock_wait: Duration,
    /// Applying: accept a device that carries the tag of another described device.
    pub retag: bool,
    /// Applying: bring up all that can work when links or switches are dead or cards are wrong.
    /// Routes that need such a part go round it, and the faults are listed in
    /// [`Applied::faults`](super::Applied::faults). Otherwise a fault is an error, and the fabric is
    /// left as it was.
    pub allow_degraded: bool,
    /// Applying: bring links that are stopped or out of step back to work.
    pub repair: bool,
    /// Applying: start from the routes that the tables hold, in place of those of the scheme, and
    /// move only those that have to. The scheme gives the pairs to route, and these options steer
    /// the router. [`Applied::kept_routes`](super::Applied::kept_routes) has the result.
    pub keep_routes: Option<RouteOptions>,
    /// Verifying: borrow no entry. A device that the tables do not lead to is then not read, and
    /// counts as a difference.
    pub read_only: bool,
    /// Read only the route entries of assigned IDs, which takes far fewer accesses. An entry that
    /// forwards an unassigned ID is then neither found nor mended, and the result has a warning
    /// `assigned-only` that says so.
    pub assigned_only: bool,
    /// A switch or link that no route uses may be down, as when routes were made to avoid it. With
    /// `allow_degraded` it is a fault all the same, unless computed routes would have used it.
    pub idle_parts_may_be_down: bool,
    /// Set this to stop the work and roll it back, for example from a signal handler.
    pub stop: Arc<AtomicBool>,
    /// With `allow_degraded`: links that may be up, but are to be routed round as if they were dead.
    pub(crate) held_back: Vec<Channel>,
    /// Send a request over every link, even if the fabric looks as rioroute left it.
    pub(crate) checks_every_link: bool,
    /// Applying: plan the change, and make none.
    pub(crate) is_preview: bool,
}

impl Default for LiveOptions {
    fn default() -> Self {
        Self {
            plan: PlanOptions::default(),
            lock_wait: Duration::from_secs(5),
            retag: false,
            allow_degraded: false,
            repair: false,
            keep_routes: None,
            read_only: false,
            assigned_only: false,
            idle_parts_may_be_down: false,
            stop: Arc::default(),
            held_back: Vec::new(),
            checks_every_link: false,
            is_preview: false,
        }
    }
}
