//! The flags of every command that takes a fabric's locks.

use std::time::Duration;

use super::plan_args::{GoalArgs, wait};
use super::target_args::TargetArgs;
use crate::error::{Diagnostic, Result};
use crate::live::LiveOptions;
use crate::plan::PlanOptions;
use crate::transport::catch_signals;

#[derive(clap::Args)]
pub(super) struct LiveArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// How long to wait for another host's lock [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = wait)]
    lock_wait: Option<Duration>,
}

impl LiveArgs {
    /// From here on, a signal stops the work at the next access, so that it can tidy up.
    pub fn options(&self) -> Result<LiveOptions> {
        let mut options = LiveOptions::default();
        options.lock_wait = self.lock_wait.unwrap_or(options.lock_wait);
        options.stop = catch_signals().map_err(|fault| {
            Diagnostic::error("signals", format!("cannot catch signals: {fault}")).help("run rioroute where it may install signal handlers; without them, an interrupted run would leave its locks behind")
                .into_device_error()
        })?;
        Ok(options)
    }

    pub fn options_for(&self, goal: &GoalArgs, plan: PlanOptions) -> Result<LiveOptions> {
        Ok(LiveOptions {
            plan,
            idle_parts_may_be_down: goal.routes.routes.is_some(),
            ..self.options()?
        })
    }
}
