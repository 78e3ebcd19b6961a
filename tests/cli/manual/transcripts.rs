//! Each transcript shows what its commands really print.

use super::{Shell, code_blocks};
use crate::support::bundled;

/// Runs the page's `console` blocks in order, in one folder. Those for hardware are left out.
fn replay(page: &str) {
    let (text, shell, mut commands) = (bundled(page), Shell::new(), 0);
    for block in code_blocks(&text, "console").filter(|block| !block.contains("mport:")) {
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let printed = String::from_utf8(shell.run(&format!("{command} 2>&1")).stdout).unwrap();
            let (printed, shown) = (printed.trim_end(), shown.trim_end());
            assert!(printed == shown, "{page}: `{command}` prints\n{printed}\ninstead of\n{shown}");
            commands += 1;
        }
    }
    assert!(commands > 0, "{page} has no transcript");
}

#[test]
fn the_readme() {
    replay("README.md");
}

#[test]
fn the_symptoms_and_their_remedies() {
    replay("docs/troubleshooting.md");
}

#[test]
fn the_reference_pages_on_small_fabrics() {
    ["docs/auditing.md", "docs/forwarding.md", "docs/mock.md"].into_iter().for_each(replay);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn the_reference_pages_on_the_dual_star() {
    ["docs/degraded.md", "docs/design.md", "docs/rates.md"].into_iter().for_each(replay);
}
