//! `rioroute route`, its flags and its refusals.

use super::routes_text::paths;
use super::{SQUARE, fabric, route};
use crate::support::{Folder, bundled};

fn square() -> Folder {
    Folder::new().with("fabric.toml", fabric("generic-a", SQUARE))
}

#[test]
fn the_routes_file_passes_the_check_and_the_bound_is_shown() {
    let folder = Folder::new().with("fabric.toml", bundled("examples/chassis.toml"));
    folder.run("route fabric.toml -o fabric.routes").exits(0).says("(lower bound ");
    let of_file = folder.run("check fabric.toml --routes fabric.routes --json").exits(0).json();
    assert_eq!(of_file, folder.run("check fabric.toml --json").exits(0).json());
}

#[test]
fn a_given_route_stays_although_it_is_the_long_way_round() {
    let folder = square().with("given.routes", "a -> b: s3:2 a:0 s0:2 s2:2 s1:0\n");
    let outcome = folder.run("route fabric.toml --routes given.routes").exits(0).says("12 routes");
    outcome.prints("a -> b: a:0 s0:2 s3:2 s2:2 s1:0\n").prints("d -> b: d:0 s3:2 s2:2 s1:0\n");
}

const CLOCKWISE: [&str; 4] = [
    "a -> c: a:0 s0:1 s1:1 s2:0\n",
    "b -> d: b:0 s1:1 s2:1 s3:0\n",
    "c -> a: c:0 s2:1 s3:1 s0:0\n",
    "d -> b: d:0 s3:1 s0:1 s1:0\n",
];

#[test]
fn given_routes_that_can_deadlock_need_the_flag() {
    let folder = square().with("given.routes", CLOCKWISE.concat());
    folder.run("route fabric.toml --routes given.routes").exits(1).says("error[deadlock]");
    let allowed = folder.run("route fabric.toml --routes given.routes --allow-deadlock").exits(0);
    allowed.says("warning[deadlock]").says("12 routes").prints(CLOCKWISE[3]);
}

#[test]
fn given_routes_that_leave_no_way_are_refused_with_the_pair_and_the_cycle() {
    // Each way round lacks only the turn at s0, and d -> b has to take one of them.
    let given = "a -> d: a:0 s0:1 s1:1 s2:1 s3:0\nc -> a: c:0 s2:1 s3:1 s0:0\n\
                 a -> c: a:0 s0:2 s3:2 s2:0\nb -> e: b:0 s1:2 s0:2 s3:3\n\
                 c -> f: c:0 s2:2 s1:2 s0:3\n";
    let links = format!("{SQUARE} e:0-s3:3 f:0-s0:3");
    let folder =
        Folder::new().with("fabric.toml", fabric("generic-b", &links)).with("given.routes", given);
    let outcome = folder.run("route fabric.toml --routes given.routes").exits(1);
    assert_eq!(outcome.stdout, "");
    outcome.says("found no deadlock-free route from `d` to `b`").says("wait for ever round");
}

#[test]
fn conflicting_given_routes_are_refused_with_their_lines() {
    let given = "a -> b: a:0 s0:2 s3:2 s2:2 s1:0\nd -> b: d:0 s3:1 s0:1 s1:0\n";
    let folder = square().with("given.routes", given);
    folder.run("route fabric.toml --routes given.routes").exits(1).says("given.routes:2");
}

#[test]
fn an_avoided_link_is_not_used_in_either_direction() {
    let outcome = route(&fabric("generic-a", SQUARE), "--avoid s1:2").exits(0).says("12 routes");
    assert!(!outcome.stdout.contains("s1:2") && !outcome.stdout.contains("s0:1"));
}

#[test]
fn an_avoided_switch_takes_its_endpoints_with_it() {
    let outcome = route(&fabric("generic-a", SQUARE), "--avoid s1").exits(0);
    assert!(!outcome.says("no route for 6 pairs").stdout.contains("s1:"));
}

#[test]
fn avoiding_what_a_given_route_needs_is_refused() {
    let folder = square().with("given.routes", CLOCKWISE[0]);
    folder.run("route fabric.toml --routes given.routes --avoid s1:2").exits(1).says("a -> c");
    folder.run("route fabric.toml --avoid s7").exits(2).says("unknown-name");
}

#[test]
fn rerouting_follows_a_link_that_left_the_fabric_file() {
    let folder = square().with("less.toml", fabric("generic-a", &SQUARE.replace("s0:1-s1:2", "")));
    let before = folder.run("route fabric.toml").exits(0).stdout;
    folder.write("before.routes", &before);
    let after = folder.run("route less.toml --reroute-from before.routes").exits(0);
    let after = after.says("that the fabric no longer has").says("12 routes").stdout;
    let (before, after) = (paths(&before), paths(&after));
    for (pair, path) in before {
        assert_eq!(after[pair] == path, !path.contains(&"s0:1") && !path.contains(&"s1:2"));
    }
}

#[test]
fn rerouting_tells_how_many_routes_moved() {
    let folder = square();
    let before = folder.run("route fabric.toml").exits(0).stdout;
    let crossing = before.lines().filter(|it| it.contains("s0:1") || it.contains("s1:2")).count();
    folder.write("before.routes", &before);
    let after = folder.run("route fabric.toml --reroute-from before.routes --avoid s0:1");
    after.exits(0).says(&format!("; {crossing} moved"));
}

#[test]
fn only_one_file_can_be_standard_input() {
    for flag in ["--routes", "--reroute-from"] {
        let outcome =
            square().run_with_input(&format!("route - {flag} -"), &fabric("generic-a", SQUARE));
        outcome.exits(2).says("cannot both be standard input");
    }
}

#[test]
fn a_route_may_cross_256_switches_and_no_more() {
    let line = |switches: u32, more: &str| {
        let links: String = (1..switches).map(|it| format!("s{}:1-s{it}:2 ", it - 1)).collect();
        fabric("generic-a", &format!("a:0-s0:0 b:0-s{}:0 {links} {more}", switches - 1))
    };
    route(&line(256, ""), "").exits(0).says("2 routes");
    route(&line(257, ""), "").exits(1).says("error[R7]").says("crosses 257 switches");
    // Up/down routes from most roots would go the long way round this ring.
    route(&line(600, "s599:1-s0:2 c:0-s200:0"), "").exits(0).says("6 routes");
}

#[test]
fn endpoints_do_not_forward() {
    let planes = fabric("generic-a", "h:0-s0:0 h:1-s1:0 a:0-s0:1 b:0-s1:1");
    route(&planes, "").exits(1).says("leads through another endpoint");
    route(&planes, "--flows-only").exits(0).prints("b -> h: b:0 s1:0\n").says("4 routes");
}

#[test]
fn the_thread_count_changes_nothing() {
    let folder = Folder::new();
    folder.run("generate torus 3x5 -o fabric.toml").exits(0);
    let [one, several] = ["1", "5"].map(|threads| {
        let mut command = folder.command("route fabric.toml");
        command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    });
    assert!(one.len() > 1000 && one == several);
}
