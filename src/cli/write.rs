//! `rioroute write`

use super::read::Register;
use crate::error::Result;
use crate::text::parse_number;

/// Write one register, with no lock and no read-back
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    register: Register,
    /// All 32 bits of the register
    #[arg(value_parser = register_value)]
    value: u32,
}

const EXAMPLES: &str = "\
Examples:
  rioroute write --target mport:0 0xff/0 0x70 0x10   Select ID 0x10 on the first switch
  rioroute write --target mport:0 0xff/0 0x74 4      Route it to port 4";

pub(super) fn run(args: &Args) -> Result<()> {
    args.register.access("write", |bus, target, offset| bus.write(target, offset, args.value))
}

fn register_value(word: &str) -> std::result::Result<u32, &'static str> {
    parse_number(word).ok_or("a value has at most 32 bits, in decimal or after 0x")
}
