//! Which packets an endpoint takes, and what sets the models apart.

use rioroute::{Fabric, IdWidth, Maintenance, Mock, Target};

use super::{RING, SHORTEST, associate, at, failure, route, working_ring};

/// The working ring, with more keys for the host and for `dsp`.
fn ring_with(cpu: &str, dsp: &str) -> Mock {
    let text = RING.replace("id = 0 }", &format!("id = 0, {cpu} }}"));
    let text = text.replace("id = 1 }", &format!("id = 1, {dsp} }}"));
    let mut mock = Mock::new(&Fabric::parse("ring", &text).unwrap());
    mock.set_up_ports();
    route(&mut mock, &SHORTEST);
    route(&mut mock, &[("a", 9, 1), ("b", 9, 0), ("a", 0xff, 1), ("b", 0xff, 0)]);
    mock
}

#[test]
fn every_model_answers_only_to_the_id_that_it_holds_at_that_width() {
    for model in [
        "optional = false",
        "model = 'tsi721'",
        "model = 'keystone'",
        "model = 'qoriq'",
        "model = 'generic'",
    ] {
        let mut mock = ring_with("model = 'generic'", model);
        let answered = |mock: &mut Mock| [1, 9, 0xff].map(|id| mock.read(at(id, 2), 0).is_ok());
        assert_eq!(answered(&mut mock), [true, false, false], "{model}");
        mock.write(at(1, 2), 0x60, 0x09_00ff).unwrap();
        assert_eq!(answered(&mut mock), [false, true, false], "{model}");
        mock.set_id_width(IdWidth::Dev16).unwrap();
        assert_eq!(answered(&mut mock), [false, false, true], "{model}");
    }
}

#[test]
fn a_keystone_can_be_told_to_answer_any_id() {
    let mut mock = ring_with("ports = 1", "model = 'KeyStone'");
    mock.poke("dsp", 0x1_0380, 0x10_0000).unwrap();
    assert_eq!(mock.read(at(9, 2), 0x14), Ok(0x0400), "four ports, entered by port 0");
    assert_eq!(mock.peek("dsp", 0x10).unwrap() & 0x0800_0000, 0, "and no Multiport bit");
}

#[test]
fn the_host_answers_to_all_ones_too() {
    let mut mock = working_ring();
    route(&mut mock, &[("a", 0xff, 0), ("a", 9, 0)]);
    mock.poke("cpu", 0x6c, 7).unwrap();
    assert_eq!(mock.read(at(0xff, 1), 0x6c), Ok(7));
    assert!(failure(&mut mock, at(9, 1)).ends_with("cpu:0 discards it, because it holds ID 0x00"));
}

#[test]
fn a_qoriq_host_drops_the_answer_to_a_write_that_changes_an_id() {
    let mut mock = ring_with("model = 'qoriq'", "ports = 1");
    mock.write(at(1, 2), 0x60, 0x01_0001).unwrap();
    mock.write(at(1, 2), 0x60, 0x09_0009).unwrap_err();
    assert_eq!(mock.read(at(9, 2), 0x60), Ok(0x09_0009));
}

#[test]
fn the_host_sends_nothing_until_its_output_is_enabled() {
    let mut mock = Mock::new(&Fabric::parse("ring", RING).unwrap());
    assert!(failure(&mut mock, at(0xff, 0)).ends_with("the output of cpu:0 is not enabled"));
    mock.write(Target::Local, 0x15c, 0x40_0000).unwrap();
    mock.read(at(0xff, 0), 0).unwrap();
}

#[test]
fn data_for_another_id_is_discarded_unless_it_is_multicast() {
    let mut mock = ring_with("ports = 1", "ports = 1");
    let delivery = mock.send("cpu", 9).unwrap();
    assert_eq!(delivery.losses(), ["dsp:0 discards it, because it holds ID 0x01"]);
    assert!(delivery.require_delivered().is_err() && !delivery.is_dropped());
    associate(&mut mock, "a", 9, &[1]);
    mock.send("cpu", 9).unwrap().require_delivered().unwrap();
}

#[test]
fn a_tsi721_has_its_own_timeout_port_count_and_id_for_messages() {
    for keys in ["model = 'tsi721'", "identity = 0x80ab0038"] {
        let mut mock = ring_with("ports = 1", keys);
        route(&mut mock, &[("a", 9, 0xff), ("b", 9, 0xff), ("a", 0xff, 0xff), ("b", 0xff, 0xff)]);
        mock.poke("dsp", 0x124, 0x03ff_ff00).unwrap();
        let found = [0, 0x124, 0x14, 0x6_0020].map(|offset| mock.peek("dsp", offset).unwrap());
        assert_eq!(found, [0x80ab_0038, 0x00ff_ff00, 0x0402, 1]);
        mock.audit().unwrap();
        mock.poke("dsp", 0x6_0020, 0x01_0000).unwrap();
        let error = mock.audit().unwrap_err();
        assert_eq!(
            error.diagnostics()[0].message(),
            "`dsp` has the message ID 0x00, but should have 0x01"
        );
    }
}

#[test]
fn a_model_is_kept_in_print_and_a_wrong_one_is_refused() {
    let parse =
        |keys: &str| Fabric::parse("f", &RING.replace("id = 1 }", &format!("id = 1, {keys} }}")));
    let mut printed = Vec::new();
    parse("model = ' QorIQ'").unwrap().write(&mut printed).unwrap();
    let fabric = Fabric::parse("f", &String::from_utf8(printed).unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(fabric.list_endpoints().map(|it| it.model)),
        [None, Some("qoriq"), None]
    );
    for (keys, message) in [
        ("model = 'keystne'", "did you mean `keystone`"),
        ("model = 'tsi721', identity = 5", "a Tsi721 has identity 0x80ab0038, not 0x5"),
    ] {
        assert!(parse(keys).unwrap_err().to_string().contains(message), "{keys}");
    }
}

#[test]
fn garbage_can_leave_the_ids_as_from_reset() {
    let mut mock = Mock::with_garbage(&Fabric::parse("ring", RING).unwrap(), 1);
    let host = mock.peek("cpu", 0x60).unwrap();
    mock.reset_ids();
    let ids = ["cpu", "dsp", "fpga"].map(|it| mock.peek(it, 0x60).unwrap());
    assert_eq!(ids, [host, 0xff_ffff, 0xff_ffff]);
}
