//! `rioroute write`

use std::path::Path;

use super::register_args::{Address, RegisterArgs};
use crate::error::{Error, Result};
use crate::text::parse_number;
use crate::transport::Target;

/// Write one register, with no check and no read-back
///
/// Given a fabric file, a device and a register by name, it finds the way to the device, and can
/// change single fields. Given an address and an offset, it writes just that.
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = EXAMPLES)]
pub(super) struct Args {
    /// FABRIC DEVICE[:PORT] REGISTER, and then all 32 bits or FIELD=VALUE for each field to change; or ADDRESS OFFSET VALUE, where ADDRESS is `local` for the host itself, or DESTID/HOPS
    #[arg(value_name = "REGISTER", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    register: RegisterArgs,
}

const USAGE: &str = "\
rioroute write [OPTIONS] --target <BACKEND> <FABRIC> <DEVICE[:PORT]> <REGISTER> <VALUE | FIELD=VALUE...>
       rioroute write [OPTIONS] --target <BACKEND> <ADDRESS> <OFFSET> <VALUE>";

const EXAMPLES: &str = "\
Examples:
  rioroute write fabric.toml s3.sw:4 PortControl lockout=1 --target mport:0   Lock a port out
  rioroute write --target mport:0 0xff/0 0x70 0x10   Select ID 0x10 on the first switch
  rioroute write --target mport:0 0xff/0 0x74 4      Route it to port 4";

pub(super) fn run(args: &Args) -> Result<()> {
    let live = &args.register.live;
    match &args.words[..] {
        [target, offset, value] => {
            if target.parse::<Target>().is_err() && Path::new(target).exists() {
                return Err(Error::usage(
                    "the value to write is missing",
                    "add it, or FIELD=VALUE for each field to change",
                ));
            }
            let address = Address::parse(target, offset)?;
            let Some(value) = parse_number(value) else {
                return Err(Error::usage(
                    format!("`{value}` is not a value"),
                    "a value has at most 32 bits, in decimal or after 0x",
                ));
            };
            args.register
                .access(&address, "write", |bus| bus.write(address.target, address.offset, value))
        }
        [fabric, device, register, value @ ..] => {
            let (fabric, register) = args.register.named(fabric, device, register, None)?;
            let (bits, options) = (register.parse_value(value)?, live.options()?);
            live.target.with(Some(&fabric), |it| register.write(&fabric, it, &options, bits))
        }
        _ => Err(Error::usage(
            "these words lack a register or a value",
            "write FABRIC DEVICE[:PORT] REGISTER VALUE, or ADDRESS OFFSET VALUE",
        )),
    }
}
