//! The commands of the guides, run as a reader would run them.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::support::{Folder, bundled, launcher};

fn follow(guide: &str) {
    let text = bundled(&format!("docs/guides/{guide}.md"));
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let script: String = blocks.collect();
    assert!(script.contains("rioroute"));
    let command = shlex::try_join(launcher().iter().map(String::as_str)).unwrap();
    let folder = Folder::new().with("rioroute", format!("#!/bin/sh\nexec {command} \"$@\"\n"));
    std::fs::set_permissions(folder.path("rioroute"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"), folder.path("examples")).unwrap();
    let script = format!("PATH=$PWD:$PATH\n{script}");
    let output =
        Command::new("sh").args(["-exc", &script]).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_board_with_no_linux() {
    follow("board");
}

#[test]
fn a_shelf_programmed_at_boot() {
    follow("shelf");
}

#[test]
fn taking_over_a_running_rack() {
    follow("takeover");
}

#[cfg(feature = "place")]
#[test]
fn a_radar_chain_from_its_program_to_a_programmed_mock() {
    follow("radar");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_redundant_shelf() {
    follow("redundant-shelf");
}
