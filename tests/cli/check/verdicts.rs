//! What `check` says of a scheme.

use rioroute::{Checker, Fabric};
use serde_json::json;

use super::{check, ring, rules};
use crate::support::Folder;

const CLOCKWISE: &str = "\
a -> c: a:0 w:1 x:1 y:0
b -> d: b:0 x:1 y:1 z:0
c -> a: c:0 y:1 z:1 w:0
d -> b: d:0 z:1 w:1 x:0
";
const TWO_WAYS_FROM_X: &str = "a -> c: a:0 w:1 x:1 y:0\nb -> c: b:0 x:2 w:2 z:2 y:0\n";

/// `count` switches in a row, from the endpoint `a` to `b`, and the route between them.
fn chain(count: usize) -> (String, String) {
    let hops = (1..count).map(|it| format!("[\"s{}:1\", \"s{it}:0\"],", it - 1));
    let switch = |it| format!("s{it} = {{ model = \"generic-a\", ports = 2 }}\n");
    let fabric = format!(
        "host = \"a\"\nlinks = [[\"a:0\", \"s0:0\"], {} [\"s{}:1\", \"b:0\"]]\n\
         endpoints = {{ a = {{ id = 1 }}, b = {{ id = 2 }} }}\n[switches]\n{}",
        hops.collect::<String>(),
        count - 1,
        (0..count).map(switch).collect::<String>()
    );
    (fabric, (0..count).fold("a -> b: a:0".to_owned(), |route, it| format!("{route} s{it}:1")))
}

#[test]
fn each_rule_is_told_with_its_line_cause_and_remedy() {
    let cases = [
        ("w:1 x:0", "R1", "never leaves `a`", "add `a:0` or `a:1`"),
        ("a:0 a:1 w:1 x:0", "R1", "leaves `a` twice", "keep only one"),
        ("a:0 w:1", "R2", "never reaches `b`", "end the route with `x:0`"),
        ("a:0 w:3 w:1 x:0", "R3", "comes back into `a`", "remove `w:3`"),
        ("a:0 w:1 x:0 b:0", "R4", "leaves `b` again", "remove `b:0`"),
        ("a:0 x:0", "R5", "enters the switch `w` and never leaves", "follows `a:0`"),
        ("a:0 w:1 x:1 y:2 x:0", "R5", "enters the switch `x` twice", "leave out the detour"),
        ("a:0 w:2 z:0 d:0 z:2 y:2 x:0", "R6", "touches the endpoint `d`", "do not forward"),
        ("a:0 w:1 x:0 y:1 z:2", "R8", "detached cycle through `y`", "remove `y:1`"),
    ];
    for (channels, rule, cause, remedy) in cases {
        let outcome = check(&ring("generic-b"), format!("# first\na -> b: {channels}\n"), "");
        let outcome = outcome.exits(1).says(&format!("error[{rule}]")).says("f.routes:2:");
        outcome.says(cause).says(remedy).prints("1 route: not admissible; 1 problem");
    }
}

#[test]
fn a_route_may_cross_256_switches_and_no_more() {
    let (fabric, route) = chain(256);
    check(&fabric, route, "").exits(0);
    let (fabric, route) = chain(257);
    assert_eq!(rules(&check(&fabric, route, "--json").exits(1), "problems"), ["R7"]);
}

#[test]
fn a_conflict_shows_both_routes_the_switch_and_a_route_that_fits() {
    check(&ring("generic-a"), TWO_WAYS_FROM_X, "")
        .exits(1)
        .says("b -> c leaves `x` by port 2, but a -> c on line 1 leaves it by port 1")
        .says("1 | a -> c: a:0 w:1 x:1 y:0")
        .says("2 | b -> c: b:0 x:2 w:2 z:2 y:0")
        .says("this fits in its place: b -> c: b:0 x:1 y:0");
    let report = check(&ring("generic-a"), TWO_WAYS_FROM_X, "--json").exits(1).json();
    let problem = &report["problems"][0];
    assert_eq!((&problem["device"], &problem["other_line"]), (&json!("x"), &json!(1)));
    assert_eq!(problem["offer"], "b -> c: b:0 x:1 y:0");
}

#[test]
fn a_type_b_switch_may_send_two_inputs_different_ways_unless_its_tables_are_shared() {
    check(&ring("generic-b"), TWO_WAYS_FROM_X, "").exits(0);
    let shared = ring("generic-b").replace("ports = 4", "ports = 4, tables = \"shared\"");
    check(&shared, TWO_WAYS_FROM_X, "").exits(1).says("error[conflict]");
}

#[test]
fn routes_made_for_type_b_switches_conflict_when_checked_on_type_a() {
    let fabrics = ["generic-b", "generic-a"].map(|it| Fabric::parse("f", &ring(it)).unwrap());
    let routes = rioroute::Routes::read(&fabrics[0], "r", TWO_WAYS_FROM_X.as_bytes()).unwrap();
    let error = rioroute::check(&fabrics[1], routes).accept_despite_deadlock().unwrap_err();
    assert_eq!(error.diagnostics()[0].code(), "conflict");
}

#[test]
fn a_pair_has_one_route() {
    let (first, second) = ("a -> b: a:0 w:1 x:0", "a -> b: a:1 w:1 x:0");
    let outcome = check(&ring("generic-b"), format!("{first}\n{second}"), "--json").exits(1);
    assert_eq!(rules(&outcome, "problems"), ["duplicate-pair"]);
    let fabric = Fabric::parse("f", &ring("generic-b")).unwrap();
    let mut checker = Checker::new(&fabric);
    checker.add(first).and_then(|()| checker.add(first)).unwrap();
    assert_eq!(checker.add(second).unwrap_err().diagnostics()[0].code(), "duplicate-pair");
    assert_eq!((checker.offer(second).unwrap(), checker.route_count()), (None, 1));
}

#[test]
fn a_deadlock_is_told_once_with_its_ports_and_routes() {
    check(&ring("generic-a"), CLOCKWISE, "")
        .exits(1)
        .says("round w:1 -> x:1 -> y:1 -> z:1 -> w:1")
        .says("b -> d (line 2) holds x:1 and waits for y:1")
        .prints("4 routes: admissible, but can deadlock; 1 problem");
    let report = check(&ring("generic-a"), CLOCKWISE, "--json").exits(1).json();
    assert_eq!((&report["admissible"], &report["deadlock_free"]), (&json!(true), &json!(false)));
    assert_eq!(report["problems"][0]["cycle"], json!(["w:1", "x:1", "y:1", "z:1"]));
}

#[test]
fn an_allowed_deadlock_is_a_warning_and_excuses_nothing_else() {
    let outcome = check(&ring("generic-a"), CLOCKWISE, "--json --allow-deadlock").exits(0);
    assert_eq!(rules(&outcome, "warnings"), ["deadlock"]);
    assert_eq!(outcome.json()["deadlock_free"], false);
    check(&ring("generic-a"), format!("{CLOCKWISE}a -> b: a:0"), "--allow-deadlock").exits(1);
}

#[test]
fn a_missing_route_back_is_a_warning() {
    let there = "a -> b: a:0 w:1 x:0\n";
    check(&ring("generic-a"), there, "")
        .exits(0)
        .says("warning[no-route-back]: no route back for 1 route: missing b -> a")
        .prints("11 pairs without a valid route");
    let outcome = check(&ring("generic-a"), format!("{there}b -> a: b:0 x:2 w:0"), "").exits(0);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn every_faulty_route_is_told_however_many_there_are() {
    let outcome = check(&ring("generic-a"), "a -> b: a:0 w:1\n".repeat(300), "").exits(1);
    assert_eq!(outcome.says("f.routes:300").stderr.matches("error[R2]").count(), 300);
}

#[test]
fn without_a_file_the_computed_routes_are_judged() {
    let report = Folder::new().with("f.toml", ring("generic-a")).run("check f.toml --json");
    let report = report.exits(0).json();
    assert_eq!((&report["routes"], &report["problems"]), (&json!(12), &json!([])));
    assert!(report["lower_bound"].as_u64().unwrap() <= report["max_load"].as_u64().unwrap());
}

#[test]
fn an_admissible_scheme_that_does_not_fit_the_chips_is_a_problem() {
    // `a` needs the low byte in two domains, and a port of a Tsi578 looks at it in only one.
    let fabric = "host = 'a'\nid_bits = 16\nswitches.s = { model = 'tsi578' }
        links = [['a:0', 's:0'], ['b:0', 's:2'], ['c:0', 's:4'], ['d:0', 's:6'], ['e:0', 's:8']]
        endpoints = { a.id = 0x100, b.id = 0x101, c.id = 0x102, d.id = 0x201, e.id = 0x202 }";
    let routes = "a -> b: a:0 s:2\na -> c: a:0 s:4\na -> d: a:0 s:6\na -> e: a:0 s:8";
    let folder = |fabric: &str| Folder::new().with("f.toml", fabric).with("f.routes", routes);
    for command in ["check f.toml --json", "check f.toml --routes f.routes --json"] {
        let outcome = folder(fabric).run(command).exits(1);
        assert_eq!(rules(&outcome, "problems"), ["id-collision"]);
        assert_eq!(outcome.json()["admissible"], true);
        folder(&fabric.replace("tsi578", "rxs2448")).run(command).exits(0);
    }
}

#[test]
fn flags_that_steer_the_router_are_refused_beside_a_routes_file() {
    check(&ring("generic-a"), "", "--effort best").exits(2).says("no route is computed");
}
