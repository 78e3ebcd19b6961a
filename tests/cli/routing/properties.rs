//! What holds on any fabric.

use fastrand::Rng;
use rioroute::{Effort, Fabric, RouteOptions, Routes, add_multicast, check, lower_bound, route};

use super::routes_text::{paths, text_of};
use crate::random::{Design, GENERIC, Recipe, Tally, seeds_on_any_processor};

fn seeds() -> std::ops::Range<u64> {
    seeds_on_any_processor(40)
}

fn without_flows(seed: u64, models: &[&'static str]) -> Design {
    Design::of(seed, Recipe { most_flows: 0, ..Recipe::to_route(models) })
}

fn fast() -> RouteOptions {
    let mut options = RouteOptions::default();
    options.effort = Effort::Fast;
    options
}

/// Routes all pairs soundly, and gives the routes file and the load.
#[track_caller]
fn routed(fabric: &Fabric, options: &RouteOptions, seed: u64) -> (String, u64) {
    let routes = route(fabric, options).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let text = text_of(fabric, &routes);
    let verdict = check(fabric, routes);
    let (endpoints, load) = (fabric.endpoint_ids().count() as u64, verdict.max_load());
    assert_eq!(verdict.route_count(), endpoints * (endpoints - 1), "seed {seed}");
    verdict.accept().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    (text, load)
}

/// Deadlock-free routes that the router would not choose: those for other traffic.
fn foreign_routes(seed: u64) -> (Design, String) {
    let design = without_flows(seed, &GENERIC);
    let other = format!("{}[[flows]]\nfrom = \"e0\"\nto = \"e1\"\n", design.text());
    let other = Fabric::parse("other.toml", &other).unwrap();
    let text = routed(&other, &RouteOptions::default(), seed).0;
    (design, text)
}

fn read(fabric: &Fabric, text: &str) -> Routes {
    // A part of the routes may be none of them.
    let text = format!("{text}\n#! no routes");
    Routes::read(fabric, "random.routes", text.as_bytes()).unwrap()
}

#[test]
fn routes_and_trees_are_admissible_deadlock_free_and_no_better_than_the_bound() {
    for seed in seeds() {
        let fabric = Design::of(seed, Recipe::to_route(&GENERIC)).fabric();
        for options in [fast(), RouteOptions::default()] {
            assert!(routed(&fabric, &options, seed).1 >= lower_bound(&fabric), "seed {seed}");
        }
    }
}

#[test]
fn type_b_is_never_worse_than_type_a() {
    let mut better = Tally::default();
    for seed in seeds() {
        let [type_a, type_b] = ["generic-a", "generic-b"].map(|model| {
            routed(&without_flows(seed, &[model]).fabric(), &RouteOptions::default(), seed).1
        });
        assert!(type_b <= type_a, "seed {seed}");
        better.count(type_b < type_a);
    }
    better.require_percent(20, "fabrics gain from type B");
}

#[test]
fn any_part_of_sound_routes_is_kept_and_completed() {
    for seed in seeds() {
        let (design, whole) = foreign_routes(seed);
        let (fabric, mut rng) = (design.fabric(), Rng::with_seed(seed));
        let share = rng.u32(..100);
        let lines = whole.lines().filter(|line| !line.starts_with('#') && rng.u32(..100) < share);
        let given: String = lines.map(|line| format!("{line}\n")).collect();
        let mut options = RouteOptions::default();
        options.given = Some(read(&fabric, &given));
        let completed = routed(&fabric, &options, seed).0;
        let completed = paths(&completed);
        assert!(paths(&given).iter().all(|(pair, path)| completed[pair] == *path), "seed {seed}");
    }
}

#[test]
fn trees_are_found_around_routes_that_leave_room_for_them() {
    for seed in seeds() {
        let (design, whole) = foreign_routes(seed);
        let fabric = design.fabric();
        let unicast: Vec<&str> = whole.lines().filter(|line| !line.starts_with('#')).collect();
        let mut routes = read(&fabric, &unicast.join("\n"));
        add_multicast(&fabric, &mut routes).unwrap();
        assert_eq!(paths(&text_of(&fabric, &routes)), paths(&whole));
        check(&fabric, routes).accept().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn rerouting_round_a_link_moves_little_more_than_what_crossed_it() {
    let (mut crossed, mut moved, mut rerouted) = (0, 0, Tally::default());
    for seed in seeds() {
        let (design, before) = foreign_routes(seed);
        if !rerouted.count(design.has_spare_link()) {
            continue;
        }
        let ends = &design.cables()[design.links.len() - 1];
        let crosses = |path: &[&str]| ends.iter().any(|end| path.contains(&end.as_str()));
        let fabric = design.fabric();
        let mut options = RouteOptions::default();
        options.previous = Some(read(&fabric, &before));
        assert_eq!(routed(&fabric, &options, seed).0, before, "seed {seed}");

        options.avoid(&fabric, &ends[0]).unwrap();
        let after = routed(&fabric, &options, seed).0;
        let (before, after) = (paths(&before), paths(&after));
        assert!(!after.values().any(|path| crosses(path)), "seed {seed}");
        crossed += before.values().filter(|path| crosses(path)).count();
        moved += before.iter().filter(|(pair, path)| after[*pair] != **path).count();
    }
    rerouted.require_percent(70, "fabrics can do without a link");
    assert!(crossed > 0 && moved * 10 <= crossed * 11, "{moved} moved for {crossed}");
}
