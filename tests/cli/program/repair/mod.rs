//! `apply --repair`: links that are stopped or out of step, on every family.

mod maintenance_enable;
mod mishaps;
mod rig;

use rig::{CPS, GENERIC, RXS, Rig, SWITCHES, Shelf, TSI, repaired};
use rioroute::Mock;

use crate::random::seeds;
use crate::support::Folder;

type Stop = fn(&mut Mock, &str) -> rioroute::Result<()>;
const STOPS: [Stop; 3] = [Mock::stop_on_error, Mock::stop_with_port_error, Mock::stop_input];

/// Each family on either side, against itself and against two others.
fn pairs() -> impl Iterator<Item = Shelf> {
    let count = SWITCHES.len();
    (0..count).flat_map(move |at| {
        [0, 2, 5].map(|on| Shelf::of(SWITCHES[at], SWITCHES[(at + on) % count]))
    })
}

#[test]
fn a_rebooted_card_is_named_without_the_flag_and_repaired_with_it() {
    let folder = Folder::new().with("f.toml", Shelf::of(CPS, TSI).text());
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock reboot m y").exits(0);
    folder.run("apply f.toml --target mock:m --all-or-nothing").exits(3).says("--repair");
    folder
        .run("apply f.toml --target mock:m --repair")
        .exits(0)
        .says("the link from `b:1` to `y:0` was stopped or out of step, and is repaired");
    folder.run("mock check m").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_sound_fabric_gets_no_write_to_any_port_whatever_its_history() {
    for a in SWITCHES {
        let mut rig = Rig::new(Shelf { has_second_link: true, ..Shelf::of(a, GENERIC) });
        // An error that the link has recovered from leaves its sticky bit.
        rig.harm(|mock| mock.stop_input("b:2"));
        let (device, request) = rig.shelf.register("a:4", 0x140);
        rig.harm(|mock| mock.poke(device, request, 4));
        assert_eq!(rig.mock.peek("b", 0x198).unwrap() & 0x300, 0x200);
        assert_eq!(repaired(&rig.repair(&[])), [""; 0]);
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn any_device_may_reboot() {
    for shelf in pairs() {
        let mut rig = Rig::new(shelf);
        for (device, links) in [("x", 1), ("y", 1), ("b", 2), ("a", 3), ("h", 1)] {
            rig.harm(|mock| mock.reboot(device));
            assert_eq!(repaired(&rig.repair(&[device])).len(), links, "{device} of {shelf:?}");
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_link_outside_the_tree_is_repaired_too() {
    for shelf in pairs() {
        let mut rig = Rig::new(Shelf { has_second_link: true, ..shelf });
        for device in ["a", "b"] {
            rig.harm(|mock| mock.reboot(device));
            rig.repair(&[device]);
        }
    }
}

#[test]
fn no_request_relies_on_a_link_that_is_out_of_step_and_shows_nothing() {
    for shelf in [Shelf::of(TSI, CPS), Shelf::of(GENERIC, RXS)] {
        for port in ["a:4", "b:2", "a:5", "b:3"] {
            let mut rig = Rig::new(Shelf { has_second_link: true, ..shelf });
            rig.set_ack_ids(port, 30, 29);
            rig.harm(|mock| mock.reboot("y"));
            assert_eq!(repaired(&rig.repair(&[port, "y"])).len(), 2, "{port} of {shelf:?}");
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn each_stopped_state_is_freed_at_either_end_of_a_link_that_has_a_twin() {
    for shelf in pairs() {
        let mut rig = Rig::new(Shelf { has_second_link: true, ..shelf });
        for stop in STOPS {
            for port in ["a:4", "b:2", "a:5", "b:3"] {
                rig.harm(|mock| stop(mock, port));
                assert_eq!(repaired(&rig.repair(&[port])).len(), 1, "{port} of {shelf:?}");
            }
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn each_stopped_state_is_freed_at_either_end_of_the_only_link() {
    for shelf in pairs() {
        for (kind, stop) in STOPS.into_iter().enumerate() {
            let mut rig = Rig::new(shelf);
            for port in ["a:4", "a:1", "x:0", "b:2"] {
                rig.harm(|mock| stop(mock, port));
                // Only a Tsi57x's control symbol or a port reset frees these, and the link cannot
                // carry the writes of a reset.
                let needs_reset =
                    matches!((shelf.b, kind), (CPS, 2) | (RXS, 0 | 2)) && shelf.a != TSI;
                if port == "b:2" && needs_reset {
                    assert_eq!(
                        rig.try_repair(&[port]).unwrap_err().diagnostics()[0].code(),
                        "not-repaired"
                    );
                } else {
                    rig.repair(&[port]);
                }
            }
        }
    }
}

#[test]
fn the_link_of_each_kind_of_host_is_repaired() {
    for host in ["generic", "tsi721", "keystone", "qoriq"] {
        for a in [CPS, RXS, TSI, GENERIC] {
            let mut rig = Rig::new(Shelf { host, ..Shelf::of(a, GENERIC) });
            for stop in STOPS {
                rig.harm(|mock| stop(mock, "h:0"));
                rig.repair(&["h"]);
            }
            rig.harm(|mock| mock.stop_with_port_error("a:0"));
            rig.repair(&["h"]);
            if host == "tsi721" {
                rig.harm(|mock| mock.stop_input("a:0"));
                rig.repair(&["h"]);
            }
            rig.harm(|mock| mock.reboot("h"));
            rig.repair(&["h"]);
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn ack_ids_of_each_width_are_aligned_across_their_wrap() {
    let wide = SWITCHES[7];
    let shelves =
        [(TSI, CPS, "3.125", 0x1f), (CPS, GENERIC, "6.25", 0x3f), (CPS, RXS, "6.25", 0x3f)];
    let widest = [(wide, RXS, "10.3125", 0xfff), (RXS, wide, "12.5", 0xfff)];
    for (a, b, gbaud, last) in shelves.into_iter().chain(widest) {
        let mut rig = Rig::new(Shelf { gbaud, ..Shelf::of(a, b) });
        for expected in [last, 0x1f, 0, 7] {
            for (inbound, outbound) in [(last, 3), (0, 0), (9, expected)] {
                rig.set_ack_ids("a:4", inbound, outbound);
                rig.set_ack_ids("b:2", expected, last - 1);
                assert_eq!(repaired(&rig.repair(&["a:4"])).len(), 1);
            }
        }
    }
}

#[test]
fn a_card_is_repaired_whatever_id_it_holds() {
    for id in [0xff, 0xfe, 0x01, 0x77] {
        for sends in [0, 21] {
            let mut rig = Rig::new(Shelf::of(CPS, GENERIC));
            rig.harm(|mock| mock.reboot("x"));
            rig.harm(|mock| mock.poke("x", 0x60, id << 16));
            rig.set_ack_ids("x:0", sends / 3, sends);
            assert_eq!(repaired(&rig.repair(&["x"])).len(), 1, "{id:#x}");
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_card_that_sets_itself_up_is_repaired_whichever_end_restarts() {
    for a in [CPS, RXS, TSI] {
        let mut rig = Rig::new(Shelf { x: ", configure = false", ..Shelf::of(a, GENERIC) });
        rig.harm(|mock| mock.reboot("a"));
        rig.repair(&["a"]);
        // No packet has shown this yet.
        rig.set_ack_ids("a:1", 5, 6);
        rig.set_ack_ids("x:0", 0, 0);
        assert_eq!(repaired(&rig.repair(&["x"])).len(), 1);
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_repair_keeps_the_settings_of_both_ports() {
    for shelf in pairs() {
        let mut rig = Rig::new(shelf);
        let settings =
            ["a:4", "b:2"].map(|port| [(port, 0x158, 0x4000_0020), (port, 0x15c, 0x60_000c)]);
        for (port, first, value) in settings.into_iter().flatten() {
            let (device, offset) = shelf.register(port, first);
            rig.harm(|mock| mock.poke(device, offset, value));
        }
        rig.set_ack_ids("a:4", 3, 4);
        rig.set_ack_ids("b:2", 20, 30);
        rig.harm(|mock| mock.stop_input("a:4"));
        let vendor_control = rig.mock.peek("a", 0x1_0500).unwrap();
        rig.repair(&["a:4"]);
        for (port, first, value) in settings.into_iter().flatten() {
            let (device, offset) = shelf.register(port, first);
            assert_eq!(
                rig.mock.peek(device, offset).unwrap() & value,
                value,
                "{port} of {shelf:?}"
            );
        }
        assert_eq!(rig.mock.peek("a", 0x1_0500).unwrap(), vendor_control);
    }
}

#[test]
fn random_faults_on_random_shelves_are_repaired() {
    for seed in seeds(40) {
        let mut random = fastrand::Rng::with_seed(seed);
        let shelf = Shelf {
            host: random.choice(["generic", "tsi721", "keystone", "qoriq"]).unwrap(),
            has_second_link: random.bool(),
            gbaud: random.choice(["3.125", "6.25", "10.3125"]).unwrap(),
            ..Shelf::of(random.choice(SWITCHES).unwrap(), random.choice(SWITCHES).unwrap())
        };
        let (mut rig, mut broken) = (Rig::new(shelf), Vec::new());
        println!("seed {seed}");
        for _ in 0..random.usize(1..4) {
            let [near, far] = random.choice(shelf.links()).unwrap();
            let port = random.choice([near, far]).unwrap();
            match random.u8(..4) {
                0 => rig.harm(|mock| mock.reboot(&port[..1])),
                1 => rig.harm(|mock| random.choice(STOPS).unwrap()(mock, near)),
                2 => rig.harm(|mock| mock.stop_with_port_error(far)),
                _ => rig.set_ack_ids(port, random.u32(..32), random.u32(..32)),
            }
            broken.push(if rig.mock.peek(&port[..1], 0x6c).unwrap() == 0 {
                &port[..1]
            } else {
                port
            });
        }
        rig.repair(&broken);
    }
}
