//! AckIDs, Port Error, and each way to bring a link back, by raw register accesses.

use rioroute::{Fabric, Maintenance, Mock, Target};

use super::{at, peek, poke};

const CPS: &str = "cps1848'";
const RXS: &str = "rxs1632'";
const TSI: &str = "tsi578'";
const GENERIC: &str = "generic-a', ports = 8";

const STOPPED: u32 = 0x1_0100;
const PORT_ERROR: u32 = 0x4;
const DISCARD: u32 = 0x8000_0000;

// Port 4's registers, in map I and in map II.
const REQUEST: u32 = 0x1c0;
const RESPONSE: u32 = 0x1c4;
const ACK_IDS: u32 = 0x1c8;
const STATUS: u32 = 0x1d8;
const CONTROL: u32 = 0x1dc;
const MAP_TWO: u32 = 0x80;

/// A Tsi721 host on port 2 of `sw`, and `dsp` on port 4, which has been read three times.
fn board_at(model: &str, rate: &str) -> Mock {
    let text = format!(
        "host = 'cpu'\nlink_rate = '4x {rate} Gbaud'\nswitches.sw = {{ model = '{model} }}\n\
         links = [['cpu:0', 'sw:2'], ['dsp:0', 'sw:4'], ['fpga:0', 'sw:5']]\n\
         endpoints = {{ cpu = {{ id = 0, model = 'tsi721' }}, dsp.id = 1, fpga.id = 2 }}"
    );
    let mut mock = Mock::new(&Fabric::parse("board", &text).unwrap());
    mock.set_up_ports();
    poke(&mut mock, &[(0x70, 0), (0x74, 2), (0x70, 1), (0x74, 4), (0x70, 0xff), (0x74, 4)]);
    assert!((0..3).all(|_| answers(&mut mock, 1)));
    mock
}

fn board(model: &str) -> Mock {
    board_at(model, "3.125")
}

fn rebooted(model: &str) -> Mock {
    let mut mock = board(model);
    mock.reboot("dsp").unwrap();
    mock
}

fn answers(mock: &mut Mock, id: u16) -> bool {
    mock.read(at(id, 1), 0).is_ok()
}

fn keeps_answering(mock: &mut Mock, id: u16) -> bool {
    (0..70).all(|_| answers(mock, id))
}

fn read(mock: &mut Mock, offset: u32) -> u32 {
    mock.read(at(0, 0), offset).unwrap()
}

fn ack_id_of_partner(mock: &mut Mock, map: u32) -> u32 {
    poke(mock, &[(REQUEST + map, 4)]);
    let response = read(mock, RESPONSE + map);
    assert_eq!((response >> 31, read(mock, RESPONSE + map) >> 31), (1, 0), "reading clears valid");
    response >> 5 & 0xfff
}

#[test]
fn ack_ids_count_packets_and_wrap_by_the_idle_sequence() {
    for (rate, idle, after_43) in [("5.0", 0, 11), ("6.25", 2, 43)] {
        let mut mock = board_at(CPS, rate);
        assert_eq!((peek(&mock, ACK_IDS), peek(&mock, STATUS) >> 28), (0x0300_0303, idle));
        assert!((0..40).all(|_| answers(&mut mock, 1)));
        assert_eq!(mock.peek("dsp", 0x148).unwrap(), after_43 * 0x0100_0101);
    }
    let mock = board(RXS);
    assert_eq!([0x260, 0x264].map(|it| peek(&mock, it)), [0x3003, 3]);
}

#[test]
fn a_reboot_stops_the_link_but_a_reset_or_a_pulled_cable_does_not() {
    let mut mock = rebooted(CPS);
    assert_eq!([STATUS, 0x1140].map(|it| peek(&mock, it)), [0x3_0006, 0x10_0020]);
    assert_eq!(mock.send("cpu", 1).unwrap().losses(), ["sw:4 has stopped with Port Error"]);
    poke(&mut mock, &[(STATUS, 0x3_0006)]);
    mock.mend("sw:4").unwrap();
    assert!(!answers(&mut mock, 0xff) && peek(&mock, STATUS) & PORT_ERROR != 0);
    mock.reset("dsp").unwrap();
    assert!(answers(&mut mock, 0xff));
    mock.cut("sw:4").unwrap();
    mock.mend("sw:4").unwrap();
    assert!(answers(&mut mock, 0xff));
    assert_eq!([STATUS, ACK_IDS].map(|it| peek(&mock, it)), [2, 0x0200_0202]);
}

#[test]
fn a_link_that_was_down_during_the_reboot_stops_at_its_first_packet() {
    let mut mock = board(TSI);
    mock.cut("sw:4").unwrap();
    mock.reboot("dsp").unwrap();
    mock.mend("sw:4").unwrap();
    assert_eq!(peek(&mock, STATUS), 2);
    assert!(!answers(&mut mock, 0xff));
    assert_eq!(peek(&mock, STATUS), 0x3_0006);
}

#[test]
fn zeroing_one_end_mends_a_link_only_if_the_partner_has_restarted() {
    let standard =
        [(CONTROL, 0x60_0002), (ACK_IDS, DISCARD), (STATUS, 0x2_0204), (CONTROL, 0x60_0000)];
    let sequences: [(&str, &[(u32, u32)]); 4] = [
        (GENERIC, &standard),
        (TSI, &standard),
        (CPS, &[(0xf2_0300, 0x8000_0010)]),
        (RXS, &[(0x1_0500, 0x200_0000), (0x1_0500, 0)]),
    ];
    for (model, sequence) in sequences {
        let (mut fresh, mut working) = (rebooted(model), board(model));
        poke(&mut fresh, sequence);
        poke(&mut working, sequence);
        assert!(keeps_answering(&mut fresh, 0xff) && !answers(&mut working, 1), "{model}");
    }
}

#[test]
fn resynchronising_takes_a_discard_a_wrap_and_the_very_next_packet() {
    let attempt = |discard: u32, wrap: u32, intrudes: bool| {
        let mut mock = board(GENERIC);
        mock.poke("dsp", 0x148, 0x1f00_0707).unwrap();
        assert!(!answers(&mut mock, 1));
        let (far, near) = (ack_id_of_partner(&mut mock, 0), read(&mut mock, ACK_IDS) >> 24);
        assert_eq!((far, near), (31, 3));
        poke(&mut mock, &[(ACK_IDS, discard | near << 24 | far << 8 | far)]);
        assert!(!intrudes || !answers(&mut mock, 1));
        let _ = mock.write(at(1, 1), 0x148, ((far + 1) & wrap) << 24 | near << 8 | near);
        keeps_answering(&mut mock, 1)
    };
    assert!(attempt(DISCARD, 0x1f, false));
    assert!(!attempt(0, 0x1f, false));
    assert!(!attempt(DISCARD, 0x3f, false));
    assert!(!attempt(DISCARD, 0x1f, true));
}

#[test]
fn an_rxs_captures_the_ack_id_that_its_partner_sends() {
    let mut mock = board(RXS);
    poke(&mut mock, &[(0x1_0500, 0x200_0000), (0x1_0500, 0)]);
    let far = ack_id_of_partner(&mut mock, MAP_TWO);
    poke(&mut mock, &[(0x260, DISCARD | far << 12 | far)]);
    assert!(!answers(&mut mock, 1));
    assert_eq!([(); 2].map(|()| read(&mut mock, 0x1_056c)), [0x8000_0003, 3]);
    poke(&mut mock, &[(0x264, 3)]);
    assert!(keeps_answering(&mut mock, 1));
    mock.send("cpu", 1).unwrap().require_delivered().unwrap();
    poke(&mut mock, &[(0x1_0500, 0x240_0000), (0x1_0500, 0)]);
    assert_eq!(peek(&mock, CONTROL + MAP_TWO) & 0x60_0000, 0, "that reset takes the settings too");
}

#[test]
fn each_family_frees_a_stopped_port_in_its_own_way() {
    let stopped = |model: &str| {
        let mut mock = board(model);
        mock.stop_on_error("sw:4").unwrap();
        mock.stop_input("sw:4").unwrap();
        mock
    };
    for (model, map, left) in
        [(GENERIC, 0, 0), (TSI, 0, 0), (CPS, 0, 0x100), (RXS, MAP_TWO, STOPPED)]
    {
        let mut mock = stopped(model);
        poke(&mut mock, &[(STATUS + map, STOPPED | 0x2_0200)]);
        assert_eq!(peek(&mock, STATUS + map), STOPPED | 2, "{model}");
        poke(&mut mock, &[(REQUEST + map, 4)]);
        mock.poke("dsp", 0x140, 4).unwrap();
        assert_eq!(peek(&mock, STATUS + map) & STOPPED, left, "{model}");
    }
    for (symbol, frees) in [(0x40fc_8000, true), (1, false)] {
        let mut mock = stopped(TSI);
        mock.stop_on_error("dsp:0").unwrap();
        poke(&mut mock, &[(0x1_3414, symbol)]);
        assert_eq!(answers(&mut mock, 1), frees);
    }
    let mut mock = board(TSI);
    mock.stop_on_error("sw:2").unwrap();
    mock.write(Target::Local, 0x1_00e0, 0x2001_f044).unwrap();
    mock.stop_with_port_error("sw:4").unwrap();
    assert_eq!((read(&mut mock, STATUS), answers(&mut mock, 1)), (6, false));
    poke(&mut mock, &[(STATUS, PORT_ERROR)]);
    assert!(answers(&mut mock, 1));
}

#[test]
fn a_reset_request_resets_the_partner_unless_it_is_set_otherwise() {
    for (model, guard) in
        [(CPS, (0xf2_000c, 1)), (RXS, (0x1_0500, 0x20_0000)), (TSI, (0x1_1404, 0x100_0000))]
    {
        for (writes, tag) in [(&[(0x6c, 7)][..], 0), (&[(0x6c, 7), guard], 7)] {
            let mut mock = board(model);
            poke(&mut mock, writes);
            mock.poke("dsp", 0x140, 3).unwrap();
            assert_eq!(peek(&mock, 0x6c), tag, "{model}");
        }
    }
}

#[test]
fn a_tsi_port_loses_its_tables_and_its_twin_to_a_power_down() {
    let mut mock = board(TSI);
    mock.send("fpga", 0).unwrap().require_delivered().unwrap();
    poke(&mut mock, &[(0x1_34c8, 0x406)]);
    assert_eq!([STATUS, STATUS + 0x20, 0x1_1404].map(|it| peek(&mock, it)), [1, 1, 0]);
    poke(&mut mock, &[(0x1_34c8, 0x402)]);
    assert!(mock.send("fpga", 0).unwrap().losses()[0].ends_with("out of step"));
    mock.poke("fpga", 0x148, DISCARD).unwrap();
    assert_eq!(mock.send("fpga", 0).unwrap().losses(), ["its entry at input sw:5 has bad parity"]);
    poke(&mut mock, &[(0x1_1570, 0), (0x1_1574, 2)]);
    mock.send("fpga", 0).unwrap().require_delivered().unwrap();
}

#[test]
fn a_tsi_without_port_0_reads_0_from_its_chip_wide_registers_although_writes_act() {
    let mut mock = board(TSI);
    mock.power_down("sw:0").unwrap();
    let writes =
        [(0x6c, 7), (0x78, 5), (0x1_0300, 0x8000_0080), (0x1_0320, 0x10_0000), (0x74, 0xff)];
    poke(&mut mock, &writes);
    assert_eq!(writes.map(|(offset, _)| peek(&mock, offset)), [0; 5]);
    assert_eq!(mock.send("cpu", 0xff).unwrap().receivers(), [("fpga", 1)]);
    assert_eq!(mock.send("cpu", 0x80).unwrap().receivers(), [("dsp", 1)]);
    assert_eq!(peek(&mock, 0x1_1274), 0xff);
}

#[test]
fn an_rxs_port_without_its_maintenance_enable_carries_only_data() {
    let mut mock = board(RXS);
    poke(&mut mock, &[(0x1_4570, 0)]);
    assert!(!answers(&mut mock, 1));
    mock.send("cpu", 1).unwrap().require_delivered().unwrap();
}
