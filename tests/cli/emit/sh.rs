//! `--format sh`, run.

use std::process::Command;

use super::{
    BOARD, board_with_a_model, chassis, hostile_fabric, lab, requests_of_the_script, run_on_mock,
};
use crate::support::{Folder, Outcome};

/// Gives the script two commands that speak the `exec:` protocol. `PLACE` is the target of a
/// script that has none.
const BRIDGE: &str = r#"exec 3<&0
ask() { echo "$*" >&4; read -r reply <&3; case $reply in error*) return 1 ;; 0x*) echo "$reply" ;; esac; }
exec 4>&1
sleep() { echo "slept $1" >&2; }
ask id_bits 8
RIO_READ="ask read $PLACE" RIO_WRITE="ask write $PLACE"
. ./fabric.sh"#;

fn shell(folder: &Folder, flags: &str, commands: &str) -> Command {
    folder.run(&format!("compile fabric.toml --format sh -o fabric.sh {flags}")).exits(0);
    let mut shell = Command::new("sh");
    shell.args(["-c", commands]).current_dir(folder.path("")).env("PLACE", "");
    shell.env_remove("RIO_READ").env_remove("RIO_WRITE");
    shell
}

fn outcome(shell: &mut Command) -> Outcome {
    let output = shell.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Outcome {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

#[test]
fn the_shell_script_makes_the_scripts_requests_and_brings_the_fabric_up() {
    for fabric in [chassis(), hostile_fabric()] {
        let folder = lab(&fabric);
        let requests = run_on_mock(&folder, &mut shell(&folder, "", BRIDGE)).exits(0).stdout;
        assert!(requests == requests_of_the_script(&folder));
        folder.run("mock check lab.mock").exits(0);
        assert!(!folder.path("pwned").exists());
    }
}

#[test]
fn a_failure_names_a_hostile_device_as_text() {
    let folder = lab(&hostile_fabric().replace("0x03740038", "0x03790038"));
    folder.write("fabric.toml", hostile_fabric());
    let outcome = run_on_mock(&folder, &mut shell(&folder, "", BRIDGE)).exits(1);
    assert!(outcome.stdout.ends_with("read 0xff/0 0x000000\n"));
    outcome
        .says("=HYPERLINK(\"x\",1);@SUM(A1) at 0xff/0: register 0x000000 reads 0x03790038")
        .says("$(>pwned)");
    assert!(!folder.path("pwned").exists());
}

#[test]
fn the_shell_script_waits_whole_seconds_for_a_link() {
    let folder = lab(BOARD);
    folder.run("mock cut lab.mock sw:5").exits(0);
    let outcome = run_on_mock(&folder, &mut shell(&folder, "--wait 2.5", BRIDGE)).exits(3);
    assert_eq!(outcome.stderr.matches("slept 1").count(), 3);
    outcome.says("within 3 s: port 5 has a link to dsp");
}

#[test]
fn the_first_command_that_fails_stops_the_shell_script() {
    let commands =
        "get() { echo 1; }; put() { echo put; false; }; RIO_READ=get RIO_WRITE=put; . ./fabric.sh";
    let outcome = outcome(&mut shell(&lab(BOARD), "", commands)).exits(3);
    assert_eq!(outcome.says("cpu at local: cannot write register 0x00006c").stdout, "put\n");
}

#[test]
fn a_reply_is_taken_only_if_it_is_plainly_a_32_bit_number() {
    let commands = r#"get() { [ "$2" = 0x000100 ] && echo 1 || printf '%s\n' "$REPLY"; }
        sleep() { :; }; RIO_READ=get RIO_WRITE=echo; . ./fabric.sh"#;
    let folder = lab(BOARD);
    let mut shell = shell(&folder, "", commands);
    for reply in ["0xffffffff", "0XFFFFFFFF\r", "4294967295"] {
        outcome(shell.env("REPLY", reply)).prints("local 0x00015c 0xff7ffffd");
    }
    for reply in ["", "0x", "010", "ffffffff", "0x100000000", "-1", "1 2", "x[$(>pwned)]"] {
        let outcome = outcome(shell.env("REPLY", reply)).exits(3).says("not a 32-bit number");
        assert!(!outcome.stdout.contains("0x00015c"));
    }
    assert!(!folder.path("pwned").exists());
}

#[test]
fn the_default_commands_are_rioroutes_own_with_the_fabrics_id_width() {
    let folder = lab(&format!("id_bits = 16\n{BOARD}"));
    let commands = r#"rioroute() { echo "$*" >&2; [ "$1" = write ] || echo 1; }
        sleep() { :; }; . ./fabric.sh"#;
    outcome(&mut shell(&folder, "", commands))
        .exits(3)
        .says("write --target mport:0 --id-bits 16 local 0x00006c 0x")
        .says("read --target mport:0 --id-bits 16 local 0x00015c\n");
}

#[test]
fn the_shell_script_for_one_switch_needs_commands_and_gives_them_no_target() {
    let folder = lab(BOARD);
    outcome(&mut shell(&folder, "--switch sw", ". ./fabric.sh")).says("RIO_READ: name the command");
    folder.run("mock new fabric.toml -o lab.mock --ports-set-up").exits(0);
    run_on_mock(&folder, shell(&folder, "--switch sw", BRIDGE).env("PLACE", "0xff/0")).exits(0);
    folder.run("mock check lab.mock").exits(0);
}

#[test]
fn the_shell_script_of_format_2_works_a_second_time() {
    let folder = lab(&board_with_a_model());
    for _ in 0..2 {
        assert_eq!(run_on_mock(&folder, &mut shell(&folder, "", BRIDGE)).exits(0).stderr, "");
        folder.run("mock check lab.mock").exits(0);
    }
}

#[test]
fn a_read_that_fails_is_tried_three_times() {
    let commands = "get() { echo asked >&2; false; }; RIO_READ=get RIO_WRITE=true; . ./fabric.sh";
    let outcome = outcome(&mut shell(&lab(BOARD), "", commands)).exits(3).says("cannot read");
    assert_eq!(outcome.stderr.matches("asked").count(), 3);
}
