//! `cargo xtask install-test`

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{self, cargo, fresh_directory, output_of, root, target_directory};

const MAIN_JOB: [&str; 7] = [
    "init -o fabric.toml",
    "check fabric.toml",
    "compile fabric.toml --format c -o fabric.c",
    "compile fabric.toml -o fabric.script",
    "mock new fabric.toml -o lab.mock --garbage 1 --fresh-ids",
    "run fabric.script --target mock:lab.mock",
    "mock check lab.mock",
];

/// Install from the packaged crate and from the last commit, and use each outside the checkout
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<()> {
    let sources = tempfile::tempdir()?;
    let unpacked = unpack_crate(sources.path())?;
    let from_crate = install(&["--path", &unpacked])?;
    let from_git = install(&["--git", &format!("file://{}", root().display()), "rioroute"])?;
    sources.close()?;
    for (source, place) in [("the packaged crate", from_crate), ("a git URL", from_git)] {
        for arguments in MAIN_JOB {
            let mut command = Command::new(place.path().join("bin/rioroute"));
            output_of(command.args(arguments.split(' ')).current_dir(place.path()))?;
        }
        println!("installed from {source}, it brings a simulated fabric up");
    }
    Ok(())
}

/// Returns the crate's folder.
fn unpack_crate(into: &Path) -> Result<String> {
    let packages = fresh_directory(target_directory().join("package"))?;
    workspace::run(cargo().args([
        "package",
        "--quiet",
        "--locked",
        "--no-verify",
        "--allow-dirty",
    ]))?;
    let mut files = std::fs::read_dir(packages)?.flatten().map(|entry| entry.path());
    let archive = files.find(|path| path.extension().is_some_and(|it| it == "crate"));
    let archive = archive.context("`cargo package` made no crate")?;
    let mut tar = Command::new("tar");
    workspace::run(tar.args(["--strip-components=1", "-xzf"]).arg(archive).current_dir(into))?;
    Ok(into.display().to_string())
}

/// Both share a target directory and the debug profile, so that dependencies are built once.
fn install(source: &[&str]) -> Result<tempfile::TempDir> {
    let place = tempfile::tempdir()?;
    let mut install = cargo();
    install.args(["install", "--quiet", "--locked", "--debug"]).args(source);
    install.args(["--config", "profile.dev.opt-level=0"]).arg("--root").arg(place.path());
    workspace::run(install.arg("--target-dir").arg(target_directory().join("install-test")))?;
    Ok(place)
}
