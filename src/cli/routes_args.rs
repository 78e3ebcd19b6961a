//! The flags of every command that needs routes, given or computed.

use std::path::{Path, PathBuf};

use super::output;
use super::routing_args::{RoutingArgs, open_routes};
use crate::error::{Diagnostic, Result};
use crate::fabric::Fabric;
use crate::routing::{check_file, route};
use crate::scheme::{Admissible, RoutesFile, Verdict, check};
use crate::text;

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
    /// The fabric file, and the files that are read for its routes.
    pub fn inputs<'a>(&'a self, fabric: &'a Path) -> [Option<&'a Path>; 3] {
        [Some(fabric), self.routes.as_deref(), self.routing.reroute_from.as_deref()]
    }

    /// The checked routes. Warnings go to standard error.
    pub fn admissible<'f>(&self, fabric: &'f Fabric) -> Result<Admissible<'f>> {
        accept(self.verdict(fabric)?, self.allow_deadlock)
    }

    /// As `admissible`, with any deadlock left to the caller.
    pub fn verdict<'f>(&self, fabric: &'f Fabric) -> Result<Verdict<'f>> {
        let verdict = match self.file(fabric)? {
            Some(file) => check_file(file)?,
            None => check(fabric, route(fabric, &self.routing.options(fabric)?)?),
        };
        output::tell_each(verdict.warnings().iter().chain(verdict.unrouted_warning()));
        Ok(verdict)
    }

    /// The routes file, if there is one.
    pub fn file<'f>(&self, fabric: &'f Fabric) -> Result<Option<RoutesFile<'f>>> {
        let Some(path) = &self.routes else { return Ok(None) };
        if self.routing.is_used() {
            let cause = "with --routes no route is computed, so nothing can steer one";
            let remedy =
                "give the other flags to `rioroute route`, and use the file that it writes";
            return Err(Diagnostic::error("usage", cause).help(remedy).into_input_error());
        }
        RoutesFile::read(fabric, &text::display_name(path), open_routes(fabric, path)?).map(Some)
    }
}

/// The routes of a verdict. A deadlock that is allowed goes to standard error as a warning.
pub(super) fn accept(verdict: Verdict<'_>, allow_deadlock: bool) -> Result<Admissible<'_>> {
    if !allow_deadlock {
        return verdict.accept();
    }
    output::tell_each(&verdict.deadlock_warnings());
    verdict.accept_despite_deadlock()
}
