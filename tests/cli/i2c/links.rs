//! Quadrant modes and lane speeds.

use rioroute::{Fabric, I2cAddress, I2cMaster, LiveOptions, Mock};

use super::{Bus, apply, board_text, differences, options, parse};

const QUADRANTS: u32 = 0xf2_0200;
const RESET: u32 = 0xf2_0300;

fn with_links() -> LiveOptions {
    let mut options = options();
    options.plan.set_links = true;
    options
}

/// One switch, with an endpoint at each of these ports.
fn switch_with(model: &str, links: &[(u8, &str)]) -> Fabric {
    let link = |(port, rate): &(u8, &str)| format!("['e{port}:0', 'sw:{port}', '{rate} Gbaud'],");
    let endpoint = |(port, _): &(u8, &str)| format!("endpoints.e{port}.id = {port}\n");
    let (endpoints, links): (String, String) =
        links.iter().map(|it| (endpoint(it), link(it))).unzip();
    parse(&format!(
        "links = [{links}]\n{endpoints}switches.sw = {{ model = '{model}', i2c_bus = 0, i2c_address = 2 }}"
    ))
}

#[test]
fn nothing_touches_a_lane_unless_it_is_asked_for() {
    let fabric = parse(&board_text());
    let mut bus = Bus::new(Mock::new(&fabric));
    apply(&fabric, &mut bus, &options()).unwrap();
    assert!(
        bus.writes
            .iter()
            .all(|&(_, offset, _)| offset < 0xff_0000 && ![QUADRANTS, RESET].contains(&offset))
    );
    assert!(
        differences(&fabric, &mut bus, &with_links()).iter().any(|it| it.starts_with("rate: `io`"))
    );
    apply(&fabric, &mut bus, &with_links()).unwrap();
    assert_eq!(differences(&fabric, &mut bus, &with_links()), [""; 0]);
    bus.writes.clear();
    apply(&fabric, &mut bus, &with_links()).unwrap();
    assert_eq!(bus.writes, []);
}

#[test]
fn each_chip_gets_the_registers_of_its_port_table() {
    type Case = (&'static str, &'static [(u8, &'static str)], &'static [(u32, u32)]);
    let cases: [Case; 4] = [
        // Quadrant 1 in mode 2: port 17 has the lanes 38 and 39, of PLL 9.
        (
            "cps1848",
            &[(9, "2x 6.25"), (17, "2x 3.125")],
            &[
                (QUADRANTS, 2 << 2),
                (0xff_0090, 1),
                (0xff_a500, 0x14),
                (0xff_a600, 0x0a),
                (0xff_a700, 0x0a),
                (0xff_a800, 0),
            ],
        ),
        // Quadrant 3 in mode 3: port 11 has lane 15, of PLL 3.
        (
            "cps1432",
            &[(7, "4x 6.25"), (11, "1x 2.5"), (15, "1x 5.0")],
            &[
                (QUADRANTS, 3 << 6),
                (0xff_0030, 0),
                (0xff_0070, 1),
                (0xff_8e00, 0x14),
                (0xff_8f00, 0x0a),
            ],
        ),
        // Quadrant 2 in mode 1, with a clock for each lane.
        (
            "cps1616",
            &[(8, "2x 6.25"), (10, "2x 2.5")],
            &[(QUADRANTS, 1 << 8), (0xff_8900, 0xc000_0014), (0xff_8a00, 0x0a), (0xff_0020, 0)],
        ),
        // The override narrows ports that keep four lanes.
        ("cps1848", &[(4, "1x 5.0"), (5, "2x 5.0")], &[(QUADRANTS, 0), (0xff_9300, 0x14)]),
    ];
    for (model, links, registers) in cases {
        let fabric = switch_with(model, links);
        let mut bus = Bus::new(Mock::new(&fabric));
        apply(&fabric, &mut bus, &with_links()).unwrap();
        for &(offset, value) in registers {
            assert_eq!(bus.mock.peek("sw", offset).unwrap(), value, "{model} {offset:#x}");
        }
        if links[0].0 == 4 {
            let width = |offset| bus.mock.peek("sw", offset).unwrap() >> 24 & 7;
            assert_eq!([0x1dc, 0x1fc].map(width), [2, 5]);
        }
        bus.mock.audit().unwrap();
    }
}

#[test]
fn a_new_speed_restarts_only_the_ports_of_its_pll() {
    let rates = |speed| switch_with("cps1848", &[(0, "4x 6.25"), (4, speed), (8, "4x 6.25")]);
    let mut bus = Bus::new(Mock::new(&rates("4x 6.25")));
    apply(&rates("4x 6.25"), &mut bus, &with_links()).unwrap();
    bus.writes.clear();
    let applied = apply(&rates("4x 5.0"), &mut bus, &with_links()).unwrap();
    let offsets = Vec::from_iter(bus.writes.iter().map(|it| it.1));
    // The ackIDs are put back before the port is enabled, and the partner is asked for its own.
    assert_eq!(offsets, [0x1dc, 0xff_0040, RESET, 0x1c8, 0x1c8, 0x1dc, 0x1dc, 0x1c0]);
    bus.mock.audit().unwrap();
    assert_eq!(bus.writes[2].2, 0x8040_0010);
    assert!(
        applied
            .warnings
            .iter()
            .any(|it| it.code() == "links-restarted" && it.message().ends_with("sw:4"))
    );
}

#[test]
fn links_in_service_work_after_a_change_or_else_are_reported() {
    let fabric = parse(&board_text());
    let mut bus = Bus::new(Mock::new(&fabric));
    apply(&fabric, &mut bus, &options()).unwrap();
    // The mock gives a link in service its ackIDs when they are first looked at.

    for offset in [0x148_u32, 0x168, 0x1c8, 0x1e8] {
        bus.mock
            .transfer(I2cAddress::new(1, 0x5e), &(offset / 4).to_be_bytes()[1..], &mut [0; 4])
            .unwrap();
        assert_ne!(bus.mock.peek("hub", offset).unwrap(), 0);
    }
    let mut cut_short = Bus::new(bus.mock.clone());
    bus.writes.clear();
    apply(&fabric, &mut bus, &with_links()).unwrap();
    bus.mock.audit().unwrap();

    cut_short.breaks_after = bus.writes.iter().position(|it| it.1 == RESET).map(|at| at + 1);
    apply(&fabric, &mut cut_short, &with_links()).unwrap_err();
    cut_short.breaks_after = None;
    let error = apply(&fabric, &mut cut_short, &with_links()).unwrap_err();
    assert!(error.to_string().contains("out of step"), "{error}");
}

#[test]
fn rates_that_cannot_be_set_are_refused_before_the_first_write() {
    let unrated =
        board_text().replace("link_rate = \"4x 5.0 Gbaud\"", "").replace("io:4\"]", "io:6\"]");
    for (fabric, words) in [
        (switch_with("cps1848", &[(0, "4x 5.0"), (12, "1x 5.0")]), "too few lanes"),
        (switch_with("cps1848", &[(0, "2x 5.0"), (12, "2x 6.25")]), "cannot mix"),
        (switch_with("cps1616", &[(0, "2x 5.0"), (2, "1x 5.0"), (3, "1x 5.0")]), "disagree"),
        (switch_with("cps16", &[(0, "1x 2.5"), (1, "1x 2.5")]), "cannot set"),
        (parse(&unrated), "`io:6` has no rate"),
    ] {
        let mut bus = Bus::new(Mock::new(&fabric));
        let error = apply(&fabric, &mut bus, &with_links()).unwrap_err().to_string();
        assert!(error.contains(words) && bus.mock.reads() == 0, "{error}");
    }
}
