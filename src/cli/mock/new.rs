//! `rioroute mock new`

use std::path::{Path, PathBuf};

use crate::cli::inputs::load_fabric;
use crate::error::{Error, Result};
use crate::fabric::Fabric;
use crate::mock::StoredMock;
use crate::routing::{RouteOptions, check_file, route};
use crate::scheme::{self, RoutesFile};
use crate::tables::Tables;
use crate::text::{FileKind, is_standard_stream, parse_number};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// The mock file to make or replace
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Fill the registers with garbage from this seed, not with their reset values
    #[arg(long, value_name = "SEED", value_parser = seed)]
    garbage: Option<u64>,
    /// Give endpoints their IDs and open every port, as a script from --tables-only expects
    #[arg(long)]
    ports_set_up: bool,
    /// Leave the endpoints' IDs out of the garbage; a script cannot search for an endpoint
    #[arg(long, requires = "garbage", conflicts_with = "ports_set_up")]
    fresh_ids: bool,
    /// Give the endpoints that forward the ranges of these routes, not of the computed ones
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let (output, routes) = (&args.output, args.routes.as_deref());
    if is_standard_stream(output) {
        return Err(Error::usage(
            "a mock needs a file of its own",
            "give -o a name, such as lab.mock",
        ));
    }
    let fabric = load_fabric(&args.fabric, &[routes], &[Some(output)])?;
    let forwarding = forwarding_words(&fabric, routes)?;
    StoredMock::create(output, &fabric, args.garbage)?;
    if !args.ports_set_up && !args.fresh_ids && forwarding.is_empty() {
        return Ok(());
    }
    StoredMock::change_file(output, |mock| {
        if args.fresh_ids {
            mock.reset_ids()
        } else if args.ports_set_up {
            mock.set_up_ports()
        }
        forwarding.iter().try_for_each(|&(name, words)| mock.set_forwarding(name, words))
    })
}

/// What the software of each endpoint that forwards finds in its header.
fn forwarding_words<'f>(
    fabric: &'f Fabric,
    routes: Option<&Path>,
) -> Result<Vec<(&'f str, [u32; 16])>> {
    let verdict = match routes {
        Some(path) => check_file(
            FileKind::Routes.read_file(path, |name, it| RoutesFile::read(fabric, name, it))?,
        )?,
        None if !fabric.has_forwarders() => return Ok(Vec::new()),
        None => scheme::check(fabric, route(fabric, &RouteOptions::default())?),
    };
    let ranges = Tables::new(fabric, verdict.accept_despite_deadlock()?.routes()).forwarding()?;
    Ok(fabric.forwarders().map(|it| (fabric.name(it), ranges.words(it, fabric.width))).collect())
}

fn seed(word: &str) -> std::result::Result<u64, &'static str> {
    parse_number(word).ok_or("a seed is a whole number of up to 64 bits, in decimal or after 0x")
}
