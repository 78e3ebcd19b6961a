//! `discover` when packets are lost, links fail and signals arrive.

use std::sync::atomic::Ordering;

use rioroute::{Fabric, Maintenance, Mock, discover};

use super::{options_for, shape, state};
use crate::program::support::{running, scheme, tap};

/// A loop, parallel links and a dual-port endpoint.
const MIXED: &str = r#"
host = "cpu"
links = [["cpu:0", "a:0"], ["a:1", "b:0"], ["a:2", "c:1"], ["a:3", "c:3"], ["b:1", "c:0"], ["b:2", "x:0"], ["c:2", "x:1"]]
[switches]
a = { model = "rxs1632" }
b = { model = "tsi574" }
c = { model = "cps1616" }
[endpoints]
cpu = { id = 0 }
x = { id = 1 }
"#;

fn starts(fabric: &Fabric) -> [Mock; 3] {
    [Mock::new(fabric), Mock::with_garbage(fabric, 2), running(&scheme(fabric).unwrap(), 1)]
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_lost_request_or_response_changes_neither_the_result_nor_the_fabric() {
    let fabric = Fabric::parse("f", MIXED).unwrap();
    let mut options = options_for(&fabric);
    options.open_ports = true;
    for start in starts(&fabric) {
        let mut clean = start.clone();
        let (before, file) =
            (state(&start, MIXED), discover(&mut clean, &options).unwrap().to_string());
        assert_eq!(shape(&file), shape(MIXED));
        // Most reads are of tables, and all alike. Every write is tried below.
        let mut losses: Vec<u64> = (0..clean.requests() - start.requests()).step_by(37).collect();
        let mut counted = start.clone();
        let mut writes = tap(&mut counted, |mock, target, offset, value| {
            let is_selector = offset & !0xf00 == 0x1_1070;
            losses.extend((!is_selector).then(|| mock.requests() - start.requests()));
            mock.write(target, offset, value)
        });
        discover(&mut writes, &options).unwrap();
        for (later, lose) in losses.iter().flat_map(|&it| {
            [(it, Mock::lose_request as fn(&mut Mock, u64)), (it, Mock::lose_response)]
        }) {
            let mut mock = start.clone();
            lose(&mut mock, later);
            assert_eq!(discover(&mut mock, &options).unwrap().to_string(), file, "at {later}");
            assert!(state(&mock, MIXED) == before, "at {later}");
        }
    }
}

/// Runs `discover` with `upset` called after each write in turn.
fn after_each_write(upset: impl Fn(&mut Mock, &rioroute::DiscoverOptions)) {
    let fabric = Fabric::parse("f", MIXED).unwrap();
    for start in starts(&fabric) {
        let (before, mut failures) = (state(&start, MIXED), 0);
        for turn in 1.. {
            let (mut mock, mut options, mut count) = (start.clone(), options_for(&fabric), 0);
            options.open_ports = true;
            let mut upsetting = tap(&mut mock, |mock, target, offset, value| {
                let written = mock.write(target, offset, value);
                let is_selector = offset & !0xf00 == 0x1_1070;
                count += u32::from(!is_selector);
                if count == turn && !is_selector {
                    upset(mock, &options);
                }
                written
            });
            failures += u32::from(discover(&mut upsetting, &options).is_err());
            assert!(state(&mock, MIXED) == before, "after write {turn}");
            if count < turn {
                break;
            }
        }
        assert!(failures > 5);
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_signal_after_any_write_leaves_the_fabric_as_it_was() {
    after_each_write(|_, options| options.live.stop.store(true, Ordering::Relaxed));
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn an_access_that_fails_for_good_leaves_the_fabric_as_it_was() {
    after_each_write(|mock, _| (0..3).for_each(|later| mock.lose_response(later)));
}

#[test]
fn what_a_dead_link_keeps_from_being_put_back_is_named() {
    let fabric = Fabric::parse("f", MIXED).unwrap();
    let mut mock = Mock::new(&fabric);
    let mut failing = tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        if mock.locked_devices().contains(&"x") {
            mock.cut("a:1").unwrap();
        }
        Ok(())
    });
    let error = discover(&mut failing, &options_for(&fabric)).unwrap_err().to_string();
    assert!(error.contains("`host/0/1`: it may still be locked"), "{error}");
    assert!(
        error.contains(
            "`host/0/1`: a borrowed entry was not restored, and should be 0xff from input 0"
        ),
        "{error}"
    );
    assert_eq!(mock.locked_devices(), ["b"]);
}
