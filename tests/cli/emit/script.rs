//! The script format, and what `run` makes of it.

use super::{BOARD, accesses, board_with_a_model, hostile_fabric, lab};

#[test]
fn hostile_names_and_labels_stay_in_a_scripts_comments() {
    let folder = lab(&hostile_fabric());
    let script = folder.run("compile fabric.toml").exits(0).stdout;
    assert!(!accesses(&script).contains(&vec!["write", "local", "0x6c", "1"]));
    folder.run_with_input("run - --target mock:lab.mock", &script).exits(0);
    folder.run("mock check lab.mock").exits(0);
}

#[test]
fn one_switchs_listing_has_no_targets_and_cannot_be_run() {
    let folder = lab(BOARD);
    let listing = folder.run("compile fabric.toml --switch sw").exits(0).stdout;
    assert!(
        accesses(&listing).iter().all(|words| words[1..].iter().all(|it| it.starts_with("0x")))
    );
    assert!(!accesses(&listing).concat().concat().contains('/'));
    folder.run_with_input("run - --target mock:lab.mock", &listing).exits(2).says("--switch");
    folder.run("compile fabric.toml --switch dsp").exits(2).says("is an endpoint");
}

#[test]
fn a_bad_line_anywhere_stops_a_script_before_its_first_write() {
    let folder = lab(BOARD);
    let before = std::fs::read(folder.path("lab.mock")).unwrap();
    for (line, cause) in [
        ("wrte local 0x6c 1", "did you mean `write`?"),
        ("write local 0x6c", "takes TARGET OFFSET VALUE"),
        ("write local 0x6c 0x100000000", "is not a number"),
        ("write local 0x6c 0x+1", "is not a number"),
        ("write local 0x6e 1", "no register is at 0x6e"),
        ("write 0x100/0 0x6c 1", "needs 16 bits"),
        ("write 0xff/256 0x6c 1", "at most 255 hops"),
        ("id_bits 16", "one width of IDs"),
        ("format 3", "a later one"),
        ("attempt local 0x6c 1", "start the script with `format 2`"),
    ] {
        let script = format!("write local 0x6c 7\n{line}\n");
        let outcome = folder.run_with_input("run - --target mock:lab.mock", &script);
        outcome.exits(2).says(cause).says("<stdin>:2:");
    }
    assert!(before == std::fs::read(folder.path("lab.mock")).unwrap());
}

#[test]
fn no_script_at_all_is_not_taken_for_one_with_no_steps() {
    let folder = lab(BOARD);
    for nothing in ["", "# a comment\n\n"] {
        folder.run_with_input("run - --target mock:lab.mock", nothing).exits(2).says("no script");
    }
    folder.run_with_input("run - --target mock:lab.mock", "format 1\n").exits(0);
}

#[test]
fn only_a_named_model_brings_format_2_and_its_attempts() {
    for (fabric, format) in [(BOARD.to_owned(), 1), (board_with_a_model(), 2)] {
        let folder = lab(&fabric);
        let compile = |form| folder.run(&format!("compile fabric.toml --format {form}")).exits(0);
        let script = compile("script").prints(&format!("\nformat {format}\n")).stdout;
        let attempts = accesses(&script).iter().filter(|words| words[0] == "attempt").count();
        assert_eq!(attempts > 0, format == 2);
        let json = compile("json").json();
        let transactions = json["transactions"].as_array().unwrap();
        assert_eq!(json["format"], format);
        assert_eq!(transactions.iter().filter(|it| it["op"] == "attempt").count(), attempts);
        assert_eq!(compile("dump").stdout.matches("it may get no answer").count(), attempts);
    }
}
