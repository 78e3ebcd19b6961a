//! What `discover` finds, and that it disturbs nothing.

use std::collections::BTreeSet;

use rioroute::{Discovery, Fabric, Maintenance, Mock, Target, apply, discover};

use super::{options_for, running_chassis, shape, state};
use crate::program::support::{live_options, running, scheme, tap};
use crate::random::{Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, scheme_that_fits, seeds};
use crate::support::{Folder, bundled};

fn has_cps_gen1(text: &str) -> bool {
    text.contains("cps16\"")
}

#[track_caller]
fn discovers(mock: &mut Mock, text: &str, context: &str) -> Discovery {
    let (before, mut options) = (state(mock, text), options_for(mock.fabric()));
    options.open_ports = true;
    let found = discover(mock, &options).unwrap_or_else(|error| panic!("{context}: {error}"));
    assert_eq!(shape(&found.to_string()), shape(text), "{context}\n{found}\n{text}");
    // Garbage gives each port of a CPS Gen1 entries of its own, which cannot be put back.
    let (after, hides_tables) =
        (state(mock, text), has_cps_gen1(text) && context.contains("garbage"));
    assert!(after.0 == before.0 || hides_tables, "{context}: the routes have changed\n{text}");
    assert!(after.1 == before.1, "{context}: a register has changed\n{text}");
    found
}

fn designs(narrow: u64, wide: u64) -> impl Iterator<Item = (u64, Design)> {
    let narrow = seeds(narrow).map(|it| (it, Design::random(it, &EVERY_KIND, Numbering::Narrow)));
    let numbering = [Numbering::DomainPerSwitch, Numbering::Crowded];
    let wide = seeds(wide)
        .map(move |it| (it, Design::random(it, &WIDE_FAMILIES, numbering[it as usize % 2])));
    narrow.chain(wide)
}

#[test]
fn a_cold_fabric_is_found_unchanged_and_its_file_brings_it_up() {
    // Its CPS Gen1 has another tool's tag, and ports whose hidden tables differ.
    let hidden = (34, Design::random(34, &EVERY_KIND, Numbering::Narrow));
    let mut compared = Tally::default();
    for (seed, design) in designs(16, 4).chain([hidden]) {
        let (text, fabric) = (design.text(), design.fabric());
        compared.count(!has_cps_gen1(&text));
        for (start, mut mock) in
            [("reset", Mock::new(&fabric)), ("garbage", Mock::with_garbage(&fabric, seed))]
        {
            let found =
                discovers(&mut mock, &text, &format!("{start}, seed {seed}")).fabric().unwrap();
            let mut options = live_options();
            options.plan.allow_transient = true;
            let applied = apply(&scheme(&found).unwrap(), &mut mock, &options);
            applied.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let host = &found.endpoint_ids().find(|it| it.0 == "host").unwrap();
            for (_, id) in found.endpoint_ids().filter(|it| it != host) {
                assert_eq!(mock.send("e0", id).unwrap().receivers().len(), 1, "seed {seed}");
            }
        }
    }
    compared.require_percent(60, "fabrics have their garbage compared too");
}

#[test]
fn traffic_flows_after_every_write_and_the_ids_are_kept() {
    let mut fitting = Tally::default();
    for (seed, design) in designs(24, 8) {
        let (text, fabric) = (design.text(), design.fabric());
        let scheme = scheme_that_fits(&design, &fabric);
        fitting.count(scheme.is_some());
        let Some(scheme) = scheme else { continue };
        let mut mock = running(&scheme, seed);
        let mut streams = Vec::new();
        for (from, own, ports) in &design.endpoints {
            for id in design.ids().filter(|id| id != own) {
                streams.extend((0..ports.len() as u8).map(|port| (from, port, id)));
            }
        }
        let (streams, idle): (Vec<_>, Vec<_>) = (streams.into_iter())
            .partition(|it| !mock.send_from(it.0, it.1, it.2).unwrap().receivers().is_empty());
        let deliveries = |mock: &Mock| -> Vec<String> {
            streams.iter().map(|it| mock.send_from(it.0, it.1, it.2).unwrap().to_string()).collect()
        };
        let before = deliveries(&mock);
        let mut watched = tap(&mut mock, |mock, target, offset, value| {
            mock.write(target, offset, value)?;
            // The standard lock, tag and selectors are written often, and route nothing.
            if ![0x68, 0x6c, 0x70, 0x84].contains(&offset) && (offset, value & 0x60) != (0x88, 0) {
                assert_eq!(deliveries(mock), before, "seed {seed}: {offset:#x} = {value:#x}");
                // A borrowed entry may complete an unused path, but not to the wrong endpoint.
                for &(from, port, id) in &idle {
                    for (to, _) in mock.send_from(from, port, id).unwrap().receivers() {
                        let is_addressee = fabric.endpoint_ids().any(|it| it == (to, id));
                        assert!(is_addressee, "seed {seed}: {id:#x} from {from} reaches {to}");
                    }
                }
            }
            Ok(())
        });
        discover(&mut watched, &options_for(&fabric)).unwrap();
        let found = discovers(&mut mock, &text, &format!("seed {seed}"));
        // A mask that serves all inputs also takes packets from those who are not its senders.
        let warning = found.warnings().iter().find(|it| it.code() != "multicast");
        assert!(warning.is_none(), "seed {seed}: {}", warning.unwrap());
        let sorted = |it: &Fabric| it.endpoint_ids().map(|it| it.1).collect::<BTreeSet<_>>();
        assert_eq!(sorted(&found.fabric().unwrap()), sorted(&fabric), "seed {seed}");
    }
    fitting.require_percent(90, "fabrics fit their chips");
}

#[test]
fn where_ids_lead_everywhere_no_entry_is_written() {
    let fabric = Fabric::parse(
        "f",
        &bundled("examples/chassis.toml")
            .replace("[\"hub:5\", \"frontend:6\"],", "")
            .replace("[\"right:5\", \"hub:8\"],", ""),
    )
    .unwrap();
    let mut mock = running(&scheme(&fabric).unwrap(), 1);
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        let is_tsi_selector = offset & !0xf00 == 0x1_1070;
        let is_hosts_timeout = (target, offset) == (Target::Local, 0x124);
        assert!(offset == 0x68 || is_tsi_selector || is_hosts_timeout, "{offset:#x} = {value:#x}");
        mock.write(target, offset, value)
    });
    let found = discover(&mut watched, &options_for(&fabric)).unwrap();
    assert_eq!(found.fabric().unwrap().endpoint_ids().count(), 10);
}

const TWINS: &str = r#"
host = "cpu"
links = [["cpu:0", "a:0"], ["a:1", "b:0"], ["a:2", "c:1"], ["b:1", "c:0"], ["b:2", "x:0"], ["c:2", "x:1"], ["c:3", "y:0"]]
[switches]
a = { model = "generic-a", ports = 4 }
b = { model = "generic-a", ports = 4 }
c = { model = "generic-a", ports = 4 }
[endpoints]
cpu = {}
x = {}
y = {}
"#;

#[test]
fn a_stale_lock_and_a_shared_tag_do_not_pass_for_a_device_seen_before() {
    let fabric = Fabric::parse("f", TWINS).unwrap();
    let mut mock = Mock::new(&fabric);
    for name in ["a", "b", "c", "x", "y"] {
        mock.poke(name, 0x68, 0).unwrap();
        mock.poke(name, 0x6c, 7).unwrap();
    }
    let found = discover(&mut mock, &options_for(&fabric)).unwrap();
    assert_eq!(shape(&found.to_string()), shape(TWINS));
    assert!(!found.to_string().contains("tag ="), "{found}");
    assert_eq!(found.warnings()[0].code(), "stale-lock");
    assert!(mock.locked_devices().is_empty());
    assert_eq!(mock.peek("c", 0x6c).unwrap(), 7);
}

#[test]
fn a_host_that_cannot_send_is_lent_an_id_and_master_enable() {
    let mut mock = Mock::new(&Fabric::parse("f", TWINS).unwrap());
    mock.poke("cpu", 0x60, 0xff_ffff).unwrap();
    mock.poke("cpu", 0x13c, 0).unwrap();
    assert!(discovers(&mut mock, TWINS, "").to_string().contains("host = {}"));
}

#[test]
fn register_blocks_in_other_places_are_printed() {
    let addresses = |at: u32| {
        let [a, b, c, d] = [0, 0x400, 0x800, 0x1800].map(|it| at + it);
        format!("{{ level0 = {a:#x}, level1 = {b:#x}, level2 = {c:#x}, masks = {d:#x} }}")
    };
    let keys = format!(
        "lp_serial = 0x2000, register_map = 1, layout = {{ block = 0x4000, level1_groups = 1, level2_groups = 4, mask_count = 32, mask_words = 1, broadcast = {}, port0 = {}, table_stride = 0x2000, mask_stride = 0x2000 }}",
        addresses(0x2_0000),
        addresses(0x4_0000)
    );
    let text = TWINS
        .replace(
            "b = { model = \"generic-a\", ports = 4",
            &format!("b = {{ model = \"generic-b\", ports = 4, {keys}"),
        )
        .replace("y = {}", "y = { lp_serial = 0x400, register_map = 2 }");
    let found =
        discovers(&mut Mock::new(&Fabric::parse("f", &text).unwrap()), &text, "").to_string();
    assert!(found.contains(&keys), "{found}");
    assert!(found.contains("= { lp_serial = 0x400, register_map = 2 }"), "{found}");
}

#[test]
fn ports_that_are_not_ok_are_shown_and_left_alone() {
    let fabric = Fabric::parse("f", &bundled("examples/chassis.toml")).unwrap();
    let mut mock = running(&scheme(&fabric).unwrap(), 1);
    mock.cut("hub:1").unwrap();
    mock.stop_on_error("left:0").unwrap();
    mock.poke("left", 0x17c, 0x60_0002).unwrap();
    mock.poke("left", 0x19c, 0xe0_0000).unwrap();
    mock.poke("right", 0x15c, 0x62_0000).unwrap();
    mock.poke("dsp4", 0x15c, 0x60_0002).unwrap();
    let found = discover(&mut mock, &options_for(&fabric)).unwrap();
    for remark in [
        "ports 1-3, 6, 7, 9-15 of `sw0` are down",
        "port 0 of `sw3` is error-stopped",
        "port 1 of `sw3` is locked out",
        "port 2 of `sw3` is disabled",
        "port 0 of `sw2` is marked as an enumeration boundary",
        "port 1 of `sw2` is linked, but nothing answers",
    ] {
        assert!(found.to_string().contains(remark), "no `{remark}` in\n{found}");
    }
    assert_eq!(found.warnings().iter().filter(|it| it.code() == "port").count(), 5);
    assert!(!found.is_complete());
    assert_eq!(found.fabric().unwrap().endpoint_ids().count(), 4);

    let mut options = options_for(&fabric);
    options.open_ports = true;
    assert_eq!(discover(&mut mock, &options).unwrap().fabric().unwrap().endpoint_ids().count(), 7);
    assert_eq!(mock.peek("left", 0x17c).unwrap() & 0xe0_0002, 0x60_0002);
    assert_eq!(mock.peek("left", 0x19c).unwrap() & 0xe0_0002, 0xe0_0000);
}

#[test]
fn a_parity_drop_that_may_be_lost_is_reported() {
    let text = TWINS.replace("a = { model = \"generic-a\", ports = 4", "a = { model = \"tsi578\"");
    let fabric = Fabric::parse("f", &text).unwrap();
    let mut mock = Mock::new(&fabric);
    mock.poke("a", 0x1_1070, 0x4000_00ff).unwrap();
    mock.poke("a", 0x1_1074, 0xff).unwrap();
    let found = discover(&mut mock, &options_for(&fabric)).unwrap();
    assert_eq!(found.warnings()[0].code(), "parity-drop");
}

#[test]
fn the_command_prints_a_file_that_checks_and_applies() {
    let folder = Folder::new().with("f.toml", bundled("examples/chassis.toml"));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("discover --target mock:m -o found.toml").exits(0);
    assert!(folder.read("found.toml").contains("ep8 = {}"));
    folder.run("check found.toml").exits(0);
    folder.run("apply found.toml --target mock:m").exits(0);
    folder.run("verify found.toml --target mock:m").exits(0);
    folder.run("discover --target mock").exits(2).says("mock new");
}

#[test]
fn another_hosts_lock_means_a_bounded_wait_and_no_lock_left() {
    let folder = running_chassis();
    folder.run("write 0x10/1 0x68 0x05 --target mock:m").exits(0);
    let outcome = folder.run("discover --target mock:m --lock-wait 0.05").exits(3);
    outcome.says("locked by the host with ID 0x05").says("no lock is held");
    assert_eq!(Mock::load(folder.path("m")).unwrap().locked_devices().len(), 1);
}
