//! Requests, responses and data on their way, and what stops them.

use rioroute::{Fabric, IdWidth, Maintenance, Mock, Target};

use super::{RING, associate, at, failure, ring, route, working_ring};
use crate::random::seeds_on_any_processor;
use crate::support::bundled;

const TAG: u32 = 0x6c;

#[test]
fn a_write_lands_although_its_response_has_no_way_back() {
    let mut mock = ring();
    assert_eq!(
        failure(&mut mock, at(0xff, 1)),
        "the request was lost: the table of input a:0 drops it"
    );
    route(&mut mock, &[("a", 0xff, 1)]);
    assert_eq!(
        mock.write(at(0xff, 1), TAG, 7).unwrap_err().to_string(),
        "the response of b to ID 0x00 was lost: the table of input a:1 drops it"
    );
    assert_eq!(mock.peek("b", TAG).unwrap(), 7);
    route(&mut mock, &[("a", 0, 0)]);
    assert_eq!(mock.read(at(0xff, 1), 0x14), Ok(0x0402), "4 ports, entered by port 2");
}

#[test]
fn a_response_goes_by_the_id_that_the_host_has_now_in_the_width_in_use() {
    let mut mock = working_ring();
    mock.write(Target::Local, 0x60, 0x02_0000).unwrap();
    assert!(failure(&mut mock, at(1, 0xff)).ends_with("arrives at fpga:0, which is not the host"));
    assert!(mock.read(at(0x100, 0), 0).is_err());
    mock.set_id_width(IdWidth::Dev16).unwrap();
    assert_eq!(mock.read(at(1, 0xff), 0x60), Ok(0x01_0001));
}

#[test]
fn a_wrong_hop_count_reaches_another_device() {
    let mut mock = working_ring();
    for hops in 0..4 {
        mock.write(at(1, hops), TAG, 1 + u32::from(hops)).unwrap();
    }
    assert_eq!(["a", "b", "c", "dsp"].map(|it| mock.peek(it, TAG).unwrap()), [1, 2, 0, 4]);
    assert_eq!((mock.reads(), mock.writes(), mock.requests()), (0, 4, 4));
}

#[test]
fn a_loop_holds_data_for_ever_and_a_request_until_its_hops_run_out() {
    let mut mock = working_ring();
    route(&mut mock, &[("a", 9, 1), ("b", 9, 1), ("c", 9, 1)]);
    let delivery = mock.send("cpu", 9).unwrap();
    assert!(delivery.loops() && !delivery.is_dropped());
    assert_eq!(delivery.channels(), ["cpu:0", "a:1", "b:1", "c:1"]);
    let _ = mock.write(at(9, 4), TAG, 5);
    assert_eq!(mock.peek("b", TAG).unwrap(), 5);
    route(&mut mock, &[("a", 0, 1), ("b", 0, 1)]);
    assert!(failure(&mut mock, at(1, 2)).contains("circles"));
}

#[test]
fn a_packet_is_sent_back_out_of_its_input_and_can_circle_on_one_link() {
    let mut mock = working_ring();
    route(&mut mock, &[("a", 9, 1), ("b", 9, 2)]);
    assert_eq!(mock.send("cpu", 9).unwrap().channels(), ["cpu:0", "a:1", "b:2"]);
    assert_eq!(mock.audit().unwrap_err().diagnostics()[0].code(), "loop");
}

#[test]
fn enables_stop_only_data_and_lockout_stops_everything() {
    let port_1 = 0x17c;
    for (control, loss, passes_maintenance) in [
        (0x20_0000, "the output of a:1 is not enabled", true),
        (0x60_0002, "a:1 is locked out", false),
        (0xe0_0000, "the link of a:1 is down", false),
    ] {
        let mut mock = working_ring();
        mock.poke("a", port_1, control).unwrap();
        assert_eq!(mock.send("cpu", 1).unwrap().losses(), [loss]);
        assert_eq!(mock.read(at(1, 1), 0).is_ok(), passes_maintenance);
        assert_eq!(mock.peek("a", 0x178).unwrap() & 2 == 0, loss.ends_with("down"));
    }
    let mut mock = working_ring();
    mock.poke("a", port_1, 0x40_0000).unwrap();
    assert_eq!(mock.send("dsp", 0).unwrap().losses(), ["the input of a:1 is not enabled"]);
}

#[test]
fn without_master_enable_an_endpoint_only_answers() {
    let mut mock = working_ring();
    mock.poke("dsp", 0x13c, 0).unwrap();
    assert_eq!(mock.send("dsp", 0).unwrap().losses(), ["Master Enable is clear in dsp"]);
    assert!(mock.read(at(1, 0xff), 0).is_ok());
    mock.write(Target::Local, 0x13c, 0).unwrap();
    assert!(failure(&mut mock, at(1, 0)).ends_with("Master Enable is clear in cpu"));
}

#[test]
fn copies_are_counted_and_maintenance_is_not_multicast() {
    let mut mock = working_ring();
    associate(&mut mock, "a", 2, &[1, 2]);
    assert_eq!(mock.send("cpu", 2).unwrap().receivers(), [("fpga", 2)]);
    assert!(failure(&mut mock, at(2, 1)).contains("multicast ID at input a:0"));
}

#[test]
fn only_the_chosen_request_or_response_is_lost() {
    let mut mock = working_ring();
    mock.lose_request(1);
    mock.lose_response(2);
    mock.read(Target::Local, 0).unwrap();
    let outcomes = [1, 2, 3, 4]
        .map(|tag| (mock.write(at(1, 1), TAG, tag).is_ok(), mock.peek("b", TAG).unwrap()));
    assert_eq!(outcomes, [(true, 1), (false, 1), (false, 3), (true, 4)]);
}

#[test]
fn a_link_is_cut_trains_and_stops() {
    let mut mock = working_ring();
    mock.cut("b:2").unwrap();
    assert!(failure(&mut mock, at(1, 1)).ends_with("the link of a:1 is down"));
    mock.train("a:1", 2).unwrap();
    assert_eq!([(); 3].map(|()| mock.read(at(1, 0), 0x178).unwrap()), [1, 1, 2]);
    mock.stop_on_error("a:1").unwrap();
    assert_eq!(mock.peek("a", 0x178).unwrap(), 0x3_0002);
    assert!(failure(&mut mock, at(1, 1)).ends_with("a:1 has stopped on an error"));
    mock.mend("b:2").unwrap();
    mock.audit().unwrap();
}

#[test]
fn swapped_cables_lead_to_the_other_device() {
    let mut mock = working_ring();
    mock.swap_cables("dsp:0", "fpga:0").unwrap();
    assert_eq!(mock.send("cpu", 1).unwrap().receivers(), [("fpga", 1)]);
    mock.swap_cables("b:0", "c:0").unwrap();
    mock.swap_cables("a:1", "b:2").unwrap();
    mock.audit().unwrap();
}

#[test]
fn a_device_comes_back_from_its_slot_as_from_reset() {
    let mut mock = working_ring();
    let mut reset = mock.clone();
    reset.reset("b").unwrap();
    assert_ne!(reset.routing_digest(), mock.routing_digest());
    mock.remove("b").unwrap();
    assert_eq!(mock.peek("a", 0x178).unwrap(), 1);
    assert!(mock.peek("b", 0).is_err() && mock.remove("cpu").is_err() && mock.insert("a").is_err());
    mock.insert("b").unwrap();
    assert_eq!(mock.routing_digest(), reset.routing_digest());
}

#[test]
fn the_digest_sees_routes_and_not_selectors() {
    let (mut mock, digest) = (working_ring(), working_ring().routing_digest());
    mock.poke("c", 0x70, 0x33).unwrap();
    associate(&mut mock, "c", 0x33, &[]);
    assert_eq!(mock.routing_digest(), digest);
    associate(&mut mock, "c", 0x33, &[3]);
    assert_ne!(mock.routing_digest(), digest);
}

#[test]
fn an_endpoint_with_two_ports_sends_by_either() {
    let text = RING.replace(r#"["dsp:0", "b:0"]"#, r#"["dsp:0", "b:0"], ["dsp:1", "c:3"]"#);
    let mut mock = Mock::new(&Fabric::parse("ring", &text).unwrap());
    mock.set_up_ports();
    route(&mut mock, &[("c", 2, 0)]);
    assert!(mock.send_from("dsp", 0, 2).unwrap().is_dropped());
    assert_eq!(mock.send("dsp", 2).unwrap().channels(), ["dsp:1", "c:0"]);
    assert_eq!(
        mock.send_from("dsp", 9, 2).unwrap().losses(),
        ["it is sent to dsp:9, which has no link"]
    );
}

#[test]
fn garbage_follows_from_its_seed_and_leaves_a_way_in() {
    let fabric = Fabric::parse("chassis", &bundled("examples/chassis.toml")).unwrap();
    let digest = |seed| Mock::with_garbage(&fabric, seed).routing_digest();
    assert!(digest(1) == digest(1) && digest(1) != digest(2));

    let fabric = Fabric::parse("ring", RING).unwrap();
    let mocks: Vec<Mock> =
        seeds_on_any_processor(40).map(|seed| Mock::with_garbage(&fabric, seed)).collect();
    let is_ever_locked_out = |(device, port): (&str, u32)| {
        mocks.iter().any(|mock| mock.peek(device, 0x15c + 0x20 * port).unwrap() & 2 != 0)
    };
    assert!(![("a", 0), ("b", 2), ("c", 1), ("dsp", 0)].into_iter().any(is_ever_locked_out));
    assert!([("cpu", 0), ("a", 1), ("b", 1), ("b", 0)].into_iter().all(is_ever_locked_out));
    assert!(mocks.iter().all(|mock| mock.locked_devices().is_empty()));
}
