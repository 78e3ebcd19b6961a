//! Changing a fabric under traffic.

use fastrand::Rng;
use rioroute::{
    Admissible, Fabric, Maintenance, Mock, PlanOptions, RouteOptions, apply, check, compile,
    compile_change, route,
};

use super::support::{assert_carries, chassis, edited_chassis, live_options, running, scheme, tap};
use super::traffic::Traffic;
use crate::random::{
    Design, EVERY_KIND, FAMILIES, Numbering, Tally, WIDE_FAMILIES, scheme_that_fits, seeds,
};
use crate::support::Folder;

/// The new design has all the old one's cables, so one mock can stand for both.
pub fn edited(old: &Design, seed: u64) -> Design {
    let (mut new, mut rng) = (old.clone(), Rng::with_seed(!seed));
    for _ in 0..rng.u32(1..4) {
        match rng.u32(..5) {
            0 => new.add_endpoint(&format!("n{}", new.endpoints.len()), &mut rng),
            1 => new.link(rng.u32(..new.switch_count()), rng.u32(..new.switch_count()), &mut rng),
            2 if new.switch_count() < 6 => new.add_switch(&mut rng),
            3 if old.has_masks() && seed.is_multiple_of(2) => new.add_group(&mut rng),
            _ => {
                let at = rng.u32(..new.endpoints.len() as u32) as usize;
                new.endpoints[at].1 = new.free_id(new.endpoints[at].2[0].0, &mut rng);
            }
        }
    }
    new
}

/// Whether the script makes the change without consent. If not, the risk has to be real.
pub fn script_is_seamless(traffic: &Traffic, from: &Admissible) -> bool {
    let mut options = PlanOptions::default();
    match compile_change(from, traffic.goal, &options) {
        Ok(plan) => {
            traffic.assert_seamless(&|it| plan.replay(it));
            true
        }
        Err(refusal) => {
            options.allow_transient = true;
            let plan = compile_change(from, traffic.goal, &options).unwrap();
            traffic.assert_risk_is_real(&refusal, &|it| plan.replay(it));
            false
        }
    }
}

/// As `script_is_seamless`, for `apply`.
pub fn apply_is_seamless(traffic: &Traffic) -> bool {
    let &Traffic { goal, context, .. } = traffic;
    let (mut tried, mut options) = (traffic.mock.clone(), live_options());
    let outcome = apply(goal, &mut tried, &options);
    let mut after = match &outcome {
        Ok(_) => traffic.assert_seamless(&|it| apply(goal, it, &options).map(drop)),
        Err(refusal) => {
            assert_eq!(tried.routing_digest(), traffic.mock.routing_digest(), "{context}");
            options.plan.allow_transient = true;
            let forced = |it: &mut dyn Maintenance| apply(goal, it, &options).map(drop);
            forced(&mut tried).unwrap_or_else(|error| panic!("{error}\n{context}"));
            assert_carries(&tried, goal, context);
            traffic.assert_risk_is_real(refusal, &forced)
        }
    };
    let again = apply(goal, &mut after, &live_options()).unwrap();
    assert_eq!((again.changes, again.switches_loaded), (0, 0), "{context}");
    outcome.is_ok()
}

/// Counts the seeds whose fabrics fit, and are changed without consent by script and by `apply`.
fn change_random_fabrics(
    models: &[&'static str],
    numbering: Numbering,
    seeds: impl IntoIterator<Item = u64>,
) -> Tally {
    let mut seamless = Tally::default();
    for seed in seeds {
        let old = Design::random(seed, models, numbering);
        let new = edited(&old, seed);
        let (old_fabric, new_fabric) = (old.fabric(), new.fabric());
        let context = format!("seed {seed}\n{}\n{}", old.text(), new.text());
        let schemes = scheme_that_fits(&old, &old_fabric).zip(scheme_that_fits(&new, &new_fabric));
        let Some((from, to)) = schemes else {
            seamless.count(false);
            continue;
        };
        let mut mock = Mock::new(&new_fabric);
        compile(&from, &PlanOptions::default()).unwrap().replay(&mut mock).unwrap();
        let traffic = Traffic { mock: &mock, old: &old, new: &new, goal: &to, context: &context };
        let outcomes = [script_is_seamless(&traffic, &from), apply_is_seamless(&traffic)];
        seamless.count(outcomes == [true; 2]);
    }
    seamless
}

const SEAMLESS: &str = "changes fit and need no consent";

#[test]
fn every_pair_is_delivered_after_each_write_on_every_family() {
    for family in FAMILIES {
        change_random_fabrics(&[family], Numbering::Narrow, seeds(3)).require_percent(80, family);
    }
    change_random_fabrics(&EVERY_KIND, Numbering::Narrow, seeds(16)).require_percent(85, SEAMLESS);
}

#[test]
fn a_multicast_tree_moves_off_a_cps_gen1_without_losing_a_copy() {
    change_random_fabrics(&EVERY_KIND, Numbering::Narrow, [127]).require_percent(100, SEAMLESS);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn every_pair_is_delivered_after_each_write_with_16_bit_ids() {
    change_random_fabrics(&WIDE_FAMILIES, Numbering::DomainPerSwitch, seeds(4))
        .require_percent(75, SEAMLESS);
    change_random_fabrics(&WIDE_FAMILIES, Numbering::Crowded, seeds(8))
        .require_percent(35, SEAMLESS);
}

/// How many ordered pairs of endpoints the switches still join without the last link.
fn pairs_without_last_link(design: &Design) -> u64 {
    let mut parts = Vec::from_iter(0..design.switch_count());
    for [(one, _), (other, _)] in &design.links[..design.links.len() - 1] {
        let (kept, merged) = (parts[*one as usize], parts[*other as usize]);
        parts.iter_mut().filter(|part| **part == merged).for_each(|part| *part = kept);
    }
    let parts_of =
        |ports: &[(u32, u32)]| Vec::from_iter(ports.iter().map(|it| parts[it.0 as usize]));
    let mut pairs = 0;
    for (from, _, ports) in &design.endpoints {
        for (_, _, far_ports) in design.endpoints.iter().filter(|it| it.0 != *from) {
            pairs += u64::from(parts_of(ports).iter().any(|it| parts_of(far_ports).contains(it)));
        }
    }
    pairs
}

/// Whether the fabric can do without its last link, and the traffic leaves it without consent.
fn moves_off_the_last_link(seed: u64) -> bool {
    let design = Design::random(seed, &EVERY_KIND, Numbering::Narrow);
    let (fabric, context) = (design.fabric(), format!("seed {seed}\n{}", design.text()));
    let Some([(switch, port), _]) = design.links.last() else { return false };
    let (old, mut options) = (scheme(&fabric).unwrap(), RouteOptions::default());
    options.previous = Some(old.routes().clone());
    options.avoid(&fabric, &format!("s{switch}:{port}")).unwrap();
    let verdict = match route(&fabric, &options) {
        Ok(routes) => check(&fabric, routes),
        Err(error) => {
            let code = error.diagnostics()[0].code();
            let endpoints = design.endpoints.len() as u64;
            let is_cut = pairs_without_last_link(&design) < endpoints * (endpoints - 1);
            // A sender reaches its whole group by one port.
            let splits_a_group = !design.has_spare_link() && !design.groups.is_empty();
            let is_right =
                if is_cut { code == "cut-apart" } else { splits_a_group && code == "no-path" };
            assert!(is_right, "{error}\n{context}");
            return false;
        }
    };
    assert_eq!(verdict.unrouted_pairs(), 0, "{context}");
    let new = verdict.accept().unwrap_or_else(|error| panic!("{error}\n{context}"));
    let mock = &running(&old, seed);
    let traffic = Traffic { mock, old: &design, new: &design, goal: &new, context: &context };
    script_is_seamless(&traffic, &old)
}

#[test]
fn traffic_is_moved_off_a_link_without_loss() {
    let mut moved = Tally::default();
    for seed in seeds(20) {
        moved.count(moves_off_the_last_link(seed));
    }
    moved.require_percent(50, "fabrics move their traffic off a link");
}

#[test]
fn a_change_script_writes_only_what_differs_and_first_expects_the_old_values() {
    let folder = chassis()
        .with("g.toml", edited_chassis(&[("dsp2 = { id = 0x12 }", "dsp2 = { id = 0x13 }")]));
    folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
    let same = folder.run("compile f.toml --from f.toml").exits(0).stdout;
    assert!(!same.contains("\nwrite") && !same.contains("\nmodify"), "{same}");
    folder.run("compile g.toml --routes r --from f.toml --from-routes r -o s").exits(0);
    let is_entry = |line: &&str| line.starts_with("write") && !line.contains("# select");
    assert!(folder.read("s").lines().filter(is_entry).count() <= 16, "{}", folder.read("s"));
    folder.run("run s --target mock:m").exits(0);
    folder.run("verify g.toml --routes r --target mock:m").exits(0);
    folder.run("run s --target mock:m").exits(1).says("unexpected");
    folder.run("verify g.toml --routes r --target mock:m").exits(0);
}

#[test]
fn swapping_two_ids_has_no_safe_order() {
    let swapped = edited_chassis(&[
        ("dsp1 = { id = 0x11 }", "dsp1 = { id = 0x21 }"),
        ("dsp4 = { id = 0x21 }", "dsp4 = { id = 0x11 }"),
    ]);
    let folder = chassis().with("g.toml", swapped);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder
        .run("compile g.toml --from f.toml")
        .exits(1)
        .says("transient-loss")
        .says("--allow-transient");
    folder
        .run("apply g.toml --target mock:m")
        .exits(1)
        .says("--allow-transient")
        .says("nothing was changed");
    folder
        .run("apply g.toml --target mock:m --allow-transient")
        .exits(0)
        .says("warning[transient-loss]");
    folder.run("verify g.toml --target mock:m").exits(0);
}

#[test]
fn old_routes_that_can_deadlock_with_the_new_ones_go_first_and_get_time_to_empty() {
    let folder = chassis()
        .with("old", "adc0 -> dsp3: adc0:0 frontend:8 left:9 right:0\ndsp3 -> adc0: dsp3:0 right:5 hub:4 frontend:0\n")
        .with("new", "dsp0 -> disk: dsp0:0 left:9 right:5 hub:1\ndisk -> dsp0: disk:0 hub:4 frontend:8 left:0\n");
    let text = folder.read("f.toml");
    folder.write("f.toml", &text[..text.find("[[multicast]]").unwrap()]);
    let change = folder.run("compile f.toml --routes new --from f.toml --from-routes old").exits(0);
    assert_eq!(change.stdout.matches("\ndelay  10000 ").count(), 1, "{}", change.stdout);
}

#[test]
fn responses_are_not_steered_over_a_new_cable_that_passes_no_data_yet() {
    change_random_fabrics(&["generic-a"], Numbering::Narrow, [58]).require_percent(100, SEAMLESS);
}

#[test]
fn a_tsi57x_that_keeps_its_local_domain_needs_no_second_change() {
    let old = Design::random(149, &WIDE_FAMILIES, Numbering::Crowded);
    let new = edited(&old, 149);
    let (old_fabric, new_fabric, context) = (old.fabric(), new.fabric(), &new.text());
    let (from, to) = (scheme(&old_fabric).unwrap(), scheme(&new_fabric).unwrap());
    let mut mock = Mock::new(&new_fabric);
    compile(&from, &PlanOptions::default()).unwrap().replay(&mut mock).unwrap();
    let traffic = Traffic { mock: &mock, old: &old, new: &new, goal: &to, context };
    assert!(apply_is_seamless(&traffic));
    // A script meets the new endpoint by one port, and the way there takes the entry of domain 0xff.
    assert!(!script_is_seamless(&traffic, &from));
}

/// The low byte 0x01 has to pass from domain 2 to domain 3, on two switches with two links.
#[test]
fn a_forced_change_names_the_unassigned_id_that_circles() {
    let described = |id: u16| {
        let text = format!(
            r#"host = "e0"
            id_bits = 16
            links = [
                ["s0:0", "s1:0"], ["s1:1", "s0:1"],
                ["e0:0", "s0:2"], ["e1:0", "s1:2"], ["e2:0", "s1:3"], ["e3:0", "s1:4"], ["e4:0", "s1:5"],
            ]
            switches.s0 = {{ model = "cps1848", tables = "shared" }}
            switches.s1 = {{ model = "cps1848", tables = "shared" }}
            [endpoints]
            e0.id = 0x0302
            e1.id = {id}
            e2.id = 0x0201
            e3.id = 0x0103
            e4.id = 0x0300"#
        );
        Fabric::parse("pair.toml", &text).unwrap()
    };
    let (old_fabric, new_fabric) = (described(0x0203), described(0x0301));
    let (old, new) = (scheme(&old_fabric).unwrap(), scheme(&new_fabric).unwrap());
    let mut options = PlanOptions::default();
    compile_change(&old, &new, &options).unwrap_err();
    options.allow_transient = true;
    let plan = compile_change(&old, &new, &options).unwrap();
    let warning = plan.warnings().iter().find(|it| it.code() == "transient-loop").unwrap();
    assert!(warning.notes().any(|it| it.contains("would send ID 0x0202 round")), "{warning:?}");

    let circles = |mock: &Mock| mock.send("e0", 0x0202).unwrap().loops();
    let (mut mock, mut has_circled) = (running(&old, 1), false);
    assert!(!circles(&mock));
    plan.replay(&mut tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        has_circled |= circles(mock);
        Ok(())
    }))
    .unwrap();
    assert!(has_circled && !circles(&mock));
}

/// Requires that the change from `f.toml` to `g.toml` is refused for `risk`, and is only warned of
/// with consent.
fn assert_refused_for(folder: &Folder, options: &str, risk: &str, notes: &[&str]) {
    let command = format!("compile g.toml --from f.toml {options}");
    let refusal = folder.run(&command).exits(1).says(&format!("error[{risk}]"));
    notes.iter().fold(refusal, |refusal, note| refusal.says(note)).says("add --allow-transient");
    let forced = folder.run(&format!("{command} --allow-transient")).exits(0);
    forced.says(&format!("warning[{risk}]")).says("no fault if the traffic is stopped");
}

#[test]
fn a_new_id_whose_routes_can_deadlock_with_the_old_ones_is_refused() {
    let pair = r#"host = "e0"
        id_bits = 16
        links = [
            ["s0:0", "s1:0"], ["s0:1", "s1:1"],
            ["e0:0", "s0:6"], ["e1:0", "s1:7"], ["e2:0", "s0:8"], ["e3:0", "s1:9"],
        ]
        switches.s0 = { model = "cps1848" }
        switches.s1 = { model = "cps1848", tables = "shared" }
        endpoints = { e0.id = 0x0303, e1.id = 0x0201, e2.id = 0x0101, e3.id = 0x0203 }"#;
    let folder =
        Folder::new().with("f.toml", pair).with("g.toml", pair.replace("0x0201", "0x0301"));
    let notes = ["round s1:0 -> s0:1 -> s1:0", "not tried while an endpoint gets a new ID"];
    assert_refused_for(&folder, "", "transient-deadlock", &notes);
}

/// All routes go clockwise, so they need every entry of the loop, and none can drop for a while.
#[test]
fn a_change_that_lets_an_unassigned_id_circle_is_refused() {
    let ring = r#"host = "e0"
        id_bits = 16
        links = [
            ["s0:1", "s1:0"], ["s1:1", "s2:0"], ["s2:1", "s0:0"],
            ["e0:0", "s0:2"], ["e1:0", "s1:3"], ["e2:0", "s2:4"], ["e3:0", "s1:5"],
        ]
        switches.s0 = { model = "cps1848" }
        switches.s1 = { model = "cps1848", tables = "shared" }
        switches.s2 = { model = "cps1848", tables = "shared" }
        endpoints = { e0.id = 0x0300, e1.id = 0x0200, e2.id = 0x0301, e3.id = 0x0100 }"#;
    let (switches, mut routes) = ([0, 1, 2, 1], String::new());
    for (from, to) in (0..16).map(|it| (it / 4, it % 4)).filter(|(from, to)| from != to) {
        let way = (switches[from]..).map(|it| it % 3).take_while(|&it| it != switches[to]);
        let way = String::from_iter(way.map(|it| format!(" s{it}:1")));
        routes += &format!("e{from} -> e{to}: e{from}:0{way} s{}:{}\n", switches[to], to + 2);
    }
    let folder =
        Folder::new().with("f.toml", ring).with("g.toml", ring.replace("0x0100", "0x0303"));
    folder.write("r", routes);
    let note = "would send ID 0x0101 round s0:1 -> s1:1 -> s2:1 -> s0:1";
    assert_refused_for(
        &folder,
        "--routes r --from-routes r --allow-deadlock",
        "transient-loop",
        &[note],
    );
}

#[test]
fn a_tree_that_one_mask_for_all_inputs_cannot_move_is_refused_with_the_reason() {
    let ring = r#"host = "e0"
        links = [
            ["s0:2", "s1:3"], ["s1:2", "s2:3"], ["s2:2", "s0:3"],
            ["e0:0", "s0:0"], ["e1:0", "s1:0"], ["e2:0", "s2:0"],
        ]
        switches = { s0.model = "tsi578", s1.model = "tsi578", s2.model = "tsi578" }
        endpoints = { e0.id = 0, e1.id = 1, e2.id = 2 }
        multicast = [{ id = 0x80, from = ["e0", "e1", "e2"], to = ["e0", "e1", "e2"] }]"#;
    let folder = Folder::new().with("f.toml", ring).with("g.toml", ring);
    let notes = ["multicast 0x80", "has senders on both sides", "one mask for all inputs"];
    assert_refused_for(&folder, "--avoid s0:2", "transient-loss", &notes);
}

#[test]
fn a_script_for_a_new_id_checks_that_id_and_not_every_route() {
    let folder = Folder::new();
    folder.run("generate torus 4x4 --endpoints 3 --model cps1848 -o f.toml").exits(0);
    folder.write("g.toml", folder.read("f.toml").replace("id = 0x2f", "id = 0x7f"));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --effort fast --target mock:m --routes-out r").exits(0);
    folder.run("compile g.toml --routes r --from f.toml --from-routes r -o s").exits(0);
    let script = folder.read("s");
    let checks_of = |id: &str| {
        script
            .lines()
            .filter(|it| it.starts_with("expect") && it.contains(&format!("# {id} (")))
            .count()
    };
    // Each of the 47 other endpoints has its own entry for an ID, at its first switch.
    assert!(checks_of("0x7f") >= 47 && checks_of("0x20") < 47, "{script}");
    folder.run("run s --target mock:m").exits(0);
    folder.run("verify g.toml --routes r --target mock:m").exits(0);
}
