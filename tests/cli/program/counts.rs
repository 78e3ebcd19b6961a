//! The write counts that docs/chips.md publishes.

use std::fmt::Write;

use crate::support::Folder;

/// One switch with 12 endpoints.
fn writes(model: &str, flags: &str) -> usize {
    let mut text = format!("host = \"e0\"\nswitches.s.model = \"{model}\"\nlinks = [");
    (0..12).for_each(|it| write!(text, "[\"e{it}:0\", \"s:{it}\"], ").unwrap());
    text += "]\n[endpoints]\n";
    (0..12).for_each(|it| writeln!(text, "e{it}.id = {}", 0x10 + it).unwrap());
    let script = Folder::new()
        .with("f.toml", text)
        .run(&format!("compile f.toml --tables-only {flags}"))
        .exits(0)
        .stdout;
    let is_tsi_mode = |line: &&str| line.contains("lookup mode from input");
    script
        .lines()
        .filter(|it| (it.starts_with("write") || it.starts_with("modify")) && !is_tsi_mode(it))
        .count()
}

#[test]
fn one_switch_takes_the_published_number_of_writes() {
    let counts = ["", "--plain-writes", "--from-reset"]
        .map(|flags| ["CPS-1848", "RXS2448", "Tsi578"].map(|model| writes(model, flags)));
    assert_eq!(counts, [[130, 258, 267], [257, 258, 522], [8, 258, 267]]);
}
