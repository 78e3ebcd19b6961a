//! The flags of every command that computes routes.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use super::output;
use crate::error::{Error, Result};
use crate::fabric::Fabric;
use crate::routing::{Effort, RouteOptions};
use crate::scheme::Routes;
use crate::text::{self, FileKind, counted};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Computing routes")]
pub(super) struct RoutingArgs {
    /// How long to search for a better balance [default: default]
    #[arg(long, value_enum, ignore_case = true)]
    effort: Option<EffortName>,
    /// Route round a switch, a slot or a link (NAME:PORT) that is still there; may be repeated
    #[arg(long, value_name = "NAME[:PORT]")]
    avoid: Vec<String>,
    /// Connect only the fabric's [[flows]], their replies, and the host
    #[arg(long)]
    flows_only: bool,
    /// Compute new routes that differ as little as possible from those in this file
    #[arg(long, value_name = "FILE")]
    pub reroute_from: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum EffortName {
    Fast,
    Default,
    Best,
}

impl From<EffortName> for Effort {
    fn from(name: EffortName) -> Self {
        match name {
            EffortName::Fast => Self::Fast,
            EffortName::Default => Self::Default,
            EffortName::Best => Self::Best,
        }
    }
}

impl RoutingArgs {
    /// Whether any of these flags is on the command line.
    pub fn is_used(&self) -> bool {
        self.effort.is_some()
            || !self.avoid.is_empty()
            || self.flows_only
            || self.reroute_from.is_some()
    }

    /// The same flags, less `--avoid`.
    pub fn avoiding_nothing(&self) -> Self {
        Self { avoid: Vec::new(), ..self.clone() }
    }

    pub fn avoided(&self) -> &[String] {
        &self.avoid
    }

    /// As `options`, but the file of `--reroute-from` is not read.
    pub fn options_without_file(&self, fabric: &Fabric) -> Result<RouteOptions> {
        let effort = self.effort.map_or(Effort::Default, Effort::from);
        let mut options =
            RouteOptions { effort, flows_only: self.flows_only, ..RouteOptions::default() };
        for name in &self.avoid {
            options.avoid(fabric, name)?;
        }
        Ok(options)
    }

    pub fn options(&self, fabric: &Fabric) -> Result<RouteOptions> {
        let mut options = self.options_without_file(fabric)?;
        if let Some(path) = &self.reroute_from {
            let (routes, outdated) =
                read_routes(fabric, path, |name, it| Routes::read_surviving(fabric, name, it))?;
            if outdated > 0 {
                let (routes, file) = (counted(outdated, "route"), text::display_name(path));
                output::tell(format_args!(
                    "note: {file} has {routes} with devices or links that the fabric no longer has; this is no fault, and the pairs that remain get new routes"
                ));
            }
            options.previous = Some(routes);
        }
        Ok(options)
    }
}

pub(super) fn read_routes<T>(
    fabric: &Fabric,
    path: &Path,
    read: impl FnOnce(&str, Box<dyn BufRead>) -> Result<T>,
) -> Result<T> {
    if text::is_standard_stream(path)
        && fabric.declaration(fabric.host).file == text::display_name(path)
    {
        let cause = "the fabric and the routes cannot both be standard input";
        return Err(Error::usage(cause, "put one of them in a file"));
    }
    log::info!("Read the routes in {}", text::display_name(path));
    FileKind::Routes.read_file(path, read)
}
