//! `--format c`, compiled and run.

use std::process::Command;

use super::populations::shelf;
use super::rig::{Board, cc};
use super::{
    BOARD, board_with_a_model, chassis, hostile_fabric, lab, requests_of_the_script, run_on_mock,
};
use crate::support::Folder;

/// Builds the firmware, with no warning allowed.
fn firmware(folder: &Folder, flags: &str) -> Command {
    folder.run(&format!("compile fabric.toml --format c -o fabric.c {flags}")).exits(0);
    folder.write("firmware.c", include_str!("firmware.c"));
    let define = if flags.contains("--switch") { "-DONE_SWITCH" } else { "" };
    cc(folder, &format!("{define} fabric.c firmware.c -o firmware"));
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
    let outcome = run_on_mock(&folder, &mut firmware(&folder, "")).exits(1);
    assert!(outcome.stdout.ends_with("read 0xff/0 0x000000\n"));
    let said = outcome.says(" found 0x03790038").stderr;
    let step = said.split(' ').nth(1).unwrap();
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

/// Code and data together, as `size` gives them, and the size of the tables that `compile` prints.
fn sizes(fabric: &str) -> (u64, u64) {
    let folder = Folder::new().with("fabric.toml", fabric);
    let printed = folder.run("compile fabric.toml --size --json -o fabric.c").exits(0).json();
    cc(&folder, "-Os -c fabric.c");
    let tool = |name: &str, flags: &[&str]| {
        let output = Command::new(name).args(flags).arg(folder.path("fabric.o")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(tool("nm", &["-u"]).replace("U __stack_chk_fail", "").trim(), "");
    let total = tool("size", &[]).split_whitespace().nth(9).unwrap().parse().unwrap();
    (total, printed["table_bytes"].as_u64().unwrap())
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn the_c_of_a_dual_star_of_ten_cards_fits_in_16_kb_and_calls_no_library() {
    let (total, tables) = sizes(&shelf());
    assert!(total <= 16_000, "{total} bytes");
    assert!((1000..5000).contains(&(total - tables)), "{tables} of {total} bytes are tables");
}

#[test]
fn two_files_link_together_when_only_rioroute_replay_is_renamed() {
    let folder = lab(BOARD);
    firmware(&folder, "");
    cc(&folder, "-c -Drioroute_replay=other fabric.c -o other.o");
    cc(&folder, "fabric.c other.o firmware.c -o firmware");
}

#[test]
fn the_c_for_one_switch_and_the_c_of_a_change_read_back_what_they_write() {
    let board = Board::new(BOARD, "--switch sw");
    let mut mock = rioroute::Mock::new(&board.fabric);
    mock.set_up_ports();
    assert_eq!(board.run(&mut mock, true).status, 0);
    assert!(mock.reads() > 3 * 256);

    let (old, new) = (board.folder.path("fabric.toml"), BOARD.replace("0x80", "0x81"));
    let change = Board::new(&new, &format!("--from {}", old.display()));
    let mut mock = rioroute::Mock::new(&board.fabric);
    assert_eq!(Board::new(BOARD, "").run(&mut mock, false).status, 0);
    let reads = [false, true].map(|reads_back| {
        let mut mock = mock.clone();
        assert_eq!(change.run(&mut mock, reads_back).status, 0);
        assert_eq!(mock.send("fpga", 0x81).unwrap().receivers().len(), 2);
        mock.reads()
    });
    assert!(reads[0] < reads[1]);
}

#[test]
fn the_manuals_firmware_compiles() {
    let (folder, manual) = (lab(BOARD), crate::support::bundled("docs/firmware.md"));
    folder.run("compile fabric.toml --format c -o fabric.c").exits(0);
    folder.write("main.c", manual.split("```c\n").nth(1).unwrap().split("```").next().unwrap());
    cc(&folder, "-fsyntax-only main.c");
}
