//! The multicast groups of a running fabric, when `discover` and `apply` take it over.

use rioroute::{Fabric, Mock, apply, discover};

use super::{options_for, running_chassis};
use crate::program::support::{live_options, running, scheme};
use crate::random::{Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, scheme_that_fits, seeds};
use crate::support::bundled;

#[test]
fn each_running_group_is_kept_or_else_named() {
    let narrow = seeds(24).map(|it| (it, Design::random(it, &EVERY_KIND, Numbering::Narrow)));
    let wide = seeds(8).map(|it| (it, Design::random(it, &WIDE_FAMILIES, Numbering::Crowded)));
    let mut kept = Tally::default();
    for (seed, design) in narrow.chain(wide) {
        let fabric = design.fabric();
        let Some(old) = scheme_that_fits(&design, &fabric) else { continue };
        let mut mock = running(&old, seed);
        let found = discover(&mut mock, &options_for(&fabric)).unwrap();
        let (before, mut options) = (mock.clone(), live_options());
        options.plan.allow_transient = true;
        let new = found.fabric().unwrap();
        apply(&scheme(&new).unwrap(), &mut mock, &options)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let file: toml::Table = design.text().parse().unwrap();
        for group in file.get("multicast").iter().flat_map(|it| it.as_array().unwrap()) {
            let id = group["id"].as_integer().unwrap() as u16;
            let receivers = |mock: &Mock, from: &str| {
                let ports = design.endpoints.iter().find(|it| it.0 == from).unwrap().2.len() as u8;
                let sent =
                    (0..ports).map(|port| mock.send_from(from, port, id).unwrap().receivers());
                let others =
                    sent.map(|all| Vec::from_iter(all.into_iter().filter(|it| it.0 != from)));
                format!("{:?}", others.max_by_key(Vec::len))
            };
            let mut senders =
                group["from"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
            let is_kept = senders.all(|from| receivers(&mock, from) == receivers(&before, from));
            let is_named =
                found.warnings().iter().any(|it| it.message().contains(&format!("{id:02x}")));
            assert!(
                kept.count(is_kept) || is_named,
                "seed {seed}: {id:#x}\n{found}\n{}",
                design.text()
            );
        }
    }
    kept.require_percent(85, "groups are kept");
}

#[test]
fn the_commands_keep_the_groups_of_the_chassis() {
    let folder = running_chassis();
    folder.run("discover --target mock:m -o found.toml").exits(0);
    assert!(folder.read("found.toml").contains("[[multicast]]\nid = 0x80"));
    folder.run("apply found.toml --target mock:m --allow-transient").exits(0);
    folder.run("mock check m").exits(0);
}

#[test]
fn an_id_that_the_file_cannot_hold_is_named() {
    let fabric = Fabric::parse("f", &bundled("examples/chassis.toml")).unwrap();
    let mut mock = running(&scheme(&fabric).unwrap(), 1);
    // The hub also sends 0x55 to the disk, and a member of the group has stopped.
    mock.poke("hub", 0x3_1154, 1).unwrap();
    mock.stop_on_error("left:0").unwrap();
    let found = discover(&mut mock, &options_for(&fabric)).unwrap();
    let said = Vec::from_iter(found.warnings().iter().map(|it| it.message())).join("\n");
    assert!(said.contains("the tables also send 0x55 to"), "{said}");
    assert!(said.contains("0x80 may have members that were not found"), "{said}");
}

#[test]
fn an_endpoint_whose_id_is_sent_to_its_neighbour_is_found() {
    let folder = crate::program::support::chassis();
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("write --target mock:m 0x10/2 0xe00044 2").exits(0);
    folder.run("discover --target mock:m").exits(0).prints("id = 0x11");
    folder.run("dump --target mock:m -o s").exits(0);
    folder.run("check s").exits(1);
}
