//! `cargo xtask dist`

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use crate::cross::{PROCESSORS, Processor};
use crate::workspace::{self, fresh_directory, output_of, root, target_directory};

/// Pack static binaries with the manual pages and completions, in target/dist
#[derive(clap::Args)]
pub struct Args {
    /// The processors to build for [default: all]
    #[arg(value_parser = PossibleValuesParser::new(PROCESSORS.map(|it| it.name)))]
    processors: Vec<String>,
    /// The most bytes that a board's binary may have
    #[arg(long, value_name = "BYTES", default_value_t = 4_000_000)]
    size_limit: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let is_wanted = |it: &&Processor| {
        args.processors.is_empty() || args.processors.iter().any(|name| name == it.name)
    };
    PROCESSORS.iter().filter(is_wanted).try_for_each(|it| pack(it, args.size_limit))
}

fn pack(processor: &Processor, size_limit: u64) -> Result<()> {
    let command = rioroute::cli::command();
    let name = format!("rioroute-{}-{}", command.get_version().unwrap_or_default(), processor.name);
    let dist = target_directory().join("dist");
    let package = fresh_directory(dist.join(&name))?;

    let binary = fresh_directory(package.join("bin"))?.join("rioroute");
    let bytes = fs::copy(processor.build()?, &binary)?;
    ensure!(
        !processor.is_board() || bytes <= size_limit,
        "{name} has {bytes} bytes, and a board's build may have {size_limit}"
    );
    let segments = output_of(Command::new("readelf").arg("--program-headers").arg(&binary))?;
    ensure!(!segments.contains("INTERP"), "{name} is not static");
    processor.require_same_scripts(&binary)?;

    write_help(command, &package.join("share"))?;
    let documents = [
        "README.md",
        "CHANGELOG.md",
        "LICENSE-APACHE",
        "LICENSE-MIT",
        "docs",
        "examples",
        "devicetree",
    ];
    workspace::run(
        (Command::new("cp").current_dir(root()).arg("-r").args(documents))
            .arg(fresh_directory(package.join("share/doc/rioroute"))?),
    )?;
    let archive = format!("{name}.tar.gz");
    workspace::run((Command::new("tar").current_dir(&dist)).args([
        "--sort=name",
        "--owner=0",
        "--group=0",
        "-czf",
        &archive,
        &name,
    ]))?;
    println!("{}: the binary has {bytes} bytes", dist.join(archive).display());
    Ok(())
}

fn write_help(mut command: clap::Command, share: &Path) -> Result<()> {
    clap_mangen::generate_to(command.clone(), fresh_directory(share.join("man/man1"))?)?;
    for (shell, folder) in [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/site-functions"),
    ] {
        clap_complete::generate_to(
            shell,
            &mut command,
            "rioroute",
            fresh_directory(share.join(folder))?,
        )?;
    }
    Ok(())
}
