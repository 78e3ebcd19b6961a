//! What `check`, `route`, `report` and `failures` do, done through the library.

use std::fmt::Debug;

use rioroute::{
    Admissible, Diagnostic, ErrorKind, Fabric, FailureOptions, FailureStudy, Judgement, Report,
    ReportOptions, RouteHop, RouteOptions, Routes, RoutesFile, TrafficPattern, check, check_file,
    check_fit, failover, route,
};
use serde_json::json;

/// Four switches in a ring, with one endpoint each. A byte takes 1 ns on every link.
const RING: &str = r#"
host = "a"
link_rate = "4x 2.5 Gbaud"
links = [
  ["a:0", "w:0"], ["b:0", "x:0"], ["c:0", "y:0"], ["d:0", "z:0"],
  ["w:1", "x:2"], ["x:1", "y:2"], ["y:1", "z:2"], ["z:1", "w:2"],
]
endpoints = { a = { id = 1 }, b = { id = 2 }, c = { id = 3 }, d = { id = 4 } }
[switches]
w = { model = "CPS-1848" }
x = { model = "CPS-1848" }
y = { model = "CPS-1848" }
z = { model = "CPS-1848" }
"#;

const GROUP: &str = "[[multicast]]\nid = 0x80\nfrom = ['a']\nto = ['b', 'c']\n";

/// Each route goes two steps the same way round, so together they can deadlock.
const CIRCLING: &str = "\
a -> c: a:0 w:1 x:1 y:0
b -> d: b:0 x:1 y:1 z:0
c -> a: c:0 y:1 z:1 w:0
d -> b: d:0 z:1 w:1 x:0
";

fn parse(text: &str) -> Fabric {
    Fabric::parse("fabric.toml", text).unwrap()
}

/// One Tsi578, which has eight masks, and groups that can share none.
fn lone_switch(groups: u32) -> Fabric {
    let mut text = String::from("host = 'e0'\nswitches.sw = { model = 'Tsi578' }\n");
    let links: Vec<[String; 2]> =
        (0..5).map(|at| [format!("e{at}:0"), format!("sw:{}", 2 * at)]).collect();
    text += &format!("links = {links:?}\n");
    text.extend((0..5).map(|at| format!("endpoints.e{at} = {{ id = {at} }}\n")));
    for group in 1..=groups {
        let members = (1..5).filter(|bit| group >> (bit - 1) & 1 == 1);
        let members: Vec<String> = members.map(|at| format!("e{at}")).collect();
        text += &format!("[[multicast]]\nid = {}\nfrom = ['e0']\nto = {members:?}\n", 100 + group);
    }
    parse(&text)
}

fn routed<'f>(fabric: &'f Fabric, options: &RouteOptions) -> Admissible<'f> {
    check(fabric, route(fabric, options).unwrap()).accept().unwrap()
}

fn computed(fabric: &Fabric) -> Admissible<'_> {
    routed(fabric, &RouteOptions::default())
}

fn avoiding(fabric: &Fabric, names: &[&str]) -> RouteOptions {
    let mut options = RouteOptions::default();
    names.iter().for_each(|name| options.avoid(fabric, name).unwrap());
    options
}

fn file<'f>(fabric: &'f Fabric, text: &str) -> RoutesFile<'f> {
    let text = format!("{text}\n#! no routes");
    RoutesFile::read(fabric, "f.routes", text.as_bytes()).unwrap()
}

fn given<'f>(fabric: &'f Fabric, text: &str) -> Admissible<'f> {
    check_file(file(fabric, text)).unwrap().accept_despite_deadlock().unwrap()
}

fn words(hops: rioroute::Result<Vec<RouteHop<'_>>>) -> String {
    hops.unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&'static str> {
    diagnostics.iter().map(Diagnostic::code).collect()
}

fn codes_of(judgement: &Judgement<'_>) -> Vec<&'static str> {
    judgement.diagnostics().map(|diagnostic| diagnostic.code()).collect()
}

fn refusal(outcome: rioroute::Result<impl Debug>) -> (ErrorKind, &'static str) {
    let error = outcome.unwrap_err();
    (error.kind(), error.diagnostics()[0].code())
}

#[test]
fn a_path_gives_both_ends_of_each_link_in_order() {
    let fabric = parse(RING);
    let scheme = given(&fabric, "a -> c: y:0 w:1 a:0 x:1\n");
    let path = scheme.path("a", "c").unwrap();
    let ends: Vec<_> = path.iter().map(|it| (it.from, it.from_port, it.to, it.to_port)).collect();
    assert_eq!(ends, [("a", 0, "w", 0), ("w", 1, "x", 2), ("x", 1, "y", 2), ("y", 0, "c", 0)]);
    assert_eq!(words(scheme.path("c", "a")), "");
    assert_eq!(words(scheme.path("a", "a")), "");
    assert_eq!(refusal(scheme.path("a", "w")), (ErrorKind::Input, "not-an-endpoint"));
    assert_eq!(refusal(scheme.path("nobody", "a")), (ErrorKind::Input, "unknown-name"));
}

#[test]
fn a_saved_tree_is_kept_and_a_missing_or_stale_one_is_computed() {
    let fabric = parse(&format!("{RING}{GROUP}"));
    let long_way = "a:0 w:2 z:2 y:0 y:2 x:0";
    let saved = given(&fabric, &format!("#! multicast 0x80 from a: {long_way}\n"));
    assert_eq!(words(saved.multicast_tree(0x80, "a")), long_way);
    assert_eq!(words(saved.multicast_tree(0x80, "b")), "");
    assert_eq!(words(saved.multicast_tree(0x81, "a")), "");
    assert_eq!(refusal(saved.multicast_tree(0x80, "w")), (ErrorKind::Input, "not-an-endpoint"));

    for (text, warnings) in [("", &[][..]), ("#! multicast 0x80 from a: a:0\n", &["stale-tree"])] {
        let verdict = check_file(file(&fabric, text)).unwrap();
        assert_eq!(codes(verdict.warnings()), warnings);
        let tree = verdict.accept().unwrap().multicast_tree(0x80, "a").unwrap();
        let mut reached: Vec<&str> = tree.iter().map(|hop| hop.to).collect();
        reached.retain(|name| fabric.endpoint_ids().any(|(endpoint, _)| endpoint == *name));
        reached.sort_unstable();
        assert_eq!(reached, ["b", "c"]);
    }
}

#[test]
fn a_file_gives_its_warnings_even_if_a_route_is_faulty() {
    let fabric = parse(RING);
    let text = "a -> b: a:0 w:1 x:0\na -> b: a:0 w:1 x:0\nb -> a: b:0\n";
    assert_eq!(codes(file(&fabric, text).warnings()), ["repeated-route"]);
    assert_eq!(refusal(file(&fabric, text).into_routes()), (ErrorKind::Verdict, "R2"));
    assert_eq!(refusal(check_file(file(&fabric, text))), (ErrorKind::Verdict, "R2"));
    let nonsense = RoutesFile::read(&fabric, "f.routes", "a b".as_bytes());
    assert_eq!(refusal(nonsense), (ErrorKind::Input, "syntax"));
}

#[test]
fn a_verdict_tells_of_unrouted_pairs_and_of_deadlocks_with_their_lines() {
    let fabric = parse(RING);
    let verdict = check_file(file(&fabric, CIRCLING)).unwrap();
    assert_eq!((verdict.route_count(), verdict.unrouted_pairs()), (4, 8));
    assert_eq!(verdict.unrouted_warning().map(Diagnostic::code), Some("unrouted"));
    let warning = verdict.deadlock_warnings()[0].to_string();
    assert!(warning.starts_with("warning[deadlock]") && warning.contains("(line 4)"), "{warning}");

    let whole = check(&fabric, computed(&fabric).routes().clone());
    assert_eq!((whole.unrouted_pairs(), whole.unrouted_warning()), (0, None));
    assert_eq!(whole.deadlock_warnings(), []);
}

#[test]
fn routes_that_can_deadlock_are_completed_only_if_that_is_allowed() {
    let fabric = parse(RING);
    let mut options = RouteOptions::default();
    options.given = Some(file(&fabric, CIRCLING).into_routes().unwrap());
    assert_eq!(refusal(route(&fabric, &options)), (ErrorKind::Verdict, "deadlock"));

    options.allow_deadlock = true;
    let verdict = check(&fabric, route(&fabric, &options).unwrap());
    assert_eq!((verdict.route_count(), verdict.is_deadlock_free()), (12, false));
    let scheme = verdict.accept_despite_deadlock().unwrap();
    assert_eq!(words(scheme.path("d", "b")), "d:0 z:1 w:1 x:0");
}

#[test]
fn rerouting_from_an_earlier_fabrics_file_moves_only_the_broken_routes() {
    let (whole, cut) = (parse(RING), parse(&RING.replace(r#"["w:1", "x:2"],"#, "")));
    let before = computed(&whole);
    let mut saved = Vec::new();
    before.routes().write(&whole, &mut saved).unwrap();
    let text = String::from_utf8(saved).unwrap();
    let broken = text.lines().filter(|it| it.contains("w:1") || it.contains("x:2")).count() as u64;
    assert!(broken >= 2);

    let (previous, left_out) = Routes::read_surviving(&cut, "f.routes", text.as_bytes()).unwrap();
    assert_eq!(left_out, broken);
    assert_eq!(check(&cut, previous).route_count(), 12 - broken);

    let mut options = avoiding(&whole, &["w:1"]);
    options.previous = Some(before.routes().clone());
    assert_eq!(routed(&whole, &options).moved_since(before.routes()).unwrap(), broken);
    assert_eq!(before.moved_since(before.routes()).unwrap(), 0);
}

#[test]
fn routes_and_options_for_another_fabric_are_refused() {
    let (ring, lone) = (parse(RING), lone_switch(0));
    let moved = computed(&ring).moved_since(computed(&lone).routes());
    assert_eq!(refusal(moved), (ErrorKind::Verdict, "other-fabric"));
    assert_eq!(
        refusal(route(&lone, &avoiding(&ring, &["z:1"]))),
        (ErrorKind::Input, "unknown-name")
    );
}

#[test]
fn a_failover_avoids_the_named_link_although_the_links_are_numbered_anew() {
    let fabric = parse(&RING.replace(r#"["w:1", "x:2"],"#, r#"["w:1", "x:2"], ["y:3", "z:3"],"#));
    let running = computed(&fabric);
    for (avoided, other) in [("y:1", "y:3"), ("y:3", "y:1")] {
        let after = failover(&running, "w:1", &avoiding(&fabric, &[avoided, "w:1"])).unwrap();
        assert_eq!(words(after.scheme().unwrap().path("c", "d")), format!("c:0 {other} z:0"));
    }
}

#[test]
fn a_switch_with_too_few_masks_does_not_fit_though_the_routes_are_admissible() {
    let (roomy, crowded) = (lone_switch(3), lone_switch(15));
    check_fit(&computed(&roomy)).unwrap();
    assert_eq!(refusal(check_fit(&computed(&crowded))), (ErrorKind::Verdict, "out-of-masks"));

    let of_computed = Judgement::of_computed(&crowded, &RouteOptions::default()).unwrap();
    for judgement in [of_computed, Judgement::of_file(file(&crowded, "")).unwrap()] {
        assert_eq!((judgement.is_admissible(), judgement.problem_count()), (true, 1));
        assert_eq!(codes_of(&judgement), ["out-of-masks"]);
    }
    let fits = |fabric| Report::new(&computed(fabric), &ReportOptions::default()).unwrap().fits();
    assert_eq!([fits(&roomy), fits(&crowded)], [Some(true), Some(false)]);
}

#[test]
fn a_judgement_of_computed_routes_has_the_lower_bound() {
    let fabric = parse(RING);
    let judgement = Judgement::of_computed(&fabric, &RouteOptions::default()).unwrap();
    assert!(judgement.is_admissible() && judgement.is_deadlock_free());
    assert_eq!((judgement.max_load(), judgement.lower_bound()), (2, Some(2)));
    let summary = "12 routes: admissible and deadlock-free\nmax load 2 (lower bound 2)";
    assert_eq!(judgement.to_string(), summary);
}

#[test]
fn a_judgement_counts_faults_and_deadlocks_until_deadlock_is_accepted() {
    let fabric = parse(RING);
    let text = format!("{CIRCLING}a -> b: a:0\n");
    let mut judgement = Judgement::of_file(file(&fabric, &text)).unwrap();
    assert_eq!((judgement.route_count(), judgement.unrouted_pairs()), (5, 8));
    assert_eq!((judgement.problem_count(), judgement.lower_bound()), (2, None));
    assert_eq!(codes_of(&judgement), ["R2", "deadlock"]);

    judgement.accept_deadlock();
    assert_eq!((judgement.problem_count(), judgement.is_deadlock_free()), (1, false));
    let object = serde_json::to_value(&judgement).unwrap();
    assert_eq!(object["problems"][0]["line"], 5);
    assert_eq!(object["warnings"][0]["cycle"], json!(["w:1", "x:1", "y:1", "z:1"]));
}

#[test]
fn the_routers_refusal_is_a_problem_of_the_judgement() {
    let fabric = parse(&format!("{RING}{GROUP}"));
    let judgement = Judgement::of_computed(&fabric, &avoiding(&fabric, &["x", "z"])).unwrap();
    assert!(!judgement.is_admissible() && !judgement.is_deadlock_free());
    assert_eq!(codes_of(&judgement), ["cut-apart"]);
    assert_eq!(judgement.to_string(), "no routes were found: 1 problem");
}

#[test]
fn a_report_without_routes_has_only_the_figures_of_the_shape() {
    let report = Report::without_routes(&parse(RING));
    assert_eq!((report.diameter(), report.mean_distance()), (2, 4.0 / 3.0));
    let cuts = [report.bisection(), report.link_connectivity(), report.switch_connectivity()];
    assert_eq!(cuts, [Some(2); 3]);
    assert_eq!([report.route_count(), report.max_load(), report.worst_cut_through_ns()], [None; 3]);
    assert_eq!([report.fits(), report.is_deadlock_free()], [None; 2]);
    assert!(!report.to_string().contains("Routes"));
}

#[test]
fn a_report_follows_the_traffic_and_the_timing() {
    let fabric = parse(RING);
    let scheme = computed(&fabric);
    let mut options = ReportOptions::default();
    let uniform = Report::new(&scheme, &options).unwrap();
    assert_eq!([uniform.route_count(), uniform.max_load()], [Some(12), Some(2)]);
    // Each endpoint fills its own link of 8 Gbit/s. The longest route has 4 links and 3 switches.
    assert_eq!(uniform.throughput(), Some(32.0));
    assert_eq!(uniform.worst_store_and_forward_ns(), Some(4 * 256 + 3 * 100));
    assert_eq!(uniform.worst_cut_through_ns(), Some(4 + 255 + 3 * 100));

    options.traffic = Some(TrafficPattern::Neighbours);
    (options.packet_bytes, options.switch_delay_ns) = (20, 7);
    let near = Report::new(&scheme, &options).unwrap();
    assert_eq!(near.worst_store_and_forward_ns(), Some(3 * 20 + 2 * 7));
    assert_eq!(serde_json::to_value(&near).unwrap()["traffic"]["pairs"], 8);

    options.packet_bytes = 0;
    assert_eq!(refusal(Report::new(&scheme, &options)), (ErrorKind::Input, "usage"));
    (options.packet_bytes, options.traffic) = (1, Some(TrafficPattern::Flows));
    assert_eq!(refusal(Report::new(&scheme, &options)), (ErrorKind::Input, "bad-traffic"));
}

#[test]
fn a_report_names_the_deadlock_that_was_accepted() {
    let fabric = parse(RING);
    let report = Report::new(&given(&fabric, CIRCLING), &ReportOptions::default()).unwrap();
    assert_eq!(report.is_deadlock_free(), Some(false));
    assert!(report.to_string().contains("possible round w:1 -> x:1 -> y:1 -> z:1"));
}

#[cfg(feature = "pictures")]
#[test]
fn a_picture_highlights_a_deadlock_until_a_route_or_tree_is_chosen() {
    use rioroute::Picture;

    let fabric = parse(&format!("{RING}{GROUP}"));
    let scheme = given(&fabric, CIRCLING);
    let mut picture = Picture::new(&scheme, &ReportOptions::default()).unwrap();
    assert!(picture.svg().unwrap().contains("deadlock cycle through w:1"));

    picture.highlight_route("a", "c").unwrap();
    let mut dot = Vec::new();
    picture.write_dot(&mut dot).unwrap();
    assert!(String::from_utf8(dot).unwrap().contains("label=\"route a → c\""));

    picture.highlight_tree(0x80, "a").unwrap();
    let (page, left_out) = picture.html("<ring>");
    assert!(
        page.contains("<h1>&lt;ring&gt;</h1>") && page.contains(">multicast 0x80 from a</output>")
    );
    assert_eq!(left_out, []);

    let nothing = (ErrorKind::Input, "nothing-to-show");
    assert_eq!(refusal(picture.highlight_route("a", "b")), nothing);
    assert_eq!(refusal(picture.highlight_tree(0x81, "a")), nothing);
    let mut bare = Picture::without_routes(&fabric);
    assert_eq!(refusal(bare.highlight_route("a", "c")), nothing);
    assert_eq!(bare.report().route_count(), None);
}

#[test]
fn a_ring_survives_the_loss_of_any_link_between_its_switches() {
    let fabric = parse(RING);
    let study = FailureStudy::new(&computed(&fabric), &FailureOptions::default()).unwrap();
    assert_eq!((study.route_count(), study.max_load()), (12, 2));
    let fatal = study.single_points_of_failure();
    assert_eq!((study.failures().len(), fatal.len()), (12, 8));
    // Without the host's own switch, no route between the others can be moved either.
    assert_eq!((fatal[0].name.as_str(), fatal[0].switches_out_of_reach), ("w", 3));
    assert!(fatal[0].problem.is_some() && fatal[0].pairs_lost == fatal[0].pairs_cut);
    assert!(fatal[1..].iter().all(|failure| failure.pairs_lost == 6));
    for failure in &study.failures()[8..] {
        assert_eq!((failure.pairs_cut, failure.pairs_restored, failure.max_load), (4, 4, 4));
    }
    assert!(study.to_string().contains("Single points of failure: 8"));
}

#[test]
fn a_study_takes_each_named_part_once_and_refuses_an_endpoint() {
    let fabric = parse(RING);
    let scheme = computed(&fabric);
    let mut options = FailureOptions::default();
    options.only = ["x:2", "w", "w:1"].map(String::from).into();
    let study = FailureStudy::new(&scheme, &options).unwrap();
    let [switch, link] = study.failures() else { panic!("{study}") };
    assert_eq!((&*switch.name, &switch.other_end, switch.switches_out_of_reach), ("w", &None, 3));
    assert_eq!((&*link.name, link.other_end.as_deref()), ("w:1", Some("x:2")));

    options.only = vec!["a".into()];
    assert_eq!(refusal(FailureStudy::new(&scheme, &options)), (ErrorKind::Input, "not-a-switch"));
}
