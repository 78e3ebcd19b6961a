//! What the daemon's statements mean.

use super::{edited, import};

/// The example with 16-bit IDs, where `left` has these statements.
fn wide(statements: &str) -> String {
    let left = format!("ROUTING_TABLE dev16 GLOBAL {statements} END\n\nSWITCH");
    let right = "ROUTING_TABLE dev16 GLOBAL RANGE 100 1FF 8 DESTID 210 0 DESTID 211 1 END CONNECT";
    edited(&[("INFO dev08", "INFO dev16"), ("END\n\nSWITCH RXS", &format!("{left} RXS"))]).replacen(
        "END\n\nCONNECT",
        right,
        1,
    )
}

#[track_caller]
fn assert_route(conf: &str, route: &str) {
    let routes = import(conf).1.read("f.routes");
    assert!(routes.lines().any(|line| line == route), "no {route} in\n{routes}");
}

#[test]
fn a_range_runs_either_way_and_a_port_is_in_c_notation() {
    assert_route(&edited(&[("10 1F 8", "0x1F 10 011")]), "cpu -> dsp0: cpu:0 left:9 right:0");
    assert_route(&edited(&[("10 1F 8", "dsp0.0 dsp1.0 0x9")]), "cpu -> dsp1: cpu:0 left:9 right:1");
}

#[test]
fn a_port_table_copies_the_global_one_as_it_is_then() {
    let late = edited(&[("DESTID 80 9", "ROUTING_TABLE dev08 GLOBAL DESTID cpu.0 DROP")]);
    assert_route(&late, "adc -> cpu: adc:0 left:0");
    import(&late).0.exits(1).says("dsp0 -> cpu is dropped by `left`");
    let again = edited(&[("DESTID 80 9", "ROUTING_TABLE dev08 1")]);
    assert_route(&again, "adc -> dsp0: adc:0 left:8 right:0");
}

#[test]
fn the_highest_port_table_sets_the_default_port_of_the_whole_chip() {
    let conf = edited(&[("MCMASK", "DFLTPORT 9 MCMASK")]);
    assert_route(&conf, "dsp0 -> cpu: dsp0:0 right:9 left:0");
    import(&edited(&[("RANGE 1 2 DEFAULT", "")])).0.exits(1).says("is dropped by `right`");
}

#[test]
fn whole_domains_and_single_ids_are_routed_with_16_bits() {
    let conf = wide("RANGE 200 2FF 9 DESTID cpu.0 0 DESTID adc.0 1");
    let (outcome, folder) = import(&conf);
    outcome.exits(0).says("12 routes and 0 multicast groups");
    assert!(folder.read("f.toml").contains("dsp0 = { id = 0x0210, tag = 0x30010 }"));
    assert_route(&conf, "cpu -> dsp0: cpu:0 left:9 right:0");
}

#[test]
fn all_domains_share_one_table_of_low_bytes() {
    let locals = "DESTID cpu.0 0 DESTID adc.0 1";
    let replaced = wide(&format!("{locals} RANGE 210 211 8 DESTID 310 9"));
    assert_route(&replaced, "cpu -> dsp0: cpu:0 left:9 right:0");
    let cancelled = wide(&format!("{locals} RANGE 200 2FF 8 DESTID 211 8"));
    import(&cancelled).0.exits(1).says("-> dsp0 is dropped by `left`");
    let pointed = wide(&format!("RANGE 0 FF 9 {locals} RANGE 200 2FF NEXT_BYTE"));
    assert_route(&pointed, "cpu -> dsp1: cpu:0 left:9 right:1");
    let idle = wide(&format!("{locals} RANGE 1F0 21F 8"));
    import(&idle).0.exits(1).says("warning[idle-range]").says("is dropped by `left`");
}

#[test]
fn a_sender_may_be_a_member_of_its_group() {
    let everywhere = "MCMASK 0 0 1 8 END DESTID 81 MC 0 ROUTING_TABLE dev08";
    let conf = edited(&[
        ("ROUTING_TABLE dev08 1", &format!("{everywhere} 1")),
        ("ROUTING_TABLE dev08 9", &format!("{everywhere} 9")),
    ]);
    let (outcome, folder) = import(&conf);
    outcome.exits(0);
    let all = "[\"adc\", \"cpu\", \"dsp0\", \"dsp1\"]";
    assert!(folder.read("f.toml").contains(&format!("id = 0x81\nfrom = {all}\nto = {all}")));
    assert_eq!(folder.run("check f.toml --routes f.routes").exits(0).stderr, "");
}

#[test]
fn masks_that_make_no_group_are_told() {
    let twice = edited(&[("MCMASK 3 0 1", "MCMASK 3 0 1 8")]);
    import(&twice).0.exits(1).says("multicast 0x80 from `adc` reaches `left` twice");
    let uneven = edited(&[("DESTID F2 8", "DESTID F2 8 DESTID 80 1")]);
    import(&uneven).0.exits(1).says("does not reach the same endpoints");
    let undefined = edited(&[("MC 3", "MC 4")]);
    import(&undefined).0.exits(0).says("warning[empty-group]").says("0 multicast groups");
}

#[test]
fn a_range_of_more_groups_than_the_limit_is_refused() {
    import(&wide("MCMASK 0 0 1 END RANGE 0 FFFF MC 0")).0.exits(2).says("limit of 1024 groups");
}
