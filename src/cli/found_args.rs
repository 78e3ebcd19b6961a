//! The arguments of the commands that work on tables as they are found.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::inputs::announce;
use super::live_args::LiveArgs;
use super::output;
use super::paths::{refuse_clashes, spare_chip_files};
use super::routes_args::RoutesArgs;
use crate::devicetree::is_unpacked;
use crate::error::{Error, Result};
use crate::fabric::Fabric;
use crate::live::LiveOptions;
use crate::scheme::Admissible;
use crate::snapshot::{Audit, Snapshot, is_snapshot};
use crate::text::{Source, display_name, read_bytes};
use crate::transport::Maintenance;

/// The first argument of a command that takes a fabric file or a snapshot.
pub(super) enum Input {
    Fabric(Box<Fabric>),
    Snapshot(Box<Snapshot>),
}

impl Input {
    /// As `inputs::load_fabric`.
    pub fn load(
        path: &Path,
        other_inputs: &[Option<&Path>],
        output: Option<&Path>,
    ) -> Result<Self> {
        refuse_clashes(&[&[Some(path)], other_inputs].concat(), &[output])?;
        let input = Self::read(path)?;
        spare_chip_files(&input.fabric().chip_files, &[output])?;
        Ok(input)
    }

    /// The file is read once, so it may be a pipe.
    pub fn read(path: &Path) -> Result<Self> {
        let fabric = match (!is_unpacked(path)).then(|| read_bytes(path)).transpose()? {
            None => Fabric::load(path)?,
            Some(bytes) if !is_snapshot(&bytes) => Fabric::from_bytes(path, &bytes)?,
            Some(bytes) => {
                let Source { name, text } = Source::from_bytes(display_name(path), &bytes)?;
                return Ok(Self::Snapshot(Box::new(Snapshot::parse(&name, &text)?)));
            }
        };
        announce(path, &fabric);
        Ok(Self::Fabric(Box::new(fabric)))
    }

    pub fn fabric(&self) -> &Fabric {
        match self {
            Self::Fabric(fabric) => fabric,
            Self::Snapshot(snapshot) => snapshot.fabric(),
        }
    }
}

/// Where the tables are, if they are not to be computed.
#[derive(clap::Args)]
#[command(next_help_heading = "Tables that exist", mut_arg("target", |it| it.required(false)))]
pub(super) struct FoundArgs {
    /// Use the tables in this file, from `rioroute dump`
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    pub snapshot: Option<PathBuf>,
    #[command(flatten)]
    live: LiveArgs,
    /// With --target: change no route-table entry, even for a moment. A switch that no ID leads to is then left out
    #[arg(long, requires = "target")]
    read_only: bool,
}

impl FoundArgs {
    pub fn is_given(&self) -> bool {
        self.snapshot.is_some() || self.live.target.is_given()
    }

    /// Loads the command's first argument, and refuses an `output` that would replace an input.
    pub fn load(&self, path: &Path, routes: &RoutesArgs, output: Option<&Path>) -> Result<Input> {
        let own_files = [self.snapshot.as_deref(), self.live.target.file()];
        Input::load(path, &[routes.files(), own_files].concat(), output)
    }

    /// The tables that the arguments name, if any. `read` takes them from the hardware.
    pub fn tables(
        &self,
        input: &Input,
        read: impl FnOnce(&Fabric, &mut dyn Maintenance, &LiveOptions) -> Result<Snapshot>,
    ) -> Result<Option<Snapshot>> {
        let fabric = input.fabric();
        if self.live.target.is_given() {
            let fabric = &self.live.target.seen_from_host(fabric.clone())?;
            let options = LiveOptions { read_only: self.read_only, ..self.live.options()? };
            let found = match self.live.target.is_i2c() {
                true => self.live.target.dump(fabric, &options)?,
                false => self.live.target.with(Some(fabric), |it| read(fabric, it, &options))?,
            };
            // A diagnosis comes first, and says the same in fewer lines.
            if found.diagnosis.causes.is_empty() {
                output::tell_each(found.warnings());
            }
            return Ok(Some(found));
        }
        match (&self.snapshot, input) {
            (Some(path), _) => Snapshot::load(path)?.described_by(fabric.clone()).map(Some),
            (None, Input::Snapshot(snapshot)) => Ok(Some(Snapshot::clone(snapshot))),
            (None, Input::Fabric(_)) => Ok(None),
        }
    }
}

/// The ranges of forwarding endpoints cannot be read, so they are taken from the routes.
pub(super) fn with_forwarding<'s>(
    snapshot: Cow<'s, Snapshot>,
    args: &RoutesArgs,
) -> Result<Cow<'s, Snapshot>> {
    if !snapshot.fabric().has_forwarders() {
        return Ok(snapshot);
    }
    let mut assumed = Snapshot::clone(&snapshot);
    assumed.assume_forwarding(&args.admissible(snapshot.fabric())?)?;
    output::tell_each(&snapshot.fabric().forwarding_warning());
    Ok(Cow::Owned(assumed))
}

/// The routes of `--routes`. Only their pairs then have to arrive.
pub(super) fn given_routes<'f>(
    fabric: &'f Fabric,
    args: &RoutesArgs,
) -> Result<Option<Admissible<'f>>> {
    refuse_routing_flags(args)?;
    args.routes.as_ref().map(|_| args.verdict(fabric)?.accept_despite_deadlock()).transpose()
}

pub(super) fn audit(snapshot: &Snapshot, args: &RoutesArgs) -> Result<Audit> {
    audit_against(snapshot, given_routes(snapshot.fabric(), args)?.as_ref(), args)
}

/// As `audit`, for a caller that has the `given_routes`.
pub(super) fn audit_against(
    snapshot: &Snapshot,
    scheme: Option<&Admissible<'_>>,
    args: &RoutesArgs,
) -> Result<Audit> {
    let snapshot = with_forwarding(Cow::Borrowed(snapshot), args)?;
    let mut audit = snapshot.audit(scheme);
    if args.allow_deadlock {
        audit.accept_deadlock();
    }
    Ok(audit)
}

pub(super) fn refuse_routing_flags(args: &RoutesArgs) -> Result<()> {
    if !args.routing.is_used() {
        return Ok(());
    }
    Err(Error::usage(
        "these tables exist already, so the flags for computing routes have no effect",
        "leave out the flags of `rioroute route`",
    ))
}
