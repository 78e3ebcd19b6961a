//! `rioroute import`

mod input;
mod tables;

use crate::support::{Folder, Outcome, bundled};

const IMPORT: &str = "import d.conf -o f.toml --routes-out f.routes";

fn example() -> String {
    bundled("examples/daemon.conf")
}

/// The example, with the first occurrence of each text replaced.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(example(), |text, (old, new)| {
        assert!(text.contains(old), "no `{old}` in the example");
        text.replacen(old, new, 1)
    })
}

fn import(conf: &str) -> (Outcome, Folder) {
    let folder = Folder::new().with("d.conf", conf);
    (folder.run(IMPORT), folder)
}

#[test]
fn the_example_gives_its_devices_routes_and_group() {
    let (outcome, folder) = import(&example());
    let summary = "imported 2 switches, 4 endpoints, 12 routes and 1 multicast group\n";
    assert_eq!(outcome.exits(0).stderr, summary);
    let (fabric, routes) = (folder.read("f.toml"), folder.read("f.routes"));
    for line in [
        "host = \"cpu\"",
        "[\"dsp1:0\", \"right:1\", \"2x 5.0 Gbaud\"]",
        "right = { model = \"rxs2448\", tag = 0x600f2 }",
        "dsp0 = { id = 0x10, tag = 0x30010 }",
        "id = 0x80\nfrom = [\"adc\"]\nto = [\"dsp0\", \"dsp1\"]",
    ] {
        assert!(fabric.contains(line), "no {line} in\n{fabric}");
    }
    for line in [
        "cpu -> dsp1: cpu:0 left:8 right:1",
        "adc -> dsp1: adc:0 left:9 right:1",
        "dsp0 -> adc: dsp0:0 right:8 left:1",
        "#! multicast 0x80 from adc: adc:0 left:9 right:0 right:1",
    ] {
        assert!(routes.lines().any(|it| it == line), "no {line} in\n{routes}");
    }
    assert_eq!(folder.run("check f.toml --routes f.routes").exits(0).stderr, "");
}

#[test]
fn faulty_routes_become_comments_and_the_rest_are_admissible() {
    let cases = [
        ("DESTID cpu.0 0", "DESTID cpu.0 1", "wrong-endpoint", "DESTID cpu.0 1", 9),
        ("DESTID dsp1.0 1", "DESTID dsp1.0 5", "unlinked-port", "DESTID dsp1.0 5", 9),
        ("DESTID dsp1.0 1", "DESTID dsp1.0 DROP", "dropped", "DESTID dsp1.0 DROP", 9),
        ("DESTID dsp1.0 1", "DESTID dsp1.0 8", "forwarding-loop", "RANGE 10 1F 8", 9),
        ("DESTID 80 MC 3", "DESTID 80 MC 3 DESTID 11 MC 3", "multicast", "DESTID 11 MC", 11),
        ("DESTID 80 9", "DESTID 80 9 DESTID cpu.0 9", "R5", "DESTID cpu.0 9", 11),
    ];
    for (old, new, code, statement, sound) in cases {
        let (outcome, folder) = import(&edited(&[(old, new)]));
        outcome.exits(1).says(&format!("error[{code}]")).says(statement);
        assert_eq!(folder.read("f.routes").matches(&format!("  # {code}: ")).count(), 12 - sound);
        let report = folder.run("check f.toml --routes f.routes --json").exits(0).json();
        assert_eq!(report["routes"], sound, "{new}");
    }
}

#[test]
fn tables_that_differ_by_port_conflict_on_a_chip_with_one_table() {
    let folder = Folder::new().with("d.conf", example());
    folder.run(&format!("{IMPORT} --model left=generic-a")).exits(1).says("error[conflict]");
}

#[test]
fn faults_that_the_result_does_not_inherit_are_warnings() {
    let cases: [(&[(&str, &str)], &str); 10] = [
        (&[("F1 0", "10 0")], "the switch `left` has ID 0x10, and so has `dsp0`"),
        (&[("F1 0", "0 0")], "the switch `left` cannot have ID 0x00"),
        (&[("RXS2448", "RSX2448")], "is taken for `rxs2448`"),
        (&[("4x 5p0", "4x 2p5")], "1 of 6 links differ in speed"),
        (&[("IDLE2", "IDLE1")], "1 of 6 links differ in idle sequence"),
        (&[("DESTID F2 8", "")], "ID 0xf2 does not reach `right` from 2 endpoints"),
        (&[("RANGE 1 2", "RANGE 1 13")], "ID 0x12 from 4 endpoints loops round"),
        (&[("PORT 1 4x", "PORT 20 1x 1x 5p0 DFLT EM_ON PORT 1 4x")], "does not have: 20"),
        (&[("RXS2448", "CPS1616"), ("3 0 1", "3 0 1 17")], "ports that a cps1616 lacks: 17"),
        (&[("RXS2448", "Tsi578")], "a table entry of a tsi578 cannot name a mask"),
    ];
    for (edits, warning) in cases {
        import(&edited(edits)).0.exits(0).says(warning).says("12 routes and 1 multicast group");
    }
}

#[test]
fn a_device_without_a_link_is_left_out() {
    let (outcome, _) = import(&edited(&[("CONNECT dsp1.0 right.1", "")]));
    outcome.exits(0).says("`dsp1` is left out").says("3 endpoints, 6 routes");
}

#[test]
fn tables_that_can_deadlock_are_a_fault() {
    let mut conf = "MPORT 0 master mem34 dev08 1 255 END\n".to_owned();
    let link = "4x 4x 5p0 DFLT EM_ON";
    for it in 1..=3 {
        conf += &format!(
            "ENDPOINT e{it} PORT 0 0 {link} dev08 {it} 255 END PEND
             SWITCH CPS1848 s{it} dev08 F{it} 0 0 PORT 0 {link} PORT 1 {link} PORT 2 {link}
             ROUTING_TABLE dev08 GLOBAL RANGE 1 3 1 DESTID {it} 0 END CONNECT e{it}.0 s{it}.0\n"
        );
    }
    conf += "CONNECT s1.1 s2.2 CONNECT s2.1 s3.2 CONNECT s3.1 s1.2 EOF";
    import(&conf).0.exits(1).says("error[deadlock]").says("6 routes");
}

#[test]
fn tags_are_kept_as_written() {
    let (outcome, folder) = import(&edited(&[("30010", "1234abcd"), ("600F2", "5678cdef")]));
    outcome.exits(0).says("0x1234abcd, is not its ID 0x10").says("1 more device");
    let fabric = folder.read("f.toml");
    assert!(fabric.contains("dsp0 = { id = 0x10, tag = 0x1234abcd }"), "{fabric}");
    assert!(fabric.contains("\"rxs2448\", tag = 0x5678cdef }"), "{fabric}");
    let (outcome, folder) = import(&edited(&[("40011", "30010")]));
    outcome.exits(0).says("`dsp1` has the tag of `dsp0`");
    assert!(folder.read("f.toml").contains("dsp1 = { id = 0x11 }"));
}
