//! `--format json`, `dump` and `tables`.

use std::collections::{BTreeMap, BTreeSet};

use rioroute::Mock;

use super::{BOARD, HOSTILE_NAMES, accesses, chassis, hostile_fabric, lab};
use crate::support::{Folder, Outcome};

fn compile(fabric: &str, flags: &str) -> Outcome {
    Folder::new().run_with_input(&format!("compile - {flags}"), fabric).exits(0)
}

/// A transaction, as the words of a script's line.
fn words(transaction: &serde_json::Value) -> Vec<String> {
    let text = |key: &str| transaction[key].as_str().map(String::from);
    let hex = |key: &str, width: usize| Some(format!("{:#0width$x}", transaction[key].as_u64()?));
    let wait = transaction["microseconds"].as_u64().map(|it| it.to_string());
    let words = [text("op"), text("target"), hex("offset", 8), hex("value", 10), hex("mask", 10)];
    words.into_iter().chain([wait]).flatten().collect()
}

#[test]
fn the_json_holds_the_scripts_accesses() {
    for flags in ["", "--switch hub"] {
        let json = compile(&chassis(), &format!("--format json {flags}")).json();
        let listed: Vec<_> = json["transactions"].as_array().unwrap().iter().map(words).collect();
        assert!(listed == accesses(&compile(&chassis(), flags).stdout));
    }
}

#[test]
fn the_json_says_what_each_access_means() {
    let json = compile(BOARD, "--format JSON").json();
    assert_eq!((&json["format"], &json["id_bits"]), (&1.into(), &8.into()));
    let transactions = json["transactions"].as_array().unwrap();
    let mut check = transactions
        .iter()
        .find(|it| it["op"] == "expect" && it["device"] == "sw")
        .unwrap()
        .clone();
    check.as_object_mut().unwrap().remove("stage").unwrap();
    let expected = serde_json::json!({
        "op": "expect", "target": "0xff/0", "destid": 255, "hops": 0, "offset": 0,
        "value": 0x0374_0038, "mask": u32::MAX, "device": "sw", "register": "DeviceIdentity",
        "meaning": "it is a CPS-1848",
    });
    assert_eq!(check, expected);
}

#[test]
fn the_json_keeps_hostile_names_exactly() {
    let json = compile(&hostile_fabric(), "--format json").json();
    let devices = json["transactions"].as_array().unwrap().iter().map(|it| it["device"].as_str());
    assert_eq!(devices.flatten().collect::<BTreeSet<_>>(), HOSTILE_NAMES.into());
}

#[test]
fn the_dump_has_each_write_once_under_its_device() {
    let mut expected: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for it in compile(&chassis(), "--format json").json()["transactions"].as_array().unwrap() {
        if it["op"] == "write" || it["op"] == "modify" {
            let text = |key: &str| it[key].as_str().unwrap();
            let row =
                format!("{} {} {}", words(it)[2..].join(" "), text("register"), text("meaning"));
            expected.entry(text("device").to_owned()).or_default().push(row);
        }
    }
    let dump = compile(&chassis(), "--format dump").prints("\nswitch left (CPS-1848)\n").stdout;
    for block in dump.split("\n\n").skip(1) {
        let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        let rows: Vec<String> = block.lines().skip(2).map(squeezed).collect();
        assert!(expected.remove(block.split_whitespace().nth(1).unwrap()) == Some(rows));
    }
    assert!(expected.is_empty());
}

#[test]
fn a_hostile_label_cannot_add_a_line_to_the_dump() {
    let dump = compile(&hostile_fabric(), "--format dump").prints("(*/<U+000A>>pwned<U+000A>");
    let starts = ["#", "switch ", "endpoint ", "  "];
    assert!(
        dump.stdout.lines().all(|it| it.is_empty() || starts.iter().any(|&s| it.starts_with(s)))
    );
}

#[test]
fn the_tables_have_a_row_for_each_input_and_assigned_id() {
    let tables = compile(BOARD, "--format tables").stdout;
    assert_eq!(tables.lines().next(), Some("switch,input_port,id,outputs"));
    assert_eq!(tables.lines().count(), 1 + 3 * 4);
    for row in ["sw,0,0x1a,5", "sw,5,0x2b,9", "sw,9,0x00,0", "sw,9,0x80,0 5"] {
        assert!(tables.lines().any(|it| it == row), "no {row} in\n{tables}");
    }
    let one = compile(&chassis(), "--format tables --switch LEFT").stdout;
    assert_eq!(one.lines().filter(|row| row.starts_with("left,")).count(), one.lines().count() - 1);
}

#[test]
fn packets_on_the_mock_leave_each_switch_as_the_tables_say() {
    for fabric in [chassis(), format!("id_bits = 16\n{}", chassis())] {
        let folder = lab(&fabric);
        let script = compile(&fabric, "").stdout;
        folder.run_with_input("run - --target mock:lab.mock", &script).exits(0);
        let (mock, tables) =
            (Mock::load(folder.path("lab.mock")).unwrap(), compile(&fabric, "--format tables"));
        let rows = tables.stdout.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
        let outputs: BTreeMap<(String, u16), &str> = rows
            .map(|it| {
                (
                    (format!("{}:{}", it[0], it[1]), u16::from_str_radix(&it[2][2..], 16).unwrap()),
                    it[3],
                )
            })
            .collect();
        let ends: Vec<&str> =
            fabric.split('"').filter(|word| word.contains(':') && word.len() < 12).collect();
        let peer = |port: &str| ends[ends.iter().position(|&end| end == port).unwrap() ^ 1];
        let pairs = mock.fabric().endpoint_ids().flat_map(|(from, own)| {
            mock.fabric().endpoint_ids().filter(move |to| to.1 != own).map(move |to| (from, to.1))
        });
        for (from, id) in pairs.chain([("adc0", 0x80), ("adc1", 0x80)]) {
            let (mut pending, mut crossed) = (vec![format!("{from}:0")], BTreeSet::new());
            while let Some(port) = pending.pop() {
                let input = peer(&port);
                let ports = outputs.get(&(input.to_owned(), id)).unwrap_or(&"").split_whitespace();
                pending
                    .extend(ports.map(|it| format!("{}:{it}", input.split(':').next().unwrap())));
                assert!(crossed.insert(port));
            }
            assert_eq!(crossed, mock.send(from, id).unwrap().channels().into_iter().collect());
        }
    }
}

#[test]
fn a_switchs_name_is_one_cell_and_never_a_formula() {
    for (name, cell) in [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("'a", "''a"),
        ("a,=1", "a,=1"),
        ("\"=1", "\"=1"),
    ] {
        let escaped = name.replace('"', "\\\"");
        let fabric = BOARD
            .replace("sw:", &format!("{escaped}:"))
            .replace("sw =", &format!("\"{escaped}\" ="));
        let tables = compile(&fabric, "--format tables").stdout;
        let row = csv::Reader::from_reader(tables.as_bytes()).records().next().unwrap().unwrap();
        assert_eq!((row.len(), &row[0]), (4, cell));
    }
    compile(&hostile_fabric(), "--format tables")
        .prints("\n\"'=HYPERLINK(\"\"x\"\",1);@SUM(A1)\",0,");
}
