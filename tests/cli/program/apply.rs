//! Programming a live fabric, as a boot script does.

use rioroute::{Maintenance, Mock, apply, verify};

use super::support::{
    assert_carries, chassis, chassis_with, edited_chassis, live_options, running, scheme, tap,
};
use crate::random::{Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, seeds};

#[test]
fn apply_works_from_garbage_and_then_finds_nothing_to_do() {
    // With seed 117 a CPS Gen1 in service has garbage in the masks that cannot be read.
    let narrow = seeds(16)
        .chain([117])
        .map(|seed| (seed, Design::random(seed, &EVERY_KIND, Numbering::Narrow)));
    let wide = seeds(5)
        .map(|seed| (seed, Design::random(seed, &WIDE_FAMILIES, Numbering::DomainPerSwitch)));
    for (seed, design) in narrow.chain(wide) {
        let (fabric, context) = (design.fabric(), format!("seed {seed}\n{}", design.text()));
        let scheme = scheme(&fabric).unwrap();
        let mut mock =
            if seed % 4 == 3 { Mock::new(&fabric) } else { Mock::with_garbage(&fabric, seed) };
        if seed % 4 == 1 {
            mock.set_up_ports();
        }
        let mut apply = || {
            apply(&scheme, &mut mock, &live_options())
                .unwrap_or_else(|error| panic!("{error}\n{context}"))
        };
        apply();
        let again = apply();
        assert_eq!((again.changes, again.switches_loaded), (0, 0), "{context}");
        assert_carries(&mock, &scheme, &context);
        assert_eq!(
            verify(&scheme, &mut mock, &live_options()).unwrap().differences,
            [],
            "{context}"
        );
    }
}

#[test]
fn a_switch_is_restored_after_a_hot_swap_while_the_others_are_left_alone() {
    let narrow = seeds(12).map(|seed| (seed, Design::random(seed, &EVERY_KIND, Numbering::Narrow)));
    // With seed 33 the undefined entries of a reset Tsi578 deliver a pair by chance.
    let wide = seeds(5)
        .chain([33])
        .map(|seed| (seed, Design::random(seed, &WIDE_FAMILIES, Numbering::DomainPerSwitch)));
    for (seed, design) in narrow.chain(wide) {
        let (fabric, context) = (design.fabric(), format!("seed {seed}\n{}", design.text()));
        let scheme = scheme(&fabric).unwrap();
        let (mut mock, mut options) = (running(&scheme, seed), live_options());
        let name = format!("s{}", seed as u32 % design.switch_count());
        mock.reset(&name).unwrap();
        options.plan.switch = Some(name);
        apply(&scheme, &mut mock, &options).unwrap_or_else(|error| panic!("{error}\n{context}"));
        assert_carries(&mock, &scheme, &context);
    }
    let folder = chassis();
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("write --target mock:m 0xff/0 0x31100 1").exits(0);
    folder.run("mock reset m left").exits(0);
    folder.run("apply f.toml --target mock:m --switch left").exits(0);
    let said = folder.run("verify f.toml --target mock:m --all").exits(1).stdout;
    let (_, differences) = said.split_once("from the description:\n").unwrap();
    assert!(
        differences.lines().all(|line| line.starts_with("route: `hub`: 0x40")),
        "{differences}"
    );
}

#[test]
fn success_is_quiet_and_a_dry_run_opens_no_device() {
    let folder = chassis();
    let outcome = folder.run("apply f.toml --target mock").exits(0);
    assert_eq!(outcome.stdout + &outcome.stderr, "");
    let dry =
        folder.run("apply f.toml --target 'exec:touch opened' --dry-run --routes-out r").exits(0);
    assert!(!folder.path("opened").exists());
    assert_eq!(folder.run("apply f.toml --dry-run").exits(0).stdout, dry.stdout);
    folder.run("apply f.toml").exits(2).says("--target");
    folder
        .run("apply f.toml --target mock --routes-out f.toml")
        .exits(2)
        .says("would replace an input");
    assert_eq!(dry.stdout, folder.run("compile f.toml --routes r").exits(0).stdout);
}

#[test]
fn an_empty_slot_is_skipped_and_filled_later() {
    let folder = chassis_with(&[("fpga = { id = 0x2f }", "fpga = { id = 0x2f, optional = true }")]);
    folder.run("mock remove m fpga").exits(0);
    folder.run("apply f.toml --target mock:m --wait 0").exits(0).says("`fpga` is absent");
    folder.run("verify f.toml --target mock:m").exits(0).says("`fpga` is absent");
    folder.run("mock insert m fpga").exits(0);
    folder.run("verify f.toml --target mock:m").exits(1).prints("`fpga`: its ID is 0xff");
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
    folder.run("mock remove m dsp4").exits(0);
    folder
        .run("apply f.toml --target mock:m --wait 0 --all-or-nothing")
        .exits(3)
        .says("port 1 of `right`, which leads to `dsp4`, has no link");
}

#[test]
fn an_absent_switch_is_refused_only_if_something_needs_it() {
    let card = [
        ("CPS-1432\"", "CPS-1432\", optional = true"),
        ("0x20 }", "0x20, optional = true }"),
        ("0x21 }", "0x21, optional = true }"),
        ("0x2f }", "0x2f, optional = true }"),
    ];
    let folder = chassis_with(&card).with("g.toml", edited_chassis(&card[..3]));
    folder.write("r", "cpu -> dsp0: cpu:0 hub:8 right:4 left:0\n");
    folder.run("mock remove m right").exits(0);
    folder
        .run("apply g.toml --target mock:m --wait 0 --all-or-nothing")
        .exits(1)
        .says("`fpga` is not optional");
    folder
        .run("apply f.toml --routes r --target mock:m --wait 0 --all-or-nothing")
        .exits(1)
        .says("the route cpu -> dsp0 needs `right`");
    folder.run("apply f.toml --target mock:m --wait 0").exits(0).says("`right` is absent");
    folder.run("mock send m cpu 0x10").exits(0).prints("reaches dsp0");
}

#[test]
fn a_dead_link_that_given_routes_avoid_is_only_a_warning() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m --routes-out old").exits(0);
    folder.run("mock cut m hub:4").exits(0);
    folder
        .run("apply f.toml --target mock:m --wait 0 --all-or-nothing")
        .exits(3)
        .says("has no link");
    folder.run("route f.toml --reroute-from old --avoid hub:4 -o new").exits(0);
    folder
        .run("apply f.toml --routes new --target mock:m --wait 0 --allow-transient")
        .exits(0)
        .says("no route uses it");
    folder.run("mock check m").exits(0);
}

#[test]
fn apply_waits_for_a_link_that_is_training() {
    let fabric = rioroute::Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let (scheme, mut mock) = (scheme(&fabric).unwrap(), Mock::new(&fabric));
    ["cpu:0", "hub:4", "right:10"].into_iter().for_each(|port| mock.train(port, 20).unwrap());
    apply(&scheme, &mut mock.clone(), &live_options()).unwrap_err();
    let mut options = live_options();
    options.plan.link_wait = std::time::Duration::from_secs(600);
    apply(&scheme, &mut mock, &options).unwrap();
    assert_carries(&mock, &scheme, "");
}

#[test]
fn no_write_can_be_lost_silently() {
    let fabric = rioroute::Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let mut caught = Tally::default();
    for lost in (0..6000).step_by(if cfg!(target_arch = "powerpc") { 997 } else { 53 }) {
        let (mut mock, mut count) = (Mock::with_garbage(&fabric, 2), 0);
        let mut lossy = tap(&mut mock, |mock, target, offset, value| {
            count += 1;
            if count - 1 == lost { Ok(()) } else { mock.write(target, offset, value) }
        });
        let outcome = apply(&scheme, &mut lossy, &live_options());
        if count > lost {
            caught.count(outcome.is_err());
        }
        match outcome {
            Ok(_) => assert_carries(&mock, &scheme, &format!("write {lost}")),
            Err(error) => {
                // A lost entry may cost the next request its way, before anything is read back.
                let is_noticed = ["read-back", "access"].contains(&error.diagnostics()[0].code());
                assert!(count > lost && is_noticed, "write {lost}: {error}");
            }
        }
    }
    caught.require_percent(30, "lost writes are caught");
}

#[test]
fn another_hosts_lock_stops_apply_until_it_is_cleared() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("write --target mock:m 0x20/1 0x68 0x42").exits(0);
    let refusal = folder.run("apply f.toml --target mock:m --lock-wait 0.05").exits(3);
    refusal
        .says("is locked by the host with ID 0x42")
        .says("rioroute unlock")
        .says("nothing was changed");
    folder.run("read --target mock:m 0xff/0 0x68").exits(0).prints("0x0000ffff");
    folder.run("unlock f.toml --target mock:m").exits(0).prints("was locked by host 0x42");
    folder.run("apply f.toml --target mock:m").exits(0);
}
