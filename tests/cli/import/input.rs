//! Configuration files as people save them, and as they get them wrong.

use super::{IMPORT, edited, example, import};
use crate::support::Folder;

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let result = |conf: &str| {
        let (outcome, folder) = import(conf);
        (outcome.exits(0).stderr, folder.read("f.toml"), folder.read("f.routes"))
    };
    let clean = result(&example());
    for variant in [
        example().replace('\n', "\r\n"),
        example().replace('\n', "\r"),
        format!("\u{feff}{}", example()),
        example().replace(' ', "\t"),
        example().replace('\n', " //комментарий\n\n"),
        example().to_lowercase(),
        edited(&[("CPS1848", "CPS-1848"), ("cpu.0 left.0", "CPU.0\nLeft.0"), ("80", "0X80")]),
        example() + "Anything may follow.",
        edited(&[("mem34 ", "")]),
        edited(&[("F1 0", "F1 0 END"), ("dev08 F2 1", "dev16 2F2 1 dev08 F2 1 dev32 9 1 end")]),
    ] {
        assert_eq!(result(&variant), clean, "{variant}");
    }
}

#[test]
fn near_misses_name_their_cause_and_touch_no_file() {
    let cases = [
        ("mem34", "mem43", "expected a memory size, found `mem43`"),
        ("\nEOF", "", "the file ends where a statement or `EOF` should follow"),
        ("DESTID cpu.0", "DESTIT cpu.0", "did you mean `DESTID`?"),
        ("PEND", "PEND//x", "put a space before the comment"),
        ("// Two", "# Two", "start a comment with //"),
        ("DESTID cpu.0", "DESTID cpu", "an endpoint's name with `.0`"),
        ("DESTID cpu.0", "DESTID cpo.0", "did you mean `cpu`?"),
        ("DESTID F2 8", "DESTID 242 8", "ID 0x242 does not fit in 8 bits"),
        ("DESTID F2 8", "DESTID F2 08", "a leading 0 makes it octal"),
        ("DESTID F2 8", "DESTID F2 24", "a port is 0 to 23"),
        ("ROUTING_TABLE dev08 GLOBAL", "", "DESTID is in no table"),
        ("dev08 GLOBAL", "dev32 GLOBAL", "expected an ID size, found `dev32`"),
        ("dev08 2  255", "dev08 2 255 dev08 3 255", "a second ID of one size"),
        ("dev08 2  255", "dev08 10 255", "`dsp0` and `adc` have ID 0x10"),
        ("dev08 2  255", "dev08 FF 255", "ID 0xff is reserved"),
        ("dev08 2  255", "", "no endpoint with an ID of 8 bits"),
        ("ENDPOINT adc", "ENDPOINT cpu", "`cpu` is declared twice"),
        ("adc.0 left.1", "adc.0 left.0", "`left.0` is connected twice"),
        ("adc.0 left.1", "adc.0 left.2", "`left` declares no port 2"),
        ("CPS1848", "CPS1432", "`left` has no port 8"),
        ("CPS1848", "Backplane", "--model Backplane=MODEL"),
        ("mem34 dev08 1", "mem34 dev08 7", "no endpoint has the 8-bit ID of an MPORT"),
    ];
    for (old, new, cause) in cases {
        let folder = Folder::new().with("d.conf", edited(&[(old, new)])).with("f.toml", "kept");
        folder.run(IMPORT).exits(2).says(cause).says("d.conf:");
        assert!(folder.read("f.toml") == "kept" && !folder.path("f.routes").exists());
    }
}

#[test]
fn a_file_that_leaves_the_fabric_to_the_daemon_points_to_discover() {
    import("MPORT 0 master mem34 dev08 1 255 END AUTO EOF").0.exits(2).says("rioroute discover");
}

#[test]
fn more_devices_than_the_limit_are_refused() {
    let conf: String = (0..300).map(|it| format!("ENDPOINT e{it} PEND\n")).collect();
    import(&conf).0.exits(2).says("limit of 256 devices");
}

#[test]
fn a_model_is_chosen_by_the_name_or_type_of_a_switch() {
    let folder = Folder::new().with("d.conf", edited(&[("CPS1848", "Backplane")]));
    for flag in ["backplane=CPS-1616", "left=cps1616"] {
        let outcome = folder.run(&format!("import d.conf --model {flag}"));
        outcome.exits(0).prints("left = { model = \"cps1616\"");
    }
    folder.run("import d.conf --model centre=cps1616").exits(2).says("no switch has the name");
    folder.run("import d.conf --model left=cps9").exits(2).says("unknown model");
}

#[test]
fn no_file_takes_the_place_of_another() {
    let folder = Folder::new().with("d.conf", example());
    folder.run("import d.conf --routes-out -").exits(2).says("cannot both be standard output");
    for flags in ["-o ./d.conf", "-o x --routes-out x"] {
        folder.run(&format!("import d.conf {flags}")).exits(2).says("would replace an input");
    }
    let piped = folder.run_with_input("import - -o /dev/null --routes-out -", &example());
    piped.exits(0).prints("cpu -> adc: cpu:0 left:1");
}

#[test]
fn the_fabric_file_is_kept_if_the_routes_cannot_be_written() {
    let folder = Folder::new().with("d.conf", example()).with("kept", "old");
    folder.run("import d.conf -o kept --routes-out missing/r").exits(2).says("cannot write");
    assert_eq!(folder.read("kept"), "old");
}

#[test]
fn an_empty_file_is_refused() {
    for nothing in ["", "\u{feff}\r\n// To do\n"] {
        import(nothing).0.exits(2).says("d.conf is empty");
    }
}
