//! Multicast trees: saved in the routes file, and part of the deadlock check.

use rioroute::{Fabric, Routes};

use super::{check, ring_with_group, rules};
use crate::support::bundled;

const SAVED_TREE: &str = "a:0 w:1 x:0 x:1 y:1 z:0";

fn fixture() -> String {
    bundled("tests/fixtures/routes-format-1.routes")
}

fn rewritten(fabric: &Fabric, text: &str) -> String {
    let mut written = Vec::new();
    Routes::read(fabric, "r", text.as_bytes()).unwrap().write(fabric, &mut written).unwrap();
    String::from_utf8(written).unwrap()
}

#[test]
fn a_file_of_format_1_keeps_its_routes_and_its_tree() {
    let fabric = Fabric::parse("f.toml", &ring_with_group()).unwrap();
    let marked =
        fixture().replacen('\n', "\n#! complete only with its end mark\n", 1) + "#! end mark\n";
    assert_eq!(rewritten(&fabric, &fixture()), marked);
    let split = fixture().replace(SAVED_TREE, "z:0 y:1 x:0\n#!Multicast 128 from A: w:1 a:0 x:1");
    assert_eq!(rewritten(&fabric, &split), marked);
    let outcome = check(&ring_with_group(), fixture(), "").exits(0);
    assert_eq!(outcome.prints("4 routes and 1 multicast group: admissible").stderr, "");
}

#[test]
fn a_tree_closes_a_cycle_like_any_route() {
    let fabric = Fabric::parse("f.toml", &ring_with_group()).unwrap();
    let text = fixture().replace("a -> d: a:0 w:2 z:0", "c -> b: c:0 y:1 z:1 w:1 x:0");
    let verdict = rioroute::check(&fabric, Routes::read(&fabric, "r", text.as_bytes()).unwrap());
    let problems = verdict.problems();
    assert!(verdict.is_admissible() && problems.len() == 1);
    assert!(problems[0].to_string().contains("multicast 0x80 from a holds w:1 and waits for x:1"));
}

#[test]
fn a_saved_tree_that_does_not_give_each_member_one_copy_is_computed_anew() {
    let cases = [
        ("a:0 w:1 x:0", "does not reach `d`"),
        ("a:0 w:1 w:2 x:0 x:1 y:1 z:0", "reaches `z` twice"),
        ("a:0 w:1 x:0 x:1 y:0 y:1 z:0", "gives `c` a copy"),
        ("a:0 w:1 w:3 x:0 x:1 y:1 z:0", "gives `a` a copy"),
        ("a:0 w:1 x:0 z:0", "cannot get to `z:0`"),
        ("a:0 gone:1", "no device is named `gone`"),
    ];
    for (tree, cause) in cases {
        let outcome = check(&ring_with_group(), fixture().replace(SAVED_TREE, tree), "");
        outcome.exits(0).says("warning[stale-tree]").says(cause);
    }
}

#[test]
fn senders_must_agree_where_a_switch_has_one_mask() {
    let fabric = ring_with_group().replace("from = [\"a\"]", "from = [\"a\", \"c\"]");
    let routes = format!("{}#! multicast 0x80 from c: c:0 y:2 x:0 x:2 w:2 z:0\n", fixture());
    check(&fabric, &routes, "").exits(0).says("`w` has one mask for all senders");
    let per_input = check(&fabric.replace("generic-a", "generic-b"), &routes, "--json").exits(0);
    assert!(rules(&per_input, "warnings").is_empty());
}

#[test]
fn senders_that_share_an_input_must_agree_on_any_switch() {
    let fabric = ring_with_group().replace("from = [\"a\"]", "from = [\"a\", \"c\"]");
    let routes = format!("{}#! multicast 0x80 from c: c:0 y:1 z:0 z:1 w:1 x:0\n", fixture());
    check(&fabric.replace("generic-a", "generic-b"), &routes, "")
        .says("the trees from `a` and `c` enter `x` by port 2, but leave it differently");
}

#[test]
fn routes_without_a_tree_for_some_sender_cannot_be_accepted() {
    let fabric = Fabric::parse("f.toml", &ring_with_group()).unwrap();
    let verdict =
        rioroute::check(&fabric, Routes::read(&fabric, "r", &b"#! no routes"[..]).unwrap());
    let error = verdict.accept_despite_deadlock().unwrap_err();
    assert_eq!(error.diagnostics()[0].message(), "multicast 0x80: `a` has no tree");
}
