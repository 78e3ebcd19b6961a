//! Adding, removing and changing multicast groups under traffic.

use std::collections::BTreeMap;

use fastrand::Rng;
use rioroute::{
    Admissible, Fabric, Maintenance, Mock, PlanOptions, RoutesFile, check_file, compile,
    compile_change,
};

use super::change::{apply_is_seamless, script_is_seamless};
use super::support::{scheme, tap};
use super::traffic::Traffic;
use crate::random::{Design, Numbering, Recipe, seeds};

/// A tree of switches, so that no change can deadlock. The groups' IDs all ask for the same few
/// masks, on any chip.
fn with_groups(seed: u64, model: &'static str, count: usize) -> Design {
    let recipe = Recipe {
        switches: 1..4,
        spare_links: 0,
        endpoints: 4..7,
        second_port_one_in: None,
        most_groups: 0,
        ..Recipe::to_program(&[model], Numbering::Narrow)
    };
    let (mut design, mut rng) = (Design::of(seed, recipe), Rng::with_seed(seed));
    (0..count).for_each(|_| add_group(&mut design, &mut rng));
    design
}

fn add_group(design: &mut Design, rng: &mut Rng) {
    let mut ids = std::iter::repeat_with(|| 40 * rng.u16(..6) + rng.u16(..3));
    let id = ids.find(|&id| design.ids().all(|taken| taken != id)).unwrap();
    design.add_group(rng);
    design.groups.last_mut().unwrap().0 = id;
}

/// The unicast routes of `old`, and those of its trees that still fit.
fn with_routes_of<'f>(old: &Admissible, fabric: &'f Fabric) -> Admissible<'f> {
    let mut text = Vec::new();
    old.routes().write(old.fabric(), &mut text).unwrap();
    check_file(RoutesFile::read(fabric, "old", &text[..]).unwrap()).unwrap().accept().unwrap()
}

/// No source says what a Tsi57x does with an ID that two masks claim with different ports.
fn assert_claims_agree(mock: &Mock, design: &Design) {
    for switch in (0..design.switch_count()).map(|it| format!("s{it}")) {
        let mut claims = BTreeMap::new();
        for mask in 0..8 {
            let [id, ports] =
                [0x10300, 0x10320].map(|at| mock.peek(&switch, at + 4 * mask).unwrap());
            assert!(
                id >> 31 == 0 || *claims.entry(id).or_insert(ports) == ports,
                "{}",
                design.text()
            );
        }
    }
}

/// Each step starts from what the script of the step before has left.
fn change_groups_again_and_again(seed: u64, model: &'static str, count: usize) {
    let (mut old, mut rng) = (with_groups(seed, model, count), Rng::with_seed(!seed));
    let first = old.fabric();
    let (start, mut mock) = (scheme(&first).unwrap(), Mock::new(&first));
    compile(&start, &PlanOptions::default()).unwrap().replay(&mut mock).unwrap();
    for step in 0..4 {
        let mut new = old.clone();
        let at = rng.u32(..old.groups.len() as u32) as usize;
        let removed = (step != 1).then(|| new.groups.remove(at));
        if step != 0 {
            add_group(&mut new, &mut rng);
        }
        if let (3, Some((id, ..))) = (step, removed) {
            new.groups.last_mut().unwrap().0 = id;
        }
        let (old_fabric, new_fabric) = (old.fabric(), new.fabric());
        let (from, to) = (with_routes_of(&start, &old_fabric), with_routes_of(&start, &new_fabric));
        let context = format!("seed {seed}, step {step}\n{}\n{}", old.text(), new.text());
        let mut described = Mock::new(&new_fabric);
        compile(&from, &PlanOptions::default()).unwrap().replay(&mut described).unwrap();
        let traffic =
            Traffic { mock: &described, old: &old, new: &new, goal: &to, context: &context };
        assert!(script_is_seamless(&traffic, &from) && apply_is_seamless(&traffic), "{context}");
        let mut watched = tap(&mut mock, |mock, target, offset, value| {
            mock.write(target, offset, value)?;
            if model == "tsi578" {
                assert_claims_agree(mock, &new);
            }
            Ok(())
        });
        compile_change(&from, &to, &PlanOptions::default()).unwrap().replay(&mut watched).unwrap();
        old = new;
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn groups_come_and_go_on_a_tsi57x_even_with_every_mask_in_use() {
    for seed in seeds(6) {
        change_groups_again_and_again(seed, "tsi578", if seed % 2 == 0 { 8 } else { 4 });
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn groups_come_and_go_on_every_other_family_with_masks() {
    for model in ["cps1848", "cps16", "rxs1632", "generic-a", "generic-b"] {
        seeds(2).for_each(|seed| change_groups_again_and_again(seed, model, 10));
    }
}
