//! `rioroute read`

use super::output;
use super::target_args::{TargetArgs, id_width};
use crate::error::{Diagnostic, Result, TransportError};
use crate::fabric::IdWidth;
use crate::reach::READ_ATTEMPTS;
use crate::text::parse_number;
use crate::transport::{Maintenance, Target, is_register_offset};

/// Print one register
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    register: Register,
}

const EXAMPLES: &str = "\
Examples:
  rioroute read --target mport:0 local 0x60    The host's own ID
  rioroute read --target mport:0 0xff/0 0x00   The identity of the switch on the host's link";

pub(super) fn run(args: &Args) -> Result<()> {
    let value = args.register.access("read", read_with_retries)?;
    output::print(format_args!("{value:#010x}"))
}

/// If every try fails, the first failure is the one to show: the others may only follow from it.
fn read_with_retries(
    bus: &mut dyn Maintenance,
    target: Target,
    offset: u32,
) -> std::result::Result<u32, TransportError> {
    bus.read(target, offset).or_else(|first| match first.is_fatal() {
        true => Err(first),
        false => (1..READ_ATTEMPTS).find_map(|_| bus.read(target, offset).ok()).ok_or(first),
    })
}

/// One register of one device, and the way to it.
#[derive(clap::Args)]
pub(super) struct Register {
    /// `local` for the host itself, or DESTID/HOPS
    #[arg(value_name = "TARGET")]
    device: Target,
    /// The register's offset in bytes
    #[arg(value_parser = register_offset)]
    offset: u32,
    #[command(flatten)]
    backend: TargetArgs,
    /// The width of device IDs: 8 or 16
    #[arg(long, value_name = "BITS", default_value = "8", value_parser = id_width)]
    id_bits: IdWidth,
}

impl Register {
    /// Opens the backend for one access.
    pub fn access<T>(
        &self,
        verb: &str,
        access: impl FnOnce(&mut dyn Maintenance, Target, u32) -> std::result::Result<T, TransportError>,
    ) -> Result<T> {
        let &Self { device, offset, id_bits, .. } = self;
        if matches!(device, Target::Remote { id, .. } if id > id_bits.all_ones()) {
            return Err(Diagnostic::error("wide-id", format!("the ID in {device} needs 16 bits"))
                .help("add `--id-bits 16`")
                .into_input_error());
        }
        let mut bus = self.backend.open(None)?;
        bus.set_id_width(id_bits)?;
        let result = access(bus.as_mut(), device, offset).map_err(|fault| {
            let cause = format!("cannot {verb} register {offset:#x} of {device}: {fault}");
            Diagnostic::error("access", cause).caused_by(fault).into_device_error()
        });
        let finished = bus.finish();
        let result = result?;
        finished?;
        Ok(result)
    }
}

fn register_offset(word: &str) -> std::result::Result<u32, &'static str> {
    parse_number(word)
        .filter(|&offset| is_register_offset(offset))
        .ok_or("an offset is a multiple of 4 below 0x1000000, in decimal or after 0x")
}
