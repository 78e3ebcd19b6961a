//! What a monitor mends, and what it leaves alone.

use rioroute::EventKind::{Adopted, Failed, Healthy, HeldBack, Link, Mended, Released};
use rioroute::{LiveOptions, Monitor, MonitorOptions, RouteOptions};

use super::{Bench, kinds, repairing, ring, scheme_of};

#[test]
fn a_dead_link_is_told_once_routed_round_and_returned_to() {
    for model in ["cps1848", "rxs1632", "tsi578", "generic-a"] {
        let fabric = ring(model);
        let scheme = scheme_of(&fabric);
        let mut bench = Bench::running(&scheme);
        bench.mock.cut("a:2").unwrap();
        let events = bench.round();
        assert_eq!(kinds(&events), [Link, Mended], "{model}: {events:?}");
        assert_eq!(events[0].message, "the link a:2 - b:4 is down");
        bench.mock.audit().unwrap();
        assert_eq!([bench.round(), bench.round_after(100.0)], [[], []], "{model}");

        bench.mock.mend("a:2").unwrap();
        assert_eq!(bench.round().last().unwrap().kind, Healthy, "{model}");
        bench.mock.audit_routes(scheme.routes()).unwrap();
    }
}

#[test]
fn a_rebooted_card_a_reset_switch_and_an_inserted_card_are_set_up() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::running(&scheme);
    bench.mock.remove("ed").unwrap();
    bench.round();
    assert!(bench.monitor.is_healthy());
    for device in ["ed", "ec", "b"] {
        match device {
            "ed" => bench.mock.insert(device).unwrap(),
            _ => bench.mock.reboot(device).unwrap(),
        }
        assert!(kinds(&bench.round()).contains(&Mended));
        assert!(bench.monitor.is_healthy(), "{device}");
        bench.mock.audit_routes(scheme.routes()).unwrap();
    }
}

#[test]
fn without_repair_nothing_is_written() {
    let fabric = ring("tsi578");
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::new(&scheme, MonitorOptions::default());
    let writes = bench.mock.writes();
    assert_eq!(kinds(&bench.round()), [Healthy]);
    bench.mock.cut("c:2").unwrap();
    assert_eq!([bench.round(), bench.round()].map(|it| kinds(&it)), [vec![Link], vec![]]);
    bench.mock.mend("c:2").unwrap();
    assert_eq!(kinds(&bench.round()), [Link, Healthy]);
    assert_eq!(bench.mock.writes(), writes);
}

#[test]
fn a_link_that_flaps_is_held_back_for_a_growing_time() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::running(&scheme);
    let flap = |bench: &mut Bench<'_>| {
        bench.mock.cut("a:2").unwrap();
        bench.round();
        bench.mock.mend("a:2").unwrap();
        kinds(&bench.round()).contains(&HeldBack)
    };
    let is_used = |bench: &Bench<'_>| bench.mock.audit_routes(scheme.routes()).is_ok();
    assert!(!flap(&mut bench) && is_used(&bench));
    for hold in [2.0, 4.0, 8.0] {
        assert!(flap(&mut bench));
        assert_eq!(bench.round_after(hold - 0.1), []);
        assert!(!is_used(&bench) && bench.mock.audit().is_ok());
        assert!(kinds(&bench.round_after(0.2)).contains(&Released) && is_used(&bench));
    }
    // It is used at once when it becomes the only way to a switch.
    assert!(flap(&mut bench));
    bench.mock.cut("b:2").unwrap();
    bench.round();
    bench.mock.audit().unwrap();
    bench.mock.mend("b:2").unwrap();
    bench.round();
    bench.round_after(100.0);
    assert!(!flap(&mut bench), "its failures are not forgiven");
}

#[test]
fn a_new_monitor_and_apply_keep_the_detours_of_the_old_one() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::running(&scheme);
    bench.mock.cut("b:2").unwrap();
    bench.round();
    let paths = |bench: &Bench<'_>| {
        ["cpu", "eb", "ec", "ed"]
            .map(|it| [0, 1, 2, 3].map(|id| bench.mock.send(it, id).unwrap().channels()))
    };
    let detours = paths(&bench);
    bench.monitor = Monitor::new(&scheme, repairing()).unwrap();
    bench.round();
    assert_eq!(paths(&bench), detours);
    // A port that discards stays silent after its link is back, until software ends that.
    bench.mock.mend("b:2").unwrap();
    assert!(bench.mock.peek("b", 0x198).unwrap() & 0x200_0000 != 0);
    rioroute::apply(&scheme, &mut bench.mock, &LiveOptions::default()).unwrap();
    bench.mock.audit_routes(scheme.routes()).unwrap();
    assert!(!kinds(&bench.round()).contains(&Mended));
}

#[test]
fn routes_that_another_program_wrote_stay_unless_they_lose_packets() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut options = RouteOptions::default();
    options.avoid(&fabric, "a:2").unwrap();
    let other =
        rioroute::check(&fabric, rioroute::route(&fabric, &options).unwrap()).accept().unwrap();
    let mut bench = Bench::running(&scheme);
    let a_pass = |bench: &mut Bench<'_>| kinds(&[(); 16].map(|()| bench.round()).concat());

    rioroute::apply(&other, &mut bench.mock, &LiveOptions::default()).unwrap();
    let events = a_pass(&mut bench);
    assert!(events.contains(&Adopted) && !events.contains(&Mended), "{events:?}");
    bench.mock.audit_routes(other.routes()).unwrap();

    bench.mock.poke("c", 0xe0_0000 + 4 * 3, 0xdf).unwrap();
    assert!(a_pass(&mut bench).contains(&Mended));
    bench.mock.audit_routes(scheme.routes()).unwrap();

    // The failover starts from tables that are no longer there.
    rioroute::apply(&other, &mut bench.mock, &LiveOptions::default()).unwrap();
    bench.mock.cut("a:4").unwrap();
    bench.round();
    bench.mock.audit().unwrap();
}

#[test]
fn a_repair_that_another_host_holds_up_is_told_once_and_tried_again() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::running(&scheme);
    bench.mock.poke("a", 0x68, 9).unwrap();
    bench.mock.cut("a:2").unwrap();
    let mut events = Vec::new();
    for _ in 0..3 {
        bench.now += std::time::Duration::from_secs(1);
        bench.monitor.round(&mut bench.mock, bench.now, &mut |it| events.push(it)).unwrap();
    }
    assert_eq!(kinds(&events), [Link, Failed]);
    bench.mock.poke("a", 0x68, 9).unwrap();
    assert_eq!(kinds(&bench.round_after(10.0)), [Mended]);
    bench.mock.audit().unwrap();
}
