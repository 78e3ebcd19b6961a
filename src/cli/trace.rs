//! `rioroute trace`

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::found_args::{FoundArgs, Input, refuse_routing_flags, with_forwarding};
use super::result_args::{ResultArgs, diagnostic_list};
use super::routes_args::RoutesArgs;
use crate::error::{Diagnostic, Result};
use crate::snapshot::{Packet, Snapshot, Trace, dump_id};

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
    pub result: ResultArgs,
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
    let input = args.found.load(&args.fabric, &args.routes, args.result.path())?;
    let fabric = input.fabric();
    let mut packet = Packet::named(fabric, &args.from, &args.to)?;
    let is_computed = !args.found.is_given() && matches!(input, Input::Fabric(_));
    if !is_computed {
        refuse_routing_flags(&args.routes)?;
    }
    let has_scheme = is_computed || args.routes.routes.is_some();
    let scheme = has_scheme.then(|| args.routes.admissible(fabric)).transpose()?;
    if let Some(scheme) = &scheme {
        packet.send_as_routed(scheme);
    }
    let found =
        args.found.tables(&input, |fabric, it, options| dump_id(fabric, it, options, packet.id))?;
    let planned = || scheme.as_ref().map(Snapshot::planned).expect("computed tables have a scheme");
    let snapshot = match found {
        Some(found) => with_forwarding(Cow::Owned(found), &args.routes)?,
        None => Cow::Owned(planned()?),
    };
    let trace = Trace::new(snapshot, &packet);
    args.result.print(&trace, &|| object(&trace, packet.id))?;
    if trace.is_delivered() {
        return Ok(());
    }
    let cause = format!(
        "the tables do not show that a packet from `{}` reaches `{}`, and nobody else",
        args.from, args.to
    );
    let remedy = "the trace shows where it goes wrong, or what could not be read; `rioroute check` audits every pair";
    Err(Diagnostic::error("undelivered", cause).help(remedy).into_verdict())
}

fn object(trace: &Trace<'_>, id: u16) -> Value {
    let hops = trace
        .hops()
        .into_iter()
        .map(|hop| json!({ "from": hop.to_string(), "to": format!("{}:{}", hop.to, hop.to_port) }));
    json!({
        "id": id,
        "delivered": trace.is_delivered(),
        "hops": hops.collect::<Value>(),
        "receivers": trace.receivers(),
        "explanation": trace.to_string().lines().collect::<Value>(),
        "warnings": diagnostic_list(trace.warnings()),
    })
}
