//! The byte order, and the tables that `apply_over_i2c` leaves.

use rioroute::{ErrorKind, I2cAddress, I2cMaster, Mock};

use super::{Bus, apply, board_text, differences, options, parse, scheme_of};

#[test]
fn the_mocks_slave_takes_the_bytes_of_the_manual() {
    let (mut mock, hub) = (Mock::new(&parse(&board_text())), I2cAddress::new(1, 0x5e));
    let mut identity = [0; 4];
    mock.transfer(hub, &[0, 0, 0], &mut identity).unwrap();
    assert_eq!(identity, [0x03, 0x74, 0x00, 0x38]);
    mock.transfer(hub, &[0x38, 0x00, 0x10, 0, 0, 0, 5], &mut []).unwrap();
    assert_eq!(mock.peek("hub", 0xe1_1040).unwrap(), 5);
    assert!(mock.transfer(I2cAddress::new(2, 0x5e), &[0, 0, 0], &mut identity).is_err());
    assert!(mock.transfer(hub, &[0, 0], &mut identity).is_err());
}

#[test]
fn any_contents_are_programmed_in_either_byte_order_and_then_left_alone() {
    let gen1 = board_text().replace("CPS-1848", "CPS-16");
    let texts = [board_text(), board_text(), gen1];
    let wide = format!("id_bits = 16\n{}", board_text());
    for (seed, text) in (1..=6).zip(texts.iter().cycle()).chain([(8, &wide)]) {
        let fabric = parse(text);
        let mut bus = Bus::new(Mock::with_garbage(&fabric, seed));
        if seed % 2 == 0 {
            bus.mock.set_up_ports();
        }
        bus.reversed =
            [vec![], vec![0x5e], vec![0x5f], vec![0x5e, 0x5f]][seed as usize % 4].clone();
        assert!(*text == wide || !differences(&fabric, &mut bus, &options()).is_empty());
        apply(&fabric, &mut bus, &options()).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        bus.mock.audit().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(differences(&fabric, &mut bus, &options()), [""; 0], "seed {seed}");
        let again = apply(&fabric, &mut bus, &options()).unwrap();
        assert_eq!((again.switches_loaded, again.changes), (0, 0), "seed {seed}");
    }
}

#[test]
fn another_chip_at_an_address_stops_everything_before_the_first_write() {
    let mut bus = Bus::new(Mock::new(&parse(&board_text().replace("CPS-1432", "CPS-1848"))));
    let error = apply(&parse(&board_text()), &mut bus, &options()).unwrap_err();
    assert_eq!((error.kind(), error.diagnostics()[0].code()), (ErrorKind::Verdict, "wrong-chip"));
    assert!(error.to_string().contains("reads 0x03740038; expected 0x03750038"), "{error}");
    assert_eq!(bus.writes, []);
}

#[test]
fn swapped_addresses_of_like_chips_show_in_their_tags() {
    let text = board_text().replace("CPS-1432", "CPS-1848");
    let mut bus = Bus::new(Mock::new(&parse(&text)));
    apply(&parse(&text), &mut bus, &options()).unwrap();
    bus.writes.clear();
    let swapped = parse(&text.replace("0x5e", "@").replace("0x5f", "0x5e").replace('@', "0x5f"));
    assert!(
        apply(&swapped, &mut bus, &options())
            .unwrap_err()
            .to_string()
            .contains("has the tag of `io`")
    );
    assert!(differences(&swapped, &mut bus, &options()).iter().any(|it| it.starts_with("tag:")));
    assert_eq!(bus.writes, []);
}

#[test]
fn a_change_under_traffic_loses_no_packet() {
    let fabric = parse(&board_text());
    let mut bus = Bus::new(Mock::new(&fabric));
    apply(&fabric, &mut bus, &options()).unwrap();
    bus.watch = Box::new(|mock| {
        for (from, id, to) in [
            ("dsp0", 0x10, "fpga"),
            ("dsp1", 0x20, "recorder"),
            ("fpga", 1, "dsp1"),
            ("recorder", 0, "dsp0"),
        ] {
            assert_eq!(mock.send(from, id).unwrap().receivers(), [(to, 1)]);
        }
    });
    for shut in ["hub:4", "hub:5"] {
        let mut detour = rioroute::RouteOptions::default();
        detour.avoid(&fabric, shut).unwrap();
        let scheme =
            rioroute::check(&fabric, rioroute::route(&fabric, &detour).unwrap()).accept().unwrap();
        bus.writes.clear();
        let preview = rioroute::preview_over_i2c(&scheme, &mut bus, &options()).unwrap();
        assert!(bus.writes.is_empty() && !preview.moves.is_empty(), "{shut}");
        let applied = rioroute::apply_over_i2c(&scheme, &mut bus, &options()).unwrap();
        assert_eq!((applied.switches_loaded, applied.changes), (0, preview.writes.len()));
        assert_eq!(applied.moved_flows, preview.moves.len() as u64);
    }
}

#[test]
fn a_dead_link_is_routed_round_and_a_late_endpoint_keeps_its_routes() {
    let (fabric, mut options) = (parse(&board_text()), options());
    let mut bus = Bus::new(Mock::new(&fabric));
    bus.mock.cut("hub:4").unwrap();
    bus.mock.cut("dsp0:0").unwrap();
    assert_eq!(apply(&fabric, &mut bus, &options).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(bus.writes, []);
    options.allow_degraded = true;
    assert_eq!(apply(&fabric, &mut bus, &options).unwrap().faults.len(), 2);
    bus.mock.mend("dsp0:0").unwrap();
    for (from, id, to) in
        [("dsp0", 0x10, "fpga"), ("dsp1", 0x10, "fpga"), ("fpga", 0, "dsp0"), ("fpga", 1, "dsp1")]
    {
        assert_eq!(bus.mock.send(from, id).unwrap().receivers(), [(to, 1)]);
    }
    bus.mock.mend("hub:4").unwrap();
    assert!(apply(&fabric, &mut bus, &options).unwrap().faults.is_empty());
    assert_eq!(differences(&fabric, &mut bus, &options), [""; 0]);
}

#[test]
fn an_empty_slot_is_no_fault_and_its_packets_are_dropped() {
    let optional = |text: String, key: &str| text.replace(key, &format!("{key}, optional = true"));
    let text = ["0x5f", "id = 0x10", "id = 0x20"].into_iter().fold(board_text(), optional);
    let fabric = parse(&text);
    for absent in ["recorder", "io"] {
        let mut bus = Bus::new(Mock::with_garbage(&fabric, 3));
        bus.mock.remove(absent).unwrap();
        assert!(apply(&fabric, &mut bus, &options()).unwrap().faults.is_empty());
        assert_eq!(bus.mock.send("dsp0", 1).unwrap().receivers(), [("dsp1", 1)]);
        assert_eq!(bus.mock.peek("hub", 0xe1_0000 + 4 * 0x20).unwrap() >> 1, 0xde >> 1);
        assert_eq!(differences(&fabric, &mut bus, &options()), [""; 0]);
    }
}

#[test]
fn a_run_that_is_cut_short_says_so_and_the_next_finishes() {
    let (fabric, mut options) = (parse(&board_text()), options());
    options.plan.set_links = true;
    for writes in [1, 5, 12, 30, 60, 150, 200] {
        let mut bus = Bus::new(Mock::new(&fabric));
        bus.breaks_after = Some(writes);
        let error = apply(&fabric, &mut bus, &options).unwrap_err();
        assert_eq!(error.diagnostics().last().unwrap().code(), "state", "{error}");
        bus.breaks_after = None;
        apply(&fabric, &mut bus, &options).unwrap();
        bus.mock.audit().unwrap();
        assert!(
            rioroute::verify_over_i2c(&scheme_of(&fabric), &mut bus, &options)
                .unwrap()
                .differences
                .is_empty()
        );
    }
}
