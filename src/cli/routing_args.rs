//! The flags of every command that computes routes.

use std::path::PathBuf;

use crate::error::Result;
use crate::fabric::Fabric;
use crate::routing::{Effort, RouteOptions};
use crate::scheme::Routes;
use crate::text;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Computing routes")]
pub(super) struct RoutingArgs {
    /// How long to search for a better balance [default: default]
    #[arg(long, value_enum, ignore_case = true)]
    effort: Option<EffortName>,
    /// Leave a switch (NAME) or a link (NAME:PORT) unused; may be repeated
    #[arg(long, value_name = "NAME[:PORT]")]
    avoid: Vec<String>,
    /// Connect only the fabric's [[flows]], their replies, and the host
    #[arg(long)]
    flows_only: bool,
    /// Start from the routes in use, and move as few of them as possible
    #[arg(long, value_name = "FILE")]
    reroute_from: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum EffortName {
    Fast,
    Default,
    Best,
}

impl RoutingArgs {
    /// Whether any of these flags is on the command line.
    pub fn is_used(&self) -> bool {
        self.effort.is_some()
            || !self.avoid.is_empty()
            || self.flows_only
            || self.reroute_from.is_some()
    }

    pub fn avoided(&self) -> &[String] {
        &self.avoid
    }

    pub fn options(&self, fabric: &Fabric) -> Result<RouteOptions> {
        let effort = match self.effort {
            Some(EffortName::Fast) => Effort::Fast,
            Some(EffortName::Default) | None => Effort::Default,
            Some(EffortName::Best) => Effort::Best,
        };
        let mut options =
            RouteOptions { effort, flows_only: self.flows_only, ..RouteOptions::default() };
        for name in &self.avoid {
            options.avoid(fabric, name)?;
        }
        if let Some(path) = &self.reroute_from {
            options.previous =
                Some(Routes::read(fabric, &text::display_name(path), text::open(path)?)?);
        }
        Ok(options)
    }
}
