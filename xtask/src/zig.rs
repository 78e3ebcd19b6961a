//! Zig as the linker of the PowerPC builds. It brings musl for both processors with it.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::run;

/// The Zig Software Foundation's own package on PyPI.
const PACKAGE: &str = "ziglang==0.15.2";

/// Writes a script in `folder` that rustc can call as its linker, and installs Zig there if need be.
pub fn linker(folder: &Path, name: &str, arguments: &str) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    // CI builds for both processors at once.
    let lock = File::create(folder.join("zig.lock"))?;
    lock.lock()?;
    let home = folder.join(PACKAGE);
    if !home.exists() {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile", PACKAGE, "--target"]);
        run(pip.arg(&home)).context("the PowerPC builds need Python's pip, to install Zig")?;
    }
    let script = folder.join(format!("link-{name}"));
    let text = format!(
        "#!/bin/sh\nexec \"$(dirname \"$0\")/{PACKAGE}/ziglang/zig\" cc {arguments} \"$@\"\n"
    );
    if !fs::read_to_string(&script).is_ok_and(|old| old == text) {
        fs::write(&script, text)?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    }
    Ok(script)
}
