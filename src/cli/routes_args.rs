//! The flags of every command that needs routes, given or computed.

use std::path::{Path, PathBuf};

use super::output;
use super::routing_args::{RoutingArgs, open_routes};
use crate::error::{Diagnostic, Result};
use crate::fabric::Fabric;
use crate::routing::{add_multicast, route};
use crate::scheme::{Admissible, Findings, Listing, Routes, Verdict, check};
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
        let verdict = self.verdict(fabric)?;
        if !self.allow_deadlock {
            return verdict.accept();
        }
        verdict
            .findings()
            .deadlocks
            .iter()
            .for_each(|it| output::tell_each([&it.accepted(fabric)]));
        verdict.accept_despite_deadlock()
    }

    /// As `admissible`, with any deadlock left to the caller.
    pub fn verdict<'f>(&self, fabric: &'f Fabric) -> Result<Verdict<'f>> {
        let verdict = match self.listing(fabric)? {
            Some(mut listing) => {
                listing.refuse_faults()?;
                complete_trees(fabric, &mut listing)?;
                listing.into_verdict()?
            }
            None => check(fabric, self.computed(fabric)?),
        };
        let findings = verdict.findings();
        output::tell_each(findings.warnings.iter().chain(&findings.unrouted));
        Ok(verdict)
    }

    pub fn computed(&self, fabric: &Fabric) -> Result<Routes> {
        route(fabric, &self.routing.options(fabric)?)
    }

    /// The routes file, if there is one.
    pub fn listing<'f>(&self, fabric: &'f Fabric) -> Result<Option<Listing<'f>>> {
        let Some(path) = &self.routes else { return Ok(None) };
        if self.routing.is_used() {
            let cause = "with --routes no route is computed, so nothing can steer one";
            let remedy =
                "give the other flags to `rioroute route`, and use the file that it writes";
            return Err(Diagnostic::error("usage", cause).help(remedy).into_input_error());
        }
        Listing::read(fabric, &text::display_name(path), open_routes(fabric, path)?).map(Some)
    }
}

/// Gives every sender a tree: the saved one where it still goes with the file's routes.
pub(super) fn complete_trees(fabric: &Fabric, listing: &mut Listing) -> Result<()> {
    if fabric.groups.is_empty() {
        return Ok(());
    }
    let can_deadlock = |routes: &Routes| !Findings::of(fabric, routes).deadlocks.is_empty();
    let mut routes = listing.routes()?;
    if !routes.trees.is_empty() {
        let is_complete = add_multicast(fabric, &mut routes).is_ok();
        let with_trees_can_deadlock = can_deadlock(&routes);
        listing.trees = std::mem::take(&mut routes.trees);
        if is_complete && (!with_trees_can_deadlock || can_deadlock(&routes)) {
            return Ok(());
        }
        listing.trees.clear();
        let cause = "the saved multicast trees are not used: they no longer go with the routes";
        let remedy = "the trees are computed anew; save the routes again to keep them";
        listing.warnings.push(Diagnostic::warning("stale-tree", cause).help(remedy));
    }
    add_multicast(fabric, &mut routes)?;
    listing.trees = routes.trees;
    Ok(())
}
