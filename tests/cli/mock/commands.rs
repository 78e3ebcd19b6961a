//! `rioroute mock`, and the file that it keeps.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rioroute::{Maintenance, Mock, StoredMock, Target};

use super::{RING, SHORTEST};
use crate::support::{Folder, bundled, launcher};

fn fresh() -> Folder {
    let folder = Folder::new().with("ring.toml", RING);
    folder.run("mock new ring.toml -o lab").exits(0);
    folder.run("write --target mock:lab local 0x15c 0x600000").exits(0);
    folder
}

fn working() -> Folder {
    let folder = fresh();
    folder.run("mock new ring.toml -o lab --ports-set-up").exits(0);
    let mut stored = StoredMock::open(folder.path("lab")).unwrap();
    let routed = stored.change(|mock| {
        super::route(mock, &SHORTEST);
        Ok(())
    });
    routed.unwrap();
    folder
}

#[test]
fn serve_answers_each_request_with_one_line() {
    let folder = fresh();
    let requests = "\u{feff}id_bits 8\r\n\r\nWRITE  0xFF/0 0x6C 77\r\nread 255/0 108\n\
        read 0xff/1 0\nread local 2\nread local\nid_bits 9\nwrite local 0 0x100000000";
    let outcome = folder.run_with_input("mock serve lab", requests).exits(0);
    let lines: Vec<&str> = outcome.stdout.lines().collect();
    assert_eq!(lines[..3], ["ok", "ok", "0x0000004d"]);
    assert!(lines.len() == 8 && lines[3..].iter().all(|line| line.starts_with("error ")));
}

#[test]
fn both_targets_see_one_state() {
    let folder = fresh();
    folder.run("write --target mock:lab 0xff/0 0x6c 0x1234").exits(0);
    let child = shlex::try_join(launcher().iter().map(String::as_str)).unwrap();
    let target = format!("exec:{child} mock serve lab");
    let target = shlex::try_quote(&target).unwrap();
    folder.run(&format!("read --target {target} 0xff/0 0x6c")).exits(0).prints("0x00001234");
    folder.run("read --target mock:lab 0xff/1 0").exits(3).says("input a:0 drops it");
    folder.run("read --target mock local 0").exits(2).says("rioroute mock new");
}

#[test]
fn a_killed_server_has_saved_every_answered_access_and_kept_others_out() {
    let folder = fresh();
    let mut command = folder.command("mock serve lab");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(server.stdin.as_mut().unwrap(), "write 0xff/0 0x68 0").unwrap();
    let answer = BufReader::new(server.stdout.as_mut().unwrap()).lines().next();
    assert_eq!(answer.unwrap().unwrap(), "ok");
    folder.run("read --target mock:lab --target-timeout 0.05 local 0").exits(3).says("error[busy]");
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(Mock::load(folder.path("lab")).unwrap().locked_devices(), ["a"]);
}

#[test]
fn half_a_last_line_is_forgotten() {
    let folder = fresh();
    folder.write("lab", folder.read("lab") + "write a 0x6c 0x11\nwrite a 0x6c 0x2");
    folder.run("write --target mock:lab local 0x6c 3").exits(0);
    assert!(folder.read("lab").ends_with("write a 0x6c 0x11\nwrite cpu 0x6c 0x3\n"));
}

#[test]
fn a_typed_fault_without_a_line_end_is_neither_guessed_nor_deleted() {
    let folder = fresh();
    folder.write("lab", folder.read("lab") + "cut a:1");
    folder.run("write --target mock:lab local 0x6c 3").exits(2).says("no line end: `cut a:1`");
    assert!(folder.read("lab").ends_with("cut a:1"));
}

#[test]
fn only_a_read_that_changes_something_is_saved() {
    let folder = working();
    folder.run("mock mend lab a:1 --after-polls 2").exits(0);
    let poll = || {
        let mut stored = StoredMock::open(folder.path("lab")).unwrap();
        stored.read(Target::Remote { id: 1, hops: 0 }, 0x178).unwrap()
    };
    assert_eq!([poll(), poll(), poll(), poll()], [1, 1, 2, 2]);
    assert_eq!(folder.read("lab").matches("read a 0x178").count(), 2);
}

#[test]
fn each_disturbance_shows_in_send_and_check() {
    let folder = working();
    folder.run("mock check lab").exits(0).prints("every pair");
    let outcome = folder.run("mock send lab cpu dsp").exits(0);
    assert_eq!(outcome.stdout, "crosses cpu:0 a:1 b:0\nreaches dsp\n");
    folder.run("mock cut lab b:2").exits(0);
    folder.run("mock send lab cpu:0 1").exits(1).prints("the link of a:1 is down");
    folder.run("mock mend lab a:1").exits(0);
    folder.run("mock swap lab b:0 c:0").exits(0);
    folder.run("mock check lab").exits(1).says("reaches fpga");
    folder.run("mock swap lab b:0 c:0").exits(0);
    folder.run("mock remove lab dsp").exits(0);
    folder.run("mock check lab").exits(0);
    folder.run("mock insert lab dsp").exits(0);
    folder.run("mock check lab").exits(1).says("`dsp` has the ID 0xff, but should have 0x01");
    folder.run("mock reset lab c").exits(0);
    folder.run("mock send lab cpu fpga").exits(1).prints("the input of c:1 is not enabled");
}

#[test]
fn ack_ids_last_from_one_process_to_the_next() {
    let folder = working();
    let (before, read) = (folder.read("lab"), "read --target mock:lab");
    folder.run(&format!("{read} 1/2 0")).exits(0);
    assert_eq!(folder.read("lab"), before, "reading a sound fabric changes no file");
    folder.run("mock reboot lab b").exits(0);
    folder.run(&format!("{read} 1/0 0x178")).exits(0).prints("0x00030006");
    folder.run(&format!("{read} 1/1 0")).exits(3).says("a:1 has stopped with Port Error");
    folder.run("write --target mock:lab 1/0 0x168 0x80000000").exits(0);
    folder.run(&format!("{read} 1/1 0")).exits(0);
    folder.run(&format!("{read} 1/1 0x188")).exits(0).prints("0x02000101");
}

#[test]
fn a_port_is_stopped_and_a_packet_lost_by_command() {
    let folder = working();
    for (how, status) in
        [("", "0x00030002"), ("--input", "0x00000302"), ("--port-error", "0x00000006")]
    {
        folder.run(&format!("mock stop lab a:1 {how}")).exits(0);
        folder.run("read --target mock:lab 1/0 0x178").exits(0).prints(status);
        folder.run("mock check lab").exits(1).says("a:1 has stopped");
        folder.run("mock mend lab a:1").exits(0);
    }
    folder.run("mock lose lab response --after 1").exits(0);
    folder.run("mock lose lab request --after 2").exits(0);
    for (tag, status, held) in [(1, 0, 1), (2, 3, 2), (3, 3, 2), (4, 0, 4)] {
        folder.run(&format!("write --target mock:lab 1/0 0x6c {tag}")).exits(status);
        assert_eq!(Mock::load(folder.path("lab")).unwrap().peek("a", 0x6c).unwrap(), held);
    }
}

#[test]
fn a_tsi_port_is_powered_down_and_up_by_command() {
    let folder = Folder::new().with("f.toml", bundled("examples/chassis.toml"));
    folder.run("mock new f.toml -o lab --garbage 1 --fresh-ids").exits(0);
    let peek =
        |device, offset| Mock::load(folder.path("lab")).unwrap().peek(device, offset).unwrap();
    assert_eq!(peek("dsp0", 0x60), 0xff_ffff);
    folder.run("mock power-down lab frontend:14").exits(0);
    assert_eq!(peek("frontend", 0x1_3ec8) & 0xc, 4);
    folder.run("mock power-up lab frontend:14").exits(0);
    assert_eq!(peek("frontend", 0x1_3ec8) & 0xc, 0);
    folder.run("mock power-down lab frontend:16").exits(2);
    folder.run("mock power-down lab hub:0").exits(2).says("is not a Tsi57x");
}

#[test]
fn a_file_that_is_cut_short_anywhere_in_its_head_is_refused() {
    let folder = fresh();
    folder.run("mock new ring.toml -o lab --garbage 123").exits(0);
    let text = folder.read("lab");
    for length in 0..text.len() {
        folder.write("short", &text[..length]);
        assert!(Mock::load(folder.path("short")).is_err(), "{length}");
    }
}

#[test]
fn check_holds_the_mock_to_a_routes_file() {
    let folder = working()
        .with("short", "cpu -> dsp: cpu:0 a:1 b:0")
        .with("long", "cpu -> dsp: cpu:0 a:2 c:2 b:0");
    folder.run("mock check lab --routes short").exits(0);
    folder.run("mock check lab --routes long").exits(1).says("should cross cpu:0 a:2 c:2 b:0");
}

#[test]
fn strays_can_be_allowed_but_nothing_else_with_them() {
    let folder = working();
    folder.run("write --target mock:lab 0/0 0x70 0x40").exits(0);
    folder.run("write --target mock:lab 0/0 0x74 3").exits(0);
    folder.run("mock check lab").exits(1).says("error[stray]");
    folder.run("mock check lab --allow-strays").exits(0).prints("not dropped, but none loops");
    folder.run("mock cut lab a:1").exits(0);
    folder.run("mock check lab --allow-strays").exits(1).says("error[undelivered]");
}

#[test]
fn bad_input_changes_no_file() {
    let folder = fresh().with("empty", "").with("later", "rioroute-mock 2\n");
    let state = folder.read("lab");
    folder.write("damaged", format!("{state}write nobody 0 0\nhalf"));
    folder.write("short", &state[..60]);
    for (arguments, message) in [
        ("cut lab a:3", "has no link"),
        ("reset lab dps", "did you mean `dsp`"),
        ("remove lab cpu", "is the host"),
        ("insert lab dsp", "is in its slot"),
        ("send lab a dsp", "is a switch"),
        ("send lab cpu 0x100", "does not fit 8 bits"),
        ("new ring.toml -o ring.toml", "a file of its own"),
        ("new ring.toml -o no/lab", "cannot write"),
        ("serve missing", "cannot open missing"),
        ("serve .", "not a regular file"),
        ("serve ring.toml", "but a mock file is needed"),
        ("serve empty", "not a mock file"),
        ("serve later", "has format 2"),
        ("serve short", "cut short"),
        ("serve damaged", "write nobody 0 0"),
    ] {
        folder.run(&format!("mock {arguments}")).exits(2).says(message);
    }
    assert_eq!((folder.read("lab"), folder.read("ring.toml")), (state, RING.to_owned()));
    assert!(folder.read("damaged").ends_with("half"));
}

#[test]
fn a_group_too_long_for_one_line_is_stored() {
    let names: Vec<String> = (0..600).map(|number| format!("e{number:0>120}")).collect();
    let link =
        |(at, name): (usize, &String)| format!("['{name}:0', 's{}:{}'],", at / 200, at % 200);
    let links: String = names.iter().enumerate().map(link).collect();
    let switches = [0, 1, 2].map(|it| format!("s{it} = {{ model = 'generic-a', ports = 202 }}\n"));
    let endpoints: String = names.iter().map(|name| format!("{name} = {{}}\n")).collect();
    let text = format!(
        "host = {host:?}\nid_bits = 16\nlinks = [{links} ['s0:200', 's1:201'], ['s1:200', 's2:201']]\n\
         multicast = [{{ id = 0x8000, from = [{host:?}], to = {names:?} }}]\n\
         [switches]\n{}[endpoints]\n{endpoints}",
        switches.concat(),
        host = names[0],
    );
    let folder = Folder::new().with("large.toml", text);
    folder.run("mock new large.toml -o lab --ports-set-up").exits(0);
    folder.run("read --target mock:lab 0xff/0 0x14").exits(0).prints("0x0000ca00");
}
