//! What was not read is not called sound, and replaces no snapshot.

use rioroute::{Mock, StoredMock};

use super::judge::ring;
use super::running_chassis;
use crate::support::{Folder, bundled};

/// One switch in service as `f.toml` and `m`, with the optional `y`, and its snapshot as `s`.
fn star(model: &str) -> Folder {
    let text = format!(
        r#"host = "cpu"
links = [["cpu:0", "sw:2"], ["x:0", "sw:3"], ["y:0", "sw:4"]]
multicast = [{{ id = 0x80, from = ["cpu"], to = ["x", "y"] }}]
models.small = {{ family = "generic-b", masks = 4 }}
switches.sw = {{ model = {model} }}
endpoints = {{ cpu.id = 0, x.id = 0x10, y = {{ id = 0x11, optional = true }} }}
"#
    );
    in_service(&text)
}

fn in_service(text: &str) -> Folder {
    let folder = Folder::new().with("f.toml", text);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("dump f.toml --target mock:m -o s").exits(0);
    folder
}

fn change(folder: &Folder, edit: impl FnOnce(&mut Mock) -> rioroute::Result<()>) {
    StoredMock::change_file(folder.path("m"), edit).unwrap();
}

/// Asserts that the hardware and a new snapshot of it, `s`, are both found to be not known.
#[track_caller]
fn assert_unknown(folder: &Folder, pairs: u32, words: &str) {
    folder.run("dump f.toml --target mock:m -o s").exits(0).says(words);
    for source in ["f.toml --target mock:m", "s", "f.toml --snapshot s"] {
        assert!(
            !folder.run(&format!("check {source}")).exits(1).says(words).stdout.contains("sound")
        );
        let report = folder.run(&format!("check {source} --json")).exits(1).json();
        assert_eq!(
            (&report["unknown_pairs"], &report["unrouted_pairs"]),
            (&pairs.into(), &0.into())
        );
        assert_eq!((&report["admissible"], &report["complete"]), (&false.into(), &false.into()));
    }
    folder.run("trace f.toml x y --target mock:m").exits(1).prints("unknown: ");
    folder.run("restore s --target mock:m").exits(1).says("nothing was written");
}

#[test]
fn a_cps_gen1_is_sound_only_if_its_ports_agree_with_its_global_table() {
    let folder = star("'cps16'");
    folder.run("check f.toml --target mock:m").exits(0);
    change(&folder, |mock| mock.poke("sw", 0xe1_3044, 0xdf));
    assert_unknown(&folder, 2, "input port 3 of `sw`");
    assert!(folder.read("s").starts_with("rioroute-snapshot 2\n"));
}

#[test]
fn flat_tables_are_unknown_and_not_lost() {
    let folder = star("'generic-b', ports = 5");
    for (offset, value) in [(0x8020, 0), (0x1_0000, 2), (0x1_0040, 3), (0x1_0044, 4)] {
        change(&folder, |mock| mock.poke("sw", offset, value));
    }
    assert_unknown(&folder, 6, "input ports 2-4 of `sw`");
}

#[test]
fn registers_that_a_powered_down_port_hides_are_unknown_and_are_not_restored() {
    let folder = star("'tsi578'");
    change(&folder, |mock| mock.power_down("sw:0"));
    assert_unknown(&folder, 6, "the default port and the multicast registers of `sw`");
    assert!(folder.read("s").contains("  default: unknown\n  group 0-7: unknown\n"));
    folder.run("restore s --target mock:m --force").exits(1).says("were written");
    folder.run("mock check m").exits(0);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_stopped_card_is_no_empty_slot() {
    for stop in [Mock::stop_on_error, Mock::stop_input, Mock::stop_with_port_error] {
        let folder = star("'cps1848'");
        change(&folder, |mock| stop(mock, "sw:4"));
        folder.run("restore s --target mock:m").exits(3).says("port 4 of `sw`");
        folder.run("dump f.toml --target mock:m -o s").exits(0).says("port 4 of `sw`");
        for source in
            ["f.toml --target mock:m --all", "f.toml --target mock:m --read-only --all", "s"]
        {
            let said = folder.run(&format!("check {source}")).exits(1).says("--repair").stderr;
            assert!(!said.contains("absent"), "{said}");
        }
        change(&folder, |mock| mock.remove("y"));
        folder.run("check f.toml --target mock:m").exits(0).says("`y` is absent");
    }
}

#[test]
fn a_dump_that_lacks_a_switch_replaces_no_file() {
    for (ports, status) in [(&["cpu:0"][..], 3), (&["left:8", "left:9"], 1)] {
        let folder = running_chassis();
        folder.run("dump f.toml --target mock:m -o s").exits(0);
        let whole = folder.read("s");
        ports.iter().for_each(|port| change(&folder, |mock| mock.cut(port)));
        for flags in ["", "--read-only"] {
            folder.run(&format!("dump f.toml --target mock:m -o s {flags}")).exits(status);
            folder.run(&format!("check f.toml --target mock:m {flags}")).exits(1);
        }
        assert_eq!(folder.read("s"), whole);
        folder.run("dump f.toml --target mock:m -o s --partial").exits(if status == 3 {
            3
        } else {
            0
        });
        assert_eq!(folder.read("s") == whole, status == 3);
    }
}

#[test]
fn a_switch_with_more_masks_than_its_model_is_read_back() {
    let folder = star("'small', ports = 5");
    folder.run("check s").exits(0);
    folder.run("mock reset m sw").exits(0);
    folder.run("restore s --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
}

#[test]
fn a_packet_is_not_delivered_to_an_endpoint_that_holds_another_id() {
    let folder = star("'cps1848'");
    change(&folder, |mock| mock.poke("x", 0x60, 0xab_0000));
    folder.run("trace f.toml cpu x --target mock:m").exits(1).prints("it holds ID 0xab");
    let report = folder.run("check f.toml --target mock:m --json").exits(1).json();
    assert_eq!(report["unrouted_pairs"], 2);
}

#[test]
fn no_part_of_a_snapshot_passes_for_the_whole() {
    let text = bundled("tests/fixtures/format-1.snapshot");
    for length in 0..text.trim_end().len() {
        let error = rioroute::Snapshot::parse("s", &text[..length]).unwrap_err();
        let code = if length < "rioroute-snapshot 1".len() { "format" } else { "truncated" };
        assert_eq!(error.diagnostics()[0].code(), code);
    }
    Folder::new().with("s", "").run("check s").exits(2);
}

#[test]
fn tables_that_loop_are_never_restored() {
    let folder = ring(&[("b2", "port 2")]);
    let text = folder.read("s");
    let fabric: Vec<&str> = text.lines().filter_map(|it| it.strip_prefix('|')).collect();
    folder.write("f.toml", fabric.join("\n"));
    folder.run("mock new f.toml -o m").exits(0);
    let before = folder.read("m");
    // The second loop shows only once `restore` has enabled the port.
    for text in [text.clone(), text.replace("switch a", "port a:1 data-off\nswitch a")] {
        folder.write("s", text);
        folder.run("restore s --target mock:m --force").exits(1).says("error[loop]");
        assert_eq!(folder.read("m"), before);
    }
}

#[test]
fn tables_that_cross_a_slot_which_is_empty_now_are_not_restored() {
    let folder = in_service(
        r#"host = "cpu"
links = [["cpu:0", "a:0"], ["a:1", "b:0"], ["b:1", "c:0"], ["a:2", "c:2"], ["x:0", "c:1"]]
switches = { a.model = "cps1848", b = { model = "cps1848", optional = true }, c.model = "cps1848" }
endpoints = { cpu.id = 0, x.id = 1 }
"#,
    );
    let detour = folder.read("s").replacen("entry 0x01: port 2", "entry 0x01: port 1", 1);
    let (first, second) = detour.split_once("switch b").unwrap();
    let unused = second.lines().find(|it| it.contains("entry 0x01")).unwrap();
    folder
        .write("s", format!("{first}switch b{}", second.replacen(unused, "entry 0x01: port 1", 1)));
    folder.run("restore s --target mock:m").exits(0);
    change(&folder, |mock| mock.remove("b"));
    assert_ne!(folder.run("restore s --target mock:m").status, Some(0));
}
