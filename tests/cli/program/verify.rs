//! Naming the differences between a fabric and its description.

use rioroute::{Difference, Fabric, Maintenance, Mock, verify};

use super::support::{chassis, chassis_with, edited_chassis, live_options, running, scheme, tap};

/// Verifying leaves the fabric as it finds it.
fn differences(spoil: impl Fn(&mut Mock) -> rioroute::Result<()>) -> Vec<Difference> {
    let fabric = Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let mut mock = running(&scheme, 4);
    spoil(&mut mock).unwrap();
    let digest = mock.routing_digest();
    let found = verify(&scheme, &mut mock, &live_options()).unwrap().differences;
    assert_eq!((mock.routing_digest(), mock.locked_devices()), (digest, vec![]));
    found
}

fn lines(differences: &[Difference]) -> Vec<String> {
    differences.iter().map(Difference::to_string).collect()
}

#[test]
fn a_wrong_entry_is_named_by_switch_input_and_destination() {
    let found = differences(|mock| mock.poke("left", 0xe11000 + 4 * 0x12, 0xdf));
    assert_eq!(
        lines(&found),
        ["route: `left`: 0x12 (dsp2) from input port 1: found drop, expected port 2"]
    );
    assert_eq!((&found[0].ports[..], found[0].destination.as_deref()), (&[1][..], Some("dsp2")));
    let found = differences(|mock| mock.poke("frontend", 0x78, 2));
    assert!(
        lines(&found).iter().any(|it| it
            .contains("0x30 to 0x7f from input ports 0, 2, 4, 6, 8: found port 2, expected drop")),
        "{found:?}"
    );
}

#[test]
fn a_lost_entry_of_the_hosts_does_not_hide_what_is_behind_it() {
    let found = differences(|mock| mock.poke("right", 0xe00000, 0xdf));
    assert!(
        !found.is_empty() && found.iter().all(|it| it.kind == "route" && it.device == "right"),
        "{found:?}"
    );
}

#[test]
fn cables_ports_and_ids_are_compared() {
    let has = |found: Vec<Difference>, text: &str| {
        assert!(lines(&found).iter().any(|it| it.contains(text)), "{found:#?}")
    };
    has(
        differences(|mock| mock.swap_cables("left:0", "left:1")),
        "port 0 should lead to `dsp0:0`, but the device there has the tag of `dsp1`",
    );
    has(
        differences(|mock| mock.swap_cables("hub:4", "hub:5")),
        "but the link enters that device by port",
    );
    has(differences(|mock| mock.cut("left:9")), "link: `left`: port 9 (to `right:4`) has no link");
    has(
        differences(|mock| mock.poke("left", 0x17c, 0x0040_0001)),
        "port 1 (to `dsp1:0`) is disabled for data",
    );
    has(differences(|mock| mock.stop_on_error("left:2")), "is error-stopped");
    has(
        differences(|mock| mock.poke("dsp3", 0x60, 0x0055_0000)),
        "`dsp3`: its ID is 0x55, but should be 0x20",
    );
    has(differences(|mock| mock.reset("right")), "route: `right`");
    has(differences(|mock| mock.poke("cpu", 0x13c, 0)), "`cpu`: it cannot send");
}

#[test]
fn a_wrong_chip_is_a_difference_and_json_has_it() {
    let folder = chassis().with("g.toml", edited_chassis(&[("CPS-1848", "CPS-1616")]));
    folder.run("apply f.toml --target mock:m").exits(0);
    assert_eq!(folder.run("verify f.toml --target mock:m --json").exits(0).json()["matches"], true);
    let json =
        folder.run("verify g.toml --target mock:m --json").exits(1).prints("a cps1848").json();
    assert_eq!(json["differences"][0]["kind"], "chip");
    folder
        .run("apply g.toml --target mock:m --all-or-nothing")
        .exits(1)
        .says("wrong-chip")
        .says("nothing was changed");
}

#[test]
fn read_only_changes_no_entry_and_reaches_a_switch_that_no_route_crosses() {
    let spare = edited_chassis(&[
        ("[switches]", "[switches]\nspare = { model = \"cps1616\" }"),
        ("links = [", "links = [[\"spare:0\", \"left:12\"],"),
    ]);
    let fabric = Fabric::parse("f.toml", &spare).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let (mut mock, mut options) = (running(&scheme, 4), live_options());
    options.read_only = true;
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        assert!(offset == 0x68 || offset & 0xff0ff == 0x11070, "{offset:#x}");
        mock.write(target, offset, value)
    });
    let found = verify(&scheme, &mut watched, &options).unwrap();
    assert_eq!(found.differences, []);
    assert!(found.unreached.iter().all(|it| it.contains(':')), "{:?}", found.unreached);
}

#[test]
fn a_cps_gen1_port_whose_own_table_differs_is_reported_and_mended() {
    let folder = chassis_with(&[("CPS-1848", "CPS-16")]);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
    folder.run("write --target mock:m 0x10/2 0xe11040 0xdf").exits(0);
    folder.run("mock send m dsp1 dsp0").exits(1);
    folder.run("verify f.toml --target mock:m").exits(1).prints("the table of input port 1");
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
}
