//! Debian's kernel packages, unpacked under target/rigs and never installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{fresh_directory, output_of, run, target_directory};

pub fn rigs_directory() -> PathBuf {
    target_directory().join("rigs")
}

/// The packages that `package` depends on, of those whose names begin with `prefix`.
pub fn dependencies(package: &str, prefix: &str) -> Result<Vec<String>> {
    let listing = output_of(Command::new("apt-cache").args(["depends", package]))?;
    let names = listing.lines().filter_map(|line| line.trim().strip_prefix("Depends: "));
    Ok(names.filter(|name| name.starts_with(prefix)).map(String::from).collect())
}

/// What a package without a version in its name, such as `linux-source`, stands for today.
pub fn current(package: &str, prefix: &str) -> Result<String> {
    let found = dependencies(package, prefix)?.into_iter().next();
    found
        .with_context(|| format!("apt knows no {package}; this needs Debian, and `apt-get update`"))
}

/// The files of `packages`, as `finish` has left them. They are kept under the first one's name.
pub fn unpacked(packages: &[String], finish: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let directory = rigs_directory().join(&packages[0]);
    let stamp = directory.join("complete");
    if stamp.exists() {
        return Ok(directory);
    }
    println!("Unpacking {}", packages.join(", "));
    let downloads = fresh_directory(fresh_directory(directory.clone())?.join("downloads"))?;
    run(Command::new("apt-get").current_dir(&downloads).args(["-qq", "download"]).args(packages))?;
    for archive in fs::read_dir(&downloads)? {
        run(Command::new("dpkg-deb").arg("--extract").arg(archive?.path()).arg(&directory))?;
    }
    fs::remove_dir_all(downloads)?;
    finish(&directory)?;
    fs::write(stamp, "")?;
    Ok(directory)
}

pub fn linux_source() -> Result<PathBuf> {
    let package = current("linux-source", "linux-source-")?;
    let archive = format!("usr/src/{package}.tar.xz");
    let directory = unpacked(std::slice::from_ref(&package), |directory| {
        run(Command::new("tar").current_dir(directory).args(["-xf", &archive]))
    })?;
    Ok(directory.join(package))
}
