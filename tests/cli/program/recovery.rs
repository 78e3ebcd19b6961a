//! Failures in the middle of an apply.

use std::sync::atomic::Ordering;

use rioroute::{
    Admissible, Fabric, Maintenance, Mock, Routes, TransportError, apply, check, verify,
};

use super::support::{assert_carries, live_options, running, scheme, tap};
use crate::support::bundled;

/// A ring whose third switch is off the host's paths, so that entries have to be borrowed.
const RING: &str = r#"host = "h"
links = [["h:0", "a:0"], ["x:0", "b:0"], ["a:1", "b:1"], ["a:2", "c:1"], ["c:2", "b:2"]]
[switches]
a = { model = "cps1848" }
b = { model = "rxs1632" }
c = { model = "tsi574" }
[endpoints]
h.id = 0
x.id = 1
"#;
const DIRECT: &str = "h -> x: h:0 a:1 b:0\nx -> h: x:0 b:1 a:0\n";
const ROUND: &str = "h -> x: h:0 a:2 c:2 b:0\nx -> h: x:0 b:2 c:1 a:0\n";

fn given<'f>(fabric: &'f Fabric, routes: &str) -> Admissible<'f> {
    check(fabric, Routes::read(fabric, "routes", routes.as_bytes()).unwrap()).accept().unwrap()
}

fn step() -> usize {
    if cfg!(target_arch = "powerpc") { 97 } else { 1 }
}

#[test]
fn a_loss_at_any_transaction_of_a_change_ends_in_the_old_state_or_the_new() {
    let fabric = Fabric::parse("ring.toml", RING).unwrap();
    let (old, new) = (given(&fabric, DIRECT), given(&fabric, ROUND));
    let start = running(&old, 1);
    let mut end = start.clone();
    apply(&new, &mut end, &live_options()).unwrap();
    let (old_digest, new_digest) = (start.routing_digest(), end.routing_digest());
    let mut rolled_back = 0;
    for transaction in (0..end.requests() - start.requests()).step_by(step()) {
        for lose in [Mock::lose_request, Mock::lose_response] {
            let mut mock = start.clone();
            lose(&mut mock, transaction);
            let outcome = apply(&new, &mut mock, &live_options());
            let expected = if outcome.is_ok() { new_digest } else { old_digest };
            assert_eq!(mock.routing_digest(), expected, "transaction {transaction}: {outcome:?}");
            assert_eq!(mock.locked_devices(), [""; 0], "transaction {transaction}");
            rolled_back +=
                u32::from(outcome.is_err_and(|it| it.to_string().contains("rolled back")));
        }
    }
    assert!(rolled_back > 10 || step() > 1);
}

#[test]
fn a_loss_from_cold_is_reported_and_a_rerun_mends_it() {
    let fabric = Fabric::parse("ring.toml", &RING.replace("tsi574", "cps1616")).unwrap();
    let (scheme, start) = (scheme(&fabric).unwrap(), Mock::with_garbage(&fabric, 5));
    let mut end = start.clone();
    apply(&scheme, &mut end, &live_options()).unwrap();
    // Most of them read or write a table, and are all alike.
    for transaction in (0..end.requests()).step_by(23 * step()) {
        let mut mock = start.clone();
        [Mock::lose_request, Mock::lose_response][transaction as usize % 2](&mut mock, transaction);
        if let Err(error) = apply(&scheme, &mut mock, &live_options()) {
            assert_eq!(error.diagnostics().last().unwrap().code(), "state");
            assert_eq!(mock.locked_devices(), [""; 0], "transaction {transaction}: {error}");
            apply(&scheme, &mut mock, &live_options()).unwrap();
        }
        assert_carries(&mock, &scheme, &format!("transaction {transaction}"));
    }
}

#[test]
fn a_rerun_finishes_the_job_after_a_kill_at_any_write() {
    let fabric = Fabric::parse("ring.toml", RING).unwrap();
    let (old, new) = (given(&fabric, DIRECT), given(&fabric, ROUND));
    for start in [running(&old, 1), Mock::with_garbage(&fabric, 2)] {
        for last in (0..).step_by(7 * step()) {
            let (mut mock, mut count) = (start.clone(), 0);
            let mut doomed = tap(&mut mock, |mock, target, offset, value| {
                count += 1;
                if count > last {
                    Err(TransportError::fatal("killed"))
                } else {
                    mock.write(target, offset, value)
                }
            });
            if apply(&new, &mut doomed, &live_options()).is_ok() {
                break;
            }
            apply(&new, &mut mock, &live_options())
                .unwrap_or_else(|error| panic!("write {last}: {error}"));
            assert_carries(&mock, &new, &format!("write {last}"));
        }
    }
}

#[test]
fn a_signal_rolls_back_and_releases_the_locks() {
    let fabric = Fabric::parse("ring.toml", RING).unwrap();
    let (old, new) = (given(&fabric, DIRECT), given(&fabric, ROUND));
    let start = running(&old, 1);
    for last in (0..).step_by(5 * step()) {
        let (mut mock, mut count, options) = (start.clone(), 0, live_options());
        let mut signalled = tap(&mut mock, |mock, target, offset, value| {
            count += 1;
            options.stop.store(count > last, Ordering::Relaxed);
            mock.write(target, offset, value)
        });
        let Err(error) = apply(&new, &mut signalled, &options) else { break };
        assert_eq!(error.diagnostics()[0].code(), "interrupted");
        assert_eq!(
            (mock.routing_digest(), mock.locked_devices()),
            (start.routing_digest(), vec![])
        );
    }
}

#[test]
fn when_a_link_dies_the_rest_is_rolled_back_the_other_way_round() {
    let fabric = Fabric::parse("ring.toml", RING).unwrap();
    let (old, new) = (given(&fabric, DIRECT), given(&fabric, ROUND));
    let start = running(&old, 1);
    let mut failures = 0;
    for last in (1..).step_by(7 * step()) {
        let (mut mock, mut count) = (start.clone(), 0);
        let mut cutting = tap(&mut mock, |mock, target, offset, value| {
            count += 1;
            if count == last {
                mock.cut("a:2").unwrap();
            }
            mock.write(target, offset, value)
        });
        let outcome = apply(&new, &mut cutting, &live_options());
        if count < last {
            break;
        }
        let said = outcome.err().map(|error| error.to_string()).unwrap_or_default();
        failures += u32::from(!said.is_empty());
        assert!(
            mock.locked_devices()
                .iter()
                .all(|name| said.contains(&format!("locked by this host: {name}"))),
            "{said}"
        );
        assert!(mock.locked_devices().iter().all(|&name| name == "c"), "write {last}: {said}");
        mock.mend("a:2").unwrap();
        apply(&new, &mut mock, &live_options()).unwrap();
        assert_carries(&mock, &new, &said);
    }
    assert!(failures > 0);
}

#[test]
fn a_borrowed_rxs_output_is_barred_again_after_the_answer_to_its_write_is_lost() {
    const OUTPUTS_OF_INPUT_0: u32 = 0x1_4174;
    let fabric = Fabric::parse("f.toml", &bundled("examples/chassis.toml")).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let mut mock = running(&scheme, 1);
    mock.poke("hub", OUTPUTS_OF_INPUT_0, 0).unwrap();
    let mut is_first = true;
    let mut losing = tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        match offset == OUTPUTS_OF_INPUT_0 && std::mem::take(&mut is_first) {
            true => Err(TransportError::access("no answer")),
            false => Ok(()),
        }
    });
    let error = verify(&scheme, &mut losing, &live_options()).unwrap_err();
    assert_eq!(error.diagnostics()[0].code(), "access");
    assert_eq!(mock.peek("hub", OUTPUTS_OF_INPUT_0).unwrap(), 0);
}
