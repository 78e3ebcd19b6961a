//! The flows, the header and the chart.

use std::process::Command;

use super::{folder_with, run};
use crate::support::{Folder, bundled};

const PAIR: &str = r#"
messages = [{ from = "adc", to = "*/ <b>fft", bytes = 50000, produce = 2 }]
[tasks]
adc = { us = { fpga = 20 } }
"*/ <b>fft" = { us = { dsp = 10 }, on = "dsp2" }
"#;

#[test]
fn the_flows_carry_an_iterations_bytes_in_each_period() {
    let folder = folder_with(PAIR);
    run(&folder, "--fabric-out placed.toml --period 400").exits(0);
    let flow = "from = \"fpga\"\nto = \"dsp2\"\nrate = \"2 Gbit/s\"";
    assert!(folder.read("placed.toml").contains(flow), "{}", folder.read("placed.toml"));
    folder.run("check placed.toml").exits(0);
    run(&folder, "--fabric-out placed.toml --period 100").exits(0);
    folder.run("check placed.toml").exits(1).says("overload");
    run(&folder, "--fabric-out placed.toml --period 19")
        .exits(1)
        .says("cannot start one every 19 us");
}

#[test]
fn a_missed_deadline_writes_only_the_chart() {
    let folder = folder_with(PAIR);
    run(&folder, "--deadline 5 --gantt chart.html --header tasks.h --fabric-out placed.toml")
        .exits(1);
    let exists = ["chart.html", "tasks.h", "placed.toml"].map(|it| folder.path(it).exists());
    assert_eq!(exists, [true, false, false]);
    run(&folder, "--header program.toml").exits(2).says("would replace an input");
}

#[test]
fn the_header_compiles_and_gives_each_tasks_endpoint() {
    let main = "#include \"tasks.h\"\nint main(void) {\n  int ids[] = RIOROUTE_PLACEMENT, order[] = RIOROUTE_SCHEDULE;\n  \
        return !(RIOROUTE_ENDPOINT_OF_ADC == 1 && ids[order[2]] == 0x12 && order[0] == RIOROUTE_TASK_ADC);\n}\n";
    let folder = folder_with(PAIR).with("main.c", main);
    run(&folder, "--header tasks.h").exits(0);
    let script = "cc -std=c99 -pedantic -Wall -Werror main.c && ./a.out";
    assert!(
        Command::new("sh")
            .args(["-c", script])
            .current_dir(folder.path(""))
            .status()
            .unwrap()
            .success()
    );
    folder.write("program.toml", "[tasks]\n\"a.b\".us.dsp = 1\na_b.us.dsp = 1");
    run(&folder, "--header tasks.h").exits(2).says("name-collision");
}

#[test]
fn the_chart_has_endpoints_links_and_the_critical_path_and_names_stay_text() {
    let folder = folder_with(PAIR);
    run(&folder, "--gantt chart.html").exits(0);
    let page = folder.read("chart.html");
    for part in [
        "title=\"dsp2\"",
        "left:8 → right:8",
        "bar task critical",
        "bar message critical",
        "&lt;b&gt;fft",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<b>") && !page.contains("src=") && !page.contains("href="));
}

#[test]
fn a_dead_card_runs_no_task_and_carries_no_message() {
    let program = bundled("examples/radar-program.toml").replace("rx1.fpga", "rx2");
    let folder = Folder::new()
        .with("fabric.toml", bundled("examples/dual-star.toml"))
        .with("program.toml", program);
    let printed = run(&folder, "--without swa --without rx1 --json").exits(0);
    assert!(!printed.stdout.contains("swa.") && !printed.stdout.contains("rx1."));
    assert_eq!(printed.prints("swb.").json()["tasks"][0]["endpoint"], "rx2.fpga");
    run(&folder, "--without rx2").exits(1).says("to which it is pinned");
}
