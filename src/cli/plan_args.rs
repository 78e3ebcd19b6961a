//! The flags that `compile`, `apply` and `verify` share.

use std::path::PathBuf;

use super::routes_args::RoutesArgs;
use crate::error::Result;
use crate::fabric::Fabric;
use crate::plan::PlanOptions;
use crate::routing::RouteOptions;
use crate::scheme::Admissible;

/// What the fabric is to be like.
#[derive(clap::Args)]
pub(super) struct GoalArgs {
    /// The fabric file; `-` is standard input
    pub fabric: PathBuf,
    /// A device, a slot or a link (NAME:PORT) that is not there, so that nothing is written to it; may be repeated
    #[arg(long, value_name = "NAME[:PORT]")]
    without: Vec<String>,
    /// Make the switches send their error reports to this endpoint
    #[arg(long, value_name = "ENDPOINT")]
    port_writes_to: Option<String>,
    #[command(flatten)]
    pub routes: RoutesArgs,
}

impl GoalArgs {
    pub fn scheme<'f>(&self, fabric: &'f Fabric) -> Result<Admissible<'f>> {
        self.routes.for_plan(fabric, &self.without)
    }

    /// What steers the router for this goal.
    pub fn routing_options(&self, fabric: &Fabric) -> Result<RouteOptions> {
        let mut options = self.routes.routing.options_without_file(fabric)?;
        self.without.iter().try_for_each(|name| options.without(fabric, name))?;
        Ok(options)
    }

    pub fn options(&self) -> PlanOptions {
        PlanOptions {
            without: self.without.clone(),
            port_writes_to: self.port_writes_to.clone(),
            avoided: self.routes.routing.avoided().to_vec(),
            ..PlanOptions::default()
        }
    }
}

/// How it is to get there.
#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub(super) struct WritingArgs {
    /// Save the routes that were used, which a deployment should keep
    #[arg(long, value_name = "FILE")]
    pub routes_out: Option<PathBuf>,
    /// Write one entry at a time, with no block or auto-increment access
    #[arg(long)]
    plain_writes: bool,
    /// Make a change even if packets can be lost, or can deadlock, while it runs
    #[arg(long)]
    allow_transient: bool,
    /// How long links may take to come up [default: 0.5]
    #[arg(long, value_name = "SECONDS", value_parser = wait)]
    wait: Option<std::time::Duration>,
    /// Give the links of CPS switches the widths and speeds of the fabric file. This restarts links, so it works only out of band
    #[arg(long)]
    set_links: bool,
    /// Write only this switch
    #[arg(long, value_name = "NAME")]
    switch: Option<String>,
}

impl WritingArgs {
    pub fn options(&self, goal: &GoalArgs) -> PlanOptions {
        let options = goal.options();
        PlanOptions {
            plain_writes: self.plain_writes,
            allow_transient: self.allow_transient,
            link_wait: self.wait.unwrap_or(options.link_wait),
            switch: self.switch.clone(),
            set_links: self.set_links,
            ..options
        }
    }
}

/// A script holds a wait in 32 bits of microseconds.
pub(super) fn wait(word: &str) -> std::result::Result<std::time::Duration, &'static str> {
    let seconds = word.parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds));
    seconds.map(std::time::Duration::from_secs_f64).ok_or("give a number of seconds from 0 to 3600")
}
