//! The audit passes a working fabric, and finds each way of spoiling it.

use rioroute::{Fabric, Mock, Result, Routes};

use super::{RING, SHORTEST, associate, route, working_ring};

fn codes(audit: Result<()>) -> Vec<String> {
    let faults = audit.err().into_iter().flat_map(|error| error.diagnostics().to_vec());
    let mut codes: Vec<String> = faults.map(|fault| fault.code().to_owned()).collect();
    codes.dedup();
    codes
}

fn codes_after(entries: &[(&str, u32, u32)]) -> Vec<String> {
    let mut mock = working_ring();
    route(&mut mock, entries);
    codes(mock.audit())
}

#[test]
fn each_wrong_entry_is_found() {
    assert!(codes_after(&[]).is_empty());
    assert_eq!(codes_after(&[("c", 1, 0xff)]), ["undelivered"]);
    assert_eq!(codes_after(&[("c", 1, 0)]), ["undelivered"]);
    assert_eq!(codes_after(&[("b", 1, 1), ("c", 1, 1)]), ["loop"]);
    assert_eq!(codes_after(&[("a", 0xff, 1), ("b", 0xff, 0)]), ["stray"]);
    assert_eq!(codes_after(&[("b", 0x40, 3)]), ["stray"], "an unlinked port is no drop");
    assert!(codes_after(&[("a", 0x40, 1)]).is_empty(), "the next switch drops it");
}

#[test]
fn many_strays_do_not_hide_a_loop() {
    let mut entries: Vec<(&str, u32, u32)> = (0x10..0x80).map(|id| ("a", id, 3)).collect();
    entries.extend(["a", "b", "c"].map(|switch| (switch, 0xfe, 1)));
    assert_eq!(codes_after(&entries), ["loop", "stray"]);
}

#[test]
fn an_endpoint_must_have_its_id_unless_its_slot_is_empty() {
    let mut mock = working_ring();
    mock.poke("dsp", 0x60, 0x09_0001).unwrap();
    assert_eq!(
        mock.audit().unwrap_err().diagnostics()[0].message(),
        "`dsp` has the ID 0x09, but should have 0x01"
    );
    mock.remove("dsp").unwrap();
    mock.audit().unwrap();
}

#[test]
fn given_routes_must_be_followed_and_other_pairs_need_not_arrive() {
    let mut mock = working_ring();
    let text = "cpu -> dsp: cpu:0 a:2 c:2 b:0\n";
    let routes = Routes::read(mock.fabric(), "routes", text.as_bytes()).unwrap();
    assert_eq!(codes(mock.audit_routes(&routes)), ["wrong-path"]);
    route(&mut mock, &[("a", 1, 2), ("a", 2, 0xff)]);
    mock.audit_routes(&routes).unwrap();
    route(&mut mock, &[("a", 2, 1), ("b", 2, 0)]);
    assert_eq!(codes(mock.audit_routes(&routes)), ["misdelivered"]);
}

#[test]
fn a_response_must_get_back_from_the_port_that_its_request_came_in_by() {
    let text = RING.replace(r#"["dsp:0", "b:0"]"#, r#"["dsp:0", "b:0"], ["dsp:1", "c:3"]"#);
    let mut mock = Mock::new(&Fabric::parse("ring", &text).unwrap());
    mock.set_up_ports();
    route(&mut mock, &SHORTEST);
    mock.audit().unwrap();
    route(&mut mock, &[("b", 0, 0xff)]);
    assert_eq!(codes(mock.audit()), ["no-response"]);
    let there = "cpu -> dsp: cpu:0 a:1 b:0\n";
    let audit = |text: &str| {
        codes(mock.audit_routes(&Routes::read(mock.fabric(), "r", text.as_bytes()).unwrap()))
    };
    assert!(audit(there).is_empty());
    assert_eq!(audit(&format!("{there}dsp -> cpu: dsp:1 c:1 a:0")), ["no-response"]);
}

#[test]
fn each_member_must_get_exactly_one_copy() {
    let text =
        format!("{RING}[[multicast]]\nid = 0x80\nfrom = ['cpu']\nto = ['cpu', 'dsp', 'fpga']");
    let mut mock = Mock::new(&Fabric::parse("ring", &text).unwrap());
    mock.set_up_ports();
    route(&mut mock, &SHORTEST);
    associate(&mut mock, "a", 0x80, &[1, 2]);
    associate(&mut mock, "b", 0x80, &[0]);
    assert_eq!(codes(mock.audit()), ["multicast"]);
    associate(&mut mock, "c", 0x80, &[0]);
    mock.audit().unwrap();

    let mut doubled = mock.clone();
    associate(&mut doubled, "b", 0x80, &[1]);
    assert_eq!(codes(doubled.audit()), ["multicast"]);
    mock.remove("fpga").unwrap();
    mock.audit().unwrap();
}
