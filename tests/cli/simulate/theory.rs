//! Figures that are known from queueing theory.

use super::{assert_near, chain, fabric, flow, number, simulate};
use crate::support::Folder;

/// Each of so many senders sends to each of as many receivers.
fn crossbar(ports: usize) -> String {
    let names = Vec::from_iter(
        ["s", "r"].iter().flat_map(|it| (0..ports).map(move |n| format!("{it}{n}"))),
    );
    let links = Vec::from_iter(
        names.iter().enumerate().map(|(port, it)| format!("['{it}:0', 'sw:{port}']")),
    );
    fabric(&links, &["sw"], &names, &flow("s?", "r?", ""))
}

/// Karol, Hluchyj and Morgan, 1987.
#[test]
fn head_of_line_blocking_limits_a_crossbar_with_fifo_inputs() {
    for (ports, limit) in [(2, 0.75), (4, 0.655), (8, 0.618)] {
        assert_near(
            number(&simulate(&crossbar(ports), "--load 1 --packets 40000"), "/accepted"),
            limit,
            0.02,
        );
    }
}

#[test]
fn virtual_output_queues_carry_what_fifo_inputs_cannot() {
    let result =
        simulate(&crossbar(8), "--load 0.9 --packets 40000 --queues voq --buffer-packets 64");
    assert_near(number(&result, "/accepted"), 0.9, 0.02);
}

/// An M/D/1 queue waits for load / (2 * (1 - load)) service times.
#[test]
fn one_link_queues_as_m_d_1_does() {
    let result = simulate(&chain(&["a b"], &flow("a", "b", "")), "--load 0.8 --packets 200000");
    let waiting = number(&result, "/latency_ns/mean") - number(&result, "/latency_ns/min");
    assert_eq!(result["packet_ns"], 144.0);
    assert_near(waiting / 144.0, 2.0, 0.1);
    assert_near(number(&result, "/channels/0/busy"), 0.8, 0.01);
}

#[test]
fn the_idle_latency_is_that_of_the_report() {
    let even = chain(&["a", "x", "y", "b"], &flow("a", "b", ""));
    let uneven = even
        .replace("'sw1:14']", "'sw1:14', '1x 2.5 Gbaud']")
        .replace("'sw3:14']", "'sw3:14', '2x 3.125 Gbaud']");
    for fabric in [even, uneven] {
        let folder = Folder::new().with("fabric.toml", &fabric);
        let report = folder
            .run("report fabric.toml --json --packet-bytes 288 --switch-delay 70")
            .exits(0)
            .json();
        for switching in ["cut-through", "store-and-forward"] {
            let flags =
                format!("--load 0.00001 --packets 50 --switch-delay 70 --switching {switching}");
            let expected = number(
                &report,
                &format!("/latency/end_to_end/{}/mean_ns", switching.replace('-', "_")),
            );
            assert_near(number(&simulate(&fabric, &flags), "/latency_ns/mean"), expected, 0.5);
        }
    }
}

/// `far` and three others overload `hot`. The victim shares only the trunk with them.
pub(super) fn congested() -> String {
    chain(
        &["far victim", "hot n1 n2 n3 calm"],
        &[flow("far", "hot", ""), flow("n?", "hot", ""), flow("victim", "calm", "")].concat(),
    )
}

pub(super) fn victim_and_hot(result: &serde_json::Value) -> (f64, f64) {
    let to = |name: &str| -> f64 {
        let flows = result["flows"].as_array().unwrap().iter();
        flows.filter(|it| it["to"] == name).map(|it| number(it, "/accepted")).sum()
    };
    (to("calm"), to("hot"))
}

#[test]
fn xoff_frees_the_victim_of_a_congested_receiver() {
    for load in [0.6, 1.0] {
        let flags = format!("--load {load} --packets 20000 --queues voq --buffer-packets 16");
        let (victim, hot) = victim_and_hot(&simulate(&congested(), &flags));
        assert!(victim < 0.35 && hot > 0.98, "{victim} {hot}");
        let (victim, hot) =
            victim_and_hot(&simulate(&congested(), &format!("{flags} --flow-control xoff")));
        assert!(victim > 0.55 && hot > 0.8, "{victim} {hot}");
    }
}

#[test]
fn a_clockwise_ring_deadlocks_and_computed_routes_do_not() {
    let ring = chain(&["e0", "e1", "e2", "e3"], "")
        .replace("links = [", "links = [['sw3:15', 'sw0:14'], ");
    let route = |from: usize, hops: usize| {
        let trunks: String = (from..from + hops).map(|it| format!(" sw{}:15", it % 4)).collect();
        format!("e{from} -> e{to}: e{from}:0{trunks} sw{to}:0\n", to = (from + hops) % 4)
    };
    let routes: String =
        (0..4).flat_map(|from| (1..4).map(move |hops| route(from, hops))).collect();
    let folder = Folder::new().with("ring.toml", &ring).with("ring.routes", routes);
    let flags = "--load 0.9 --buffer-packets 1 --packets 5000";
    let command = format!("simulate ring.toml --routes ring.routes {flags}");
    folder.run(&command).exits(1).prints("has deadlocked");
    let result = folder.run(&format!("{command} --json")).exits(1).json();
    let mut cycle = result["deadlock_cycle"].as_array().unwrap().clone();
    cycle.sort_by_key(|it| it.to_string());
    assert_eq!(cycle, ["sw0:14", "sw1:14", "sw2:14", "sw3:14"]);
    assert!(result["deadlocked"] == true && number(&result, "/delivered") < 5000.0);
    simulate(&ring, flags);
}

#[test]
fn computed_routes_deliver_everything_whatever_the_switches_do() {
    let ways = [
        "",
        "--queues voq --flow-control xoff",
        "--switching store-and-forward --flow-control xoff",
    ];
    for seed in crate::random::seeds(6) {
        let shape = ["torus 4x4", "hypercube 3 --endpoints 2"][seed as usize % 2];
        let fabric = Folder::new().run(&format!("generate {shape}")).exits(0).stdout;
        let (way, buffers) = (ways[seed as usize % 3], 1 + seed / 3 % 4);
        simulate(
            &fabric,
            &format!("--load 1 --packets 3000 --seed {seed} --buffer-packets {buffers} {way}"),
        );
    }
}
