//! What holds on any fabric.

use fastrand::Rng;
use rioroute::{Effort, Fabric, RouteOptions, Routes, add_multicast, check, lower_bound, route};

use super::random::{self, EVERYTHING, Features, paths, text_of};

const MIXED: &[&str] = &["generic-a", "generic-b"];

pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("RIOROUTE_TEST_SEEDS").map_or(40, |count| count.parse().unwrap())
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
fn foreign_routes(seed: u64, models: &[&str]) -> (random::RandomFabric, String) {
    let random = random::fabric(seed, models, Features { flows: false, ..EVERYTHING });
    let other = format!("{}[[flows]]\nfrom = \"e0\"\nto = \"e1\"\n", random.text);
    let other = Fabric::parse("other.toml", &other).unwrap();
    let text = routed(&other, &RouteOptions::default(), seed).0;
    (random, text)
}

fn read(fabric: &Fabric, text: &str) -> Routes {
    Routes::read(fabric, "random.routes", text.as_bytes()).unwrap()
}

#[test]
fn routes_and_trees_are_admissible_deadlock_free_and_no_better_than_the_bound() {
    for seed in seeds() {
        let fabric = random::fabric(seed, MIXED, EVERYTHING).parsed();
        for options in [fast(), RouteOptions::default()] {
            assert!(routed(&fabric, &options, seed).1 >= lower_bound(&fabric), "seed {seed}");
        }
    }
}

#[test]
fn type_b_is_never_worse_than_type_a() {
    let mut times_better = 0;
    for seed in seeds() {
        let [type_a, type_b] = ["generic-a", "generic-b"].map(|model| {
            let fabric = random::fabric(seed, &[model], Features { flows: false, ..EVERYTHING });
            routed(&fabric.parsed(), &RouteOptions::default(), seed).1
        });
        assert!(type_b <= type_a, "seed {seed}");
        times_better += u32::from(type_b < type_a);
    }
    assert!(times_better > 0);
}

#[test]
fn any_part_of_sound_routes_is_kept_and_completed() {
    for seed in seeds() {
        let (random, whole) = foreign_routes(seed, MIXED);
        let (fabric, mut rng) = (random.parsed(), Rng::with_seed(seed));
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
        let (random, whole) = foreign_routes(seed, MIXED);
        let fabric = random.parsed();
        let unicast: Vec<&str> = whole.lines().filter(|line| !line.starts_with('#')).collect();
        let mut routes = read(&fabric, &unicast.join("\n"));
        add_multicast(&fabric, &mut routes).unwrap();
        assert_eq!(paths(&text_of(&fabric, &routes)), paths(&whole));
        check(&fabric, routes).accept().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn rerouting_round_a_link_moves_little_more_than_what_crossed_it() {
    let (mut crossed, mut moved) = (0, 0);
    for seed in seeds() {
        let (random, before) = foreign_routes(seed, MIXED);
        // The first links form a spanning tree, so the fabric can do without the last.
        let switches = random.text.matches("model").count();
        let Some(link) = random.links.last().filter(|_| random.links.len() >= switches) else {
            continue;
        };
        let line = random.text.lines().find(|line| line.contains(&format!("\"{link}\""))).unwrap();
        let crosses = |path: &[&str]| path.iter().any(|it| line.contains(&format!("\"{it}\"")));
        let fabric = random.parsed();
        let mut options = RouteOptions::default();
        options.previous = Some(read(&fabric, &before));
        assert_eq!(routed(&fabric, &options, seed).0, before, "seed {seed}");

        options.avoid(&fabric, link).unwrap();
        let after = routed(&fabric, &options, seed).0;
        let (before, after) = (paths(&before), paths(&after));
        assert!(!after.values().any(|path| crosses(path)), "seed {seed}");
        crossed += before.values().filter(|path| crosses(path)).count();
        moved += before.iter().filter(|(pair, path)| after[*pair] != **path).count();
    }
    assert!(crossed > 0 && moved * 10 <= crossed * 11, "{moved} moved for {crossed}");
}
