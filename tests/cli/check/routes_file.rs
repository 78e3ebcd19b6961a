//! Routes files as people save them, and as they get them wrong.

use rioroute::{Fabric, Routes};

use super::{check, ring, rules};
use crate::support::Folder;

const CLEAN: &str = "#! format 1\n#! complete only with its end mark\n\
    b -> a: b:0 x:2 w:0\na -> b: a:0 w:1 x:0\n#! end mark\n";

#[test]
fn files_as_people_save_them_hold_the_same_routes() {
    let fabric = Fabric::parse("f.toml", &ring("generic-a")).unwrap();
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace(' ', "\t"),
        CLEAN.replace(' ', "\u{a0}"),
        CLEAN.replace('\n', "  # маршрут 路线\n\n  "),
        CLEAN.replace(" -> ", "->").replace(": ", ":"),
        CLEAN.replace(':', " : "),
        CLEAN.to_uppercase(),
        "a -> b: x:0x0 a:00 w:0X1\nb -> a: w:0 x:2 b:0".to_owned(),
    ];
    for variant in variants {
        let mut written = Vec::new();
        let routes = Routes::read(&fabric, "f.routes", variant.as_bytes()).unwrap();
        routes.write(&fabric, &mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), CLEAN, "{variant:?}");
    }
}

#[test]
fn names_of_any_length_and_script_are_told_apart() {
    for length in 1..20 {
        let stem = "é".repeat(length / 2) + &"n".repeat(length % 2);
        let fabric = format!(
            "host = '{stem}1'\nlinks = [['{stem}1:0', '{stem}2:0']]
             endpoints = {{ '{stem}1' = {{ id = 1 }}, '{stem}2' = {{ id = 2 }} }}"
        );
        let fabric = Fabric::parse("f.toml", &fabric).unwrap();
        let fault = |channel: &str| {
            let line = format!("{stem}1 -> {stem}2:  {stem}{channel} ");
            let error = Routes::read(&fabric, "f.routes", line.as_bytes()).err()?;
            Some(error.diagnostics()[0].code().to_owned())
        };
        assert_eq!(fault("1:0"), None);
        assert_eq!(fault("2:0").as_deref(), Some("R1"));
        assert_eq!(fault("1:0\0").as_deref(), Some("bad-port"));
    }
}

#[test]
fn near_misses_are_bad_input_with_a_line_and_a_cause() {
    let cases = [
        ("a b: a:0 w:1 x:0", "starts with its source and `->`"),
        ("a → b: a:0 w:1 x:0", "starts with its source and `->`"),
        ("a -> b a:0 w:1 x:0", "the destination and `:` must follow"),
        ("a -> bb: a:0 w:1 x:0", "did you mean `b`?"),
        ("a -> x: a:0 w:1", "`x` is a switch"),
        ("a -> a: a:0 w:3", "to itself"),
        ("a -> b: a:0 w x:0", "`w` does not name a port"),
        ("a -> b: a:0, w:1, x:0", "`a:0,` does not name a port"),
        ("a -> b: a:0 w:1 x:3", "the linked ports of `x` are 0-2"),
        ("a -> b: a:0 w:300 x:0", "from 0 to 254"),
        ("# old line ends\ra -> b: a:0 w:1 x:0", "LF or CRLF"),
        ("#! format 2", "has format 2"),
    ];
    for (line, cause) in cases {
        let outcome = check(&ring("generic-a"), format!("\n\n{line}\n"), "--json");
        assert_eq!(outcome.exits(2).says("f.routes:3:").says(cause).stdout, "");
    }
}

#[test]
fn every_bad_line_is_told_up_to_a_limit() {
    let errors = |lines| {
        let outcome = check(&ring("generic-a"), "nonsense\n".repeat(lines), "").exits(2);
        outcome.stderr.matches("error[syntax]").count()
    };
    assert_eq!((errors(3), errors(5000)), (3, 50));
}

#[test]
fn what_is_no_text_or_has_an_endless_line_is_refused() {
    let utf16: Vec<u8> = "\u{feff}a -> b".encode_utf16().flat_map(u16::to_le_bytes).collect();
    check(&ring("generic-a"), utf16, "").exits(2).says("UTF-8");
    let folder = Folder::new().with("f.toml", ring("generic-a"));
    folder.run("check f.toml --routes /dev/zero").exits(2).says("longer than the limit");
    folder.run("check f.toml --routes absent").exits(2).says("cannot read absent");
}

#[test]
fn a_repeated_line_or_channel_counts_once() {
    let routes = format!("{CLEAN}a -> b: a:0 w:1 w:1 x:0");
    let outcome = check(&ring("generic-a"), routes, "--json").exits(0);
    assert_eq!(rules(&outcome, "warnings"), ["repeated-route", "repeated-channel"]);
    assert_eq!(outcome.json()["routes"], 2);
}

#[test]
fn standard_input_holds_the_routes_or_the_fabric_but_not_both() {
    let folder = Folder::new().with("f.toml", ring("generic-a"));
    folder.run_with_input("check f.toml --routes -", CLEAN).exits(0).prints("2 routes");
    folder.run_with_input("check - --routes -", &ring("generic-a")).exits(2).says("cannot both");
}

/// Large enough that the claims of finished destinations go to a temporary file.
#[test]
fn a_late_line_is_judged_against_a_destination_that_was_set_aside() {
    const LEAF: usize = 160;
    let endpoints = || (0..2 * LEAF).map(|it| (it, it / LEAF, it % LEAF));
    let mut fabric = "host = \"e0\"\nid_bits = 16\nlinks = [\n".to_owned();
    fabric
        .extend(endpoints().map(|(it, leaf, port)| format!("[\"e{it}:0\", \"s{leaf}:{port}\"],")));
    fabric += "[\"s0:200\", \"s1:200\"], [\"s0:201\", \"s1:201\"]]\n";
    fabric += "switches.s0 = { model = \"generic-a\", ports = 202 }\n";
    fabric += "switches.s1 = { model = \"generic-a\", ports = 202 }\n";
    fabric.extend(endpoints().map(|(it, ..)| format!("endpoints.e{it} = {{ id = {it} }}\n")));
    let mut routes = String::new();
    for (to, far, port) in endpoints() {
        for (from, near, _) in
            endpoints().filter(|&(from, ..)| from != to && (from, to) != (319, 0))
        {
            let across = if near == far { String::new() } else { format!(" s{near}:200") };
            routes += &format!("e{from} -> e{to}: e{from}:0{across} s{far}:{port}\n");
        }
    }
    routes += "e319 -> e0: e319:0 s1:201 s0:0\n";
    let report = check(&fabric, routes, "--json").exits(1).json();
    assert_eq!(report["routes"], 320 * 319);
    assert_eq!(report["max_load"], LEAF * LEAF);
    assert_eq!(report["problems"][0]["other_route"], "e160 -> e0: e160:0 s1:200 s0:0");
    assert_eq!(report["problems"][0]["other_line"], 160);
    assert_eq!(report["problems"][0]["offer"], "e319 -> e0: e319:0 s1:200 s0:0");
}
