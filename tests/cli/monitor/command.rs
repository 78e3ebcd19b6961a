//! `rioroute monitor`

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use super::ring_text;
use crate::support::Folder;

const TARGET: &str = "ring.toml --target mock:ring.mock";

fn programmed_ring() -> Folder {
    let folder = Folder::new().with("ring.toml", ring_text("cps1848"));
    folder.run("mock new ring.toml -o ring.mock").exits(0);
    folder.run(&format!("apply {TARGET}")).exits(0);
    folder
}

#[test]
fn one_round_exits_as_status_then_would() {
    let folder = programmed_ring();
    let once = |flags: &str| folder.run(&format!("monitor {TARGET} --once {flags}"));
    once("").exits(0).prints("healthy: the fabric is healthy, with 8 links up");
    folder.run("mock reset ring.mock c").exits(0);
    once("").exits(1).prints("fault: c was reset");
    once("--repair").exits(0).prints("mended: programmed the fabric: 1 switch written whole");
    folder.run("mock cut ring.mock a:2").exits(0);
    for _ in 0..2 {
        once("--repair -o log").exits(1);
    }
    assert_eq!(folder.read("log").matches("link: the link a:2 - b:4 is down").count(), 2);
    once("-o missing/log").exits(2).says("cannot write missing/log");
}

#[test]
fn other_commands_run_beside_a_monitor_until_a_signal_ends_it() {
    let folder = programmed_ring();
    let mut command = folder.command(&format!("monitor {TARGET} --repair --json --interval 0.05"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next()["event"], "healthy");

    folder.run("mock cut ring.mock a:2").exits(0);
    let event = next();
    assert_eq!((&event["format"], &event["event"]), (&1.into(), &"link".into()));
    assert_eq!(event["links"][0]["state"], "down");
    assert_eq!(next()["event"], "mended");
    folder.run(&format!("apply {TARGET}")).exits(4);
    folder.run("mock check ring.mock").exits(0);

    kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(
        rioroute::Mock::load(folder.path("ring.mock")).unwrap().peek("c", 0xf4_0004).unwrap(),
        0
    );
}
