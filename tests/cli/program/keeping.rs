//! `apply --preview`, `apply --keep-routes`, and the count of the flows that an `apply` moves.

use rioroute::{Mock, RouteOptions, apply, check, preview, route};
use serde_json::Value;

use super::support::{assert_carries, live_options, scheme};
use crate::random::{Design, EVERY_KIND, Numbering, Tally, seeds};
use crate::support::Folder;

/// Two switches with two links between them, and two endpoints on each.
const PAIR: &str = r#"
host = "a0"
link_rate = "4x 2.5 Gbaud"
links = [
  ["a0:0", "a:0"], ["a1:0", "a:1"], ["b0:0", "b:0"], ["b1:0", "b:1"],
  ["a:4", "b:4"], ["a:5", "b:5"],
]
switches = { a = { model = "cps1848" }, b = { model = "cps1848" } }
[endpoints]
a0 = { id = 0 }
a1 = { id = 1 }
b0 = { id = 2 }
b1 = { id = 3 }
"#;

/// A mock `m` of `PAIR` that runs on the routes `r`, which all take the link `a:4`.
fn pair_on_one_link() -> Folder {
    let folder = Folder::new().with("f.toml", PAIR);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("route f.toml --avoid a:5 -o r").exits(0);
    folder.run("apply f.toml --routes r --target mock:m").exits(0);
    folder
}

fn json(folder: &Folder, command: &str) -> Value {
    serde_json::from_str(&folder.run(command).exits(0).stdout).unwrap()
}

/// The lines of one routes file that another lacks.
fn routes_only_in(folder: &Folder, one: &str, other: &str) -> Vec<String> {
    let (one, other) = (folder.read(one), folder.read(other));
    let is_new = |line: &&str| line.contains("->") && !other.lines().any(|it| it == *line);
    one.lines().filter(is_new).map(str::to_owned).collect()
}

#[test]
fn a_preview_shows_the_writes_and_the_moves_of_the_apply_that_follows() {
    let folder = pair_on_one_link();
    folder.run("route f.toml -o planned").exits(0);
    let moved = routes_only_in(&folder, "planned", "r").len();
    assert_eq!(moved, 4);
    let text = folder.run("apply f.toml --target mock:m --preview").exits(0).stdout;
    assert!(
        text.contains("move 4 working flows") && text.contains("port 5, in place of port 4"),
        "{text}"
    );
    let foreseen = json(&folder, "apply f.toml --target mock:m --preview --json --routes-out r");
    assert_eq!(foreseen["moves"].as_array().unwrap().len(), moved);
    assert_eq!(foreseen["writes"].as_array().unwrap().len(), foreseen["changes"]);
    folder.run("verify f.toml --routes r --target mock:m").exits(0);

    let done =
        folder.run("apply f.toml --target mock:m --json").exits(0).says("moved 4 working flows");
    let done: Value = serde_json::from_str(&done.stdout).unwrap();
    assert_eq!((&done["changes"], &done["moved_flows"]), (&foreseen["changes"], &moved.into()));
    let text = folder.run("apply f.toml --target mock:m --preview").exits(0).stdout;
    assert_eq!(text, "apply would make 0 changes, and move 0 working flows; nothing was changed\n");
}

#[test]
fn a_preview_leaves_a_cold_fabric_cold() {
    let folder = Folder::new().with("f.toml", PAIR);
    folder.run("mock new f.toml -o m").exits(0);
    let command = "apply f.toml --target mock:m --preview";
    let text = folder.run(command).exits(0).stdout;
    assert!(text.contains("b: all tables") && text.contains("b1: ID 0x03"), "{text}");
    assert_eq!(folder.run(command).exits(0).stdout, text);
}

#[test]
fn a_preview_is_refused_where_apply_would_be() {
    let swapped =
        PAIR.replace("b0 = { id = 2 }\nb1 = { id = 3 }", "b0 = { id = 3 }\nb1 = { id = 2 }");
    let folder = pair_on_one_link().with("g.toml", swapped);
    folder.run("apply g.toml --target mock:m --preview").exits(1).says("transient-loss");
}

#[test]
fn kept_routes_move_only_to_end_an_overload() {
    let flow = |n: u32, rate: &str| {
        format!("[[flows]]\nfrom = \"a{n}\"\nto = \"b{n}\"\nrate = \"{rate}\"\n")
    };
    let with_rates = |rate: &str| format!("{PAIR}{}{}", flow(0, rate), flow(1, rate));
    let folder = pair_on_one_link().with("light.toml", with_rates("2 Gbit/s"));
    folder.write("heavy.toml", with_rates("5 Gbit/s"));
    let keep = |name: &str| {
        json(
            &folder,
            &format!("apply {name}.toml --target mock:m --keep-routes --routes-out {name} --json"),
        )
    };
    assert_eq!(keep("light")["changes"], 0);
    assert_eq!(routes_only_in(&folder, "light", "r"), [""; 0]);
    assert_eq!(keep("heavy")["moved_flows"], 1);
    assert_eq!(routes_only_in(&folder, "heavy", "r").len(), 1);
    folder.run("check heavy.toml --routes heavy").exits(0);
    folder.run("verify heavy.toml --routes heavy --target mock:m").exits(0);
}

#[test]
fn a_link_is_drained_from_the_routes_that_the_hardware_holds() {
    let folder = pair_on_one_link();
    let done = json(&folder, "apply f.toml --target mock:m --keep-routes --avoid a:4 --json");
    assert_eq!(done["moved_flows"], 8);
    folder.run("apply f.toml --routes r --keep-routes --target mock:m").exits(2);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn random_fabrics_keep_their_routes_when_an_endpoint_is_added() {
    let mut differing = Tally::default();
    for seed in seeds(12) {
        let old = Design::random(seed, &EVERY_KIND, Numbering::Narrow);
        let (mut new, context) = (old.clone(), format!("seed {seed}\n{}", old.text()));
        new.add_endpoint("added", &mut fastrand::Rng::with_seed(seed));
        let (old_fabric, fabric) = (old.fabric(), new.fabric());
        let mut routing = RouteOptions::default();
        if let (Some([(switch, port), _]), true) = (old.links.last(), old.has_spare_link()) {
            routing.avoid(&old_fabric, &format!("s{switch}:{port}")).unwrap();
        }
        let held = check(&old_fabric, route(&old_fabric, &routing).unwrap()).accept().unwrap();
        let mut mock = Mock::new(&fabric);
        rioroute::compile(&held, &Default::default()).unwrap().replay(&mut mock).unwrap();
        let (planned, mut options) = (scheme(&fabric).unwrap(), live_options());
        let digest = mock.routing_digest();
        differing.count(!preview(&planned, &mut mock, &options).unwrap().moves.is_empty());
        assert_eq!(mock.routing_digest(), digest, "{context}");

        options.keep_routes = Some(RouteOptions::default());
        let before = mock.clone();
        let applied = apply(&planned, &mut mock, &options).unwrap();
        assert_carries(
            &mock,
            &check(&fabric, applied.kept_routes.unwrap()).accept().unwrap(),
            &context,
        );
        for (from, ..) in &old.endpoints {
            for (to, id, _) in old.endpoints.iter().filter(|it| it.0 != *from) {
                let port = held.path(from, to).unwrap()[0].from_port;
                let way = |mock: &Mock| mock.send_from(from, port, *id).unwrap().channels();
                assert_eq!(way(&mock), way(&before), "{from} -> {to}\n{context}");
            }
        }
    }
    differing.require_percent(30, "fabrics would move flows without the option");
}
