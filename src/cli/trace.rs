//! `rioroute trace`

use std::path::PathBuf;

use super::found_args::{FoundArgs, Input, refuse_routing_flags};
use super::output;
use super::routes_args::RoutesArgs;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Fabric};
use crate::scheme::Admissible;
use crate::snapshot::{Snapshot, Trace, dump_id};
use crate::text::parse_number;

/// Follow one packet, and show the entry and register behind each hop
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The fabric file, or a snapshot
    fabric: PathBuf,
    /// An endpoint, or ENDPOINT:PORT
    from: String,
    /// An endpoint, a multicast group's ID, or any other ID
    to: String,
    #[command(flatten)]
    routes: RoutesArgs,
    #[command(flatten)]
    found: FoundArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute trace fabric.toml cpu dsp0                    In the tables that apply would write
  rioroute trace before.snapshot adc0 0x80               A multicast, in saved tables
  rioroute trace fabric.toml dsp0 cpu --target mport:0   In the hardware's tables";

pub(super) fn run(args: &Args) -> Result<()> {
    let input = Input::load(&args.fabric)?;
    let fabric = input.fabric();
    let mut starts = starts(fabric, args.from.trim()).map_err(Diagnostic::into_input_error)?;
    let id = id_of(fabric, args.to.trim()).map_err(Diagnostic::into_input_error)?;
    let is_computed = !args.found.is_given() && matches!(input, Input::Fabric(_));
    if !is_computed {
        refuse_routing_flags(&args.routes)?;
    }
    let has_scheme = is_computed || args.routes.routes.is_some();
    let scheme = has_scheme.then(|| args.routes.admissible(fabric)).transpose()?;
    if let Some(routed) =
        starts.iter().find(|&&it| scheme.as_ref().is_some_and(|s| starts_route(s, it, id)))
    {
        starts = vec![*routed];
    }
    let found =
        args.found.tables(&input, |fabric, it, options| dump_id(fabric, it, options, id))?;
    let planned = || scheme.as_ref().map(Snapshot::planned).expect("computed tables have a scheme");
    let snapshot = found.map_or_else(planned, Ok)?;
    let traces: Vec<Trace<'_>> =
        starts.into_iter().map(|it| Trace::new(&snapshot, it, id)).collect();
    output::write(None, |out| {
        let texts: Vec<String> = traces.iter().map(Trace::to_string).collect();
        out.write_all(texts.join("\n").as_bytes())
    })?;
    if traces.iter().any(|trace| trace.is_sound) {
        return Ok(());
    }
    let cause =
        format!("a packet from `{}` to `{}` is not delivered as it should be", args.from, args.to);
    Err(Diagnostic::error("undelivered", cause).into_verdict())
}

fn starts(fabric: &Fabric, from: &str) -> std::result::Result<Vec<Channel>, Diagnostic> {
    let endpoint = fabric.endpoint_named(from.split(':').next().unwrap_or_default().trim())?;
    match from.contains(':') {
        true => fabric.channel_named(from).map(|channel| vec![channel]),
        false => Ok(fabric.outputs(endpoint).collect()),
    }
}

/// A name wins over a number that is spelt the same.
fn id_of(fabric: &Fabric, to: &str) -> std::result::Result<u16, Diagnostic> {
    let Some(number) = parse_number::<u64>(to).filter(|_| fabric.find(to).is_none()) else {
        return fabric.endpoint_named(to).map(|endpoint| fabric.id(endpoint));
    };
    u16::try_from(number).ok().filter(|&id| id <= fabric.width.all_ones()).ok_or_else(|| {
        let (bits, highest) = (fabric.width.bits(), fabric.width.show(fabric.width.all_ones()));
        Diagnostic::error("id-too-wide", format!("ID {to} does not fit in {bits} bits"))
            .help(format!("this fabric's packets carry IDs up to {highest}"))
    })
}

/// Whether a route or a tree to `id` starts on that channel.
fn starts_route(scheme: &Admissible<'_>, first: Channel, id: u16) -> bool {
    let (fabric, routes) = (scheme.fabric(), scheme.routes());
    let source = fabric.tail(first).device;
    let mut destinations = fabric.endpoints().filter(|&it| fabric.id(it) == id);
    let mut trees = routes.trees.iter().filter(|tree| fabric.groups[tree.group].id == id);
    destinations.any(|it| routes.to(fabric, it).first(fabric, source) == Some(first))
        || trees.any(|tree| tree.channels.first() == Some(&first))
}
