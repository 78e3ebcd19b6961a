//! Repairs that meet lost packets, signals, wrong cables and ports that do less than they might.

use std::sync::atomic::Ordering;

use rioroute::{Fabric, Maintenance, Mock, Target, apply};

use super::rig::{CPS, GENERIC, RXS, Rig, Shelf, TSI, assert_no_lockout, assert_works, repairing};
use crate::program::support::{scheme, tap};

/// A shelf after the card `x` has rebooted.
fn rebooted(shelf: Shelf) -> (Fabric, Mock) {
    let mut rig = Rig::new(shelf);
    rig.harm(|mock| mock.reboot("x"));
    (rig.fabric.clone(), Mock::clone(&rig.mock))
}

#[test]
fn a_signal_after_any_write_leaves_no_port_locked_out_or_in_reset() {
    for shelf in [CPS, RXS, TSI].map(|a| Shelf::of(a, GENERIC)) {
        let (fabric, broken) = rebooted(shelf);
        let scheme = scheme(&fabric).unwrap();
        for last in 0..30 {
            let (mut mock, options, mut writes) = (broken.clone(), repairing(), 0..);
            let mut tapped = tap(&mut mock, |mock, target, offset, value| {
                options.stop.fetch_or(writes.next() == Some(last), Ordering::Relaxed);
                mock.write(target, offset, value)
            });
            if apply(&scheme, &mut tapped, &options).is_err() {
                assert_no_lockout(shelf, &mock);
                apply(&scheme, &mut mock, &repairing()).unwrap();
            }
            assert_works(shelf, &mock, &format!("write {last} on {shelf:?}"));
        }
    }
}

#[test]
fn a_lost_write_leaves_no_port_locked_out_or_in_reset() {
    for shelf in [CPS, RXS, TSI].map(|a| Shelf::of(a, GENERIC)) {
        let (fabric, broken) = rebooted(shelf);
        let scheme = scheme(&fabric).unwrap();
        for (lost, lose) in (0..30).flat_map(|at| {
            [(at, Mock::lose_request as fn(&mut Mock, u64)), (at, Mock::lose_response)]
        }) {
            let (mut mock, mut writes) = (broken.clone(), 0..);
            let mut tapped = tap(&mut mock, |mock, target, offset, value| {
                if target != Target::Local && writes.next() == Some(lost) {
                    lose(mock, 0);
                }
                mock.write(target, offset, value)
            });
            if apply(&scheme, &mut tapped, &repairing()).is_err() {
                assert_no_lockout(shelf, &mock);
                apply(&scheme, &mut mock, &repairing()).unwrap();
            }
            assert_works(shelf, &mock, &format!("write {lost} on {shelf:?}"));
        }
    }
}

#[test]
fn a_port_that_only_shows_port_error_loses_no_packet() {
    let shelf = Shelf::of(TSI, GENERIC);
    let mut rig = Rig::new(shelf);
    rig.harm(|mock| mock.stop_with_port_error("a:4"));
    let (mut mock, mut written) = (Mock::clone(&rig.mock), Vec::new());
    let mut tapped = tap(&mut mock, |mock, target, offset, value| {
        written.push(offset);
        mock.write(target, offset, value)
    });
    apply(&scheme(&rig.fabric).unwrap(), &mut tapped, &repairing()).unwrap();
    assert_works(shelf, &mock, "");
    // These are its ackIDs, its Control register and its control symbol.
    assert!(![0x1c8, 0x1dc, 0x1_3414].iter().any(|it| written.contains(it)), "{written:x?}");
}

#[test]
fn a_partner_with_no_ack_id_register_is_followed() {
    for a in [CPS, RXS, TSI, GENERIC] {
        for (expects, sends) in [(0, 0), (12, 12), (12, 0), (12, 27)] {
            let shelf = Shelf::of(a, GENERIC);
            let mut rig = Rig::new(shelf);
            rig.set_ack_ids("a:1", 3, 4);
            rig.set_ack_ids("x:0", expects, sends);
            let mut mock = Mock::clone(&rig.mock);
            let mut tapped = tap(&mut mock, |mock, target, offset, value| {
                let is_missing =
                    matches!((target, offset), (Target::Remote { hops: 1, .. }, 0x140 | 0x148));
                mock.write(target, if is_missing { 0x14c } else { offset }, value)
            });
            let outcome = apply(&scheme(&rig.fabric).unwrap(), &mut tapped, &repairing());
            let context = format!("{a}: it expects {expects} and sends {sends}");
            outcome.unwrap_or_else(|error| panic!("{context}\n{error}"));
            assert_works(shelf, &mock, &context);
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_port_that_takes_no_repair_is_given_up_on_and_named() {
    for shelf in [CPS, RXS, TSI, GENERIC].map(|a| Shelf::of(a, GENERIC)) {
        let (fabric, mut mock) = rebooted(shelf);
        let [(_, request), (_, status)] = [0x140, 0x158].map(|it| shelf.register("a:1", it));
        for is_asked in [true, false] {
            let mut requests = 0;
            let mut tapped = tap(&mut mock, |mock, target, offset, value| {
                requests += u32::from(offset == request);
                if offset == request && !is_asked {
                    return Ok(());
                }
                let written = mock.write(target, offset, value);
                if offset == status {
                    mock.stop_with_port_error("a:1").unwrap();
                }
                mock.stop_on_error("a:1").unwrap();
                written
            });
            let error = apply(&scheme(&fabric).unwrap(), &mut tapped, &repairing()).unwrap_err();
            assert!(error.to_string().contains("`a:1` to `x:0` could not be repaired"), "{error}");
            assert!(requests < 50, "{requests} link requests on {shelf:?}");
            assert_no_lockout(shelf, &mock);
            assert_eq!(mock.locked_devices(), [""; 0]);
        }
    }
}

#[test]
fn a_cable_in_the_wrong_port_does_not_cost_another_link() {
    let shelf = Shelf { has_second_link: true, ..Shelf::of(GENERIC, GENERIC) };
    for broken in ["a:4", "a:5"] {
        let mut rig = Rig::new(shelf);
        rig.harm(|mock| mock.swap_cables("b:2", "b:1"));
        rig.set_ack_ids(broken, 3, 4);
        rig.harm(|mock| mock.stop_with_port_error(broken));
        let mut mock = Mock::clone(&rig.mock);
        apply(&scheme(&rig.fabric).unwrap(), &mut mock, &repairing()).unwrap_err();
        let ids = |device: &str, offset: u32| mock.peek(device, offset).unwrap();
        assert_eq!(ids("b", 0x188) >> 24, ids("y", 0x148) & 0x3f);
        assert_eq!(ids("b", 0x188) & 0x3f, ids("y", 0x148) >> 24);
    }
}
