//! Files that the first release wrote or read still mean the same. `tests/fixtures` lists them.

use std::path::Path;

use rioroute::{
    Admissible, Fabric, IdWidth, Maintenance, Mock, Routes, Script, Snapshot, Target, apply, check,
    dump, restore, verify,
};

use crate::audit::text_of;
use crate::emit::Recorder;
use crate::program::support::{live_options, running, tap};
use crate::support::{Folder, bundled};

fn fixture(name: &str) -> String {
    bundled(&format!("tests/fixtures/{name}"))
}

fn folder_with(names: &[&str]) -> Folder {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let copy = |folder: Folder, name: &&str| {
        folder.with(name, std::fs::read(fixtures.join(name)).unwrap())
    };
    names.iter().fold(Folder::new(), copy)
}

fn stored_mock(text: &str) -> Mock {
    Mock::load(Folder::new().with("lab", text).path("lab")).unwrap()
}

fn given<'f>(fabric: &'f Fabric, name: &str) -> Admissible<'f> {
    let routes = Routes::read(fabric, name, fixture(name).as_bytes()).unwrap();
    check(fabric, routes).accept().unwrap()
}

fn channels(mock: &Mock, from: &str, id: u16) -> String {
    mock.send(from, id).unwrap().channels().join(" ")
}

/// A mock file spells out all that is known of its fabric, its own models included.
#[test]
fn fabric_files_chip_files_and_devicetrees_describe_what_they_did() {
    for (name, meaning) in [
        ("fabric-format-1.toml", "fabric-format-1.mock"),
        ("fabric-1.dtb", "fabric-1.mock"),
        ("fabric-1-rest.dtb", "fabric-1-rest.mock"),
    ] {
        let folder = folder_with(&[name, "chips-format-1.toml"]);
        folder.run(&format!("mock new {name} -o lab")).exits(0);
        assert_eq!(folder.read("lab"), fixture(meaning), "{name}");
    }
}

#[test]
fn a_chip_file_gives_its_model_the_same_limits() {
    let listing = folder_with(&["chips-format-1.toml"]).run("chips chips-format-1.toml").exits(0);
    let row = listing.stdout.lines().find(|line| line.starts_with("own1")).unwrap();
    let cells = row.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
    assert_eq!(
        Vec::from_iter(cells).join("|"),
        "own1|Own-1|cps-gen2|0x12340038|0-5, 8-11|per port|40|your file|\
         whole domains, and one table of low bytes"
    );
}

#[test]
fn a_fabric_file_with_every_key_still_brings_its_fabric_up() {
    let folder = folder_with(&["fabric-format-1.toml", "chips-format-1.toml"]);
    let fabric = Fabric::load(folder.path("fabric-format-1.toml")).unwrap();
    assert_eq!(fabric.id_width(), IdWidth::Dev16);
    let ids = [("cpu", 0), ("dsp", 0x0110), ("fpga", 0x0220), ("spare", 0x0330)];
    assert_eq!(fabric.endpoint_ids().collect::<Vec<_>>(), ids);
    let script = folder.run("compile fabric-format-1.toml").exits(0).prints("0x00006c 0x0000cafe");
    let script = script.prints("0x000000 0x12340038 0xffffffff  # it is a Own-1").stdout;
    folder.write("lab", fixture("fabric-format-1.mock"));
    folder.run_with_input("run - --target mock:lab", &script).exits(0);
    folder.run("mock send lab cpu:1 dsp").exits(0);
    folder.run("mock check lab --allow-strays").exits(0);
}

#[test]
fn a_routes_file_sends_its_pairs_and_its_tree_by_the_same_channels() {
    let fabric = Fabric::parse("f.toml", &fixture("routes-format-1.toml")).unwrap();
    let scheme = given(&fabric, "routes-format-1.routes");
    assert_eq!(check(&fabric, scheme.routes().clone()).route_count(), 4);
    let mock = running(&scheme, 1);
    for (from, id, expected) in [
        ("b", 1, "b:0 x:2 w:0"),
        ("d", 1, "d:0 z:1 w:0"),
        ("a", 2, "a:0 w:1 x:0"),
        ("a", 4, "a:0 w:2 z:0"),
        ("a", 0x80, "a:0 w:1 x:0 x:1 y:1 z:0"),
    ] {
        assert_eq!(channels(&mock, from, id), expected);
    }
}

#[test]
fn a_script_makes_the_same_accesses() {
    let text = fixture("script-format-1.script");
    let script = Script::read("old.script", text.as_bytes()).unwrap();
    let board = |model: &str| {
        let text = format!(
            "host = 'cpu'\nlinks = [['cpu:0', 'sw:0'], ['dsp:0', 'sw:1']]\n\
             switches.sw.model = '{model}'\nendpoints = {{ cpu.id = 0, dsp.id = 1 }}"
        );
        let mut mock = Mock::new(&Fabric::parse("board", &text).unwrap());
        mock.poke("cpu", 0x15c, 0x60_0000).unwrap();
        mock
    };
    let mut recorder = Recorder(board("cps1848"), String::new());
    recorder.0.train("cpu:0", 1).unwrap();
    script.replay(&mut recorder).unwrap();
    let expected = [
        "id_bits 8",
        "write local 0x00006c 0x12345678",
        "read local 0x00006c",
        "write local 0x00006c 0x12abcd78",
        "read local 0x000158",
        "read local 0x000158",
        "read 0xff/0 0x000000",
        "write 0xff/0 0x00006c 0x00000fa0",
    ];
    assert_eq!(Vec::from_iter(recorder.1.lines()), expected);
    let error = script.replay(&mut board("cps1616")).unwrap_err();
    let fault = &error.diagnostics()[0];
    assert_eq!((fault.code(), fault.line()), ("unexpected", Some(8)));

    let folder = Folder::new().with("old.script", text).with("lab", fixture("fabric-1.mock"));
    folder.run("write --target mock:lab local 0x15c 0x600000").exits(0);
    folder.run("run old.script --target mock:lab").exits(0);
    let mock = Mock::load(folder.path("lab")).unwrap();
    assert_eq!(["cpu", "carrier"].map(|it| mock.peek(it, 0x6c).unwrap()), [0x12ab_cd78, 4000]);
}

#[test]
fn a_script_of_format_2_goes_on_after_an_attempt_that_fails() {
    let script = Script::read("new.script", fixture("script-format-2.script").as_bytes()).unwrap();
    let mut recorder = Recorder(stored_mock(&fixture("fabric-1.mock")), String::new());
    script.replay(&mut recorder).unwrap();
    let expected = [
        "id_bits 8",
        "write local 0x00015c 0x00600001",
        "write 0xff/0 0x00006c 0x00000fa0",
        "write 0x77/1 0x000060 0x00120000",
        "read 0xff/0 0x00006c",
    ];
    assert_eq!(Vec::from_iter(recorder.1.lines()), expected);
}

/// The digest pins the garbage too, of which a file holds only the seed.
#[test]
fn a_mock_file_holds_the_same_state_however_it_was_saved() {
    let text = fixture("format-1.mock");
    for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"))] {
        let mut mock = stored_mock(&text);
        assert_eq!(mock.routing_digest(), 10_635_660_878_943_672_001);
        assert_eq!(mock.locked_devices(), ["rxs"]);
        assert_eq!(mock.peek("tsi", 0x1_1070).unwrap(), 0x8000_0011);
        // Its ports 1 to 4 are cut, stopped, training, and mended from the far end.
        let status = [0x198, 0x1d8, 0x218, 0x258].map(|at| mock.peek("rxs", at).unwrap());
        assert_eq!(status, [1, 0x3_0002, 1, 2]);
        let polls = [0; 3].map(|_| mock.read(Target::Remote { id: 0xff, hops: 0 }, 0x218).unwrap());
        assert_eq!(polls, [1, 1, 2]);
        // `fpga` has the ID that it was set up with; `dsp` has been reset since.
        assert_eq!(["fpga", "dsp"].map(|it| mock.peek(it, 0x60).unwrap() >> 16), [2, 0xff]);
        assert_eq!(mock.peek("spare", 0).unwrap_err().diagnostics()[0].code(), "empty-slot");
        // The plugs are swapped, so the far end of `fpga`'s cable is `a`.
        mock.cut("fpga:0").unwrap();
        assert_eq!(mock.peek("a", 0x178).unwrap(), 1);
    }
}

#[test]
fn a_mock_file_holds_ack_ids_stopped_ports_and_packets_to_lose() {
    let mut mock = stored_mock(&fixture("format-1-links.mock"));
    let of_switch = [0x158, 0x1c8, 0x1d8, 0x218, 0x1_30c8, 0x1_38c8];
    let found = of_switch.map(|offset| mock.peek("sw", offset).unwrap());
    assert_eq!(found, [1, 0x0900_0506, 0x3_0006, 0x302, 0x406, 0x402]);
    assert_eq!(mock.peek("fpga", 0x158).unwrap(), 6);
    let answers = [0; 4].map(|_| mock.read(Target::Remote { id: 0xff, hops: 0 }, 0).is_ok());
    assert_eq!(answers, [false, true, false, true]);
}

#[test]
fn a_snapshot_is_written_back_as_it_was_and_restores_the_same_tables() {
    let text = fixture("format-1.snapshot");
    let snapshot = Snapshot::parse("s", &text).unwrap();
    assert!(snapshot.audit(None).problems().is_empty());
    assert_eq!(text_of(&snapshot), text);
    let fabric = stored_mock(&fixture("chassis.mock")).fabric().clone();
    let mut mock = Mock::new(&fabric);
    restore(&snapshot, &mut mock, &live_options()).unwrap();
    mock.audit().unwrap();
    assert_eq!(channels(&mock, "adc0", 0x21), "adc0:0 frontend:6 hub:8 right:1");
    assert_eq!(text_of(&dump(&fabric, &mut mock, &live_options()).unwrap()), text);
}

#[test]
fn a_snapshot_of_format_2_keeps_what_had_failed_and_what_was_not_read() {
    let (name, text) = ("format-2.snapshot", fixture("format-2.snapshot"));
    assert_eq!(text_of(&Snapshot::parse(name, &text).unwrap()), text);
    let report = folder_with(&[name]).run(&format!("check {name} --json")).exits(1);
    assert_eq!(report.json()["complete"], false);
    report.prints("port 1 of `left` has Port Error set").prints("maintenance route enable");
}

#[test]
fn a_snapshot_with_domains_and_faults_shows_the_same_paths_and_faults() {
    let (name, text) = ("format-1-wide.snapshot", fixture("format-1-wide.snapshot"));
    assert_eq!(text_of(&Snapshot::parse(name, &text).unwrap()), text);
    let folder = folder_with(&[name]);
    let report = folder.run(&format!("check {name} --json")).exits(1).json();
    let findings =
        ["problems", "warnings"].into_iter().flat_map(|it| report[it].as_array().unwrap());
    let expected = [
        "`dsp` has the ID 0x0211, but should have 0x0210",
        "`fpga` cannot send: its Master Enable is clear",
        "`spare` is absent",
    ];
    assert_eq!(Vec::from_iter(findings.map(|it| &it["message"])), expected);
    for (packet, expected) in [
        ("cpu 0x80", "cpu:0 cps:1 tsi:1 cps:2 a:1"),
        ("cpu 0x210", "cpu:0 cps:1 tsi:1"),
        ("cpu 0x320", "cpu:0 cps:2 a:1"),
        ("dsp 0", "dsp:0 tsi:0 cps:0"),
    ] {
        // The endpoint that 0x210 leads to holds another ID.
        let status = i32::from(packet == "cpu 0x210");
        let trace = folder.run(&format!("trace {name} {packet}")).exits(status).stdout;
        let hops = trace.lines().filter_map(|line| Some(line.split_once(" -> ")?.0.trim()));
        assert_eq!(Vec::from_iter(hops).join(" "), expected);
    }
}

#[test]
fn a_fabric_that_the_release_set_up_needs_no_change() {
    let mut mock = stored_mock(&fixture("chassis.mock"));
    let fabric = mock.fabric().clone();
    let scheme = given(&fabric, "chassis.routes");
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        let is_tsi_selector = offset & !0xf00 == 0x1_1070;
        assert!(offset == 0x68 || is_tsi_selector, "{target} {offset:#x} = {value:#x}");
        mock.write(target, offset, value)
    });
    let applied = apply(&scheme, &mut watched, &live_options()).unwrap();
    assert_eq!((applied.changes, applied.switches_loaded, applied.warnings), (0, 0, vec![]));
    let found = verify(&scheme, &mut mock, &live_options()).unwrap();
    assert_eq!((found.differences, found.unreached, found.warnings), (vec![], vec![], vec![]));
    mock.audit_routes(scheme.routes()).unwrap();
    assert_eq!(mock.locked_devices(), [""; 0]);
}
