//! How `read` and `write` are told which register is meant: by an address, or by names.

use std::path::Path;

use super::live_args::LiveArgs;
use super::target_args::id_width;
use crate::error::{Diagnostic, Error, Result, TransportError};
use crate::fabric::{Fabric, IdWidth};
use crate::live::NamedRegister;
use crate::text::parse_number;
use crate::transport::{Maintenance, Target, is_register_offset};

#[derive(clap::Args)]
pub(super) struct RegisterArgs {
    #[command(flatten)]
    pub live: LiveArgs,
    /// With names: the port, for a register that each port has. DEVICE:PORT says the same
    #[arg(long, value_name = "PORT", value_parser = number::<u8>)]
    port: Option<u8>,
    /// With names: which of a row of registers is meant, such as the entry of a table; may be repeated
    #[arg(long, value_name = "NUMBER", value_parser = number::<u32>)]
    index: Vec<u32>,
    /// With an address: the width of device IDs, 8 or 16 [default: 8]
    #[arg(long, value_name = "BITS", value_parser = id_width)]
    id_bits: Option<IdWidth>,
}

/// A register by its address and offset.
pub(super) struct Address {
    pub target: Target,
    pub offset: u32,
}

impl Address {
    pub fn parse(target: &str, offset: &str) -> Result<Self> {
        let target = target.parse().map_err(|cause: String| {
            Error::usage(cause, "to give a device by its name, put the fabric file before it")
        })?;
        let Some(offset) = parse_number(offset).filter(|&it| is_register_offset(it)) else {
            let cause = "an offset is a multiple of 4 below 0x1000000, in decimal or after 0x";
            return Err(Error::usage(
                format!("`{offset}` is not an offset: {cause}"),
                "to give a register by its name, write FABRIC DEVICE REGISTER",
            ));
        };
        Ok(Self { target, offset })
    }
}

impl RegisterArgs {
    /// Opens the backend for one access to an address.
    pub fn access<T>(
        &self,
        &Address { target, offset }: &Address,
        verb: &str,
        access: impl FnOnce(&mut dyn Maintenance) -> std::result::Result<T, TransportError>,
    ) -> Result<T> {
        if self.port.is_some() || !self.index.is_empty() {
            return Err(Error::usage(
                "an offset takes no --port and no --index",
                "leave them out, or write FABRIC DEVICE REGISTER",
            ));
        }
        let width = self.id_bits.unwrap_or(IdWidth::Dev8);
        if matches!(target, Target::Remote { id, .. } if id > width.all_ones()) {
            return Err(Diagnostic::error("wide-id", format!("the ID in {target} needs 16 bits"))
                .help("add `--id-bits 16`")
                .into_input_error());
        }
        self.live.target.with(None, |bus| {
            bus.set_id_width(width)?;
            access(bus).map_err(|fault| {
                let cause = format!("cannot {verb} register {offset:#x} of {target}: {fault}");
                Diagnostic::error("access", cause).help("check the address and the offset; `rioroute status` shows the links that lead to the device").caused_by(fault).into_device_error()
            })
        })
    }

    /// Reads the fabric file, and finds the register that the names stand for.
    pub fn named(
        &self,
        fabric: &str,
        device: &str,
        register: &str,
        output: Option<&Path>,
    ) -> Result<(Fabric, NamedRegister)> {
        let fabric = self.live.target.load_fabric(Path::new(fabric), &[], &[output])?;
        if self.id_bits.is_some_and(|width| width != fabric.width) {
            return Err(Error::usage(
                format!("the fabric has {}-bit IDs", fabric.width.bits()),
                "leave out --id-bits",
            ));
        }
        let register = NamedRegister::parse(&fabric, device, self.port, register, &self.index)?;
        Ok((fabric, register))
    }
}

fn number<T: TryFrom<u64>>(word: &str) -> std::result::Result<T, &'static str> {
    parse_number(word).ok_or("give a whole number, in decimal or after 0x, that is not too large")
}
