//! `apply` and `verify` that read only the entries of assigned IDs.

use rioroute::{Fabric, LiveOptions, Mock, PlanOptions, apply, compile, verify};

use super::change::edited;
use super::support::{assert_carries, chassis, edited_chassis, live_options, running, scheme};
use super::traffic::Traffic;
use crate::random::{Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, scheme_that_fits, seeds};

fn assigned_only() -> LiveOptions {
    let mut options = live_options();
    options.assigned_only = true;
    options
}

#[test]
fn a_wrong_entry_is_found_and_mended_only_if_its_id_is_assigned() {
    let fabric = Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let mut mock = running(&scheme, 4);
    let (dsp2, nobody) = (0x12, 0x55);
    for id in [dsp2, nobody] {
        mock.poke("left", 0xe11000 + 4 * id, 3).unwrap();
    }
    let found = |mock: &mut Mock, options: &LiveOptions| -> Vec<String> {
        let differences = verify(&scheme, mock, options).unwrap().differences;
        differences.iter().map(ToString::to_string).collect()
    };
    let brief = found(&mut mock, &assigned_only());
    assert!(brief.len() == 1 && brief[0].contains("0x12"), "{brief:?}");
    assert_eq!(apply(&scheme, &mut mock, &assigned_only()).unwrap().changes, 1);
    assert_eq!(found(&mut mock, &assigned_only()), [""; 0]);
    let whole = found(&mut mock, &live_options());
    assert!(whole.len() == 1 && whole[0].contains("0x55"), "{whole:?}");
}

#[test]
fn both_commands_read_far_less_and_say_what_they_left_unread() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m --assigned-only").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0).prints("the hardware is as described");
    for command in ["verify", "apply"] {
        let run = |flag| folder.run(&format!("{command} f.toml --target mock:m -vv {flag}"));
        let whole = run("").exits(0).stderr;
        let brief = run("--assigned-only").exits(0).says("only the entries of assigned IDs").stderr;
        assert!(4 * brief.lines().count() < whole.lines().count());
        assert!(!whole.contains("assigned IDs"));
    }
}

#[test]
fn a_table_of_low_bytes_that_was_never_written_is_cleared_before_it_is_used() {
    let with_id = |id: u16| {
        let text = format!(
            "host = 'a'\nid_bits = 16\nlinks = [['a:0', 's:0'], ['b:0', 's:1']]\n\
             switches.s.model = 'rxs2448'\nendpoints = {{ a.id = 1, b.id = {id} }}"
        );
        Fabric::parse("f.toml", &text).unwrap()
    };
    let (old, new) = (with_id(0x0002), with_id(0x0102));
    let (mut mock, goal) = (running(&scheme(&old).unwrap(), 3), scheme(&new).unwrap());
    apply(&goal, &mut mock, &assigned_only()).unwrap();
    assert_eq!(verify(&goal, &mut mock, &live_options()).unwrap().differences.len(), 0);
}

/// Counts the seeds whose change needs no consent. Each has to end as a plain `apply` would.
fn change_random_fabrics(models: &[&'static str], numbering: Numbering, count: u64) -> Tally {
    let mut changed = Tally::default();
    for seed in seeds(count) {
        let old = Design::random(seed, models, numbering);
        let new = edited(&old, seed);
        let (old_fabric, new_fabric) = (old.fabric(), new.fabric());
        let context = &format!("seed {seed}\n{}\n{}", old.text(), new.text());
        let schemes = scheme_that_fits(&old, &old_fabric).zip(scheme_that_fits(&new, &new_fabric));
        let Some((from, goal)) = &schemes else {
            changed.count(false);
            continue;
        };
        let mut mock = Mock::new(&new_fabric);
        compile(from, &PlanOptions::default()).unwrap().replay(&mut mock).unwrap();
        let is_accepted = |options| apply(goal, &mut mock.clone(), &options).is_ok();
        let needs_no_consent = is_accepted(live_options());
        assert_eq!(is_accepted(assigned_only()), needs_no_consent, "{context}");
        if needs_no_consent {
            let traffic = Traffic { mock: &mock, old: &old, new: &new, goal, context };
            let mut after =
                traffic.assert_seamless(&|it| apply(goal, it, &assigned_only()).map(drop));
            assert_carries(&after, goal, context);
            let differences = verify(goal, &mut after, &live_options()).unwrap().differences;
            assert!(differences.is_empty(), "{differences:?}\n{context}");
        }
        changed.count(needs_no_consent);
    }
    changed
}

#[test]
fn a_change_keeps_traffic_flowing_and_leaves_the_whole_fabric_right() {
    change_random_fabrics(&EVERY_KIND, Numbering::Narrow, 8).require_percent(75, "changes");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_change_leaves_the_whole_fabric_right_with_16_bit_ids() {
    change_random_fabrics(&WIDE_FAMILIES, Numbering::DomainPerSwitch, 3)
        .require_percent(60, "changes");
    change_random_fabrics(&WIDE_FAMILIES, Numbering::Crowded, 4).require_percent(25, "changes");
}
