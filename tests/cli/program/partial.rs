//! Changes to a part of a fabric, when the rest is not as they assume.

use super::support::{chassis, chassis_with};
use crate::support::Folder;

const LINKS: [&str; 4] = ["hub:4", "hub:5", "left:9", "frontend:8"];

/// The chassis, running routes that avoid a link.
fn running_without(link: &str) -> Folder {
    let folder = chassis();
    folder.run(&format!("route f.toml --avoid {link} -o other")).exits(0);
    folder.run("apply f.toml --routes other --target mock:m").exits(0);
    folder
}

#[test]
fn a_change_script_writes_nothing_on_other_routes_than_it_assumes() {
    for (unused, failed) in LINKS.into_iter().zip(LINKS.into_iter().cycle().skip(1)) {
        let folder = running_without(unused);
        folder
            .run(&format!("compile f.toml --from f.toml --avoid {failed} --allow-transient -o s"))
            .exits(0);
        assert_ne!(folder.run("run s --target mock:m").status, Some(0), "{unused} {failed}");
        folder.run("mock check m --routes other").exits(0);
    }
}

#[test]
fn a_change_script_sees_a_fault_in_what_it_does_not_write() {
    for fault in
        ["mock reset m dsp4", "mock stop m right:0", "write --target mock:m 0x20/1 0xf30020 0"]
    {
        let folder = chassis();
        folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
        folder.run("compile f.toml --from f.toml --reroute-from r --avoid hub:4 --allow-transient --wait 0 -o s").exits(0);
        folder.run(fault).exits(0);
        assert_ne!(folder.run("run s --target mock:m").status, Some(0), "{fault}");
    }
}

#[test]
fn a_change_script_enables_a_link_that_was_dead_at_boot() {
    let folder = chassis();
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("mock cut m left:9").exits(0);
    folder.run("apply f.toml --target mock:m --avoid left:9 --routes-out r").exits(0);
    folder
        .run("compile f.toml --from f.toml --from-routes r --allow-transient --wait 0 -o s")
        .exits(0);
    folder.run("run s --target mock:m").exits(3);
    folder.run("mock mend m left:9").exits(0);
    folder.run("run s --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
}

#[test]
fn a_change_script_does_without_a_card_whether_or_not_it_was_there_at_boot() {
    for was_there in [false, true] {
        let folder = chassis_with(&[("0x20 }", "0x20, optional = true }")]);
        folder.run("route f.toml -o r").exits(0);
        if was_there {
            folder.run("apply f.toml --routes r --target mock:m").exits(0);
        }
        folder.run("mock remove m dsp3").exits(0);
        if !was_there {
            folder.run("apply f.toml --routes r --target mock:m --wait 0").exits(0);
        }
        let routes = "--reroute-from r --avoid hub:4 --without dsp3";
        folder
            .run(&format!(
                "compile f.toml --from f.toml --from-routes r {routes} --allow-transient -o s"
            ))
            .exits(0);
        folder.run("mock cut m hub:4").exits(0);
        folder.run("run s --target mock:m").exits(0);
        folder.run("mock check m").exits(0);
        folder.run(&format!("verify f.toml {routes} --target mock:m")).exits(0);
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn one_switch_is_written_only_if_no_pair_is_lost_by_it() {
    let mut refusals = 0;
    for unused in LINKS {
        for switch in ["hub", "frontend", "left", "right"] {
            let folder = running_without(unused);
            let outcome = folder
                .run(&format!("apply f.toml --switch {switch} --allow-transient --target mock:m"));
            assert!([Some(0), Some(1)].contains(&outcome.status), "{}", outcome.stderr);
            refusals += u32::from(outcome.status == Some(1));
            folder.run("mock check m").exits(0);
        }
    }
    assert!(refusals > 0);
}

#[test]
fn one_switch_is_not_called_done_while_others_keep_its_pairs_apart() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock reset m left").exits(0);
    folder.run("mock reset m right").exits(0);
    folder.run("apply f.toml --target mock:m --switch left").exits(4).says("cannot be delivered");
    folder.run("apply f.toml --target mock:m --switch right").exits(0);
    folder.run("mock check m").exits(0);
}
