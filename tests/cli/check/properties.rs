//! The checkers against the definitions, on seeded random schemes.

use std::collections::BTreeSet;

use fastrand::Rng;
use rioroute::{Checker, Fabric, Routes};

use super::naive::{Net, Route, can_deadlock};
use crate::random::{Design, Recipe, seeds_on_any_processor};

struct Case {
    design: Design,
    net: Net,
    lines: Vec<String>,
    sound: Vec<Route>,
    /// Each faulty route's line number, and the rules that it breaks.
    faulty: Vec<(usize, Vec<&'static str>)>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let design = Design::of(seed, Recipe::to_check());
        let (net, random) = (Net::of(&design), &mut Rng::with_seed(!seed));
        let (mut lines, mut sound, mut faulty) = (Vec::new(), Vec::new(), Vec::new());
        let pairs = net.pairs(random);
        for &pair in &pairs[..random.usize(1..=pairs.len())] {
            let route = net.random_route(random, pair);
            lines.push(route.line(random));
            match net.objections(&route, &sound) {
                rules if rules.is_empty() => sound.push(route),
                rules => faulty.push((lines.len(), rules)),
            }
        }
        Self { design, net, lines, sound, faulty }
    }
}

/// Requires `routes` to be exactly `expected`, and its verdict to be that of the definitions.
#[track_caller]
fn assert_scheme(net: &Net, fabric: &Fabric, routes: Routes, expected: &[Route]) {
    let mut text = Vec::new();
    routes.write(fabric, &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    let written: Vec<Route> =
        text.lines().filter(|line| !line.starts_with('#')).map(|line| net.parse(line)).collect();
    assert_eq!(written.len(), expected.len(), "{text}");
    assert!(expected.iter().all(|route| written.contains(route)), "{text}");
    let verdict = rioroute::check(fabric, routes);
    assert!(verdict.is_admissible(), "{text}");
    assert_eq!(verdict.is_deadlock_free(), !can_deadlock(expected), "{text}");
    assert_eq!(verdict.max_load(), net.max_load(expected) as u64, "{text}");
    assert_eq!(verdict.route_count(), expected.len() as u64);
}

#[test]
fn a_file_is_refused_for_exactly_the_routes_that_the_definitions_refuse() {
    let mut rules_seen = BTreeSet::new();
    for seed in seeds_on_any_processor(600) {
        let case = Case::new(seed);
        let fabric = case.design.fabric();
        let read = Routes::read(&fabric, "f.routes", case.lines.join("\n").as_bytes());
        let faults = read.as_ref().err().map_or(&[][..], |error| error.diagnostics());
        assert_eq!(faults.len(), case.faulty.len(), "seed {seed}");
        let mut with_offers = case.sound.clone();
        for (fault, (line, rules)) in faults.iter().zip(&case.faulty) {
            assert_eq!(fault.line(), Some(*line), "seed {seed}");
            assert!(rules.contains(&fault.code()), "seed {seed}: {fault} is not {rules:?}");
            rules_seen.insert(fault.code().to_owned());
            if fault.code() == "conflict" {
                let offer = fault.remedy().unwrap().split_once("in its place: ").unwrap().1;
                let offer = case.net.parse(offer);
                assert!(case.net.objections(&offer, &with_offers).is_empty(), "seed {seed}");
                with_offers.push(offer);
            }
        }
        let lines: Vec<String> =
            with_offers.iter().map(|route| route.line(&mut Rng::with_seed(seed))).collect();
        let text = if lines.is_empty() { "#! no routes".to_owned() } else { lines.join("\n") };
        let mended = Routes::read(&fabric, "f.routes", text.as_bytes()).unwrap();
        assert_scheme(&case.net, &fabric, mended, &with_offers);
    }
    assert_eq!(Vec::from_iter(rules_seen), ["R1", "R2", "R3", "R4", "R5", "R6", "R8", "conflict"]);
}

#[test]
fn the_command_reports_what_the_definitions_give() {
    let cases = || (0..).map(Case::new);
    let deadlocking =
        cases().filter(|case| can_deadlock(&case.sound)).take(seeds_on_any_processor(10).count());
    for case in cases().take(seeds_on_any_processor(20).count()).chain(deadlocking) {
        let is_stuck = can_deadlock(&case.sound);
        let outcome = super::check(&case.design.text(), case.lines.join("\n"), "--json");
        let report = outcome.exits(i32::from(is_stuck || !case.faulty.is_empty())).json();
        assert_eq!(report["admissible"], case.faulty.is_empty());
        assert_eq!(report["deadlock_free"], !is_stuck);
        assert_eq!(report["routes"], case.lines.len());
        assert_eq!(report["max_load"], case.net.max_load(&case.sound));
        let lines =
            report["problems"].as_array().unwrap().iter().filter_map(|it| it["line"].as_u64());
        assert!(lines.eq(case.faulty.iter().map(|&(line, _)| line as u64)));
    }
}

#[test]
fn the_incremental_checker_agrees_with_the_definitions_after_every_edit() {
    for seed in seeds_on_any_processor(100) {
        let design = Design::of(seed, Recipe::to_check());
        let (net, fabric, random) = (Net::of(&design), design.fabric(), &mut Rng::with_seed(!seed));
        let mut checker = Checker::new(&fabric);
        let mut held: Vec<Route> = Vec::new();
        for _ in 0..80 {
            let pair = net.pairs(random)[0];
            let (source, destination) = (pair.0.to_string(), pair.1.to_string());
            let before = held.len();
            held.retain(|route| (route.source, route.destination) != pair);
            assert_eq!(checker.remove(&source, &destination).unwrap(), held.len() < before);
            if random.u8(..4) > 0 {
                let route = net.random_route(random, pair);
                let added = add_or_take_offer(&net, &mut checker, &held, route, random);
                let stored = checker.route(&source, &destination).unwrap();
                assert_eq!(stored.map(|line| net.parse(&line)), added, "seed {seed}");
                held.extend(added);
            }
            assert_eq!(checker.route_count(), held.len() as u64, "seed {seed}");
        }
        assert_scheme(&net, &fabric, checker.routes(), &held);
        let scheme = rioroute::check(&fabric, checker.routes()).accept_despite_deadlock().unwrap();
        assert_eq!(&Checker::starting_from(&scheme).routes(), scheme.routes(), "seed {seed}");
    }
}

fn add_or_take_offer(
    net: &Net,
    checker: &mut Checker,
    held: &[Route],
    route: Route,
    random: &mut Rng,
) -> Option<Route> {
    let (line, objections) = (route.line(random), net.objections(&route, held));
    let Err(error) = checker.add(&line) else {
        assert!(objections.is_empty(), "{line} breaks {objections:?}");
        return Some(route);
    };
    let fault = &error.diagnostics()[0];
    assert!(objections.contains(&fault.code()), "{fault} is not {objections:?}");
    if fault.code() != "conflict" {
        // Only a route that is sound by itself gets an offer.
        let refusal = checker.offer(&line).unwrap_err();
        assert!(objections.contains(&refusal.diagnostics()[0].code()), "{refusal}");
        return None;
    }
    let offer = checker.offer(&line).unwrap().unwrap();
    let is_named = |other: &Route| {
        fault.message().contains(&format!("but {} -> {} ", other.source, other.destination))
    };
    assert!(held.iter().any(|other| is_named(other) && net.conflict(&route, other)), "{fault}");
    assert!(net.objections(&net.parse(&offer), held).is_empty(), "{offer}");
    checker.add(&offer).unwrap();
    Some(net.parse(&offer))
}
