//! Several copies of rioroute with one host ID, on bridges to the same fabric or to others.
//!
//! Threads stand in for processes: each visit has locks of its own on the roster. Every test has
//! its own host ID, so that they do not wait for each other.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Barrier, Mutex};
use std::thread::scope;
use std::time::Duration;

use rioroute::{Fabric, IdWidth, Maintenance, Mock, Target, TransportError, apply, verify};

use crate::program::support::{live_options, scheme};
use crate::support::{Folder, launcher};

const LOCK: u32 = 0x68;
const LONG: Duration = Duration::from_secs(600);
const SHORT: Duration = Duration::from_millis(50);

fn board(host_id: u16) -> String {
    format!(
        "host = 'cpu'\nlinks = [['cpu:0', 'sw:0'], ['dsp:0', 'sw:1']]
        switches.sw = {{ model = 'generic-a', ports = 4 }}
        endpoints = {{ cpu.id = {host_id}, dsp.id = 1 }}"
    )
}

fn lab(host_id: u16) -> (Fabric, Mutex<Mock>) {
    let fabric = Fabric::parse("board", &board(host_id)).unwrap();
    let mock = Mutex::new(Mock::new(&fabric));
    (fabric, mock)
}

/// A way to a mock that others have too. It calls `before_write` with each write's place.
struct Bridge<'a> {
    mock: &'a Mutex<Mock>,
    before_write: &'a mut dyn FnMut(Target, u32),
}

impl Maintenance for Bridge<'_> {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.lock().unwrap().set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.mock.lock().unwrap().read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        (self.before_write)(target, offset);
        self.mock.lock().unwrap().write(target, offset, value)
    }

    fn is_shared(&self) -> bool {
        true
    }
}

fn applies(
    (fabric, mock): &(Fabric, Mutex<Mock>),
    wait: Duration,
    before_write: &mut dyn FnMut(Target, u32),
) -> rioroute::Result<()> {
    let mut options = live_options();
    options.lock_wait = wait;
    apply(&scheme(fabric)?, &mut Bridge { mock, before_write }, &options).map(drop)
}

/// Runs `meanwhile` while an `apply` hangs at the first write that `is_the_place`.
fn while_one_hangs(
    lab: &(Fabric, Mutex<Mock>),
    is_the_place: fn(Target, u32) -> bool,
    meanwhile: impl FnOnce(),
) {
    scope(|scope| {
        let ((has_come, comes), (go_on, goes_on)) = (channel(), channel::<()>());
        let first = scope.spawn(move || {
            let mut goes_on: Option<Receiver<()>> = Some(goes_on);
            applies(lab, LONG, &mut |target, offset| {
                if let Some(goes_on) = goes_on.take_if(|_| is_the_place(target, offset)) {
                    has_come.send(()).unwrap();
                    let _ = goes_on.recv();
                }
            })
        });
        comes.recv().unwrap();
        meanwhile();
        drop(go_on);
        first.join().unwrap().unwrap();
    });
}

fn is_in_the_tables(target: Target, offset: u32) -> bool {
    target != Target::Local && offset == 0x74
}

fn assert_is_set_up(mock: &Mutex<Mock>) {
    let mock = mock.lock().unwrap();
    mock.audit().unwrap();
    assert_eq!(mock.locked_devices(), [""; 0]);
}

#[test]
fn a_second_copy_writes_nothing_while_the_first_is_at_work() {
    let lab = lab(0xa1);
    applies(&lab, LONG, &mut |_, _| {}).unwrap();
    lab.1.lock().unwrap().reset("sw").unwrap();
    while_one_hangs(&lab, is_in_the_tables, || {
        let error = applies(&lab, SHORT, &mut |_, _| panic!("it wrote")).unwrap_err();
        assert!(error.to_string().contains("another copy of rioroute"), "{error}");
        let mut options = live_options();
        (options.read_only, options.lock_wait) = (true, SHORT);
        let mut bridge = Bridge { mock: &lab.1, before_write: &mut |_, at| assert_ne!(at, LOCK) };
        let error = verify(&scheme(&lab.0).unwrap(), &mut bridge, &options).unwrap_err();
        assert_eq!(error.diagnostics()[0].code(), "locked");
    });
    assert_is_set_up(&lab.1);
}

#[test]
fn a_copy_that_hangs_does_not_stop_one_on_another_fabric() {
    for place in [is_in_the_tables, |_, offset| offset == LOCK] {
        let other = lab(0xa2);
        while_one_hangs(&lab(0xa2), place, || {
            applies(&other, Duration::ZERO, &mut |_, _| {}).unwrap()
        });
        assert_is_set_up(&other.1);
    }
}

/// Runs copies at once, and asserts that none writes between the first and last write of another.
fn assert_kept_apart(
    lab: &(Fabric, Mutex<Mock>),
    copies: usize,
    at_first_write: &(dyn Fn() + Sync),
) {
    let writers = Mutex::new(Vec::new());
    scope(|scope| {
        for copy in 0..copies {
            let (writers, mut is_first) = (&writers, true);
            let mut note = move |_, offset| match offset {
                _ if std::mem::take(&mut is_first) => at_first_write(),
                LOCK => {}
                _ => writers.lock().unwrap().push(copy),
            };
            scope.spawn(move || applies(lab, LONG, &mut note).unwrap());
        }
    });
    let mut writers = writers.into_inner().unwrap();
    writers.dedup();
    assert_eq!(writers.len(), copies, "{writers:?}");
    assert_is_set_up(&lab.1);
}

#[test]
fn copies_that_start_together_work_one_after_another() {
    assert_kept_apart(&lab(0xa3), 6, &|| {});
}

#[test]
fn two_copies_that_both_saw_a_free_lock_do_not_both_go_on() {
    let both_have_read = Barrier::new(2);
    assert_kept_apart(&lab(0xa4), 2, &|| _ = both_have_read.wait());
}

#[test]
fn the_locks_of_a_killed_run_are_taken_over_by_one_copy_at_a_time() {
    let lab = lab(0xa5);
    lab.1.lock().unwrap().write(Target::Local, LOCK, 0xa5).unwrap();
    assert_kept_apart(&lab, 3, &|| {});
}

#[test]
fn a_process_behind_exec_is_kept_out_until_the_holder_is_gone() {
    let serve = shlex::try_join(launcher().iter().map(String::as_str)).unwrap();
    let folder = Folder::new().with("f.toml", board(0xa6));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("write --target mock:m local 0x68 0xa6").exits(0);
    let command = format!("apply f.toml --lock-wait 0.05 --target \"exec:{serve} mock serve m\"");
    while_one_hangs(&lab(0xa6), is_in_the_tables, || {
        folder.run(&command).exits(3).says("another copy of rioroute");
        folder.run("read --target mock:m local 0x68").prints("0x000000a6");
    });
    folder.run(&command).exits(0);
}
