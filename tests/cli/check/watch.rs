//! `check --watch`

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::ring;
use crate::support::Folder;

#[test]
fn each_save_of_either_file_gives_a_new_verdict() {
    let conflicting = "a -> c: a:0 w:1 x:1 y:0\nb -> c: b:0 x:2 w:2 z:2 y:0\n";
    let folder = Folder::new().with("f.toml", ring("generic-a")).with("f.routes", "#! no routes");
    let mut command = folder.command("check f.toml --routes f.routes --watch --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (sender, reports) = mpsc::channel();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
    let is_admissible = || {
        let report = reports.recv_timeout(Duration::from_secs(60)).ok()?;
        Some(report.contains("\"admissible\":true"))
    };
    // As editors do, and so that no half-written file is seen.
    let save = |name, text: &str| {
        folder.write("new", text);
        std::fs::rename(folder.path("new"), folder.path(name)).unwrap();
    };
    let at_first = is_admissible();
    save("f.routes", conflicting);
    let on_type_a = is_admissible();
    save("f.toml", &ring("generic-b"));
    let on_type_b = is_admissible();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!([at_first, on_type_a, on_type_b], [Some(true), Some(false), Some(true)]);
}

#[test]
fn standard_input_cannot_be_watched() {
    Folder::new().run("check - --watch").exits(2).says("cannot be watched");
}
