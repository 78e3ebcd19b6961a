//! The standard registers, against the worked examples of RapidIO 4.1.

use rioroute::Mock;

use super::{drops, outputs, peek, poke, star, star_fabric};

const TYPE_A: &str = "model = 'generic-a', ports = 8";

/// Part 3, Annex A has port 7's tables at 0x70000, and 3 and 4 groups at levels 1 and 2.
const ANNEX_A: &str = "model = 'generic-b', ports = 16, layout = { block = 0x8000, \
    level1_groups = 3, level2_groups = 4, mask_count = 256, mask_words = 1, \
    broadcast = { level0 = 0x10000, level1 = 0x10400, level2 = 0x11000, masks = 0x12000 }, \
    port0 = { level0 = 0x62000, level1 = 0x62400, level2 = 0x63000, masks = 0x90000 }, \
    table_stride = 0x2000, mask_stride = 0x1000 }";

fn annex_a() -> Mock {
    let mut mock = Mock::new(&star_fabric(ANNEX_A, 16, 16));
    mock.set_up_ports();
    mock
}

fn mask(mock: &mut Mock, number: u32) -> Vec<u32> {
    let is_present = |&port: &u32| {
        poke(mock, &[(0x80, number << 16 | port << 8)]);
        assert_eq!(peek(mock, 0x80) & !1, number << 16 | port << 8);
        peek(mock, 0x80) & 1 == 1
    };
    (0..8).filter(is_present).collect()
}

#[test]
fn the_standard_pair_routes_any_id_and_has_no_extended_mode() {
    let mut mock = star(TYPE_A, 16);
    assert_eq!((peek(&mock, 0x10) & 0x1000_1700, peek(&mock, 0x34)), (0x1000_0500, 0xffff));
    poke(&mut mock, &[(0x70, 0x12), (0x74, 3), (0x70, 0xab12), (0x74, 4), (0x78, 5)]);
    poke(&mut mock, &[(0x70, 0x8000_0020), (0x74, 0x0403_0201)]);
    assert_eq!([0x12, 0xab12, 0x20].map(|id| outputs(&mock, 0, id)), [[3], [4], [1]]);
    assert!(drops(&mock, 0, 0x21) && drops(&mock, 0, 0xffff));
}

#[test]
fn masks_are_built_and_queried_as_in_part_11_section_5_2() {
    let mut mock = Mock::with_garbage(&star_fabric(TYPE_A, 8, 8), 1);
    let commands = [0x40, 0x1_0040, 0x2_0040, 0x610, 0x710, 0x1_0310, 0x1_0410, 0x1_0510, 0x2_0050];
    poke(&mut mock, &commands.map(|command| (0x80, command)));
    poke(&mut mock, &[(0x80, 0x1_0420), (0x80, 0x2_0420)]);
    assert_eq!(mask(&mut mock, 0), [6, 7]);
    assert_eq!(mask(&mut mock, 1), [3, 5]);
    assert_eq!(mask(&mut mock, 2), [0, 1, 2, 3, 5, 6, 7]);
}

#[test]
fn ids_are_associated_as_in_part_11_section_5_4_1() {
    let [narrow, mut wide] = [8, 16].map(|bits| {
        let mut mock = star(TYPE_A, bits);
        poke(&mut mock, &[0x610, 0x710, 0x1_0310, 0x1_0510, 0x2_0050].map(|it| (0x80, it)));
        poke(&mut mock, &[(0x84, 0x1234_0000), (0x88, 0xe0), (0x84, 0x44_0001), (0x88, 0x60)]);
        poke(&mut mock, &[(0x84, 0xfeed_0002), (0x88, 0xe0)]);
        mock
    });
    assert_eq!(outputs(&narrow, 0, 0x44), [3, 5]);
    assert!(drops(&wide, 0, 0x44));
    assert_eq!(outputs(&wide, 0, 0x1234), [6, 7]);
    assert_eq!(outputs(&wide, 4, 0xfeed), [0, 1, 2, 3, 5, 6, 7]);
    for (select, answer) in [(0xfeed_0002, 0x81), (0xfeed_0001, 0x80)] {
        poke(&mut wide, &[(0x84, select), (0x88, 0x80)]);
        assert_eq!(peek(&wide, 0x88), answer);
    }
}

#[test]
fn an_association_beats_the_entry_until_it_is_deleted_from_its_own_mask() {
    let mut mock = star(TYPE_A, 8);
    poke(&mut mock, &[(0x70, 0x44), (0x74, 2), (0x84, 0x44_0001), (0x88, 0x60)]);
    assert!(drops(&mock, 0, 0x44));
    poke(&mut mock, &[(0x84, 0x44_0000), (0x88, 0x40)]);
    assert!(drops(&mock, 0, 0x44));
    poke(&mut mock, &[(0x84, 0x44_0001), (0x88, 0x40)]);
    assert_eq!(outputs(&mock, 0, 0x44), [2]);
}

#[test]
fn the_table_block_reports_and_routes_as_in_part_3_annex_a() {
    let mut mock = annex_a();
    let info = |mock: &Mock| [0x8130, 0x8134, 0x8138].map(|offset| peek(mock, offset));
    assert_eq!(info(&mock), [0x0107_0000, 0x0307_0400, 0x0407_1000]);
    poke(&mut mock, &[(0x7_0444, 0x201), (0x7_1480, 0x00e), (0x7_0448, 0x00f)]);
    assert_eq!([0x1120, 0x1234].map(|id| outputs(&mock, 7, id)), [[14], [15]]);
    assert!(drops(&mock, 7, 0x1121) && drops(&mock, 6, 0x1120));

    poke(&mut mock, &[(0x8120, 0)]);
    assert_eq!(info(&mock), [0x0407_0000, 0, 0]);
    poke(&mut mock, &[(0x7_0480, 0x00e), (0x7_000c, 3), (0x7_0800, 0x00f), (0x7_0c00, 0x00f)]);
    let ids = [0x0120, 0x0003, 0x0200, 0x0300];
    assert_eq!(ids.map(|id| outputs(&mock, 7, id)), [[14], [3], [15], [15]]);
}

#[test]
fn a_broadcast_entry_reaches_every_port_and_cannot_be_read() {
    let mut mock = annex_a();
    poke(&mut mock, &[(0x7_0404, 2), (0x1_0404, 3), (0x6_2404, 4)]);
    assert_eq!([0x1_0404, 0x6_2404, 0x7_0404].map(|offset| peek(&mock, offset)), [0, 4, 3]);
    poke(&mut mock, &[(0x8120, 0), (0x1_0404, 5)]);
    assert_eq!(outputs(&mock, 1, 0x0100), [3], "the ports' modes differ");
}

#[test]
fn a_wide_mask_is_set_and_cleared_a_word_at_a_time() {
    let mut mock = Mock::new(&star_fabric("model = 'generic-b', ports = 40", 8, 40));
    mock.set_up_ports();
    assert_eq!(peek(&mock, 0x8040), 0x8100_0000);
    let [masks, level2] = [0x8028, 0x8038].map(|info| peek(&mock, info) & 0xff_fc00);
    let third = masks + 2 * 16;
    poke(&mut mock, &[(third, 0b111), (third + 4, 0b11), (third + 12, 0b01), (level2 + 4, 0x102)]);
    assert_eq!(outputs(&mock, 1, 1), [0, 2, 33]);
}

#[test]
fn the_feature_list_leads_to_each_block() {
    let blocks = |switch: &str| {
        let mock = star(switch, 8);
        let first = Some(peek(&mock, 0x0c) & 0xffff);
        let list =
            std::iter::successors(first, |&at| Some(peek(&mock, at) >> 16).filter(|&it| it != 0));
        list.map(|at| (at, peek(&mock, at) & 0xffff)).collect::<Vec<_>>()
    };
    assert_eq!(blocks("model = 'cps1848'"), [(0x100, 0x09), (0x1000, 0x07)]);
    assert_eq!(blocks("model = 'rxs2448'"), [(0x100, 0x19), (0x1000, 0x07), (0x5000, 0x0e)]);
    assert_eq!(blocks(&format!("{TYPE_A}, lp_serial = 0x1000")), [(0x1000, 0x09), (0x2000, 0x07)]);
}

#[test]
fn the_host_lock_toggles() {
    let mut mock = star(TYPE_A, 8);
    for (written, held) in [(0xffff, 0xffff), (5, 5), (6, 5), (0xffff, 5), (5, 0xffff)] {
        poke(&mut mock, &[(0x68, written)]);
        assert_eq!(peek(&mock, 0x68), held);
        assert_eq!(mock.locked_devices().is_empty(), held == 0xffff);
    }
}

#[test]
fn a_write_to_a_capability_or_a_reserved_register_does_nothing() {
    let mut mock = star("model = 'cps1848'", 8);
    poke(&mut mock, &[(0x00, 1), (0x60, 1), (0xf000, 1)]);
    assert_eq!([0x00, 0x60, 0xf000].map(|offset| peek(&mock, offset)), [0x0374_0038, 0, 0]);
}
