//! Priorities, reads, flow control, streams and multicast.

use super::theory::{congested, victim_and_hot};
use super::{assert_near, chain, flow, number, simulate};
use crate::support::{Folder, bundled};

#[test]
fn a_higher_priority_passes_the_full_buffers_of_a_lower_one() {
    let latency = |priority: u8| {
        let flows = [
            flow("far", "hot", "rate = '14 Gbit/s'"),
            flow("near", "hot", "rate = '14 Gbit/s'"),
            flow("urgent", "calm", &format!("rate = '1 Gbit/s', priority = {priority}")),
        ];
        number(
            &simulate(&chain(&["far urgent", "near hot calm"], &flows.concat()), "--packets 10000"),
            "/flows/2/latency_ns/p50",
        )
    };
    assert!(latency(2) < 345.0 + 144.0 && latency(0) > 2000.0, "{} {}", latency(2), latency(0));
}

/// The request has 12 bytes and the response 268. Each has 16 of control symbols.
#[test]
fn a_read_takes_a_request_and_a_response_one_priority_up() {
    let read = flow("memory", "reader", "kind = 'read', rate = '1 Mbit/s'");
    let result = simulate(&chain(&["memory reader"], &read), "--packets 100");
    assert_eq!(result["latency_ns"]["min"], (14.0 + 100.5) + (142.0 + 100.5));

    // Writes fill the reader's link, and the responses pass them.
    let flows = read.replace("1 Mbit", "2 Gbit") + &flow("memory", "reader", "rate = '20 Gbit/s'");
    let fabric = chain(&["memory reader"], &flows);
    let result = simulate(&fabric, "--packets 20000");
    assert_near(number(&result, "/flows/0/bits_per_second"), 2e9, 2e8);
    assert!(
        number(&result, "/flows/0/latency_ns/p99") < 1000.0
            && number(&result, "/flows/1/latency_ns/p50") > 10_000.0
    );
    Folder::new()
        .with("f", fabric)
        .run("simulate f --buffer-packets 1")
        .exits(2)
        .says("2 priorities");
}

#[test]
fn reads_both_ways_through_the_fewest_buffers_do_not_deadlock() {
    let fabric = chain(&["a0 a1", "a2 a3"], &flow("a?", "a?", "kind = 'read'"));
    simulate(&fabric, "--load 2 --packets 6000 --buffer-packets 2");
}

#[test]
fn a_timeout_restarts_a_flow_whose_xon_was_lost() {
    let flags = "--load 0.6 --packets 8000 --queues voq --buffer-packets 16 --flow-control xoff";
    let sound = simulate(&congested(), flags);
    assert_eq!(sound["flow_control"]["xoff_sent"], sound["flow_control"]["xon_sent"]);
    assert_eq!(sound["flow_control"]["timeouts"], 0);
    // Nothing but XOFF and XON goes back over the trunk.
    assert!(sound["channels"].as_array().unwrap().iter().any(|it| it["from"] == "sw1:14"));

    let lossy = simulate(&congested(), &format!("{flags} --xon-loss 1"));
    assert!(number(&lossy, "/flow_control/timeouts") > 10.0 && victim_and_hot(&lossy).1 < 0.5);
}

/// 1,000 bytes at an MTU of 256 are segments of 284, 284, 284 and 260 bytes on the link.
#[test]
fn a_pdu_is_cut_at_the_mtu_and_timed_to_its_last_byte() {
    let stream = flow("a", "b", "kind = 'stream', pdu_bytes = 1000, rate = '1 Mbit/s'");
    let result = simulate(&chain(&["a b"], &stream), "--packets 400");
    assert_eq!(result["created"], 400);
    // The last segment waits at the switch for the longer one before it.
    assert_eq!(result["latency_ns"]["min"], 100.5 + 3.0 * 142.0 + 130.0);
}

#[test]
fn classes_of_service_share_a_full_link_by_their_weights() {
    for second in ["b", "c"] {
        let stream = |to: &str, keys: &str| {
            flow("a", to, &format!("kind = 'stream', rate = '20 Gbit/s', {keys}"))
        };
        let flows = stream("b", "pdu_bytes = 1024, class = 1, weight = 3")
            + &stream(second, "pdu_bytes = 4096, class = 2");
        let result = simulate(&chain(&["a b c"], &flows), "--packets 20000");
        assert_near(number(&result, "/flows/0/accepted"), 0.75, 0.01);
        assert_near(number(&result, "/flows/1/accepted"), 0.25, 0.01);
    }
}

#[test]
fn a_multicast_packet_crosses_each_link_of_its_tree_once() {
    let group =
        "[[multicast]]\nid = 0x80\nfrom = ['a']\nto = ['b', 'c', 'd']\nrate = '7.11 Gbit/s'\n";
    let result = simulate(&chain(&["a b", "c d"], group), "--packets 20000");
    assert_eq!(result["flows"][0]["to"], "0x80");
    let channels = result["channels"].as_array().unwrap();
    assert_eq!(channels.len(), 5);
    channels.iter().for_each(|channel| assert_near(number(channel, "/busy"), 0.5, 0.02));
}

#[test]
fn a_missed_latency_budget_gives_status_1() {
    let run = |budget: u32| {
        let fabric = chain(
            &["a b"],
            &flow("a", "b", &format!("rate = '7 Gbit/s', latency_budget_ns = {budget}")),
        );
        Folder::new().with("fabric.toml", fabric).run("simulate fabric.toml --packets 2000")
    };
    run(5000).exits(0).prints("Every latency budget is met");
    run(300).exits(1).prints("not met for 1 flow").prints("300: missed");
}

#[test]
fn packets_pass_through_dsps_that_forward() {
    simulate(
        &bundled("examples/dsp-ring.toml"),
        "--load 1 --traffic uniform --packets 3000 --buffer-packets 1",
    );
}
