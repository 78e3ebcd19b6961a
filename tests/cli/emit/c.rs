//! `--format c`, compiled and run.

use std::process::Command;

use super::{
    BOARD, accesses, board_with_a_model, chassis, hostile_fabric, lab, requests_of_the_script,
    run_on_mock,
};
use crate::support::Folder;

/// Builds the firmware, with no warning allowed.
fn firmware(folder: &Folder, flags: &str) -> Command {
    folder.run(&format!("compile fabric.toml --format c -o fabric.c {flags}")).exits(0);
    folder.write("firmware.c", include_str!("firmware.c"));
    let built = Command::new("cc")
        .args("-std=c99 -Wall -Wextra -pedantic -Werror -Wconversion -Wshadow".split(' '))
        .args(flags.contains("--switch").then_some("-DONE_SWITCH"))
        .args(["fabric.c", "firmware.c", "-o", "firmware"])
        .current_dir(folder.path(""))
        .output()
        .expect("this test needs a C compiler, `cc`");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    Command::new(folder.path("firmware"))
}

#[test]
fn the_c_makes_the_scripts_requests_and_brings_the_fabric_up() {
    for fabric in [chassis(), format!("id_bits = 16\n{BOARD}"), hostile_fabric()] {
        let folder = lab(&fabric);
        let requests = run_on_mock(&folder, &mut firmware(&folder, "")).exits(0).stdout;
        assert!(requests == requests_of_the_script(&folder));
        folder.run("mock check lab.mock").exits(0);
        assert!(folder.read("fabric.c").is_ascii());
    }
}

#[test]
fn the_c_stops_at_the_step_that_finds_another_chip() {
    let folder = lab(&BOARD.replace("cps1848", "cps1616")).with("fabric.toml", BOARD);
    let script = folder.run("compile fabric.toml").stdout;
    let step =
        accesses(&script).iter().position(|words| words[..2] == ["expect", "0xff/0"]).unwrap();
    let outcome = run_on_mock(&folder, &mut firmware(&folder, "")).exits(1);
    assert!(outcome.stdout.ends_with("read 0xff/0 0x000000\n"));
    outcome.says(&format!("step {step} found 0x03790038"));
    assert!(folder.read("fabric.c").contains(&format!("/* {step}: it is a CPS-1848 */")));
}

#[test]
fn the_c_waits_for_a_link_as_long_as_it_was_told_to() {
    let folder = lab(BOARD);
    let mut firmware = firmware(&folder, "--wait 0.02");
    folder.run("mock cut lab.mock sw:5").exits(0);
    run_on_mock(&folder, &mut firmware).exits(2).says("waited 20000");
    folder.run("mock mend lab.mock sw:5 --after-polls 5").exits(0);
    run_on_mock(&folder, &mut firmware).exits(0);
    folder.run("mock check lab.mock").exits(0);
}

#[test]
fn the_c_for_one_switch_has_no_targets_and_writes_its_tables() {
    let folder = lab(BOARD);
    let mut firmware = firmware(&folder, "--switch sw");
    assert!(!folder.read("fabric.c").contains("hops"));
    folder.run("mock new fabric.toml -o lab.mock --ports-set-up").exits(0);
    run_on_mock(&folder, &mut firmware).exits(0);
    folder.run("mock check lab.mock").exits(0);
}

#[test]
fn the_c_of_format_2_works_a_second_time() {
    let folder = lab(&board_with_a_model());
    let mut firmware = firmware(&folder, "");
    for _ in 0..2 {
        run_on_mock(&folder, &mut firmware).exits(0);
        folder.run("mock check lab.mock").exits(0);
    }
}
