//! Auditing tables that exist.

use std::collections::BTreeSet;

use rioroute::{Delivery, Mock};
use serde_json::Value;

use super::{dumped, running_chassis, text_of};
use crate::random::{Design, EVERY_KIND, Numbering, seeds};
use crate::support::Folder;

/// A ring of three type A switches, each with one endpoint, and the shortest routes.
const RING: &str = r#"rioroute-snapshot 1
| host = "x"
| links = [["x:0", "a:0"], ["y:0", "b:0"], ["z:0", "c:0"], ["a:1", "b:2"], ["b:1", "c:2"], ["c:1", "a:2"]]
| multicast = [{ id = 0x80, from = ["x"], to = ["y", "z"] }]
| [switches]
| a = { model = "generic-a", ports = 4 }
| b = { model = "generic-a", ports = 4 }
| c = { model = "generic-a", ports = 4 }
| [endpoints]
| x = { id = 1 }
| y = { id = 2 }
| z = { id = 3 }
switch a
  entry 1: port 0 # a1
  entry 2: port 1 # a2
  entry 3: port 2 # a3
  mask 0: ports 1, 2 # am
  REST
switch b
  entry 1: port 2 # b1
  entry 2: port 0 # b2
  entry 3: port 1 # b3
  mask 0: ports 0 # bm
  REST
switch c
  entry 1: port 1 # c1
  entry 2: port 2 # c2
  entry 3: port 0 # c3
  mask 0: ports 0 # cm
  REST
end
"#;

/// The ring as `s`. Each edit gives the line with that comment a new value.
pub fn ring(edits: &[(&str, &str)]) -> Folder {
    let rest = "default: drop\nmask 1-255: ports none\nentry other: drop\nassociation 0x80: mask 0\nassociation other: off";
    let edit = |line: &str| match edits.iter().find(|it| line.ends_with(&format!("# {}", it.0))) {
        Some((_, value)) => format!("{}: {value}\n", line.split(':').next().unwrap()),
        None => format!("{line}\n"),
    };
    Folder::new().with("s", RING.lines().map(edit).collect::<String>().replace("REST", rest))
}

fn rules(report: &Value) -> BTreeSet<&str> {
    report["problems"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).collect()
}

#[test]
fn sound_tables_have_the_keys_of_any_check() {
    let report = ring(&[]).run("check s --json").exits(0).json();
    assert_eq!((&report["admissible"], &report["deadlock_free"]), (&true.into(), &true.into()));
    assert_eq!((&report["routes"], &report["max_load"]), (&6.into(), &1.into()));
    assert!(rules(&report).is_empty());
}

#[test]
fn each_fault_is_found_and_named() {
    let cases: [(&[_], &[_], _); 10] = [
        (
            &[("b2", "drop")],
            &["unreachable"],
            "packets from `x` and `z` to `y` are lost: `b` drops 0x02",
        ),
        (&[("a2", "port 3")], &["unreachable"], "to port 3, which has no link"),
        (&[("a2", "raw 0x20")], &["unreachable"], "undefined (raw 0x20)"),
        (
            &[("c2", "port 1"), ("a2", "port 0")],
            &["unreachable", "wrong-delivery"],
            "from `z` to `y` are delivered to `x`",
        ),
        (&[("b2", "port 1"), ("c2", "port 1")], &["loop"], "round a:1 -> b:1 -> c:1 -> a:1"),
        (
            &[("a3", "port 1"), ("b1", "port 1"), ("c2", "port 1")],
            &["deadlock"],
            "x -> z holds a:1 and waits for b:1",
        ),
        (
            &[("bm", "ports 0, 1")],
            &["duplicate-copy"],
            "to multicast 0x80 reach `z` more than once",
        ),
        (&[("am", "ports 1")], &["unreachable"], "to multicast 0x80 do not reach `z`"),
        (
            &[("a1", "drop")],
            &["host-path", "unreachable"],
            "no maintenance response of `b` can reach the host",
        ),
        (
            &[
                ("a1", "port 0\nentry 0x40: port 1"),
                ("b1", "port 2\nentry 0x40: port 1"),
                ("c1", "port 1\nentry 0x40: port 1"),
            ],
            &["loop"],
            "to the unassigned ID 0x40 circle for ever",
        ),
    ];
    for (edits, wanted, words) in cases {
        let folder = ring(edits);
        folder.run("check s").exits(1).says(words);
        let report = folder.run("check s --json").exits(1).json();
        assert_eq!(Vec::from_iter(rules(&report)), wanted, "{report}");
        assert_eq!(report["deadlock_free"], wanted != ["deadlock"]);
    }
}

#[test]
fn a_deadlock_can_be_accepted_and_a_routes_file_says_which_pairs_count() {
    let folder = ring(&[("a3", "port 1"), ("b1", "port 1"), ("c2", "port 1")]);
    folder.run("check s --allow-deadlock").exits(0).says("warning[deadlock]");
    let folder = ring(&[("b2", "drop")]).with("r", "x -> z: x:0 a:2 c:0\nz -> x: z:0 c:1 a:0\n");
    folder.run("check s --routes r").exits(0).prints("2 pairs delivered");
}

#[test]
fn a_loop_of_one_unassigned_wide_id_is_found() {
    let entries = ["a1", "b1", "c1"].into_iter().zip([0, 2, 1]);
    let values: Vec<(&str, String)> = entries
        .map(|(at, port)| (at, format!("port {port}\nentry 0xbe00-0xbeef: port 1")))
        .collect();
    let mut edits: Vec<(&str, &str)> =
        values.iter().map(|(at, value)| (*at, value.as_str())).collect();
    edits[2].1 = "port 1\nentry 0xbeef-0xbfff: port 1";
    let folder = ring(&edits);
    folder.write("s", folder.read("s").replace("| host", "| id_bits = 16\n| host"));
    folder.run("check s").exits(1).says("to the unassigned ID 0xbeef circle").prints("1 problem");
}

/// Whether a packet crosses some link both ways, which no route may rely on.
fn turns_back(delivery: &Delivery, links: &toml::Value) -> bool {
    let is_crossed =
        |end: &toml::Value| delivery.channels().iter().any(|it| end.as_str() == Some(it));
    links.as_array().unwrap().iter().any(|link| is_crossed(&link[0]) && is_crossed(&link[1]))
}

#[test]
fn on_garbage_it_agrees_with_the_mock_about_pairs_and_loops() {
    // Seed 45 puts one ID in two masks of a Tsi57x.
    for seed in seeds(10).chain([45]) {
        let design = Design::random(seed, &EVERY_KIND[..4], Numbering::Narrow);
        let fabric = design.fabric();
        let mut mock = Mock::with_garbage(&fabric, seed);
        mock.set_up_ports();
        let folder = Folder::new().with("s", text_of(&dumped(&mut mock)));
        let report = folder.run("check s --json").json();
        let links = design.text().parse::<toml::Table>().unwrap()["links"].clone();
        let (mut delivered, mut loops) = (0, false);
        for (from, own, ports) in &design.endpoints {
            let sent = |id: u16| (0..ports.len() as u8).map(move |port| (port, id));
            let send = |(port, id)| mock.send_from(from, port, id).unwrap();
            loops |= (0..=0xff).flat_map(sent).any(|it| send(it).loops());
            for (to, id, _) in design.endpoints.iter().filter(|it| it.1 != *own) {
                let mut copies = sent(*id).map(send);
                let arrives = |it: &Delivery| it.receivers() == [(to.as_str(), 1)] && !it.loops();
                delivered += u32::from(copies.any(|it| arrives(&it) && !turns_back(&it, &links)));
            }
        }
        assert_eq!(report["routes"], delivered, "seed {seed}");
        assert_eq!(report.to_string().contains("\"rule\":\"loop\""), loops, "seed {seed}");
    }
}

#[test]
fn the_hardware_is_audited_with_its_links_and_ids() {
    let folder = running_chassis();
    let clean = folder.run("check f.toml --target mock:m").exits(0).prints("90 pairs delivered");
    assert_eq!(clean.stderr, "");
    let snapshot = folder.run("dump f.toml --target mock:m").exits(0).stdout;
    folder.run_with_input("check -", &snapshot).exits(0).prints("the tables are sound");
    folder.run("write 0x21/255 0x60 0x00330033 --target mock:m").exits(0);
    folder.run("mock cut m left:9").exits(0);
    folder.run("mock remove m disk").exits(0);
    let outcome = folder.run("check f.toml --target mock:m --all").exits(1);
    outcome
        .says("`dsp4` has the ID 0x33, but should have 0x21")
        .says("`disk` is absent")
        .says("port 9 of `left` has no link");
}
