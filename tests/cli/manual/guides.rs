//! The commands of the guides, run as a reader would run them.

use super::{Shell, code_blocks};
use crate::support::bundled;

fn follow(guide: &str) {
    let text = bundled(&format!("docs/guides/{guide}.md"));
    let script: String = code_blocks(&text, "sh").collect();
    assert!(script.contains("rioroute"));
    let output = Shell::new().run(&format!("set -ex\n{script}"));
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
