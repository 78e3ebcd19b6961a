//! A response leaves by the port that its request came in by.

use std::collections::{BTreeMap, BTreeSet};

use rioroute::{Admissible, Mock, PlanOptions, RoutesFile, check_file, compile};

use super::fabric;
use super::routes_text::text_of;
use crate::check::naive::has_cycle;
use crate::program::support::{assert_carries, running};
use crate::random::{
    Design, FAMILIES, Numbering, Recipe, Tally, WIDE_FAMILIES, scheme_that_fits, seeds,
};
use crate::support::Folder;

fn script_of(scheme: &Admissible) -> Vec<u8> {
    let (plan, mut text) = (compile(scheme, &PlanOptions::default()).unwrap(), Vec::new());
    assert!(plan.warnings().iter().all(|it| it.code() != "no-route-back"), "{:?}", plan.warnings());
    plan.write_script(&mut text).unwrap();
    text
}

/// Answers every route, and tells whether any answer leaves by another port than the route back.
fn assert_all_are_answered(design: &Design, scheme: &Admissible, mock: &Mock) -> bool {
    let cables = design.cables();
    let numbers: BTreeMap<&String, usize> = cables.as_flattened().iter().zip(0..).collect();
    let (mut turns, mut differs) = (BTreeSet::new(), false);
    for (asker, id, _) in &design.endpoints {
        for (responder, ..) in design.endpoints.iter().filter(|it| it.0 != *asker) {
            let request = scheme.path(asker, responder).unwrap();
            let port = request.last().unwrap().to_port;
            differs |= scheme.path(responder, asker).unwrap()[0].from_port != port;
            let response = mock.send_from(responder, port, *id).unwrap();
            assert_eq!(
                response.receivers(),
                [(asker.as_str(), 1)],
                "{responder}:{port}\n{}",
                design.text()
            );
            for way in
                [Vec::from_iter(request.iter().map(|it| it.to_string())), response.channels()]
            {
                turns
                    .extend(way.array_windows().map(|[held, next]| (numbers[held], numbers[next])));
            }
        }
    }
    assert!(!has_cycle(turns), "{}", design.text());
    differs
}

#[test]
fn every_request_is_answered_without_deadlock_and_saved_routes_give_the_same_tables() {
    let mut by_another_port = Tally::default();
    for seed in seeds(40) {
        let (models, numbering) = match seed % 4 {
            0 => (&WIDE_FAMILIES[..], Numbering::DomainPerSwitch),
            _ => (&FAMILIES[..], Numbering::Narrow),
        };
        // With many switches and few endpoints, no route back crosses most of them.
        let recipe = Recipe {
            switches: 3..12,
            second_port_one_in: Some(2),
            ..Recipe::to_program(models, numbering)
        };
        let design = Design::of(seed, recipe);
        let fabric = design.fabric();
        let Some(scheme) = scheme_that_fits(&design, &fabric) else { continue };
        let (mock, text) = (running(&scheme, seed), text_of(&fabric, scheme.routes()));
        assert_carries(&mock, &scheme, &design.text());
        by_another_port.count(assert_all_are_answered(&design, &scheme, &mock));
        let saved = check_file(RoutesFile::read(&fabric, "saved", text.as_bytes()).unwrap());
        assert!(script_of(&saved.unwrap().accept().unwrap()) == script_of(&scheme), "seed {seed}");
    }
    by_another_port.require_percent(40, "fabrics answer by another port than the route back");
}

/// `d` is asked by way of `s2`, where `e` is, and its own route leaves by `s1`.
const DUAL: &str = "h:0-s0:0 a:0-s0:1 d:0-s1:0 d:1-s2:0 e:0-s2:1 s0:2-s1:2 s0:3-s2:2";
const THERE: &str = "a -> d: a:0 s0:3 s2:0\n";
const BACK: &str = "d -> a: d:0 s1:2 s0:1\n";

fn applied(model: &str, routes: &str) -> Folder {
    let folder = Folder::new().with("f.toml", fabric(model, DUAL)).with("r", routes);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --routes r --target mock:m").exits(0);
    folder
}

#[test]
fn given_routes_are_answered_and_open_no_other_pair() {
    let folder = applied("cps1848", &format!("{THERE}{BACK}"));
    assert!(!folder.run("check f.toml --routes r").exits(0).stderr.contains("no-route-back"));
    folder.run("mock send m d:1 a").exits(0);
    folder.run("mock send m e a").exits(1);
    applied("cps1848", THERE).run("mock send m d:1 a").exits(1);
}

#[test]
fn a_response_that_would_open_another_pair_is_a_warning() {
    let folder = applied("generic-a", &format!("{THERE}{BACK}"));
    folder.run("mock send m e a").exits(1);
    for command in ["check", "compile"] {
        let outcome = folder.run(&format!("{command} f.toml --routes r")).exits(0);
        outcome.says("warning[no-route-back]").says("start the route d -> a at `d:1`");
    }
    folder.run("verify f.toml --routes r --target mock:m").exits(0).says("warning[no-route-back]");
    let mended = applied("generic-a", &format!("{THERE}d -> a: d:1 s2:2 s0:1\n"));
    mended.run("mock send m d:1 a").exits(0);
}

#[test]
fn the_router_moves_a_request_whose_response_would_have_no_way() {
    let text = fabric("generic-a", DUAL);
    for flows in [["a", "d"], ["d", "a"]] {
        let flow = |[from, to]: [&str; 2]| format!("[[flows]]\nfrom = {from:?}\nto = {to:?}\n");
        let folder = Folder::new()
            .with("f.toml", text.clone() + &flow(flows))
            .with("r", format!("{THERE}{BACK}"));
        let outcome = folder.run("check f.toml --flows-only --reroute-from r").exits(0);
        assert!(!outcome.stderr.contains("no-route-back"), "{}", outcome.stderr);
    }
}

#[test]
fn an_empty_slot_does_not_take_the_entry_that_a_response_shares_with_it() {
    let text = r#"
        host = "d"
        links = [["d:0", "s0:0"], ["e:0", "s0:1"], ["o:0", "s0:2"], ["s0:3", "s1:3"], ["d:1", "s1:0"], ["a:0", "s1:1"]]
        switches = { s0 = { model = "generic-a", ports = 4 }, s1 = { model = "generic-a", ports = 4 } }
        endpoints = { d = { id = 1 }, e = { id = 2 }, o = { id = 3, optional = true }, a = { id = 4 } }
    "#;
    let routes = "a -> d: a:0 s1:3 s0:0\nd -> a: d:1 s1:1\no -> a: o:0 s0:3 s1:1\n";
    let folder = Folder::new().with("f.toml", text).with("r", routes);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("mock remove m o").exits(0);
    folder.run("apply f.toml --routes r --target mock:m").exits(0);
    folder.run("mock send m d:0 a").exits(0);
}
