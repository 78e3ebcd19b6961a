//! Applying a description with the routes that the fabric already holds.

use super::Session;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device};
use crate::routing::{RouteOptions, routes_keeping};
use crate::scheme::Admissible;
use crate::traffic::overload_warning;

impl<'f> Session<'f, '_> {
    /// The routes that the tables hold, completed so that they can be applied in place of `planned`.
    pub(super) fn kept_scheme(
        &mut self,
        planned: &Admissible<'f>,
        options: &RouteOptions,
    ) -> Result<Admissible<'f>> {
        log::info!("Take the routes from the tables, and complete them");
        let (fabric, seen) = (planned.fabric(), &self.observed);
        // What another tool's switch holds counts only where data can get to it.
        let is_open = |link: Channel| {
            let next = fabric.head(link).device;
            !fabric.is_switch(next)
                || seen.was_ours(next)
                || seen.is_up(link) && seen.is_open_for_data(link)
        };
        let kept = routes_keeping(planned, self.nav.network(), &is_open, options)?;
        let overload = overload_warning(&kept);
        if overload != overload_warning(planned) {
            self.observed.warnings.extend(overload);
        }
        let senders: Vec<Device> = fabric.endpoints_with_several_ports().collect();
        if !senders.is_empty()
            && options.previous.is_none()
            && kept.moved_since(planned.routes())? > 0
        {
            let cause = format!(
                "the tables do not show which port these endpoints send by: {}",
                fabric.some_names(&senders)
            );
            let warning = Diagnostic::warning("sender-port", cause)
                .note("this is no fault; where the tables deliver from several ports, rioroute assumes the one that matches the most entries")
                .help("to keep the ports that are really used, also give the routes file in use to --reroute-from");
            self.observed.warnings.push(warning);
        }
        Ok(kept)
    }
}
