//! What the vendors' chips do that the standard does not say.

use rioroute::{Maintenance, Mock, Target, TransportErrorKind};

use super::{drops, outputs, peek, poke, star, star_fabric};
use crate::random::{Tally, seeds_on_any_processor};

const CPS: &str = "model = 'cps1848'";
const RXS: &str = "model = 'rxs2448'";
const TSI: &str = "model = 'tsi578'";

#[test]
fn a_cps_block_write_lands_in_the_selected_table_from_its_low_byte() {
    let mut mock = star(CPS, 8);
    poke(
        &mut mock,
        &[(0x70, 0x8000_0010), (0x74, 0xdf03_0201), (0x1_0070, 6), (0x74, 0x0404_0404)],
    );
    assert_eq!([0x10, 0x11, 0x12].map(|id| outputs(&mock, 0, id)), [[1], [2], [3]]);
    assert!(drops(&mock, 0, 0x13));
    assert_eq!(outputs(&mock, 5, 0x13), [4]);
    assert_eq!((peek(&mock, 0x74), peek(&mock, 0xe1_6044)), (0x0404_0404, 2));
}

#[test]
fn a_fresh_cps_sends_everything_to_its_default_port() {
    let mut mock = star(CPS, 8);
    assert_eq!(outputs(&mock, 3, 0x77), [0]);
    poke(&mut mock, &[(0x78, 0xdf)]);
    assert!(drops(&mock, 3, 0x77));
}

#[test]
fn cps_domains_share_one_device_table_and_domain_0_always_uses_it() {
    for model in [CPS, "model = 'cps16'"] {
        let mut mock = star(model, 16);
        poke(&mut mock, &[(0xf2_0020, 5), (0xe0_0040, 1), (0xe0_0400, 4), (0xe0_0414, 4)]);
        poke(&mut mock, &[(0xe0_0418, 0xdd), (0xe0_041c, 2)]);
        let ids = [0x0510, 0x0610, 0x0710, 0x0010];
        assert_eq!(ids.map(|id| outputs(&mock, 0, id)), [[1], [1], [2], [1]]);
    }
}

#[test]
fn a_cps_copies_to_the_input_only_when_told_to() {
    let mut mock = star(CPS, 8);
    poke(&mut mock, &[(0xf3_0008, 0b1110), (0xf3_8208, 0b1_0000), (0xe0_0200, 0x42)]);
    assert_eq!((outputs(&mock, 1, 0x80), outputs(&mock, 2, 0x80)), (vec![2, 3], vec![4]));
    poke(&mut mock, &[(0xf4_0104, 0x2_0000)]);
    assert_eq!(outputs(&mock, 1, 0x80), [1, 2, 3]);
}

#[test]
fn cps_gen1_has_a_global_table_and_ten_masks() {
    let mut mock = star("model = 'cps16'", 8);
    poke(&mut mock, &[(0xe0_0040, 1), (0xe1_0040, 2)]);
    assert_eq!((peek(&mock, 0xe0_0040), outputs(&mock, 0, 0x10)), (1, vec![2]));
    for mask in [9, 10] {
        poke(&mut mock, &[(0x80, mask << 16 | 0x50), (0x84, mask << 16 | mask), (0x88, 0x60)]);
    }
    assert_eq!(outputs(&mock, 1, 9), [0, 2, 3, 4, 5, 6, 7]);
    assert_eq!(outputs(&mock, 1, 10), [0]);
}

#[test]
fn a_flat_rxs_serves_8_bit_ids_from_level_2_and_promises_nothing_for_others() {
    let [narrow, wide] = [8, 16].map(|bits| {
        let mut mock = star(RXS, bits);
        poke(&mut mock, &[(0x5020, 0), (0x3_1040, 2), (0x3_0040, 3), (0x3_0400, 0x200)]);
        mock
    });
    assert_eq!(outputs(&narrow, 0, 0x10), [2]);
    assert!(wide.send("e0", 0x10).unwrap().losses()[0].contains("no defined meaning"));
}

#[test]
fn an_rxs_has_four_level_2_groups_and_a_filter_behind_them() {
    let mut mock = star(RXS, 16);
    poke(&mut mock, &[(0x3_0404, 0x203), (0x3_0408, 0x204), (0x3_1c40, 2), (0x1_4274, 0xff_fffb)]);
    assert_eq!(outputs(&mock, 0, 0x0110), [2]);
    assert_eq!(
        mock.send("e1", 0x0110).unwrap().losses(),
        ["the route filter of input sw:1 forbids port 2"]
    );
    assert!(outputs(&mock, 0, 0x0210).is_empty() && !drops(&mock, 0, 0x0210));
}

#[test]
fn a_flat_tsi_keeps_nine_bits_of_the_selected_id() {
    for model in [TSI, "model = 'tsi568'"] {
        let mut mock = star(model, 16);
        poke(
            &mut mock,
            &[(0x78, 7), (0x1_0070, 0x10), (0x1_0074, 1), (0x1_0070, 0x110), (0x1_0074, 2)],
        );
        poke(&mut mock, &[(0x1_0070, 0x210), (0x1_0074, 3)]);
        assert_eq!([0x10, 0x110, 0x210].map(|id| outputs(&mock, 0, id)), [[3], [2], [7]]);
    }
}

#[test]
fn a_tsi_increments_only_through_its_own_select_register() {
    for (select, first, second) in [(0x1_0070, 1, 2), (0x70, 2, 7)] {
        let mut mock = star(TSI, 8);
        poke(&mut mock, &[(0x70, 0x11), (0x74, 7), (select, 0x8000_0010), (0x74, 1), (0x74, 2)]);
        assert_eq!([0x10, 0x11].map(|id| outputs(&mock, 5, id)), [[first], [second]]);
    }
}

#[test]
fn each_tsi_port_has_its_own_base() {
    let mut mock = star(TSI, 16);
    poke(&mut mock, &[(0x1_0004, 0), (0x1_0078, 0x0100_0000), (0x1_1378, 0x0200_0000)]);
    poke(&mut mock, &[(0x70, 0x0110), (0x74, 1), (0x70, 0x0220), (0x74, 2)]);
    poke(&mut mock, &[(0x1_1070, 0x0111), (0x1_1074, 4)]);
    assert_eq!([0x0110, 0x0111, 0x02ff].map(|id| outputs(&mock, 0, id)), [[1], [4], [2]]);
    assert_eq!([0x0110, 0x0111, 0x0220].map(|id| outputs(&mock, 3, id)), [[1], [1], [2]]);
}

#[test]
fn a_tsi_loses_its_entries_when_its_mode_changes() {
    let mut mock = star(TSI, 8);
    poke(&mut mock, &[(0x1_0070, 0x8000_0000)]);
    poke(&mut mock, &[(0x1_0074, 1); 256]);
    let survivors = |mock: &Mock| (0..256).filter(|&id| outputs(mock, 0, id) == [1]).count();
    poke(&mut mock, &[(0x1_0004, 0x0900_0000)]);
    assert_eq!(survivors(&mock), 256);
    poke(&mut mock, &[(0x1_0004, 0), (0x1_0004, 0x0100_0000)]);
    assert!(survivors(&mock) < 64);
}

#[test]
fn a_tsi_parity_drop_reads_back_like_the_default() {
    let mut mock = star(TSI, 8);
    poke(
        &mut mock,
        &[(0x78, 6), (0x1_0070, 0x10), (0x74, 0xff), (0x1_0070, 0x4000_0011), (0x74, 0xff)],
    );
    assert_eq!((outputs(&mock, 0, 0x10), peek(&mock, 0x1_1074)), (vec![6], 0xff));
    assert!(drops(&mock, 0, 0x11));
}

#[test]
fn a_tsi_entry_that_was_never_written_reads_well_and_drops() {
    let mut mock = star(TSI, 8);
    let id = (0..0x100).find(|&id| {
        poke(&mut mock, &[(0x1_1070, id)]);
        peek(&mock, 0x1_1074) == 3
    });
    let id = id.unwrap() as u16;
    assert!(drops(&mock, 0, id));
    poke(&mut mock, &[(0x1_1074, 3)]);
    assert_eq!(outputs(&mock, 0, id), [3]);
}

#[test]
fn a_tsi_group_id_matches_one_width() {
    let [narrow, wide] = [8, 16].map(|bits| {
        let mut mock = star(TSI, bits);
        poke(
            &mut mock,
            &[(0x1_031c, 0x8000_0080), (0x1_033c, 0x0007_0000), (0x70, 0x80), (0x74, 5)],
        );
        mock
    });
    assert_eq!((outputs(&narrow, 0, 0x80), outputs(&wide, 0, 0x80)), (vec![1, 2], vec![5]));
}

#[test]
fn writing_all_ones_locks_a_tsi() {
    let mut mock = star(TSI, 8);
    poke(&mut mock, &[(0x68, 0xffff), (0x68, 1)]);
    assert_eq!((peek(&mock, 0x68), mock.locked_devices()), (0xffff, vec!["sw"]));
}

#[test]
fn no_value_in_any_register_upsets_any_chip() {
    const PLACES: [u32; 19] = [
        0x70, 0x80, 0x140, 0x1_0100, 0x1_3014, 0xf2_0300, 0x5020, 0x8020, 0x1_0000, 0x1_0070,
        0x1_0300, 0x1_1070, 0x1_4174, 0x3_0400, 0x3_2000, 0xe0_0000, 0xe1_0400, 0xf3_0090,
        0xf4_0004,
    ];
    let generic = ["generic-a', ports = 255", "generic-b', ports = 255", "generic-b', ports = 8"];
    let real = ["cps1432'", "cps8'", "rxs1632'", "tsi574'", "tsi568'"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut answered = Tally::default();
    for (seed, model) in seeds_on_any_processor(8).zip(generic.into_iter().chain(real).cycle()) {
        let mut mock = Mock::with_garbage(&star_fabric(&format!("model = '{model}"), 16, 8), seed);
        let identity = peek(&mock, 0);
        for _ in 0..4000 {
            mock.set_up_ports();
            let offset =
                PLACES[random.usize(..19)] + 4 * (random.u32(..0x1000) >> random.u32(..13));
            poke(&mut mock, &[(offset, random.u32(..) >> random.u32(..32))]);
            peek(&mock, offset);
            let packet = mock.send("e1", random.u16(..) >> random.u32(..16)).unwrap();
            assert!(!packet.to_string().is_empty());
            let answer = mock.read(Target::Remote { id: 0, hops: 0 }, 0);
            // A poke may have barred the port.
            let answer = answer.map_err(|fault| fault.kind());
            assert!(
                [Ok(identity), Err(TransportErrorKind::Timeout)].contains(&answer),
                "{answer:?}"
            );
            if !answered.count(answer.is_ok()) {
                mock.reset("sw").unwrap();
            }
        }
    }
    answered.require_percent(70, "requests are answered");
}
