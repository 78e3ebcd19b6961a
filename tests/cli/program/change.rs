//! Changing a fabric under traffic.

use fastrand::Rng;
use rioroute::{
    Admissible, ErrorKind, Maintenance, Mock, PlanOptions, RouteOptions, apply, check, compile,
    compile_change, route,
};

use super::random::{Design, EVERY_KIND, FAMILIES, Numbering, WIDE_FAMILIES, seeds};
use super::support::{assert_carries, chassis, edited_chassis, live_options, running, scheme, tap};

/// The new design has all the old one's cables, so one mock can stand for both.
fn edited(old: &Design, seed: u64) -> Design {
    let (mut new, mut rng) = (old.clone(), Rng::with_seed(!seed));
    for _ in 0..rng.u32(1..4) {
        match rng.u32(..5) {
            0 => new.add_endpoint(&format!("n{}", new.endpoints.len()), &mut rng),
            1 => new.link(rng.u32(..new.switch_count()), rng.u32(..new.switch_count()), &mut rng),
            2 if new.switch_count() < 6 => new.add_switch(&mut rng),
            3 if !old.text().contains("tsi568") && seed.is_multiple_of(2) => {
                new.add_group(&mut rng)
            }
            _ => {
                let at = rng.u32(..new.endpoints.len() as u32) as usize;
                new.endpoints[at].1 = new.free_id(new.endpoints[at].2[0].0, &mut rng);
            }
        }
    }
    new
}

/// Each source port and destination, by the ID that the destination has at this moment.
fn working(mock: &Mock, design: &Design, is_wide: bool) -> Vec<(String, u8, String)> {
    let mut pairs = Vec::new();
    for (to, ..) in &design.endpoints {
        let register = mock.peek(to, 0x60).unwrap();
        let id = if is_wide { register as u16 } else { (register >> 16) as u16 & 0xff };
        for (from, _, ports) in design.endpoints.iter().filter(|it| it.0 != *to) {
            for port in 0..ports.len() as u8 {
                if mock.send_from(from, port, id).unwrap().receivers() == [(to.as_str(), 1)] {
                    pairs.push((from.clone(), port, to.clone()));
                }
            }
        }
    }
    pairs
}

/// Sends all pairs after each write of `change`.
fn assert_seamless(
    mut mock: Mock,
    (old, new): (&Design, &Admissible),
    context: &str,
    change: impl Fn(&mut dyn Maintenance) -> rioroute::Result<()>,
) -> Mock {
    let is_wide = new.fabric().id_width().bits() == 16;
    let mut after = mock.clone();
    change(&mut after).unwrap_or_else(|error| panic!("{error}\n{context}"));
    assert_carries(&after, new, context);
    let mut kept = working(&mock, old, is_wide);
    let at_the_end = working(&after, old, is_wide);
    kept.retain(|pair| at_the_end.contains(pair));
    assert!(!kept.is_empty());
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        // Locks, selectors and questions decide nothing.
        let is_question =
            [(0x80, 0x70), (0x88, 0x60)].iter().any(|it| offset == it.0 && value & it.1 == 0);
        if ![0x68, 0x70, 0x84].contains(&offset) && offset & 0xff0ff != 0x11070 && !is_question {
            let now = working(mock, old, is_wide);
            let lost = kept.iter().find(|pair| !now.contains(pair));
            assert_eq!(lost, None, "after {target} {offset:#x} = {value:#x}\n{context}");
        }
        Ok(())
    });
    change(&mut watched).unwrap();
    after
}

/// Returns how many changes were made, and how many refused.
fn change_random_fabrics(
    models: &[&str],
    numbering: Numbering,
    seeds: impl IntoIterator<Item = u64>,
) -> [u32; 2] {
    let mut outcomes = [0, 0];
    for seed in seeds {
        let old = Design::random(seed, models, numbering);
        let new = edited(&old, seed);
        let (old_fabric, new_fabric) = (old.fabric(), new.fabric());
        let context = format!("seed {seed}\n{}\n{}", old.text(), new.text());
        let fits = |it: &Admissible| compile(it, &PlanOptions::default()).is_ok();
        let (Some(from), Some(to)) =
            (scheme(&old_fabric).ok().filter(fits), scheme(&new_fabric).ok().filter(fits))
        else {
            continue;
        };
        let mut mock = Mock::new(&new_fabric);
        compile(&from, &PlanOptions::default()).unwrap().replay(&mut mock).unwrap();
        let mut daring = live_options();
        daring.plan.allow_transient = true;
        match compile_change(&from, &to, &PlanOptions::default()) {
            Ok(plan) => {
                assert_seamless(mock.clone(), (&old, &to), &context, |it| plan.replay(it));
                outcomes[0] += 1;
            }
            Err(error) => {
                assert!(
                    error.kind() == ErrorKind::Verdict
                        && error.to_string().contains("--allow-transient"),
                    "{error}\n{context}"
                );
                let mut mock = mock.clone();
                compile_change(&from, &to, &daring.plan)
                    .unwrap()
                    .replay(&mut mock)
                    .unwrap_or_else(|error| panic!("{error}\n{context}"));
                assert_carries(&mock, &to, &context);
                outcomes[1] += 1;
            }
        }
        let digest = mock.routing_digest();
        let mut mock = match apply(&to, &mut mock.clone(), &live_options()) {
            Ok(_) => assert_seamless(mock, (&old, &to), &context, |it| {
                apply(&to, it, &live_options()).map(drop)
            }),
            Err(error) => {
                assert!(error.to_string().contains("--allow-transient"), "{error}\n{context}");
                apply(&to, &mut mock, &live_options()).unwrap_err();
                assert_eq!(mock.routing_digest(), digest, "{context}");
                apply(&to, &mut mock, &daring).unwrap_or_else(|error| panic!("{error}\n{context}"));
                assert_carries(&mock, &to, &context);
                mock
            }
        };
        let again = apply(&to, &mut mock, &live_options()).unwrap();
        assert_eq!((again.changes, again.switches_loaded), (0, 0), "{context}");
    }
    outcomes
}

#[test]
fn every_pair_is_delivered_after_each_write_on_every_family() {
    for family in FAMILIES {
        assert!(change_random_fabrics(&[family], Numbering::Narrow, seeds(3))[0] > 0, "{family}");
    }
    let [made, refused] = change_random_fabrics(&EVERY_KIND, Numbering::Narrow, seeds(16));
    assert!(made > 3 * refused, "{made} made, {refused} refused");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn every_pair_is_delivered_after_each_write_with_16_bit_ids() {
    assert!(change_random_fabrics(&WIDE_FAMILIES, Numbering::DomainPerSwitch, seeds(4))[0] > 0);
    assert!(change_random_fabrics(&WIDE_FAMILIES, Numbering::Crowded, seeds(8))[0] > 0);
}

#[test]
fn traffic_is_moved_off_a_link_without_loss() {
    let mut moved = 0;
    for seed in seeds(20) {
        let design = Design::random(seed, &EVERY_KIND, Numbering::Narrow);
        let (fabric, mut options) = (design.fabric(), RouteOptions::default());
        let Some([(switch, port), _]) = design.links.last() else { continue };
        let old = scheme(&fabric).unwrap();
        options.previous = Some(old.routes().clone());
        options.avoid(&fabric, &format!("s{switch}:{port}")).unwrap();
        let Ok(verdict) = route(&fabric, &options).map(|routes| check(&fabric, routes)) else {
            continue;
        };
        let is_whole = verdict.route_count() == check(&fabric, old.routes().clone()).route_count();
        let Some(new) = verdict.accept().ok().filter(|_| is_whole) else { continue };
        let Ok(plan) = compile_change(&old, &new, &PlanOptions::default()) else { continue };
        assert_seamless(running(&old, seed), (&design, &new), &design.text(), |it| plan.replay(it));
        moved += 1;
    }
    assert!(moved > 0 || cfg!(target_arch = "powerpc"));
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
fn old_and_new_routes_that_can_deadlock_together_need_consent() {
    let folder = chassis()
        .with("old", "adc0 -> dsp3: adc0:0 frontend:8 left:9 right:0\ndsp3 -> adc0: dsp3:0 right:5 hub:4 frontend:0\n")
        .with("new", "dsp0 -> disk: dsp0:0 left:9 right:5 hub:1\ndisk -> dsp0: disk:0 hub:4 frontend:8 left:0\n");
    let text = folder.read("f.toml");
    folder.write("f.toml", &text[..text.find("[[multicast]]").unwrap()]);
    let change = "compile f.toml --routes new --from f.toml --from-routes old";
    folder.run(change).exits(1).says("transient-deadlock").says("frontend:8");
    folder.run(&format!("{change} --allow-transient")).exits(0);
}

#[test]
fn responses_are_not_steered_over_a_new_cable_that_passes_no_data_yet() {
    assert_eq!(change_random_fabrics(&["generic-a"], Numbering::Narrow, [58]), [1, 0]);
}

#[test]
fn a_tsi57x_that_keeps_its_local_domain_needs_no_second_change() {
    assert_eq!(change_random_fabrics(&WIDE_FAMILIES, Numbering::Crowded, [149]), [1, 0]);
}
