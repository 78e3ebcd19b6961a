//! What a caller of the library learns from an error.

use std::error::Error as _;
use std::time::Duration;

use rioroute::{
    DiscoverOptions, Error, ErrorKind, Fabric, IdWidth, Maintenance, Mock, PlanOptions, Script,
    StoredMock, Target, TransportError, TransportErrorKind, apply, compile, discover, dump,
    open_target, open_target_within, verify,
};

use crate::program::support::{live_options, running, scheme};
use crate::support::{Folder, bundled};

const SWITCH: Target = Target::Remote { id: 0xff, hops: 0 };
const ENOENT: i32 = 2;
const EAGAIN: i32 = 11;
const EISDIR: i32 = 21;

fn chassis() -> Fabric {
    Fabric::parse("f.toml", &bundled("examples/chassis.toml")).unwrap()
}

fn cause(error: &Error) -> Option<(TransportErrorKind, Option<i32>)> {
    let source = error.source().map(|it| it.downcast_ref::<TransportError>().unwrap());
    assert_eq!(source, error.transport_error());
    source.map(|it| (it.kind(), error.errno()))
}

/// A caller's own transport, on which every request fails after the first few.
struct Failing {
    mock: Mock,
    last_request: u64,
    fault: TransportError,
}

impl Failing {
    fn require_working(&self, target: Target) -> Result<(), TransportError> {
        let works = target == Target::Local || self.mock.requests() < self.last_request;
        if works { Ok(()) } else { Err(self.fault.clone()) }
    }
}

impl Maintenance for Failing {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.require_working(target)?;
        self.mock.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.require_working(target)?;
        self.mock.write(target, offset, value)
    }
}

#[test]
fn a_transports_own_failure_comes_back_from_every_job() {
    type Job<'a> = &'a dyn Fn(&mut dyn Maintenance) -> rioroute::Result<()>;
    let fabric = chassis();
    let scheme = scheme(&fabric).unwrap();
    let (mock, plan) = (running(&scheme, 1), compile(&scheme, &PlanOptions::default()).unwrap());
    let mut text = Vec::new();
    plan.write_script(&mut text).unwrap();
    let script = Script::read("s", &text[..]).unwrap();
    let jobs: [(&str, Job); 6] = [
        ("apply", &|it| apply(&scheme, it, &live_options()).map(drop)),
        ("verify", &|it| verify(&scheme, it, &live_options()).map(drop)),
        ("dump", &|it| dump(&fabric, it, &live_options()).map(drop)),
        ("discover", &|it| discover(it, &DiscoverOptions::default()).map(drop)),
        ("plan", &|it| plan.replay(it)),
        ("script", &|it| script.replay(it)),
    ];
    let faults = [
        (TransportErrorKind::Timeout, Some(110)),
        (TransportErrorKind::ErrorResponse, None),
        (TransportErrorKind::Fatal, Some(19)),
    ];
    for (name, job) in jobs {
        for ((kind, errno), later) in faults.into_iter().flat_map(|it| [(it, 0), (it, 3)]) {
            let fault = TransportError::new(kind, "the probe says no").with_errno(errno);
            let last_request = mock.requests() + later;
            let error = job(&mut Failing { mock: mock.clone(), last_request, fault }).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Device, "{name}: {error}");
            assert_eq!(cause(&error), Some((kind, errno)), "{name}: {error}");
            assert_eq!(error.transport_error().unwrap().to_string(), "the probe says no");
        }
    }
}

#[test]
fn the_released_constructors_claim_no_more_than_they_know() {
    let facts = |it: TransportError| (it.kind(), it.is_fatal(), it.errno());
    assert_eq!(facts(TransportError::access("")), (TransportErrorKind::Unspecified, false, None));
    assert_eq!(facts(TransportError::fatal("")), (TransportErrorKind::Fatal, true, None));
}

#[test]
fn what_cannot_be_opened_gives_its_errno() {
    let folder = Folder::new();
    let (missing, directory) = (folder.path("missing"), folder.path(""));
    let window = "window:regs=0,base=0x400000,size=0x400000,memory=";
    for (target, errno) in [
        // Linux has at most 8 mports, so this one exists nowhere.
        ("mport:200".to_owned(), ENOENT),
        (format!("{window}{}", missing.display()), ENOENT),
        (format!("{window}{}", directory.display()), EISDIR),
    ] {
        let error = open_target(&target).err().unwrap();
        assert_eq!(cause(&error), Some((TransportErrorKind::Fatal, Some(errno))), "{error}");
    }
    assert_eq!(StoredMock::open(&missing).unwrap_err().errno(), Some(ENOENT));
    assert_eq!(cause(&open_target("jtag:0").err().unwrap()), None);

    StoredMock::create(folder.path("lab"), &chassis(), None).unwrap();
    let _holder = StoredMock::open(folder.path("lab")).unwrap();
    let error = StoredMock::open_within(folder.path("lab"), Duration::ZERO).unwrap_err();
    assert_eq!((error.diagnostics()[0].code(), error.errno()), ("busy", Some(EAGAIN)));
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "qemu-user hides why a child could not be started")]
fn a_child_that_cannot_be_started_gives_its_errno() {
    let target = format!("exec:{}", Folder::new().path("missing").display());
    assert_eq!(open_target(&target).err().unwrap().errno(), Some(ENOENT));
}

#[test]
fn a_childs_words_and_its_silence_are_not_taken_for_a_timeout_in_the_fabric() {
    let kind = |child: &str, timeout: Duration| {
        let mut transport = open_target_within(&format!("exec:sh -c '{child}'"), timeout).unwrap();
        transport.read(SWITCH, 0).unwrap_err().kind()
    };
    let (refusing, silent) = ("read line; echo error timeout", "read line; read line");
    assert_eq!(kind(refusing, Duration::MAX), TransportErrorKind::Unspecified);
    assert_eq!(kind(silent, Duration::from_millis(20)), TransportErrorKind::Fatal);
}

#[test]
fn the_mock_times_out_on_what_it_loses_and_refuses_what_it_cannot_send() {
    let mut mock = Mock::new(&chassis());
    mock.lose_request(0);
    mock.lose_response(1);
    for (target, offset, kind) in [
        (SWITCH, 0, TransportErrorKind::Timeout),
        (SWITCH, 0, TransportErrorKind::Timeout),
        (Target::Remote { id: 0xff, hops: 1 }, 0, TransportErrorKind::Timeout),
        (Target::Remote { id: 0x100, hops: 0 }, 0, TransportErrorKind::Refused),
        (SWITCH, 2, TransportErrorKind::Refused),
    ] {
        let fault = mock.read(target, offset).unwrap_err();
        assert_eq!((fault.kind(), fault.errno()), (kind, None), "{fault}");
    }
}

#[test]
fn a_diagnostic_gives_its_level_its_place_and_its_notes() {
    let fabric = chassis();
    let script = "format 1\nid_bits 8\nexpect local 0 1 0xffffffff\n";
    let script = Script::read("s", script.as_bytes()).unwrap();
    let error = script.replay(&mut Mock::new(&fabric)).unwrap_err();
    let [fault] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((fault.is_warning(), cause(&error)), (false, None));
    assert_eq!((fault.file(), fault.line()), (Some("s"), Some(3)));
    assert_eq!(Vec::from_iter(fault.notes()), ["the lines before it have run"]);

    let mut mock = Mock::new(&fabric);
    mock.cut("hub:1").unwrap();
    let error = apply(&scheme(&fabric).unwrap(), &mut mock, &live_options()).unwrap_err();
    let levels = error.diagnostics().iter().map(|it| (it.code(), it.is_warning(), it.file()));
    assert_eq!(Vec::from_iter(levels), [("link-down", false, None), ("state", true, None)]);
}
