//! Rates in real units: what fits a link, and how the router makes them fit.

use serde_json::Value;

use super::fabric;
use crate::support::Folder;

/// The payload that a 4x 5.0 Gbaud link carries in packets of 256 bytes, in Gbit/s.
const CAPACITY: f64 = 16.0 * 256.0 / 288.0;

/// Endpoints `a0`, `a1`, ... on `s0` and `b0`, `b1`, ... on `s1`, with trunks from port 12 up.
fn dumbbell(model: &str, pairs: usize, trunks: usize) -> String {
    let ends = (0..pairs).map(|it| format!("a{it}:0-s0:{it} b{it}:0-s1:{it} "));
    let trunks = (12..12 + trunks).map(|port| format!("s0:{port}-s1:{port} "));
    with_link_rate(&fabric(model, &String::from_iter(ends.chain(trunks))))
}

fn with_link_rate(text: &str) -> String {
    format!("link_rate = '4x 5.0 Gbaud'\n{text}")
}

fn flow(from: &str, to: &str, gigabits: f64) -> String {
    format!("[[flows]]\nfrom = '{from}'\nto = '{to}'\nrate = '{gigabits} Gbit/s'\n")
}

/// A flow from each `a` to its `b`.
fn flows(gigabits: &[f64]) -> String {
    let flow = |(it, &rate)| flow(&format!("a{it}"), &format!("b{it}"), rate);
    gigabits.iter().enumerate().map(flow).collect()
}

fn group(id: u8, from: &str, to: &str, gigabits: f64) -> String {
    format!(
        "[[multicast]]\nid = {id}\nfrom = ['{from}']\nto = ['{to}']\nrate = '{gigabits} Gbit/s'\n"
    )
}

#[track_caller]
fn checked(text: &str, status: i32) -> Value {
    Folder::new().run_with_input("check - --json", text).exits(status).json()
}

/// The check passes, and the fullest channel carries so many Gbit/s.
#[track_caller]
fn assert_fullest(text: &str, gigabits: f64) {
    let headroom = checked(text, 0)["headroom"].as_f64().unwrap();
    assert!((CAPACITY / headroom - gigabits).abs() < 1e-6, "found {}", CAPACITY / headroom);
}

#[test]
fn a_link_carries_less_than_its_line_rate_and_less_still_in_small_packets() {
    let one_trunk = dumbbell("generic-a", 2, 1);
    assert_fullest(&(one_trunk.clone() + &flows(&[6.5, 6.5])), 13.0);
    let verdict = checked(&(one_trunk.clone() + &flows(&[7.5, 8.0])), 1);
    let [problem] = &verdict["problems"].as_array().unwrap()[..] else { panic!("{verdict}") };
    assert_eq!([&problem["rule"], &problem["channel"]], ["overload", "s0:12"]);
    assert_eq!(problem["flows"], serde_json::json!(["a0 -> b0", "a1 -> b1"]));
    assert_eq!(verdict["admissible"], true);
    checked(&(one_trunk.clone() + &flows(&[8.5]) + "payload_bytes = 32"), 0);
    checked(&(one_trunk + &flows(&[8.6]) + "payload_bytes = 32"), 1);
}

#[test]
fn an_overload_fails_the_check_but_never_keeps_a_fabric_dark() {
    let folder = Folder::new().with("f.toml", dumbbell("generic-a", 2, 1) + &flows(&[7.5, 8.0]));
    folder.run("route f.toml -o r").exits(0).says("warning[overload]");
    folder
        .run("check f.toml --routes r")
        .exits(1)
        .says("must carry 15.5 Gbit/s, which is 109% of its capacity of 14.22 Gbit/s")
        .says("a1 -> b1 sends 8 Gbit/s in packets of 256 bytes");
    folder.run("compile f.toml").exits(0).says("warning[overload]");
    folder.run("apply f.toml --target mock").exits(0).says("warning[overload]");
    let report = folder.run("report f.toml").exits(0).prints("0.91 times the rates");
    assert!(!report.stdout.contains("saturation"), "{}", report.stdout);
}

#[test]
fn rates_that_cannot_be_judged_are_named() {
    let text = dumbbell("generic-a", 2, 1) + &flows(&[20.0]);
    let unrated = text.split_once('\n').unwrap().1;
    let verdict = checked(unrated, 0);
    assert_eq!(verdict["warnings"][0]["rule"], "no-link-rate");
    assert_eq!(verdict["headroom"], Value::Null);
    let folder = Folder::new().with("f.toml", text).with("r", "a0 -> a1: a0:0 s0:1\n");
    folder.run("check f.toml --routes r").exits(0).says("no route carries 1 flow with a rate");
}

#[test]
fn a_multicast_sender_counts_once_on_every_channel_of_its_tree() {
    let text = dumbbell("generic-a", 3, 1) + &group(0x80, "a0", "b?", 8.0);
    assert_fullest(&text, 8.0);
    let verdict = checked(&(text + &flow("b1", "b2", 7.0)), 1);
    assert_eq!(verdict["problems"][0]["channel"], "s1:2");
    assert_eq!(verdict["problems"][0]["flows"][1], "multicast 0x80 from a0");
}

#[test]
fn flows_and_trees_share_the_trunks_by_their_rates() {
    let text =
        dumbbell("generic-a", 4, 2) + &flows(&[6.0, 6.0]) + &group(0x80, "a2", "b[23]", 10.0);
    assert_fullest(&text, 12.0);
    let rates = [8.0, 1.0, 5.0, 4.0];
    let of = |it: usize| group(0x80 + it as u8, &format!("a{it}"), &format!("b{it}"), rates[it]);
    assert_fullest(&(dumbbell("generic-a", 4, 2) + &String::from_iter((0..4).map(of))), 9.0);
}

#[test]
fn a_slow_trunk_gets_the_same_share_of_its_capacity() {
    let slow = dumbbell("generic-a", 5, 2).replace(r#""s1:13"]"#, r#""s1:13", "1x 5.0 Gbaud"]"#);
    assert_fullest(&(slow + &flows(&[3.0; 5])), 12.0);
}

#[test]
fn flows_trade_places_where_no_single_move_would_fit() {
    assert_fullest(&(dumbbell("generic-a", 5, 2) + &flows(&[7.0, 7.0, 5.0, 5.0, 4.0])), 14.0);
    // Each trunk can be filled exactly, in a way that is hidden by the order of the flows.
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let thirds = |_| {
            let [one, other] = [(); 2].map(|()| f64::from(rng.u32(2..=6)));
            [one, other, 14.0 - one - other]
        };
        let mut rates = Vec::from_iter((0..3).flat_map(thirds));
        rng.shuffle(&mut rates);
        assert_fullest(&(dumbbell("generic-a", 9, 3) + &flows(&rates)), 14.0);
    }
}

#[test]
fn a_hosts_spare_port_takes_what_its_first_cannot() {
    let wiring = fabric("generic-b", "cpu:0-s0:0 cpu:1-s1:0 s0:1-s1:1 a:0-s0:2 b:0-s1:2");
    let text = with_link_rate(&wiring) + &flow("a", "cpu", 10.0) + &flow("b", "cpu", 10.0);
    assert_fullest(&text, 10.0);
    let folder = Folder::new().with("f.toml", text);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
    folder.run("mock check m --routes r").exits(0);
}

#[test]
fn rerouting_moves_one_flow_to_end_an_overload() {
    let wiring = dumbbell("generic-b", 4, 2);
    let folder = Folder::new().with("f.toml", wiring.clone() + &flows(&[4.0; 4]));
    folder.run("route f.toml -o r").exits(0);
    folder.write("f.toml", wiring + &flows(&[11.0, 4.0, 4.0, 4.0]));
    folder.run("check f.toml --routes r").exits(1);
    folder.run("route f.toml --reroute-from r -o new").exits(0).says("; 1 moved");
    folder.run("check f.toml --routes new").exits(0);
}

#[test]
fn a_tree_that_is_added_to_given_routes_keeps_off_their_flows() {
    let text = dumbbell("generic-a", 2, 2) + &flows(&[10.0]) + &group(0x80, "a1", "b1", 10.0);
    for trunk in [12, 13] {
        let routes = format!("a0 -> b0: a0:0 s0:{trunk} s1:0\n");
        let folder = Folder::new().with("f.toml", &text).with("r", routes);
        folder.run("check f.toml --routes r").exits(0).prints("headroom 1.42 times");
    }
}
