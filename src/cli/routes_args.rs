//! The flags of every command that needs routes, given or computed.

use std::path::{Path, PathBuf};

use super::output;
use super::routing_args::{RoutingArgs, read_routes};
use crate::error::{Error, Result};
use crate::fabric::{Fabric, Outage, Part};
use crate::routing::{RouteOptions, check_file, route};
use crate::scheme::{Admissible, RoutesFile, Verdict, check};
use crate::traffic::overload_warning;

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct RoutesArgs {
    /// Use exactly the routes in this file, not computed ones; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub routes: Option<PathBuf>,
    /// Accept routes that can deadlock, with a warning
    #[arg(long)]
    pub allow_deadlock: bool,
    #[command(flatten)]
    pub routing: RoutingArgs,
}

impl RoutesArgs {
    /// The files that are read for the routes.
    pub fn files(&self) -> [Option<&Path>; 2] {
        [self.routes.as_deref(), self.routing.reroute_from.as_deref()]
    }

    /// The checked routes. Warnings go to standard error.
    pub fn admissible<'f>(&self, fabric: &'f Fabric) -> Result<Admissible<'f>> {
        accept(self.verdict(fabric)?, self.allow_deadlock)
    }

    /// As `admissible`, for a plan that leaves the `absent` and the avoided parts alone. Given
    /// routes may then go with `--avoid`, since the plan refuses those that need such a part.
    pub fn for_plan<'f>(&self, fabric: &'f Fabric, absent: &[String]) -> Result<Admissible<'f>> {
        let mut args = self.clone();
        for name in self.routing.avoided() {
            Part::all_avoidable_named(fabric, name)?;
        }
        // No choice of routes helps a host that is cut off, so that is said first.
        Outage::named(fabric, &[absent, self.routing.avoided()].concat())?;
        if self.routes.is_some() {
            args.routing = self.routing.avoiding_nothing();
        }
        accept(args.verdict_without(fabric, absent)?, self.allow_deadlock)
    }

    /// As `admissible`, with any deadlock left to the caller.
    pub fn verdict<'f>(&self, fabric: &'f Fabric) -> Result<Verdict<'f>> {
        self.verdict_without(fabric, &[])
    }

    fn verdict_without<'f>(&self, fabric: &'f Fabric, absent: &[String]) -> Result<Verdict<'f>> {
        let verdict = match self.file(fabric)? {
            Some(file) => check_file(file)?,
            None => {
                let mut options = self.routing.options(fabric)?;
                absent.iter().try_for_each(|name| options.without(fabric, name))?;
                compute(fabric, &options)?
            }
        };
        output::tell_each(verdict.warnings().iter().chain(verdict.unrouted_warning()));
        Ok(verdict)
    }

    /// The routes file, if there is one.
    pub fn file<'f>(&self, fabric: &'f Fabric) -> Result<Option<RoutesFile<'f>>> {
        let Some(path) = &self.routes else { return Ok(None) };
        if self.routing.is_used() {
            let cause = "with --routes no route is computed, so the flags for computing routes have no effect";
            let remedy =
                "give the other flags to `rioroute route`, and use the file that it writes";
            return Err(Error::usage(cause, remedy));
        }
        read_routes(fabric, path, |name, it| RoutesFile::read(fabric, name, it)).map(Some)
    }
}

pub(super) fn compute<'f>(fabric: &'f Fabric, options: &RouteOptions) -> Result<Verdict<'f>> {
    log::info!("Compute the routes, and check them");
    Ok(check(fabric, route(fabric, options)?))
}

/// The routes of a verdict. A deadlock that is allowed goes to standard error as a warning, and
/// so does an overload.
pub(super) fn accept(verdict: Verdict<'_>, allow_deadlock: bool) -> Result<Admissible<'_>> {
    let scheme = if allow_deadlock {
        output::tell_each(&verdict.deadlock_warnings());
        verdict.accept_despite_deadlock()?
    } else {
        verdict.accept()?
    };
    output::tell_each(overload_warning(&scheme).as_ref());
    Ok(scheme)
}
