//! A small dual star with two hosts: dead parts, takeovers, and the ways to its idle plane.

use crate::support::{Folder, bundled};

/// Two planes, `a` and `b`, that only the payload cards join.
const DUAL_STAR: &str = r#"
host = "cpu"
standby_hosts = ["cpu2"]
link_rate = "1x 5.0 Gbaud"
links = [
  ["cpu:0", "a:0"], ["cpu:1", "b:0"], ["cpu2:0", "a:1"], ["cpu2:1", "b:1"],
  ["s1:a", "a:2"], ["s1:b", "b:2"], ["s2:a", "a:3"], ["s2:b", "b:3"], ["s3:a", "a:4"], ["s3:b", "b:4"],
]
switches = { a = { model = "cps1432" }, b = { model = "cps1432" } }
endpoints = { cpu = { id = 0 }, cpu2 = { id = 1 } }

[cards.dsp]
links = [["d0:0", "sw:2"], ["d1:0", "sw:3"]]
connectors = { a = "sw:0", b = "sw:1" }
switches.sw = { model = "cps1432" }
endpoints = { d0 = { id = 0, model = "keystone" }, d1 = { id = 1 } }

[slots]
s1 = { card = "dsp", base_id = 0x10 }
s2 = { card = "dsp", base_id = 0x20 }
s3 = { card = "dsp", base_id = 0x30 }

[[multicast]]
id = 0x80
from = ["cpu"]
to = ["*.d0"]

[[flows]]
from = "s1.d0"
to = "s2.d0"
rate = "2 Gbit/s"

[[flows]]
from = "s1.d1"
to = "s3.d1"
rate = "2 Gbit/s"
"#;

/// A plane `b` that no route crosses, with a second switch behind it.
const IDLE_PLANE: &str = r#"
host = "cpu"
id_bits = 8
links = [["cpu:0", "a:0"], ["a:2", "card:0"], ["card:1", "b:2"], ["b:4", "far:0"], ["dsp:0", "card:2"]]
endpoints = { cpu = { id = 0 }, dsp = { id = 0x10 } }

[switches]
a = { model = "cps1848" }
b = { model = "cps1848" }
far = { model = "cps1848" }
card = { model = "cps1432" }
"#;

const APPLY: &str = "apply f.toml --target mock:m --wait 0";

fn shelf(text: &str) -> Folder {
    let folder = Folder::new().with("f.toml", text);
    folder.run("mock new f.toml -o m").exits(0);
    folder
}

fn for_each_device_of_a_card(folder: &Folder, action: &str, slot: &str) {
    for device in ["sw", "d0", "d1"] {
        folder.run(&format!("mock {action} m {slot}.{device}")).exits(0);
    }
}

#[test]
fn given_routes_move_only_where_they_cross_a_dead_link_and_come_back() {
    let folder = shelf(DUAL_STAR);
    folder.run("route f.toml -o planned").exits(0);
    folder.run("mock cut m a:3").exits(0);
    folder.run(&format!("{APPLY} --all-or-nothing")).exits(3);
    let applied = folder.run(&format!("{APPLY} --routes planned --routes-out now --json")).exits(4);
    let degradation = &applied.json()["degradation"];
    assert_eq!(degradation["loss"]["pairs"], 0);
    assert_eq!(degradation["dead_parts"].as_array().unwrap().len(), 1);
    applied.says("no pair or group is lost");
    folder.run("mock check m").exits(0);
    let (planned, now) = (folder.read("planned"), folder.read("now"));
    for route in planned.lines().filter(|it| !it.starts_with('#')) {
        let is_broken = route.contains(" a:3") || route.contains(" s2.sw:0");
        assert_eq!(now.lines().any(|it| it == route), !is_broken, "{route}");
    }
    let found = folder.run("verify f.toml --routes planned --target mock:m --json").exits(1).json();
    assert!(found["differences"].as_array().unwrap().iter().all(|it| it["kind"] == "link"));
    folder.run("mock mend m a:3").exits(0);
    folder.run(&format!("{APPLY} --routes planned")).exits(0);
    folder.run("verify f.toml --routes planned --target mock:m").exits(0);
}

#[test]
fn a_pulled_card_is_named_once_with_the_pairs_groups_and_rates_that_it_takes() {
    let folder = shelf(DUAL_STAR);
    folder.run(&format!("{APPLY} --routes-out r")).exits(0);
    let planned = folder.read("r");
    for_each_device_of_a_card(&folder, "remove", "s2");
    let applied = folder
        .run(&format!("{APPLY} --reroute-from r --routes-out r"))
        .exits(4)
        .says("the card in `s2` is dead or missing")
        .says("lost: 26 of 56 pairs and the multicast group 0x80")
        .says("lost rates: s1.d0 -> s2.d0 (2 Gbit/s)\n");
    assert!(applied.stderr.lines().count() <= 15, "{}", applied.stderr);
    assert_eq!(folder.read("r"), planned);
    folder.run("mock send m cpu 0x80").prints("s3.d0");
    for_each_device_of_a_card(&folder, "insert", "s2");
    folder.run(APPLY).exits(0);
    folder.run("mock check m").exits(0);
}

#[test]
fn a_wrong_card_is_left_unwritten_and_costs_only_itself() {
    let folder =
        shelf(&DUAL_STAR.replace("b = { model = \"cps1432\"", "b = { model = \"cps1616\""));
    folder.write("f.toml", DUAL_STAR);
    let applied = folder.run(APPLY).exits(4).says("no pair or group is lost");
    assert_eq!(applied.stderr.matches("wrong-chip").count(), 1, "{}", applied.stderr);
    assert!(!folder.read("m").contains("write b "));
    folder.run("mock check m").exits(0);
}

#[test]
fn the_second_port_brings_everything_up_without_the_first_switch_card() {
    let folder = shelf(DUAL_STAR);
    folder.run("mock remove m a").exits(0);
    folder.run(APPLY).exits(3).says("`--host cpu:1`");
    let serve = format!("{} mock serve m --host cpu:1", crate::support::launcher().join(" "));
    folder
        .run(&format!("apply f.toml --wait 0 --host cpu:1 --target 'exec:{serve}'"))
        .exits(4)
        .says("`a` is dead or missing")
        .says("no pair or group is lost")
        .says("the rates do not fit on 1 channel");
    folder.run("mock check m").exits(0);
    folder.run(&format!("{APPLY} --host cpu2:1 --summary")).exits(4).prints("whole, 0 changes");
    folder.run("mock insert m a").exits(0);
    folder.run(&format!("{APPLY} --host cpu:1")).exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
}

#[test]
fn every_host_writes_the_same_tables_and_reads_all_of_them_without_borrowing() {
    let folder = shelf(DUAL_STAR);
    let tables = folder.run("compile f.toml --format tables").exits(0).stdout;
    folder.run("compile f.toml --host cpu2:1 -o s").exits(0);
    folder.run("run s --target mock:m --host cpu2:1").exits(0);
    for host in ["cpu", "cpu:1", "cpu2", "cpu2:1"] {
        assert_eq!(
            folder.run(&format!("compile f.toml --format tables --host {host}")).stdout,
            tables
        );
        folder.run(&format!("verify f.toml --target mock:m --read-only --host {host}")).exits(0);
    }
    folder.run("mock remove m cpu").exits(0);
    folder.run(&format!("{APPLY} --host cpu2")).exits(4).says("no route had to move");
    folder.run("compile f.toml --host s1.d0").exits(2).says("standby_hosts");
    folder.run("apply f.toml --dry-run --host cpu2").exits(0);
}

#[test]
fn check_proves_the_management_paths_of_each_host_port() {
    let folder = shelf(DUAL_STAR);
    folder.run("check f.toml").exits(0).prints("managed from cpu:0, cpu2:0, cpu:1, cpu2:1");
    for paths in folder.run("check f.toml --json").json()["management_paths"].as_array().unwrap() {
        assert_eq!(paths["need_borrowing"].as_array().unwrap().len(), 0, "{paths}");
    }
    let apart = "host = 'h'\nstandby_hosts = ['g']\n\
        links = [['h:0', 'a:0'], ['h:1', 'b:0'], ['g:0', 'b:1'], ['g:1', 'a:1']]\n\
        switches = { a = { model = 'cps1432' }, b = { model = 'cps1432' } }\n\
        endpoints = { h = { id = 0 }, g = { id = 1 } }\n";
    folder.write("apart.toml", apart);
    folder.run("check apart.toml").exits(1).says("no maintenance packet from `g:0` can reach a");
}

#[test]
fn an_idle_plane_is_read_without_borrowing_whatever_the_chips_and_ids() {
    let wide = IDLE_PLANE.replace("id_bits = 8", "id_bits = 16");
    let domains = wide.replace("id = 0 }", "id = 0x300 }").replace("0x10", "0x410");
    for text in [IDLE_PLANE, &wide, &domains] {
        for model in ["cps1848", "rxs1632", "tsi578"] {
            let folder = shelf(&text.replace("cps1848", model));
            folder.run(APPLY).exits(0);
            folder.run("verify f.toml --target mock:m --read-only").exits(0);
        }
    }
}

#[test]
fn a_fabric_without_the_entries_for_switches_is_sound_and_gains_only_those() {
    let folder = shelf(IDLE_PLANE);
    folder.run(APPLY).exits(0);
    // Earlier versions left these entries as drops. The IDs are those of `b` and `far`.
    for (target, id) in
        [("0xfa/2", 0xfa), ("0x10/1", 0xfa), ("0x10/1", 0xfc), ("0x10/0", 0xfa), ("0x10/0", 0xfc)]
    {
        folder
            .run(&format!("write --target mock:m {target} {:#x} 0xdf", 0xe0_0000 + 4 * id))
            .exits(0);
    }
    folder.run("verify f.toml --target mock:m").exits(0).says("no-switch-ids");
    let found = folder.run("verify f.toml --target mock:m --read-only --json").exits(1).json();
    assert_eq!(
        (&found["differences"][0]["kind"], &found["unreached"][0]),
        (&"unread".into(), &"b".into())
    );
    folder.write("old", folder.read("m"));
    folder.run("compile f.toml --from f.toml --without far -o s").exits(0);
    folder.run("run s --target mock:old").exits(0);
    folder
        .run(&format!("{APPLY} --assigned-only --summary"))
        .exits(0)
        .prints("0 switches written whole, 5 changes");
    folder.run("verify f.toml --target mock:m --read-only").exits(0);
}

#[test]
fn a_dead_idle_plane_is_a_fault_also_with_saved_routes() {
    let folder = shelf(IDLE_PLANE);
    folder.run("route f.toml -o r").exits(0);
    folder.run("mock remove m b").exits(0);
    folder.run(&format!("{APPLY} --routes r")).exits(4).says("no pair or group is lost");
}

#[test]
fn routes_go_round_an_empty_optional_slot_and_that_is_no_fault() {
    let folder = shelf(
        &DUAL_STAR
            .replace("b = { model = \"cps1432\"", "b = { optional = true, model = \"cps1432\""),
    );
    folder.write("given", "s1.d0 -> s2.d0: s1.d0:0 s1.sw:1 b:3 s2.sw:2\n");
    folder.run("route f.toml --routes given -o r").exits(0);
    folder.run("mock remove m b").exits(0);
    folder.run(&format!("{APPLY} --routes r --all-or-nothing")).exits(1).says("needs `b`");
    folder.run(&format!("{APPLY} --routes r")).exits(0).says("went round it");
    folder.run("mock check m").exits(0);
    folder.run("verify f.toml --routes r --target mock:m").exits(0);
}

#[test]
fn the_init_script_starts_a_degraded_fabric_and_says_so() {
    let folder = shelf(DUAL_STAR).with("fabric.toml", DUAL_STAR);
    folder.run("route f.toml -o fabric.routes").exits(0);
    let command = crate::support::launcher().join(" ");
    let script = bundled("examples/boot/S20rioroute");
    let functions = format!(
        "rioroute() {{ {command} \"$@\"; }}\nlogger() {{ echo \"$*\" >>logged; cat >>logged; }}\n"
    );
    folder.write("init", functions + &script);
    let start = |host: &str| {
        let mut shell = std::process::Command::new("sh");
        let settings = [("CONFIG", "."), ("TARGET", "mock:m"), ("WAIT", "0"), ("HOST", host)];
        shell.envs(settings.map(|(name, value)| (format!("RIOROUTE_{name}"), value)));
        shell.args(["init", "start"]).current_dir(folder.path("")).output().unwrap().status.code()
    };
    folder.run("mock remove m a").exits(0);
    assert_eq!(start(""), Some(3));
    assert_eq!(start("cpu:1"), Some(0));
    assert!(folder.read("logged").contains("`a` is dead or missing"));
}

#[test]
fn a_dead_uplink_makes_no_host_change_its_port() {
    let folder = shelf(DUAL_STAR);
    for uplink in ["a:2", "b:3"] {
        folder.run(&format!("mock cut m {uplink}")).exits(0);
        let applied = folder.run(&format!("{APPLY} --json")).exits(4).json();
        assert_eq!(applied["degradation"]["sender_ports"], serde_json::json!([]), "{uplink}");
        folder.run(&format!("mock mend m {uplink}")).exits(0);
    }
}

#[test]
fn a_group_that_a_dead_link_has_cut_is_mended_even_if_its_other_copies_cannot_be_kept() {
    let mut torus =
        "host = 'e0'\nmulticast = [{ id = 0x80, from = ['e?'], to = ['e?'] }]\n".to_owned();
    let mut links = String::new();
    for at in 0..9 {
        let (right, below) = (at / 3 * 3 + (at + 1) % 3, (at + 3) % 9);
        links += &format!(
            "['s{at}:0', 's{right}:2'], ['s{at}:6', 's{below}:8'], ['e{at}:0', 's{at}:4'], "
        );
        torus += &format!("switches.s{at}.model = 'tsi578'\nendpoints.e{at}.id = {at}\n");
    }
    let folder = shelf(&format!("{torus}links = [{links}]\n"));
    folder.run(APPLY).exits(0);
    let whole = folder.read("m");
    for port in [0, 6, 8] {
        folder.write("m", &whole);
        folder.run(&format!("mock cut m s0:{port}")).exits(0);
        folder.run(APPLY).exits(4).says("no pair or group is lost");
        folder.run("mock check m").exits(0);
    }
}
