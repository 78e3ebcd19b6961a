//! The library does what `rioroute mock` does.

use rioroute::{ErrorKind, Fabric, Mock, StoredMock, serve};

use super::{RING, ring, route, working_ring};
use crate::support::Folder;

#[test]
fn a_file_is_made_and_changed_as_the_command_does_it() {
    let folder = Folder::new().with("f.toml", RING);
    folder.run("mock new f.toml --garbage 3 -o theirs").exits(0);
    folder.run("mock cut theirs a:1").exits(0);
    let (fabric, ours) = (Fabric::parse("f.toml", RING).unwrap(), folder.path("ours"));
    StoredMock::create(&ours, &fabric, Some(3)).unwrap();
    StoredMock::change_file(&ours, |mock| mock.cut("a:1")).unwrap();
    StoredMock::change_file(&ours, |mock| mock.cut("a:9")).unwrap_err();
    assert_eq!(folder.read("ours"), folder.read("theirs"));
}

#[test]
fn any_transport_can_be_served() {
    let (requests, mut answers) =
        ("id_bits 8\nwrite 0xff/0 0x6c 7\nread 0xff/0 0x6c\n", Vec::new());
    let mut mock = ring();
    serve(&mut mock, requests.as_bytes(), &mut answers).unwrap();
    assert_eq!(String::from_utf8(answers).unwrap(), "ok\nok\n0x00000007\n");
    assert_eq!(mock.peek("a", 0x6c).unwrap(), 7);
}

#[test]
fn a_packet_is_sent_by_name_and_judged() {
    let mock = working_ring();
    for (from, to) in [("cpu", "dsp"), ("cpu:0", "0x01")] {
        let delivery = mock.send_named(from, to).unwrap();
        assert_eq!(delivery.receivers(), [("dsp", 1)]);
        delivery.require_delivered().unwrap();
    }
    let error = mock.send_named("cpu", "0x40").unwrap().require_delivered().unwrap_err();
    assert_eq!((error.kind(), error.diagnostics()[0].code()), (ErrorKind::Verdict, "undelivered"));
    for (from, to) in [("cpu:1", "dsp"), ("a:1", "dsp"), ("cpu", "dps"), ("cpu", "0x10000")] {
        assert_eq!(mock.send_named(from, to).unwrap_err().kind(), ErrorKind::Input);
    }
}

#[test]
fn a_stray_can_be_allowed_but_a_loop_cannot() {
    let strays = |mock: &Mock| mock.audit_allowing_strays(None);
    let mut mock = working_ring();
    assert_eq!(strays(&mock).unwrap(), []);
    route(&mut mock, &[("b", 0x40, 0), ("a", 0x40, 1)]);
    let [stray] = &strays(&mock).unwrap()[..] else { panic!("one ID strays") };
    assert_eq!((stray.code(), stray.is_warning()), ("stray", true));
    route(&mut mock, &[("b", 0x40, 1), ("c", 0x40, 1)]);
    assert_eq!(strays(&mock).unwrap_err().diagnostics()[0].code(), "loop");
}
