//! `rioroute init`

use super::fabric_file_args::{FabricFileArgs, fabric_json};
use super::output;
use crate::error::Result;
use crate::fabric::Fabric;
use crate::text::is_standard_stream;

const STARTER: &str = include_str!("../../examples/starter.toml");

/// Print a commented fabric file to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rioroute init -o fabric.toml")]
pub(super) struct Args {
    #[command(flatten)]
    pub file: FabricFileArgs,
}

pub(super) fn run(args: &Args) -> Result<()> {
    if args.file.result.json {
        return args
            .file
            .write("init", &STARTER, &|| Ok(fabric_json(&Fabric::parse("<starter>", STARTER)?)));
    }
    // The file is there to be edited, so it gets no checksum.
    let file = args.file.result.path().filter(|path| !is_standard_stream(path));
    args.file.require_replaceable("init")?;
    output::write(file, &|out| out.write_all(STARTER.as_bytes()))?;
    if let Some(name) = file.map(|path| path.display()) {
        output::tell(format_args!("wrote {name}; edit it, then run `rioroute check {name}`"));
    }
    Ok(())
}
