//! Where `rioroute verify` takes the state from that it compares.

use std::path::{Path, PathBuf};

use super::found_args::{Input, refuse_routing_flags};
use super::live_args::LiveArgs;
use super::output;
use super::plan_args::GoalArgs;
use crate::error::{Error, Result};
use crate::live::{LiveOptions, Verification, verify};
use crate::snapshot::{RegisterFile, Snapshot, verify_directly, verify_over_i2c};

#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// Compare only this switch
    #[arg(long, value_name = "NAME")]
    pub switch: Option<String>,
    /// Compare the OFFSET VALUE lines in this file, which were read from the switch by any means; `dump --list` gives the offsets
    #[arg(long, value_name = "FILE", requires = "switch", conflicts_with_all = ["target", "snapshot"])]
    registers: Option<PathBuf>,
    /// Compare this file from `rioroute dump`, and not the hardware
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    snapshot: Option<PathBuf>,
    /// The target's `local` registers are the switch's own, as over a bridge to JTAG or I2C
    #[arg(long, requires_all = ["switch", "target"], conflicts_with = "host")]
    direct: bool,
}

/// What a comparison has found, and the words for it.
pub(super) struct Compared {
    pub verification: Verification,
    /// What was looked at, in the singular.
    pub subject: String,
    /// Whether it was compared with a snapshot's tables, and not with those of the routes.
    pub is_against_snapshot: bool,
}

impl SourceArgs {
    pub fn files(&self) -> [Option<&Path>; 2] {
        [self.registers.as_deref(), self.snapshot.as_deref()]
    }

    pub fn compare(
        &self,
        input: &Input,
        live: &LiveArgs,
        goal: &GoalArgs,
        options: &LiveOptions,
    ) -> Result<Compared> {
        let (target, switch) = (&live.target, self.switch.as_deref().unwrap_or_default());
        let fabric = target.seen_from_host(input.fabric().clone())?;
        let saved = self.snapshot.as_deref().map(Snapshot::load).transpose()?;
        let whole = if target.is_given() { "the hardware" } else { "the snapshot" };
        let mut subject = self.switch.as_ref().map_or(whole.to_owned(), |it| format!("`{it}`"));
        let is_of_fabric = !self.direct && self.registers.is_none();
        let has_second_state = is_of_fabric && (target.is_given() || saved.is_some());
        if let (Input::Snapshot(expected), true, None) =
            (input, has_second_state, &goal.routes.routes)
        {
            refuse_routing_flags(&goal.routes)?;
            if options.plan.set_links {
                return Err(Error::usage(
                    "a snapshot holds no link widths or speeds",
                    "give the fabric file in its place, or leave out --links",
                ));
            }
            let found = match saved {
                Some(saved) => saved,
                None => target.dump(&fabric, options)?,
            };
            output::tell_each(found.warnings());
            let verification = found.verify_against(expected, options)?;
            return Ok(Compared { verification, subject, is_against_snapshot: true });
        }
        if let (Input::Fabric(_), true, false) = (input, is_of_fabric, has_second_state) {
            return Err(Error::usage(
                "there is nothing to compare the description with",
                "add `--target BACKEND`, `--snapshot FILE`, or `--switch NAME --registers FILE`",
            ));
        }
        let scheme = goal.scheme(&fabric)?;
        let verification = match (&self.registers, saved, input) {
            (Some(path), ..) => {
                let file = RegisterFile::load(path)?;
                if file.lists_writes() {
                    subject = format!("the list of writes to {subject}");
                }
                file.verify(&scheme, switch, options)?
            }
            (_, Some(saved), _) => saved.verify(&scheme, options)?,
            (_, _, Input::Snapshot(own)) if !target.is_given() => own.verify(&scheme, options)?,
            _ if target.is_i2c() => {
                target.with_i2c(&fabric, |it| verify_over_i2c(&scheme, it, options))?
            }
            _ => target.with(Some(&fabric), |it| match self.direct {
                true => verify_directly(&scheme, switch, it, options),
                false => verify(&scheme, it, options),
            })?,
        };
        Ok(Compared { verification, subject, is_against_snapshot: false })
    }
}
