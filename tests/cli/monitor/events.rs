//! Port-writes, and ports that discard when their links die.

use std::time::Duration;

use rioroute::{Maintenance, MonitorOptions};

use super::{Bench, repairing, ring, scheme_of};

const MODELS: [&str; 3] = ["cps1848", "rxs1632", "tsi578"];

#[test]
fn a_dead_link_stalls_other_flows_unless_its_ports_are_armed() {
    for model in MODELS {
        let fabric = ring(model);
        let scheme = scheme_of(&fabric);
        for discard in [false, true] {
            let mut options = repairing();
            options.discard = discard;
            let mut bench = Bench::new(&scheme, options);
            bench.round();
            bench.mock.cut("a:2").unwrap();
            let stalled = bench.mock.stalled_channels();
            assert_eq!(stalled.contains(&"cpu:0".to_owned()), !discard, "{model}: {stalled:?}");
            assert_eq!(stalled.is_empty(), discard, "{model}");
            bench.round();
            assert_eq!(bench.mock.stalled_channels(), [""; 0], "{model}");
        }
    }
}

#[test]
fn the_only_link_to_a_switch_comes_back_although_its_far_end_discards() {
    for model in MODELS {
        let fabric = ring(model);
        let scheme = scheme_of(&fabric);
        let mut bench = Bench::running(&scheme);
        for links in [&["b:2", "c:2"][..], &["cpu:0"]] {
            links.iter().for_each(|it| bench.mock.cut(it).unwrap());
            bench.round();
            links.iter().for_each(|it| bench.mock.mend(it).unwrap());
            bench.round();
            bench.mock.audit_routes(scheme.routes()).unwrap();
        }
    }
}

#[test]
fn each_failure_sends_a_port_write_until_the_monitor_stops() {
    for model in MODELS {
        let fabric = ring(model);
        let scheme = scheme_of(&fabric);
        let mut options = repairing();
        options.hold_down = Duration::ZERO;
        let mut bench = Bench::new(&scheme, options);
        bench.monitor.start(&mut bench.mock, &mut drop).unwrap();
        bench.round();
        let tag = fabric.list_switches().find(|it| it.name == "c").unwrap().tag;
        // The second one comes only if the first was acknowledged.
        for is_lost in [false, true, false] {
            bench.mock.lose_port_writes(is_lost.into());
            bench.mock.cut("ec:0").unwrap();
            let words = bench.mock.clone().next_port_write(Duration::ZERO).unwrap();
            assert_eq!(
                words.map(|it| (it[0], it[2] & 0xff)),
                (!is_lost).then_some((tag, 0)),
                "{model}"
            );
            bench.round();
            assert!(!bench.monitor.is_healthy());
            bench.mock.mend("ec:0").unwrap();
            bench.round();
            bench.round();
        }
        bench.monitor.stop(&mut bench.mock, &mut drop).unwrap();
        bench.mock.cut("ec:0").unwrap();
        assert_eq!(bench.mock.next_port_write(Duration::ZERO).unwrap(), None);
        assert_eq!(bench.mock.unreceived_port_writes(), 0, "{model}");
        assert_eq!(bench.mock.peek("c", 0x1028).unwrap(), 0);
    }
}

#[test]
fn a_switch_that_reports_to_another_endpoint_keeps_doing_so() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::new(&scheme, MonitorOptions::default());
    bench.mock.poke("c", 0x1028, 0x2_0000).unwrap();
    bench.mock.poke("c", 0xf4_0004, 0x800_0000).unwrap();
    let settings = |bench: &Bench<'_>, switch| {
        [0x1028, 0xf4_0004].map(|it| bench.mock.peek(switch, it).unwrap())
    };
    bench.monitor.start(&mut bench.mock, &mut drop).unwrap();
    bench.round();
    assert_eq!(settings(&bench, "b"), [0, 0x800_0000]);
    bench.monitor.stop(&mut bench.mock, &mut drop).unwrap();
    assert_eq!([settings(&bench, "b"), settings(&bench, "c")], [[0, 0], [0x2_0000, 0x800_0000]]);
}
