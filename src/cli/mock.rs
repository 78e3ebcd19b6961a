//! `rioroute mock`

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::inputs::load_fabric_for;
use super::paths::refuse_clashes;
use super::result_args::ResultArgs;
use crate::error::{Diagnostic, Result};
use crate::fabric::Fabric;
use crate::mock::{Mock, StoredMock};
use crate::routing::{RouteOptions, check_file, route};
use crate::scheme::{self, Routes, RoutesFile};
use crate::tables::Tables;
use crate::text::{FileKind, is_standard_stream, parse_number};
use crate::transport::{logged, serve};

/// Make, disturb and examine a simulated fabric whose state lasts in a file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

const EXAMPLES: &str = "\
Examples:
  rioroute mock new fabric.toml -o lab.mock --garbage 1   A fabric that someone else has used
  rioroute apply fabric.toml --target mock:lab.mock       Program it
  rioroute mock check lab.mock                            Send every packet through it
  rioroute mock cut lab.mock sw0:4                        Pull a cable
  rioroute mock send lab.mock cpu dsp0                    See where a packet goes now";

#[derive(clap::Subcommand)]
enum Action {
    /// Make a mock file
    #[command(after_help = "Examples:\n  rioroute mock new fabric.toml -o lab.mock --garbage 1")]
    New {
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
    },
    /// Answer the exec: protocol on standard input and output
    #[command(
        after_help = "Examples:\n  rioroute run fabric.script --target 'exec:rioroute mock serve lab.mock'"
    )]
    Serve {
        #[command(flatten)]
        file: File,
        /// Let the requests enter the fabric from this endpoint, and by this port [default: the fabric's `host`]
        #[arg(long, value_name = "NAME[:PORT]")]
        host: Option<String>,
    },
    /// Take a port's link down
    #[command(after_help = "Examples:\n  rioroute mock cut lab.mock sw0:4")]
    Cut(Port),
    /// Bring a port's link back
    #[command(after_help = "Examples:\n  rioroute mock mend lab.mock sw0:4 --after-polls 20")]
    Mend {
        #[command(flatten)]
        port: Port,
        /// Keep it training until its status has been read this many times
        #[arg(long, value_name = "COUNT", default_value_t = 0)]
        after_polls: u32,
    },
    /// Exchange the plugs in two ports
    #[command(after_help = "Examples:\n  rioroute mock swap lab.mock sw0:4 sw0:5")]
    Swap {
        #[command(flatten)]
        port: Port,
        /// The other port
        other: String,
    },
    /// Give a device's registers their reset values, and bring its links up in step
    #[command(after_help = "Examples:\n  rioroute mock reset lab.mock sw1")]
    Reset(Device),
    /// Reset a device while its partners keep their ackIDs, so that its links stop with Port Error
    #[command(after_help = "Examples:\n  rioroute mock reboot lab.mock dsp0")]
    Reboot(Device),
    /// Stop a port's output on an error, while its link stays up
    #[command(after_help = "Examples:\n  rioroute mock stop lab.mock sw0:4 --port-error")]
    Stop {
        #[command(flatten)]
        port: Port,
        /// Stop its input instead
        #[arg(long)]
        input: bool,
        /// Stop it with Port Error instead
        #[arg(long, conflicts_with = "input")]
        port_error: bool,
    },
    /// Power down a port of a Tsi57x, which loses its tables
    #[command(after_help = "Examples:\n  rioroute mock power-down lab.mock sw0:0")]
    PowerDown(Port),
    /// Power a port of a Tsi57x up again
    #[command(after_help = "Examples:\n  rioroute mock power-up lab.mock sw0:0")]
    PowerUp(Port),
    /// Lose a maintenance request, or its response, that is yet to be sent
    #[command(after_help = "Examples:\n  rioroute mock lose lab.mock response --after 40")]
    Lose {
        #[command(flatten)]
        file: File,
        /// What to lose
        packet: Packet,
        /// Let this many other requests go first
        #[arg(long, value_name = "COUNT", default_value_t = 0)]
        after: u64,
    },
    /// Leave a device's slot empty
    #[command(after_help = "Examples:\n  rioroute mock remove lab.mock dsp0")]
    Remove(Device),
    /// Put a device, fresh from reset, into its empty slot
    #[command(after_help = "Examples:\n  rioroute mock insert lab.mock dsp0")]
    Insert(Device),
    /// Show where a data packet goes; status 1 if it reaches nobody, or a copy is stuck
    #[command(
        after_help = "Examples:\n  rioroute mock send lab.mock cpu dsp0\n  rioroute mock send lab.mock adc0:1 0x80"
    )]
    Send {
        #[command(flatten)]
        file: File,
        /// The sending endpoint, or ENDPOINT:PORT
        from: String,
        /// An endpoint's name, or any ID
        to: String,
        /// Send this many packets, and let the switches whose counters are on count them
        #[arg(long, value_name = "PACKETS")]
        count: Option<u32>,
        #[command(flatten)]
        result: ResultArgs,
    },
    /// Check that every pair and group is delivered and every other ID dropped; status 1 if not
    #[command(
        after_help = "Examples:\n  rioroute mock check lab.mock\n  rioroute mock check lab.mock --routes fabric.routes"
    )]
    Check {
        #[command(flatten)]
        file: File,
        /// Demand exactly the paths in this file, and only its pairs
        #[arg(long, value_name = "FILE")]
        routes: Option<PathBuf>,
        /// Let unassigned IDs go anywhere but in circles; real chips cannot drop every 16-bit ID
        #[arg(long)]
        allow_strays: bool,
        #[command(flatten)]
        result: ResultArgs,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Packet {
    Request,
    Response,
}

#[derive(clap::Args)]
struct File {
    /// The mock file
    #[arg(value_name = "FILE")]
    path: PathBuf,
}

#[derive(clap::Args)]
struct Port {
    #[command(flatten)]
    file: File,
    /// A port, as DEVICE:PORT
    #[arg(value_name = "PORT")]
    name: String,
}

#[derive(clap::Args)]
struct Device {
    #[command(flatten)]
    file: File,
    /// A switch, an endpoint, or a slot for its whole card
    #[arg(value_name = "DEVICE")]
    name: String,
}

pub(super) fn run(args: &Args) -> Result<()> {
    match &args.action {
        Action::New { fabric, output, garbage, ports_set_up, fresh_ids, routes } => {
            require_file_of_its_own(fabric, output)?;
            refuse_clashes(&[Some(fabric), routes.as_deref()], &[Some(output)])?;
            let fabric = load_fabric_for(fabric, &[Some(output)])?;
            let forwarding = forwarding_words(&fabric, routes.as_deref())?;
            StoredMock::create(output, &fabric, *garbage)?;
            if *ports_set_up || *fresh_ids || !forwarding.is_empty() {
                StoredMock::change_file(output, |mock| {
                    if *fresh_ids {
                        mock.reset_ids()
                    } else if *ports_set_up {
                        mock.set_up_ports()
                    }
                    forwarding
                        .iter()
                        .try_for_each(|&(name, words)| mock.set_forwarding(name, words))
                })?;
            }
            Ok(())
        }
        Action::Serve { file, host } => {
            let mut mock = StoredMock::open(&file.path)?;
            if let Some(host) = host {
                mock.change(|it| it.send_requests_from(host))?;
            }
            let mut transport = logged(Box::new(mock));
            serve(transport.as_mut(), io::stdin().lock(), io::stdout().lock())
        }
        Action::Cut(port) => port.file.change(&|mock| mock.cut(&port.name)),
        Action::Mend { port, after_polls } => {
            port.file.change(&|mock| mock.train(&port.name, *after_polls))
        }
        Action::Swap { port, other } => {
            port.file.change(&|mock| mock.swap_cables(&port.name, other))
        }
        Action::Reset(device) => device.file.change(&|mock| mock.reset(&device.name)),
        Action::Reboot(device) => device.file.change(&|mock| mock.reboot(&device.name)),
        Action::Stop { port, input, port_error } => {
            port.file.change(&|mock| match (input, port_error) {
                (true, _) => mock.stop_input(&port.name),
                (_, true) => mock.stop_with_port_error(&port.name),
                _ => mock.stop_on_error(&port.name),
            })
        }
        Action::PowerDown(port) => port.file.change(&|mock| mock.power_down(&port.name)),
        Action::PowerUp(port) => port.file.change(&|mock| mock.power_up(&port.name)),
        Action::Lose { file, packet, after } => file.change(&|mock| {
            match packet {
                Packet::Request => mock.lose_request(*after),
                Packet::Response => mock.lose_response(*after),
            }
            Ok(())
        }),
        Action::Remove(device) => device.file.change(&|mock| mock.remove(&device.name)),
        Action::Insert(device) => device.file.change(&|mock| mock.insert(&device.name)),
        Action::Send { file, from, to, count, result } => {
            refuse_clashes(&[Some(&*file.path)], &[result.path()])?;
            if let &Some(packets) = count {
                file.change(&|mock| mock.send_many(from, to, packets))?;
            }
            let mock = Mock::load(&file.path)?;
            let delivery = mock.send_named(from, to)?;
            result.print(&format_args!("{delivery}\n"), &|| {
                let receivers = delivery.receivers().into_iter();
                let receivers =
                    receivers.map(|(name, copies)| json!({ "name": name, "copies": copies }));
                json!({
                    "delivered": delivery.require_delivered().is_ok(),
                    "receivers": receivers.collect::<Value>(),
                    "channels": delivery.channels(),
                    "losses": delivery.losses(),
                })
            })?;
            delivery.require_delivered()
        }
        Action::Check { file, routes, allow_strays, result } => {
            refuse_clashes(&[Some(&*file.path), routes.as_deref()], &[result.path()])?;
            result.conclude(check(
                &Mock::load(&file.path)?,
                routes.as_deref(),
                *allow_strays,
                result,
            ))
        }
    }
}

impl File {
    fn change(&self, change: &dyn Fn(&mut Mock) -> Result<()>) -> Result<()> {
        StoredMock::change_file(&self.path, change)
    }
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

fn require_file_of_its_own(fabric: &Path, output: &Path) -> Result<()> {
    let is_the_fabric =
        output.canonicalize().is_ok_and(|it| fabric.canonicalize().ok() == Some(it));
    if is_the_fabric || is_standard_stream(output) {
        return Err(Diagnostic::error("usage", "a mock needs a file of its own")
            .help("give -o another name, such as lab.mock")
            .into_input_error());
    }
    Ok(())
}

fn check(
    mock: &Mock,
    routes: Option<&Path>,
    allows_strays: bool,
    result: &ResultArgs,
) -> Result<()> {
    let read =
        |path| FileKind::Routes.read_file(path, |name, it| Routes::read(mock.fabric(), name, it));
    let routes = routes.map(read).transpose()?;
    let has_strays = match &routes {
        _ if allows_strays => !mock.audit_allowing_strays(routes.as_ref())?.is_empty(),
        Some(routes) => mock.audit_routes(routes).map(|()| false)?,
        None => mock.audit().map(|()| false)?,
    };
    let delivered = match routes {
        Some(_) => "every route is followed and every group delivered",
        None => "every pair and group is delivered",
    };
    let others = match has_strays {
        true => "some other IDs are not dropped, but none loops",
        false => "every other ID is dropped",
    };
    result.print(
        &format_args!("{delivered}; {others}\n"),
        &|| json!({ "delivered": true, "strays": has_strays }),
    )
}

fn seed(word: &str) -> std::result::Result<u64, &'static str> {
    parse_number(word).ok_or("a seed is a whole number of up to 64 bits, in decimal or after 0x")
}
