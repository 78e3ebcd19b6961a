use serde_json::{Value, json};

use super::{generated, one_way_ring, report};
use crate::support::{Folder, bundled};

/// Two endpoints on each of two switches. The link between those carries 4 Gbit/s, the others 16.
const NARROW_TRUNK: &str = r#"
host = "a"
link_rate = "4x 5.0 Gbaud"
links = [["a:0", "s:0"], ["b:0", "s:1"], ["c:0", "t:0"], ["d:0", "t:1"], ["s:2", "t:2", "1x 5.0 Gbaud"]]
switches = { s = { model = "cps1848" }, t = { model = "cps1848" } }
endpoints = { a = { id = 1 }, b = { id = 2 }, c = { id = 3 }, d = { id = 4 } }
"#;

fn load_on(figures: &Value, channel: &str) -> f64 {
    let channels = figures["traffic"]["channels"].as_array().unwrap();
    channels.iter().find(|it| it["from"] == channel).unwrap()["load"].as_f64().unwrap()
}

#[test]
fn routes_that_can_deadlock_are_reported_with_their_cycle_and_stretch() {
    let folder = one_way_ring("");
    let outcome = folder.run("report fabric.toml --routes ring.routes --json");
    let figures = outcome.exits(0).says("warning[deadlock]").json();
    assert_eq!(figures["deadlock_free"], false);
    assert_eq!(figures["deadlock_cycles"], json!([["sw0:1", "sw1:2", "sw2:2", "sw3:2"]]));
    assert_eq!(figures["max_load"], 6);
    let detour = json!({"from": "e1", "to": "e0", "length": 3, "shortest": 1});
    let lengths =
        json!({"mean": 2.0, "max": 3, "stretch": 1.5, "detours": 4, "worst_detour": detour});
    assert_eq!(figures["route_lengths"], lengths);
    assert_eq!([load_on(&figures, "sw0:1"), load_on(&figures, "sw1:1")], [6.0, 0.0]);
    assert_eq!(figures["traffic"]["saturation"]["per_sender"], 0.5);
    assert_eq!(figures["traffic"]["saturation"]["unit"], "link rates");
    assert_eq!(figures["latency"], Value::Null);
}

#[test]
fn inadmissible_routes_get_no_report() {
    let folder = generated("chain 2").with("bad.routes", "e0 -> e1: e0:0 sw1:0\n");
    assert_eq!(folder.run("report fabric.toml --routes bad.routes").exits(1).stdout, "");
}

#[test]
fn the_slowest_link_sets_throughput_and_cut_through_latency() {
    let figures = report(&Folder::new().with("fabric.toml", NARROW_TRUNK), "--packet-bytes 101");
    let saturation = json!({
        "unit": "Gbit/s", "total": 12.0, "per_sender": 3.0, "per_unit_of_load": 1.0, "bottleneck": "s:2",
    });
    assert_eq!(figures["traffic"]["saturation"], saturation);
    // A byte takes 0.5, 2 and 0.5 ns on the three links, and two switches take 100 ns each.
    let times = &figures["latency"]["end_to_end"];
    assert_eq!(
        times["store_and_forward"],
        json!({"max_ns": 503, "mean_ns": (2 * 503 + 201 + 1) / 3})
    );
    assert_eq!(times["cut_through"]["max_ns"], 403);
}

#[test]
fn the_files_flows_are_the_traffic_unless_another_is_named() {
    let flows =
        r#"flows = [{ from = "a", to = "c", load = 1.5 }, { from = "b", to = "d", load = 0.5 }]"#;
    let folder = Folder::new().with("fabric.toml", format!("{NARROW_TRUNK}{flows}"));
    let figures = report(&folder, "");
    assert_eq!([load_on(&figures, "s:2"), load_on(&figures, "t:2")], [2.0, 0.0]);
    assert_eq!(figures["traffic"]["saturation"]["per_unit_of_load"], 2.0);
    assert_eq!(load_on(&report(&folder, "--traffic uniform"), "t:2"), 4.0);

    folder.write("one.routes", "a -> c: a:0 s:2 t:0\n");
    let traffic = &report(&folder, "--routes one.routes")["traffic"];
    assert_eq!([&traffic["pairs"], &traffic["unrouted_pairs"]], [1, 1]);
}

#[test]
fn each_pattern_loads_the_middle_of_a_chain_in_its_own_way() {
    let folder = generated("chain 16");
    // The loads from switch 5 to 6, and from 7 to 8.
    for (pattern, pairs, loads) in [
        ("uniform", 240, [60.0, 64.0]),
        ("transpose", 12, [2.0, 4.0]),
        ("shuffle", 14, [3.0, 4.0]),
        ("bit-reversal", 12, [3.0, 4.0]),
        ("neighbours", 30, [0.5, 0.5]),
    ] {
        let figures = report(&folder, &format!("--traffic {pattern}"));
        assert_eq!(figures["traffic"]["pairs"], pairs, "{pattern}");
        assert_eq!(["sw5:2", "sw7:2"].map(|it| load_on(&figures, it)), loads, "{pattern}");
    }
}

#[test]
fn a_pattern_that_does_not_suit_the_fabric_is_refused() {
    let folder = generated("ring 7");
    for (pattern, need) in [
        ("transpose", "a square number"),
        ("shuffle", "an even number"),
        ("bit-reversal", "a power of two"),
        ("flows", "[[flows]]"),
    ] {
        folder.run(&format!("report fabric.toml --traffic {pattern}")).exits(2).says(need);
    }
}

#[test]
fn a_bisection_that_is_not_proved_is_labelled_as_bounds() {
    let folder = generated("torus 11x13");
    let figures = report(&folder, "--no-routes");
    assert_eq!(figures["bisection_is_exact"], false);
    let (bound, found) = (&figures["bisection_lower_bound"], &figures["bisection"]);
    assert_eq!(figures["bisection_cut"].as_array().unwrap().len(), 24);
    folder
        .run("report fabric.toml --no-routes")
        .prints(&format!("{bound} to {found} links (a proved"));
}

#[test]
fn the_smallest_fabrics_have_figures_too() {
    let cable = r#"host = "a"
        links = [["a:0", "b:0"]]
        endpoints = { a = { id = 1 }, b = { id = 2 } }"#;
    let figures = report(&Folder::new().with("fabric.toml", cable), "");
    assert_eq!(
        [&figures["diameter"], &figures["diameter_all_links"], &figures["bisection"]],
        [0, 1, 1]
    );

    let figures = report(&generated("chain 1"), "--traffic bit-reversal");
    assert_eq!([&figures["bisection"], &figures["traffic"]["saturation"]], [&Value::Null; 2]);
    assert_eq!(
        report(&generated("chain 1 --endpoints 3"), "--traffic neighbours")["traffic"]["pairs"],
        6
    );
}

#[test]
fn the_text_gives_the_figures_of_the_bundled_chassis() {
    Folder::new()
        .run_with_input("report -", &bundled("examples/chassis.toml"))
        .exits(0)
        .prints("15 (5 between switches)")
        .prints("2 to 3, mean 2.5")
        .prints("3 links (exact), between 5 and 5 endpoints")
        .prints("link connectivity    2")
        .prints("deadlock      impossible");
}

#[test]
fn table_use_counts_ids_and_masks_and_names_a_switch_that_is_too_small() {
    // No two groups have the same members, so none can share a mask.
    let group = |number: u32| {
        let members = (1..5).filter(|bit| number >> (bit - 1) & 1 == 1);
        let members: Vec<String> = members.map(|it| format!("e{it}")).collect();
        format!("[[multicast]]\nid = {}\nfrom = ['e0']\nto = {members:?}\n", 100 + number)
    };
    let groups = |count| (1..=count).map(group).collect::<String>();
    let folder = generated("chain 1 --endpoints 5 --model tsi578");
    let fabric = folder.read("fabric.toml");
    folder.write("fabric.toml", fabric.clone() + &groups(3));
    let switch = &report(&folder, "")["table_use"][0];
    assert_eq!(switch["routed_ids"], 8);
    assert_eq!(switch["masks"], json!({"used": 3, "available": 8}));

    folder.write("fabric.toml", fabric + &groups(15));
    folder.run("report fabric.toml").exits(0).says("warning[out-of-masks]").prints("does not fit");
}

#[test]
fn a_switch_counts_only_the_ids_whose_routes_cross_it() {
    for model in ["generic-a", "generic-b", "cps1848"] {
        // Each direction goes through a hub of its own.
        let routes =
            "e0 -> e1: e0:0 card0:1 hub0:1 card1:0\ne1 -> e0: e1:0 card1:2 hub1:0 card0:0\n";
        let folder = generated(&format!("dual-star 2 --model {model}")).with("two.routes", routes);
        let figures = report(&folder, "--routes two.routes");
        let ids = [0, 1, 2, 3].map(|switch| &figures["table_use"][switch]["routed_ids"]);
        assert_eq!(ids, [2, 2, 1, 1], "{model}");
    }
}
