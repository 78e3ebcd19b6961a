//! `rioroute mock`

mod check;
mod new;
mod send;

use std::io;
use std::path::PathBuf;

use crate::error::Result;
use crate::mock::{Mock, StoredMock};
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
    New(new::Args),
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
    Send(send::Args),
    /// Check that every pair and group is delivered and every other ID dropped; status 1 if not
    #[command(
        after_help = "Examples:\n  rioroute mock check lab.mock\n  rioroute mock check lab.mock --routes fabric.routes"
    )]
    Check(check::Args),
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
        Action::New(args) => new::run(args),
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
        Action::Send(args) => send::run(args),
        Action::Check(args) => args.result.conclude(check::run(args)),
    }
}

impl File {
    fn change(&self, change: &dyn Fn(&mut Mock) -> Result<()>) -> Result<()> {
        StoredMock::change_file(&self.path, change)
    }
}
