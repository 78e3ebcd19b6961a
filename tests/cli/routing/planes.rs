//! Round trips on one plane of a dual star, and fabrics that run on the routes of version 0.1.0.

use std::collections::HashMap;

use crate::support::{Folder, bundled};

/// The round trips of a routes file that cross both `hub0` and `hub1`.
fn on_both_hubs(routes: &str) -> usize {
    let lines = routes.lines().filter(|line| !line.starts_with('#'));
    let routes = lines.filter_map(|line| line.split_once(": "));
    let paths: HashMap<_, _> =
        routes.filter_map(|(pair, path)| Some((pair.split_once(" -> ")?, path))).collect();
    let needs_both = |&&(from, to): &&(&str, &str)| {
        let trip = format!("{} {}", paths[&(from, to)], paths[&(to, from)]);
        trip.contains("hub0:") && trip.contains("hub1:")
    };
    paths.keys().filter(needs_both).count()
}

#[test]
fn round_trips_stay_on_one_plane_at_the_lowest_load() {
    // One table for all inputs cannot divide the routes between two cards evenly and in pairs.
    for (shape, most_split) in [
        ("6 --endpoints 3 --model cps1848", 0),
        ("5 --endpoints 2", 0),
        ("8 --links 2 --endpoints 4", 64),
    ] {
        let folder = Folder::new();
        folder.run(&format!("generate dual-star {shape} -o f.toml")).exits(0);
        let split = on_both_hubs(&folder.run("route f.toml").exits(0).stdout);
        assert!(split <= most_split, "{shape}: {split}");
        let verdict = folder.run("check f.toml --json").exits(0).json();
        assert_eq!(verdict["max_load"], verdict["lower_bound"], "{shape}");
        let report = folder.run("report f.toml --json").exits(0).json();
        assert_eq!(report["round_trips"]["on_both_planes"], split, "{shape}");
    }
}

#[test]
fn flows_in_both_directions_share_a_plane() {
    let folder = Folder::new();
    let generate = ["generate dual-star 4 --endpoints 2 --model cps1848", "--rate '4x 5.0 Gbaud'"];
    let wiring = folder.run(&generate.join(" ")).exits(0).stdout;
    folder.write("f.toml", wiring + "[[flows]]\nfrom = 'e?'\nto = 'e?'\nrate = '1 Gbit/s'\n");
    assert_eq!(on_both_hubs(&folder.run("route f.toml").exits(0).stdout), 0);
    folder.run("check f.toml").exits(0).prints("headroom 2.03 times");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn the_bundled_dual_star_keeps_every_round_trip_on_one_plane() {
    let corner_turn = bundled("examples/dual-star.toml");
    let all_to_all = corner_turn
        .replace("\"rx?.dsp?\"", "\"*.dsp?\"")
        .replace("to = \"bf?.dsp?\"", "to = \"*.dsp?\"");
    for text in [corner_turn, all_to_all] {
        let report = Folder::new().run_with_input("report - --json", &text).exits(0).json();
        assert_eq!(report["round_trips"], serde_json::json!({"total": 2652, "on_both_planes": 0}));
    }
}

#[test]
fn only_a_dual_star_has_planes() {
    for shape in ["ring 6", "mesh 3x3", "torus 3x4", "tree 8", "fat-tree 6x2", "hypercube 3"] {
        let folder = Folder::new();
        folder.run(&format!("generate {shape} -o f.toml")).exits(0);
        let report = folder.run("report f.toml --json --effort fast").exits(0).json();
        assert!(report["round_trips"].is_null(), "{shape}");
    }
}

#[test]
fn a_ring_of_eight_is_broken_at_another_switch_in_each_direction() {
    let text = Folder::new().run("generate ring 8 --endpoints 2").exits(0).stdout;
    Folder::new().run_with_input("check -", &text).exits(0).prints("max load 48 ");
}

#[test]
fn a_fabric_on_the_routes_of_the_first_release_is_left_alone() {
    for (shape, fixture) in
        [("dual-star 4 --endpoints 2", "dual-star"), ("ring 6 --endpoints 2", "ring")]
    {
        let old = bundled(&format!("tests/fixtures/{fixture}-0.1.0.routes"));
        let folder = Folder::new().with("old", old);
        folder.run(&format!("generate {shape} --model cps1848 -o f.toml")).exits(0);
        folder.run("route f.toml -o new").exits(0);
        folder.run("mock new f.toml -o m").exits(0);
        for (held, other) in [("old", "new"), ("new", "old")] {
            let apply = "apply f.toml --target mock:m";
            folder.run(&format!("{apply} --routes {held} --allow-transient")).exits(0);
            folder.run("verify f.toml --target mock:m").exits(0);
            folder.run("status f.toml --target mock:m").exits(0);
            folder.run("monitor f.toml --target mock:m --once --repair").exits(0);
            folder.run(apply).exits(0);
            folder.run(&format!("verify f.toml --routes {held} --target mock:m")).exits(0);
            folder.run(&format!("verify f.toml --routes {other} --target mock:m")).exits(1);
        }
    }
}
