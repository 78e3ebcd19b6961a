//! `--avoid` and `--without`: what goes with a part, and that each remedy works.

use super::{SQUARE, fabric};
use crate::support::{Folder, Outcome};

const CHAIN: &str = "a:0-s0:0 b:0-s1:0 c:0-s2:0 d:0-s2:3 s0:1-s1:2 s1:1-s2:2";
const GROUP: &str = "[[multicast]]\nid = 9\nfrom = [\"a\", \"b\"]\nto = [\"b\", \"c\", \"d\"]\n";

fn running(text: &str) -> Folder {
    let folder = Folder::new().with("f.toml", text);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m --routes-out old").exits(0);
    folder
}

/// The last words in backticks of a refusal's remedy.
fn advice(outcome: &Outcome) -> &str {
    let help = outcome.stderr.lines().find(|line| line.contains("help:")).unwrap();
    help.rsplit('`').nth(1).unwrap()
}

#[test]
fn a_group_is_served_without_the_member_or_sender_that_is_avoided() {
    for (part, lost, kept) in [("s1", "b", "c"), ("b:0", "b", "d"), ("s2:0", "c", "b")] {
        let folder = running(&(fabric("cps1848", SQUARE) + GROUP));
        let flags = format!("--reroute-from old --avoid {part} --allow-transient --routes-out new");
        folder.run(&format!("apply f.toml --target mock:m {flags}")).exits(0);
        let sent = folder.run("mock send m a 9").exits(0).prints(&format!("reaches {kept}"));
        assert!(!sent.stdout.contains(&format!("reaches {lost}")), "{}", sent.stdout);
        let tables = |flags: &str| folder.run(&format!("compile f.toml --avoid {part} {flags}"));
        let saved = tables("--routes new").exits(0).says("left-out");
        assert_eq!(saved.stdout, tables("--reroute-from old").exits(0).stdout);
        folder.run("check f.toml --routes new").exits(0);
        folder.run("route f.toml --routes new -o whole").exits(0);
        assert_eq!(folder.run("check f.toml --routes whole").exits(0).stderr, "");
    }
}

#[test]
fn cutting_off_other_endpoints_is_refused_until_they_are_given_up_too() {
    let folder = running(&fabric("cps1848", CHAIN));
    for part in ["s1", "s1:1", "s0:1"] {
        for command in [
            "route",
            "check",
            "compile",
            "compile --from f.toml",
            "compile --routes old",
            "apply --target mock:m",
        ] {
            let command = format!("{command} f.toml --avoid {part}");
            let refusal = folder.run(&command).exits(1).says("cut-apart").says("c, d");
            folder.run("mock check m").exits(0);
            let command = command.replace("mock:m", "mock");
            folder.run(&format!("{command} {}", advice(&refusal))).exits(0);
        }
    }
}

#[test]
fn what_an_absent_part_takes_with_it_is_named() {
    let folder = Folder::new().with("f.toml", fabric("cps1848", CHAIN) + GROUP);
    folder.run("compile f.toml --without s1").exits(0).says("cuts the host off from c, d");
    folder.run("compile f.toml --without s2 --avoid s1:1").exits(0);
    let ring = Folder::new().with("f.toml", fabric("cps1848", SQUARE));
    ring.run("compile f.toml --without s1 --avoid s3").exits(1).says("cut-apart");
}

#[test]
fn the_way_in_of_the_host_cannot_be_left_out() {
    let text = fabric("cps1848", &format!("{SQUARE} a:1-s1:5"));
    for flag in ["--avoid s0", "--avoid a:0", "--without s0"] {
        let folder = running(&text);
        let refusal = folder.run(&format!("apply f.toml --target mock:m {flag}"));
        let refusal = refusal.exits(1).says("host-cut-off");
        folder.write("g.toml", text.replace("host = \"a\"", advice(&refusal)));
        folder.run(&format!("apply g.toml --target mock {flag}")).exits(0);
    }
}

#[test]
fn computed_routes_go_round_an_absent_part_only_if_they_must() {
    let folder = running(&(fabric("cps1848", SQUARE) + GROUP));
    folder.run("compile f.toml --without c --routes-out new").exits(0);
    assert_eq!(folder.read("new"), folder.read("old"));
    let refusal = folder.run("compile f.toml --routes old --without s0:1").exits(1).says("needed");
    folder.run(&format!("compile f.toml --reroute-from old {}", advice(&refusal))).exits(0);
    for dead in ["s1", "s3", "s0:1"] {
        folder.run("mock new f.toml -o m").exits(0);
        let verb = if dead.contains(':') { "cut" } else { "remove" };
        folder.run(&format!("mock {verb} m {dead}")).exits(0);
        for command in ["apply", "verify"] {
            folder.run(&format!("{command} f.toml --target mock:m --without {dead}")).exits(0);
        }
        folder.run("mock send m a c").exits(0);
    }
}

#[test]
fn an_endpoint_behind_another_is_routed_for_its_flows() {
    let text = fabric("cps1848", &format!("{SQUARE} b:1-f:0"))
        .replace("f = { ", "f = { configure = false, ");
    let flow = |to: &str| format!("{text}[[flows]]\nfrom = \"f\"\nto = \"{to}\"\n");
    let folder = Folder::new().with("f.toml", flow("b")).with("g.toml", flow("c"));
    folder.run("check f.toml").exits(1).says("use --flows-only");
    for flags in ["", "--avoid s0:1"] {
        folder.run(&format!("route f.toml --flows-only {flags} -o r")).exits(0);
        assert!(
            folder.read("r").contains("f -> b: f:0") && folder.read("r").contains("b -> f: b:1")
        );
        folder.run(&format!("apply f.toml --flows-only {flags} --target mock")).exits(0);
    }
    folder.run("failures f.toml --routes r --script s2").exits(0);
    folder.run("check g.toml --flows-only").exits(1).says("remove the flow from `f` to `c`\n");
}
