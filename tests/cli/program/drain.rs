//! Taking the traffic off a link, and bringing it back, where one step may not be safe.

use fastrand::Rng;
use rioroute::{
    Admissible, Fabric, PlanOptions, RouteOptions, apply, check, compile_change, route,
};

use super::support::{live_options, running, scheme};
use super::traffic::Traffic;
use crate::random::{Design, FAMILIES, Numbering, Recipe, Tally, seeds};
use crate::support::Folder;

/// A torus with one endpoint on each switch. One row makes a ring.
fn torus(rows: u32, columns: u32, models: &[&'static str], numbering: Numbering) -> Design {
    let recipe = Recipe { second_port_one_in: None, ..Recipe::to_program(models, numbering) };
    let (mut design, count) = (Design::of(0, recipe), rows * columns);
    design.switches = (0..count as usize).map(|it| (models[it % models.len()], false)).collect();
    design.links.clear();
    design.endpoints.clear();
    design.groups.clear();
    for switch in 0..count {
        let beside = switch - switch % columns + (switch + 1) % columns;
        design.links.push([(switch, 2), (beside, 3)]);
        design.links.extend((rows > 1).then_some([(switch, 4), ((switch + columns) % count, 5)]));
        let id = if numbering == Numbering::Narrow { switch } else { (switch + 1) << 8 };
        design.endpoints.push((format!("e{switch}"), id as u16, vec![(switch, 0)]));
    }
    design
}

/// Adds groups whose first few members send.
fn with_groups(mut design: Design, count: u16, senders: usize, members: usize) -> Design {
    let mut rng = Rng::with_seed(u64::from(count));
    for id in 0x80..0x80 + count {
        let mut names = Vec::from_iter(design.endpoints.iter().map(|it| it.0.clone()));
        names.sort_by_cached_key(|_| rng.u32(..));
        design.groups.push((id, names[..senders].to_vec(), names[..members].to_vec()));
    }
    design
}

fn without_link<'f>(fabric: &'f Fabric, old: &Admissible, link: (u32, u32)) -> Admissible<'f> {
    let mut options = RouteOptions::default();
    options.previous = Some(old.routes().clone());
    options.avoid(fabric, &format!("s{}:{}", link.0, link.1)).unwrap();
    check(fabric, route(fabric, &options).unwrap()).accept().unwrap()
}

/// Changes the routes by script and by `apply`, with no consent, and sends all pairs and groups after
/// each write. Returns the number of pauses.
fn assert_safe(design: &Design, from: &Admissible, goal: &Admissible) -> usize {
    let (mock, context) = (&running(from, 1), &design.text());
    let traffic = Traffic { mock, old: design, new: design, goal, context };
    let plan = compile_change(from, goal, &PlanOptions::default());
    let plan = plan.unwrap_or_else(|error| panic!("{error}\n{context}"));
    traffic.assert_seamless(&|it| plan.replay(it));
    traffic.assert_seamless(&|it| apply(goal, it, &live_options()).map(drop));
    traffic.assert_no_write_can_deadlock(&|it| apply(goal, it, &live_options()).map(drop));
    traffic.assert_stages_cannot_deadlock(&plan)
}

/// Requires that every link can be drained and brought back. It watches the packets for the link
/// that takes most pauses, and returns their number there and back.
fn drain_every_link(design: &Design) -> usize {
    let fabric = design.fabric();
    let old = scheme(&fabric).unwrap();
    let pauses = |from: &Admissible, to: &Admissible| {
        let plan = compile_change(from, to, &PlanOptions::default());
        let plan = plan.unwrap_or_else(|error| panic!("{error}\n{}", design.text()));
        plan.steps().filter(|step| matches!(step.access, rioroute::Access::Delay { .. })).count()
    };
    let drained = design.links.iter().map(|&[link, _]| without_link(&fabric, &old, link));
    let hardest = drained.max_by_key(|new| pauses(&old, new) + pauses(new, &old)).unwrap();
    assert_safe(design, &old, &hardest) + assert_safe(design, &hardest, &old)
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn every_link_of_a_ring_is_drained_through_intermediate_routes() {
    for models in [&["cps1848"][..], &["generic-a"], &FAMILIES] {
        assert!(drain_every_link(&torus(1, 6, models, Numbering::Narrow)) > 0, "{models:?}");
    }
    assert!(drain_every_link(&torus(1, 6, &["cps1848"], Numbering::DomainPerSwitch)) > 0);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn every_link_of_a_torus_with_twenty_groups_is_drained() {
    drain_every_link(&with_groups(torus(3, 4, &["cps1848"], Numbering::Narrow), 20, 1, 6));
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_tree_that_all_members_send_on_moves_round_a_ring_without_losing_a_copy() {
    let design = with_groups(torus(1, 5, &["cps1848", "rxs1632"], Numbering::Narrow), 2, 4, 4);
    assert!(drain_every_link(&design) > 0);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn random_fabrics_change_between_unrelated_routes() {
    let mut staged = Tally::default();
    for seed in seeds(4) {
        let mut design = torus(1, 5 + seed as u32 % 2, &FAMILIES, Numbering::Narrow);
        let (mut rng, count) = (Rng::with_seed(seed), design.switch_count());
        design.switches.sort_by_cached_key(|_| rng.u32(..));
        design.link(rng.u32(..count), rng.u32(..count), &mut rng);
        let fabric = design.fabric();
        let [one, other] = [0, 3].map(|link| {
            let (mut options, (switch, port)) = (RouteOptions::default(), design.links[link][0]);
            options.avoid(&fabric, &format!("s{switch}:{port}")).unwrap();
            check(&fabric, route(&fabric, &options).unwrap()).accept().unwrap()
        });
        staged.count(assert_safe(&design, &one, &other) > 0);
    }
    staged.require_percent(50, "changes need a pause");
}

#[test]
fn a_link_of_a_ring_is_drained_and_brought_back_by_the_command() {
    let folder = Folder::new().with("f.toml", torus(1, 6, &["cps1848"], Numbering::Narrow).text());
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
    for link in ["s0:2", "s3:2"] {
        let drain = format!("--reroute-from r --avoid {link} --routes-out drained");
        folder.run(&format!("apply f.toml --target mock:m {drain}")).exits(0);
        assert!(!folder.read("drained").contains(link));
        folder.run("mock check m").exits(0);
        folder.run("apply f.toml --routes r --target mock:m").exits(0);
        folder.run("verify f.toml --routes r --target mock:m").exits(0);
    }
}

#[test]
fn new_routes_are_chosen_so_that_they_cannot_deadlock_with_the_old_ones() {
    let folder = Folder::new();
    let mut text = folder.run("generate torus 3x4 --endpoints 3 --model cps1848").exits(0).stdout;
    let groups = [
        (192, [8, 4, 16, 7, 31, 24]),
        (196, [34, 0, 24, 13, 27, 23]),
        (202, [2, 30, 15, 25, 26, 21]),
    ];
    for (id, members) in groups {
        let to = members.map(|it| format!("e{it}"));
        text += &format!("[[multicast]]\nid = {id}\nfrom = {:?}\nto = {to:?}\n", &to[..1]);
    }
    folder.write("f.toml", &text);
    folder.run("route f.toml -o r").exits(0);
    // The best balanced routes without this link close a cycle with the old ones.
    let drain = folder.run("route f.toml --reroute-from r --avoid sw9:3 -o drained -v").exits(0);
    drain.says("routes that cannot deadlock together with the previous ones").says("72 moved");
    for routes in ["--routes drained --from-routes r", "--routes r --from-routes drained"] {
        let change = folder.run(&format!("compile f.toml --from f.toml {routes} -v")).exits(0);
        assert!(!change.stderr.contains("intermediate routes"), "{}", change.stderr);
    }
}

#[test]
fn a_script_drains_the_link_by_which_the_host_reaches_a_whole_domain() {
    let mut design = torus(1, 3, &["cps1848"], Numbering::DomainPerSwitch);
    design.endpoints.push(("e3".to_owned(), 0x0201, vec![(1, 1)]));
    let folder = Folder::new().with("f.toml", design.text());
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
    let change = "--from f.toml --from-routes r --reroute-from r --avoid s0:2";
    folder.run(&format!("compile f.toml {change} --routes-out drained -o s")).exits(0);
    folder.run("run s --target mock:m").exits(0);
    folder.run("verify f.toml --routes drained --target mock:m").exits(0);
}

#[test]
fn the_last_working_link_of_an_endpoint_is_not_drained() {
    let fabric = "host = 'cpu'\nlinks = [['cpu:0', 'a:0'], ['a:1', 'b:1'], ['dsp:0', 'b:2'], ['dsp:1', 'a:2']]\n\
                  switches = { a.model = 'cps1848', b.model = 'cps1432' }\nendpoints = { cpu.id = 0, dsp.id = 1 }";
    let folder = Folder::new().with("f.toml", fabric);
    let apply = |flags: &str| folder.run(&format!("apply f.toml --target mock:m {flags}"));
    folder.run("mock new f.toml -o m").exits(0);
    apply("").exits(0);
    folder.run("mock cut m dsp:1").exits(0);
    apply("").exits(4);
    for part in ["b:2", "a:1", "b"] {
        apply(&format!("--avoid {part}")).exits(1).says("would cut off `dsp`");
        folder.run("mock send m cpu dsp").exits(0);
    }
    apply("--avoid b:2 --without dsp").exits(0);
}
