//! Flows, rates, dual ports, empty slots and multicast.

use super::routes_text::paths;
use super::{SQUARE, fabric, route};
use crate::support::Folder;

const TWO_LINKS: &str = "a:0-s0:0 b:0-s0:1 c:0-s0:2 x:0-s1:0 y:0-s1:1 z:0-s1:2 s0:8-s1:8 s0:9-s1:9";

fn flow(from: &str, to: &str, load: f64) -> String {
    format!("[[flows]]\nfrom = \"{from}\"\nto = \"{to}\"\nload = {load:?}\n")
}

fn routes(fabric: &str) -> String {
    route(fabric, "").exits(0).stdout
}

fn users(routes: &str, channel: &str) -> usize {
    paths(routes).values().filter(|path| path.contains(&channel)).count()
}

#[test]
fn a_heavy_flow_gets_a_link_to_itself() {
    for (heavy, light) in [("x", ["y", "z"]), ("y", ["x", "z"]), ("z", ["x", "y"])] {
        let flows = flow("a", heavy, 2.5) + &flow("b", light[0], 1.0) + &flow("c", light[1], 1.0);
        let routes = routes(&(fabric("generic-a", TWO_LINKS) + &flows));
        let paths = paths(&routes);
        let link = |from: &str, to: &str| paths[&*format!("{from} -> {to}")][1];
        assert_ne!(link("a", heavy), link("b", light[0]));
        assert_ne!(link("a", heavy), link("c", light[1]));
        assert_eq!(paths.len(), 30);
    }
}

#[test]
fn pairs_without_a_flow_stay_balanced() {
    let text = Folder::new().run("generate fat-tree 8x2").exits(0).stdout;
    let flows: String =
        (0..3).map(|it| flow(&format!("e{it}"), &format!("e{}", 8 + 9 * it), 1.0)).collect();
    let outcome = Folder::new().with("fabric.toml", text + &flows).run("check fabric.toml --json");
    assert!(outcome.exits(0).json()["max_load"].as_u64().unwrap() <= 32);
}

#[test]
fn type_b_tables_part_two_flows_to_one_endpoint() {
    let flows = flow("a", "x", 1.0) + &flow("b", "x", 1.0);
    let routes = routes(&(fabric("generic-b", TWO_LINKS) + &flows));
    assert_ne!(paths(&routes)["a -> x"][1], paths(&routes)["b -> x"][1]);
}

#[test]
fn type_b_tables_even_out_parallel_links() {
    route(&fabric("generic-a", TWO_LINKS), "").exits(0).says("max load 6 (lower bound 5)");
    route(&fabric("generic-b", TWO_LINKS), "").exits(0).says("max load 5 (lower bound 5)");
}

#[test]
fn flows_only_connects_the_flows_their_replies_and_the_host() {
    let text = fabric("generic-a", SQUARE) + &flow("b", "d", 1.0);
    let routes = route(&text, "--flows-only").exits(0).stdout;
    let pairs = ["a -> b", "a -> c", "a -> d", "b -> a", "b -> d", "c -> a", "d -> a", "d -> b"];
    assert_eq!(Vec::from_iter(paths(&routes).into_keys()), pairs);
}

#[test]
fn a_link_twice_as_fast_takes_twice_the_routes() {
    let text = fabric("generic-a", TWO_LINKS)
        .replace("\"s1:8\"]", "\"s1:8\", \"2x 5.0 Gbaud\"]")
        .replace("\"s1:9\"]", "\"s1:9\", \"4x 5.0 Gbaud\"]");
    let routes = routes(&text);
    assert_eq!(["s0:8", "s0:9", "s1:8", "s1:9"].map(|it| users(&routes, it)), [3, 6, 3, 6]);
}

#[test]
fn dual_port_endpoints_use_both_planes_but_the_host_listens_on_one() {
    let links = ["h", "a", "b", "c", "d"].into_iter().zip(0..);
    let links: String =
        links.map(|(it, port)| format!("{it}:0-s0:{port} {it}:1-s1:{port} ")).collect();
    for effort in ["fast", "default"] {
        let text = fabric("generic-a", &links).replace("host = \"h\"", "host = \"h:1\"");
        let routes = route(&text, &format!("--effort {effort}")).exits(0).stdout;
        assert_eq!([users(&routes, "s0:0"), users(&routes, "s1:0")], [0, 4]);
        for channel in ["a:0", "a:1", "d:0", "d:1", "h:1", "s0:1", "s1:1", "s0:4", "s1:4"] {
            assert!(users(&routes, channel) > 0, "{channel} is idle in:\n{routes}");
        }
        // The default effort also keeps the host's round trips on the plane that it listens on.
        assert_eq!(users(&routes, "h:0") > 0, effort == "fast");
    }
}

#[test]
fn an_optional_switch_carries_only_its_own_traffic() {
    let group = "[[multicast]]\nid = 9\nfrom = [\"a\", \"c\"]\nto = [\"a\", \"c\", \"d\"]\n";
    for (switch, own) in [("s1", "b"), ("s2", "c"), ("s3", "d")] {
        let text = fabric("generic-a", SQUARE)
            .replace(&format!("{switch} = {{"), &format!("{switch} = {{ optional = true,"))
            .replace(&format!("\n{own} = {{"), &format!("\n{own} = {{ optional = true,"));
        for effort in ["fast", "default"] {
            let routes =
                route(&(text.clone() + group), &format!("--effort {effort}")).exits(0).stdout;
            let is_own = |line: &str| line.starts_with(own) || line.contains(&format!("{own}:"));
            let in_transit = |line: &&str| line.contains(switch) && !is_own(line);
            let unicast = routes.lines().filter(|line| own == "b" || !line.starts_with('#'));
            assert_eq!(unicast.clone().find(in_transit), None);
        }
    }
}

#[test]
fn groups_fork_where_masks_are_left() {
    let stars = "a:0-s0:0 b:0-s1:0 c:0-s2:0 \
                 s0:1-s8:0 s1:1-s8:1 s2:1-s8:2 s0:2-s9:0 s1:2-s9:1 s2:2-s9:2";
    let mut text = fabric("generic-a", stars);
    for (hub, model) in [("s8", "tsi568"), ("s9", "tsi578")] {
        let entry = format!("{hub} = {{ model = \"generic-a\", ports = 16");
        text = text.replace(&entry, &format!("{hub} = {{ model = \"{model}\""));
    }
    text.extend(
        (16..40)
            .map(|id| format!("[[multicast]]\nid = {id}\nfrom = [\"a\"]\nto = [\"b\", \"c\"]\n")),
    );
    let routes = routes(&text);
    let forks_at = |hub: &str| routes.lines().filter(|line| line.matches(hub).count() > 1).count();
    assert_eq!((forks_at("s8:"), routes.matches("multicast").count()), (0, 24));
    assert!(forks_at("s9:") <= 8);
    Folder::new().with("fabric.toml", text).run("check fabric.toml").exits(0);
}

#[test]
fn endpoints_that_are_linked_to_each_other_use_that_link() {
    let text = fabric("generic-a", "a:0-b:0")
        + "[[multicast]]\nid = 9\nfrom = [\"a\", \"b\"]\nto = [\"a\", \"b\"]\n";
    route(&text, "").exits(0).prints("b -> a: b:0\n").prints("multicast 0x09 from a: a:0\n");
}
