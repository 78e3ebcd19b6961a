use serde_json::Value;

use super::generated;
use crate::support::{Folder, bundled};

fn study(folder: &Folder, arguments: &str) -> Vec<Value> {
    let outcome = folder.run(&format!("failures fabric.toml --json {arguments}")).exits(0);
    outcome.json()["failures"].as_array().unwrap().clone()
}

/// The pairs cut, restored and lost.
fn pairs(failure: &Value) -> [u64; 3] {
    ["pairs_cut", "pairs_restored", "pairs_lost"].map(|key| failure[key].as_u64().unwrap())
}

#[test]
fn every_part_is_studied_and_single_points_of_failure_come_first() {
    let failures = study(&generated("ring 5"), "");
    let lost: Vec<u64> = failures.iter().map(|it| pairs(it)[2]).collect();
    // Five switches and five endpoint links each take one endpoint with them. Without the host's
    // switch, the routes that only crossed it cannot be moved either.
    assert_eq!(lost, [12, 8, 8, 8, 8, 8, 8, 8, 8, 8, 0, 0, 0, 0, 0]);
    for failure in &failures[10..] {
        assert_eq!(failure["is_single_point_of_failure"], false);
        assert_eq!(failure["pairs_restored"], failure["pairs_cut"]);
        // What is left is a chain of five.
        assert_eq!(failure["max_load"], 6, "{failure}");
    }
}

#[test]
fn a_bridge_loses_all_that_it_cuts_and_strands_the_switches_behind_it() {
    let failures = study(&generated("chain 5"), "--only sw2:1 --only sw3 --only SW1:2");
    let [switch, link] = &failures[..] else { panic!("{failures:?}") };
    assert_eq!([&link["name"], &link["other_end"]], ["sw1:2", "sw2:1"]);
    assert_eq!((pairs(link), pairs(switch)), ([12, 0, 12], [14, 0, 14]));
    assert_eq!([&link["switches_out_of_reach"], &switch["switches_out_of_reach"]], [3, 1]);
}

#[test]
fn only_the_given_routes_are_counted_and_moved() {
    let routes = "e0 -> e1: e0:0 sw0:1 sw1:0\ne3 -> e2: e3:0 sw3:1 sw2:0\n";
    let folder = generated("ring 4").with("two.routes", routes);
    let failures = study(&folder, "--routes two.routes --only sw0:1 --only sw1:2");
    assert_eq!((pairs(&failures[0]), pairs(&failures[1])), ([1, 1, 0], [0, 0, 0]));
    assert_eq!([&failures[0]["max_load"], &failures[1]["max_load"]], [2, 1]);
    assert_eq!([&failures[0]["throughput"], &failures[1]["throughput"]], [0.5, 1.0]);
}

#[test]
fn the_text_names_what_each_failure_takes_with_it() {
    let folder = Folder::new().with("fabric.toml", bundled("examples/chassis.toml"));
    folder
        .run("failures fabric.toml")
        .exits(0)
        .prints("Single points of failure: 14")
        .prints("Failures that rerouting mends: 5")
        .prints("2 multicast trees cut; 3 switches out of the host's reach");
    folder.run("failures fabric.toml --only hubb").exits(2).says("did you mean `hub`?");
    folder.run("failures fabric.toml --only hub:9").exits(2).says("has no link");
}

/// Sets up a mock, lets a part of it fail, and runs the script that was prepared for that.
fn drill(folder: &Folder, part: &str, flags: &str) {
    folder.run("compile fabric.toml -o up.script --routes-out up.routes").exits(0);
    let prepare = format!("failures fabric.toml --routes up.routes --script {part} {flags}");
    folder
        .run(&format!("{prepare} -o mend.script --fabric-out left.toml --routes-out left.routes"))
        .exits(0);
    folder.run("check left.toml --routes left.routes").exits(0);
    folder.run("mock new fabric.toml -o lab.mock").exits(0);
    folder.run("run up.script --target mock:lab.mock").exits(0);
    let failure = if part.contains(':') { "cut" } else { "remove" };
    folder.run(&format!("mock {failure} lab.mock {part}")).exits(0);
    folder.run("mock check lab.mock").exits(1);
    folder.run("run mend.script --target mock:lab.mock").exits(0);
}

#[test]
fn the_script_for_a_failure_restores_every_pair() {
    for (shape, part) in [("ring 5 --model cps1848", "sw0:1"), ("dual-star 4", "hub0")] {
        let folder = generated(shape);
        drill(&folder, part, "");
        folder.run("mock check lab.mock").exits(0);
    }
}

#[test]
fn the_script_for_a_lost_switch_serves_the_members_that_are_left() {
    let folder = Folder::new().with("fabric.toml", bundled("examples/chassis.toml"));
    drill(&folder, "left", "--allow-transient --effort fast");
    assert!(!folder.read("left.toml").contains("dsp0"));
    let delivery = folder.run("mock send lab.mock adc1 0x80").exits(0);
    delivery.prints("dsp3").prints("fpga").prints("disk");
    folder.run("mock send lab.mock adc0 dsp4").exits(0).prints("dsp4");
}

#[test]
fn a_script_says_what_it_cannot_reach() {
    let folder = generated("chain 3");
    folder
        .run("failures fabric.toml --script sw1")
        .exits(0)
        .says("cuts the host off from sw2, e1, e2");
    let refusal = folder.run("failures fabric.toml --script sw0").exits(1).says("host-cut-off");
    assert_eq!(refusal.stdout, "");
}

const TWO_PORTS_EACH: &str = "host = 'cpu'
links = [['cpu:0', 'sw:0'], ['cpu:1', 'sw:1'], ['dsp:0', 'sw:2'], ['dsp:1', 'sw:3']]
switches.sw.model = 'cps1848'
endpoints = { cpu.id = 0, dsp.id = 1 }";

#[test]
fn what_no_write_to_a_switch_can_do_is_not_called_mended() {
    let routes = "cpu -> dsp: cpu:0 sw:2\ndsp -> cpu: dsp:0 sw:0\n";
    let folder = Folder::new().with("fabric.toml", TWO_PORTS_EACH).with("r", routes);
    for (link, expected, waiting, problem) in
        [("cpu:0", [2, 0, 2], 0, "cannot reach `sw`"), ("dsp:0", [2, 1, 1], 1, "move to `dsp:1`")]
    {
        let failure = &study(&folder, &format!("--routes r --only {link}"))[0];
        assert_eq!(pairs(failure), expected);
        assert_eq!(failure["pairs_needing_another_port"], waiting);
        assert!(failure["problem"].as_str().unwrap().contains(problem), "{failure}");
    }
    folder.run("failures fabric.toml --routes r").prints("Failures that rerouting mends: 2");
    let script = folder.run("failures fabric.toml --routes r --script dsp:0").exits(0);
    script.says("`dsp` must move to its port 1 to reach `cpu`");
    assert_eq!(folder.run("failures fabric.toml --routes r --script dsp:1").exits(0).stderr, "");
}
