//! `rioroute read`

use std::fmt;

use serde_json::{Value, json};

use super::paths::refuse_clashes;
use super::register_args::{Address, RegisterArgs};
use super::result_args::ResultArgs;
use crate::error::{Error, Result, TransportError};
use crate::reach::READ_ATTEMPTS;
use crate::text::in_columns;
use crate::transport::Maintenance;

/// Print one register
///
/// Given a fabric file, a device and a register by name, it finds the way to the device and decodes
/// the register's fields. Given an address and an offset, it reads just that.
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = EXAMPLES)]
pub(super) struct Args {
    /// FABRIC DEVICE[:PORT] REGISTER, where REGISTER is a name or an offset; or ADDRESS OFFSET, where ADDRESS is `local` for the host itself, or DESTID/HOPS
    #[arg(value_name = "REGISTER", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    register: RegisterArgs,
    #[command(flatten)]
    pub result: ResultArgs,
}

const USAGE: &str = "\
rioroute read [OPTIONS] --target <BACKEND> <FABRIC> <DEVICE[:PORT]> <REGISTER>
       rioroute read [OPTIONS] --target <BACKEND> <ADDRESS> <OFFSET>";

const EXAMPLES: &str = "\
Examples:
  rioroute read fabric.toml s3.sw:4 PortControl --target mport:0   A port's settings, field by field
  rioroute read fabric.toml dsp0 BaseDeviceId --target mport:0     An endpoint's ID
  rioroute read --target mport:0 local 0x60    The host's own ID
  rioroute read --target mport:0 0xff/0 0x00   The identity of the switch on the host's link";

pub(super) fn run(args: &Args) -> Result<()> {
    // Reading clears some registers, so their value must not be lost for want of a file.
    args.result.require_writable()?;
    match &args.words[..] {
        [target, offset] => read_address(args, &Address::parse(target, offset)?),
        [fabric, device, register] => read_named(args, fabric, device, register),
        _ => Err(Error::usage(
            "these words name no register",
            "write FABRIC DEVICE[:PORT] REGISTER, or ADDRESS OFFSET",
        )),
    }
}

fn read_address(args: &Args, address: &Address) -> Result<()> {
    refuse_clashes(&[args.register.live.target.file()], &[args.result.path()])?;
    let value = args.register.access(address, "read", |bus| read_with_retries(bus, address))?;
    args.result.print(&format_args!("{value:#010x}\n"), &|| {
        json!({ "address": address.target.to_string(), "offset": address.offset, "value": value })
    })
}

/// If every try fails, the first failure is the one to show: the others may only follow from it.
fn read_with_retries(
    bus: &mut dyn Maintenance,
    &Address { target, offset }: &Address,
) -> std::result::Result<u32, TransportError> {
    bus.read(target, offset).or_else(|first| match first.is_fatal() {
        true => Err(first),
        false => (1..READ_ATTEMPTS).find_map(|_| bus.read(target, offset).ok()).ok_or(first),
    })
}

fn read_named(args: &Args, fabric: &str, device: &str, register: &str) -> Result<()> {
    let (fabric, register) = args.register.named(fabric, device, register, args.result.path())?;
    let (live, device) = (&args.register.live, fabric.name(register.device));
    let options = live.options()?;
    let (offset, value) =
        live.target.with(Some(&fabric), |it| register.read(&fabric, it, &options))?;
    let text = fmt::from_fn(|out| {
        let Some(layout) = register.layout else { return writeln!(out, "{value:#010x}") };
        let port = register.port.map_or(String::new(), |port| format!(":{port}"));
        writeln!(out, "{value:#010x}  {} of {device}{port}, at {offset:#x}", layout.name)?;
        let mut rows = Vec::new();
        for field in register.fields() {
            let number = field.value_in(value);
            let number = if field.mask.count_ones() > 4 {
                format!("{number:#x}")
            } else {
                number.to_string()
            };
            rows.push([
                field.name.to_owned(),
                number,
                field.meaning_in(value).unwrap_or_default().to_owned(),
            ]);
        }
        let unnamed = register.fields().iter().fold(value, |rest, field| rest & !field.mask);
        if unnamed != 0 && !rows.is_empty() {
            rows.push(["other bits".to_owned(), format!("{unnamed:#010x}"), String::new()]);
        }
        in_columns(&rows).try_for_each(|line| writeln!(out, "  {line}"))
    });
    args.result.print(&text, &|| {
        let fields =
            register.fields().iter().map(|it| (it.name.to_owned(), it.value_in(value).into()));
        json!({
            "device": device,
            "port": register.port,
            "register": register.layout.map(|it| it.name),
            "offset": offset,
            "value": value,
            "fields": Value::Object(fields.collect()),
        })
    })
}
