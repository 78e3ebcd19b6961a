//! `place`: checking a program, scheduling it, and choosing its hardware.

mod checker;
mod cost;
mod programs;
mod results;
mod schedules;

use serde_json::Value;

use crate::support::{Folder, Outcome};
use checker::Checker;

/// Each link carries 2,000 bytes in a microsecond, but the trunk only 500.
const FABRIC: &str = r#"
host = "cpu"
link_rate = "4x 5.0 Gbaud"
links = [
  ["cpu:0", "left:0"], ["fpga:0", "left:1"], ["dsp0:0", "left:2"], ["dsp1:0", "left:3"],
  ["dsp2:0", "right:2"], ["dsp3:0", "right:3"], ["left:8", "right:8", "1x 5.0 Gbaud"],
]
switches = { left = { model = "cps1848" }, right = { model = "cps1848" } }

[endpoints]
cpu = { id = 0, kind = "cpu", cost = 2.5 }
fpga = { id = 1, kind = "fpga", cost = 4 }
dsp0 = { id = 0x10, kind = "dsp" }
dsp1 = { id = 0x11, kind = "dsp" }
dsp2 = { id = 0x12, kind = "dsp" }
dsp3 = { id = 0x13, kind = "dsp" }
"#;

fn folder_with(program: &str) -> Folder {
    Folder::new().with("fabric.toml", FABRIC).with("program.toml", program)
}

fn run(folder: &Folder, flags: &str) -> Outcome {
    folder.run(&format!("place fabric.toml program.toml --effort fast {flags}"))
}

fn checker_for(folder: &Folder) -> Checker {
    let routes = folder.run("route fabric.toml").exits(0).stdout;
    Checker::new(&folder.read("fabric.toml"), &folder.read("program.toml"), &routes)
}

/// The schedule, which the checker has passed.
#[track_caller]
fn schedule(folder: &Folder, flags: &str, status: i32) -> Value {
    let schedule = run(folder, &format!("--json {flags}")).exits(status).json();
    assert_eq!(checker_for(folder).check(&schedule), Ok(()), "{}", folder.read("program.toml"));
    schedule
}

/// That many tasks with no messages, each with these times.
fn independent_tasks(count: usize, times: &str) -> String {
    let tasks = (0..count).map(|number| format!("t{number} = {{ us = {{ {times} }} }}\n"));
    format!("[tasks]\n{}", tasks.collect::<String>())
}
