//! Cards, slots and patterns, and the flat fabric that they stand for.

use rioroute::{Diagnostic, Fabric};

use crate::support::{Folder, bundled};

const SHELF: &str = r#"host = "cpu"
links = [["cpu:0", "hub:0"], ["hub:4", "s1:uplink"], ["hub:6", "s2:uplink"]]
switches.hub = { model = "cps1848" }
endpoints.cpu = { id = 0 }
[cards.dsp]
links = [["d0:0", "sw:1"], ["d1:0", "sw:2"]]
connectors = { uplink = "sw:0" }
switches.sw = { model = "cps1432" }
endpoints = { d0 = { id = 0, more_ids = [8] }, d1 = { id = 1 } }
[slots]
s1 = { card = "dsp", base_id = 0x10 }
s2 = { card = "dsp", base_id = 0x20, optional = true }
"#;

fn parse(text: &str) -> Fabric {
    Fabric::parse("f.toml", text).unwrap_or_else(|error| panic!("{error}"))
}

fn faults(text: &str) -> Vec<Diagnostic> {
    Fabric::parse("f.toml", text).unwrap_err().diagnostics().to_vec()
}

fn flat(fabric: &Fabric) -> String {
    let mut text = Vec::new();
    fabric.write(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn with_group(members: &str) -> String {
    format!("{SHELF}[[multicast]]\nid = 0x80\nfrom = [\"cpu\"]\nto = [\"{members}\"]\n")
}

#[test]
fn a_slot_gives_its_card_names_and_ids() {
    let fabric = parse(SHELF);
    let endpoints = fabric.list_endpoints().map(|it| (it.name, it.id, it.more_ids, it.optional));
    let expected: [(&str, u16, &[u16], bool); 5] = [
        ("cpu", 0, &[], false),
        ("s1.d0", 0x10, &[0x18], false),
        ("s1.d1", 0x11, &[], false),
        ("s2.d0", 0x20, &[0x28], true),
        ("s2.d1", 0x21, &[], true),
    ];
    assert_eq!(Vec::from_iter(endpoints), expected);
    assert!(flat(&fabric).contains(r#"["hub:6", "s2.sw:0"]"#));
}

#[test]
fn an_endpoint_with_no_id_gets_the_first_free_one_of_its_slot() {
    let fabric = parse(&SHELF.replace("d1 = { id = 1 }", "d1 = {}"));
    let endpoint = fabric.list_endpoints().find(|it| it.name == "s2.d1").unwrap();
    assert_eq!((endpoint.id, endpoint.id_is_given), (0x21, false));
}

#[test]
fn a_card_brings_its_own_rates_groups_flows_and_tags() {
    let keys = r#"link_rate = "2x 5.0 Gbaud"
flows = [{ from = "*", to = "d?", rate = "100 MB/s" }]
multicast = [{ id = 0xf, name = "own", from = ["d0"], to = ["*"] }]
[slots]"#;
    let text = SHELF.replace("[slots]", keys).replace("\"cps1432\"", "\"cps1432\", tag = 1");
    let fabric = parse(&text.replace("0x20,", "0x20, base_tag = 0x200,"));
    let flows = fabric.list_flows().map(|it| format!("{} {} {}", it.from, it.to, it.rate.unwrap()));
    let pairs = ["s1.d0 s1.d1", "s1.d1 s1.d0", "s2.d0 s2.d1", "s2.d1 s2.d0"];
    assert_eq!(Vec::from_iter(flows), pairs.map(|pair| format!("{pair} 800 Mbit/s")));
    let group = fabric.list_groups().last().unwrap();
    assert_eq!((group.id, group.name, group.to), (0x2f, Some("s2.own"), vec!["s2.d0", "s2.d1"]));
    assert_eq!(Vec::from_iter(fabric.list_switches().skip(1).map(|it| it.tag)), [1, 0x201]);
    assert_eq!(fabric.list_links().filter(|link| link.rate.is_some()).count(), 4);
}

#[test]
fn both_forms_of_a_shelf_give_the_same_script_also_without_a_card() {
    let folder = Folder::new().with("shelf.toml", with_group("*.d0"));
    folder.run("expand shelf.toml -o flat.toml").exits(0);
    let text = folder.read("flat.toml");
    assert!(!text.contains("card") && !text.contains("slot") && !text.contains('*'), "{text}");
    let scripts = ["", "--without s2", "--avoid S2"].map(|flags| {
        let [cards, flat] =
            ["shelf", "flat"].map(|it| folder.run(&format!("compile {it}.toml {flags}")).exits(0));
        assert_eq!(cards.stdout, flat.stdout);
        cards.stdout
    });
    let one_by_one = "compile shelf.toml --without s2.sw --without s2.d0 --without s2.d1";
    assert_eq!(folder.run(one_by_one).exits(0).stdout, scripts[1]);
    assert!(scripts[1].len() < scripts[0].len());
    folder.run("compile shelf.toml --without s22").exits(2).says("did you mean `s2`?");
    folder.run("expand shelf.toml -o shelf.toml --force").exits(2).says("would replace an input");
}

#[test]
fn a_mock_pulls_and_inserts_a_whole_card() {
    let folder = Folder::new().with("f.toml", SHELF);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("mock remove m s2").exits(0);
    folder.run("mock remove m s2.d1").exits(2).says("has been removed");
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock insert m s2").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock send m s1.d0 s2.d1").exits(0);
    folder.run("mock cut m s2.sw:0").exits(0);
    folder.run("mock send m s1.d0 s2.d1").exits(1);
}

#[test]
fn every_key_of_the_dual_star_survives_being_written_and_read() {
    let text = bundled("examples/dual-star.toml")
        .replace("link_rate =", "shut = [\"rx1:b\"]\nlink_rate =")
        .replace("id = 0x01,", "id = 0x01, more_ids = [3, 2], cost = 2.5,");
    let fabric = parse(&text);
    let again = parse(&flat(&fabric));
    assert_eq!(fabric.list_flows().count(), 460);
    assert!(fabric.list_flows().eq(again.list_flows()));
    assert!(fabric.list_groups().eq(again.list_groups()));
    assert!(fabric.list_endpoints().eq(again.list_endpoints()));
    assert!(fabric.list_links().eq(again.list_links()));
    assert!(fabric.standby_hosts().eq(again.standby_hosts()));
    assert_eq!(again.list_shut_links().next().unwrap().ends[0].to_string(), "rx1.sw:1");
    assert!(flat(&again).contains("cost = 2.5"));
}

#[test]
fn a_pattern_or_a_slot_stands_for_the_endpoints_that_it_matches() {
    let cases = [
        ("*.d0", "s1.d0 s2.d0"),
        ("s?.d1", "s1.d1 s2.d1"),
        ("s[2-5].*", "s2.d0 s2.d1"),
        ("s[!2].d[01]", "s1.d0 s1.d1"),
        ("*1*1", "s1.d1"),
        ("S1.*", "s1.d0 s1.d1"),
        ("s2", "s2.d0 s2.d1"),
        ("*", "cpu s1.d0 s1.d1 s2.d0 s2.d1"),
    ];
    for (pattern, members) in cases {
        let fabric = parse(&with_group(pattern));
        assert_eq!(fabric.list_groups().next().unwrap().to.join(" "), members, "{pattern}");
    }
    let refused = [
        ("*.d7", "no-match"),
        ("*.sw", "no-match"),
        ("s[1-2.d0", "bad-pattern"),
        ("s[2-1].d0", "bad-pattern"),
        ("s[1-12].d0", "bad-pattern"),
        ("s[10-12].d0", "bad-pattern"),
    ];
    for (pattern, code) in refused {
        let fault = &faults(&with_group(pattern))[0];
        assert_eq!((fault.code(), fault.line()), (code, Some(16)), "{fault}");
    }
}

#[test]
fn a_device_that_is_named_like_a_pattern_stands_only_for_itself() {
    let text = with_group("*.d0").replace("\"cpu", "\"*.d0").replace(".cpu", ".\"*.d0\"");
    assert_eq!(parse(&text).list_groups().next().unwrap().to, ["*.d0"]);
}

#[test]
fn a_fault_on_a_card_is_shown_once_at_its_line_and_names_the_slots() {
    let slips = [
        ("\"d1:0\"", "\"d2:0\"", "unknown-name", 6, "also at fault in slot `s2`"),
        ("sw:2", "sw:8", "no-such-port", 6, "in slot `s1`"),
        ("sw:2", "sw:1", "port-linked-twice", 6, "used again in slot `s1`"),
        ("sw:0", "sw:9", "no-such-port", 7, "in slot `s1`"),
        ("cps1432", "cps1423", "unknown-model", 8, "in slot `s1`"),
        ("0x20", "0xf8", "id-too-wide", 9, "in slot `s2`"),
        ("0x20", "0x18", "duplicate-id", 9, "used again in slot `s2`"),
        ("s2:uplink", "s2:uplnk", "unknown-connector", 2, "did you mean `uplink`?"),
        ("s2:uplink", "s3:uplink", "unknown-name", 2, "did you mean `s1`?"),
        ("\"dsp\", base_id = 0x20", "\"dps\"", "unknown-card", 12, "did you mean `dsp`?"),
        ("0x20", "-1", "out-of-range", 12, "`base_id`"),
        ("s2 =", "hub =", "duplicate-name", 12, "both a slot and a device"),
        ("s2 =", "\"s.2\" =", "bad-name", 12, "cannot name a slot"),
    ];
    for (right, wrong, code, line, text) in slips {
        let found = faults(&SHELF.replace(right, wrong));
        let [fault] = &found[..] else { panic!("{wrong}: {found:?}") };
        assert_eq!((fault.code(), fault.line()), (code, Some(line)), "{fault}");
        assert!(fault.to_string().contains(text), "{fault}");
    }
}

#[test]
fn slots_and_patterns_are_held_to_the_limits_before_they_are_expanded() {
    let shelf = |endpoints: u32, slots: u32, rest: &str| {
        let endpoints = String::from_iter((0..endpoints).map(|it| format!("e{it} = {{}}\n")));
        let slots = String::from_iter((0..slots).map(|it| format!("s{it} = {{ card = \"c\" }}\n")));
        format!("host = \"s0.e0\"\n{rest}\n[cards.c.endpoints]\n{endpoints}[slots]\n{slots}")
    };
    let fault = &faults(&shelf(5000, 5000, ""))[0];
    assert_eq!(fault.message(), "f.toml has 25000000 endpoints; the limit is 32768");
    let fault = &faults(&shelf(50, 50, "flows = [{ from = \"*\", to = \"*\" }]"))[0];
    assert!(fault.message().ends_with("more than the limit of 65536 flows"), "{fault}");
}

#[test]
fn a_data_rate_is_read_as_people_write_it() {
    let bits = |text: &str| text.parse::<rioroute::DataRate>().ok().map(|it| it.bits_per_second());
    for text in ["6.4 Gbit/s", " 6.4GBIT/S ", "6400 Mbps", "6.4 Gb/s", "800 MB/s", "6.4e9 bit/s"] {
        assert_eq!(bits(text), Some(6_400_000_000), "{text}");
    }
    for text in ["6.4", "Gbit/s", "0 Gbit/s", "-1 Gbit/s", "1e99 Gbit/s", "5 Gbaud", "1 GB/S"] {
        assert_eq!(bits(text), None, "{text}");
    }
}
