//! Deadlines, and the cheapest hardware that meets one.

use serde_json::{Value, json};

use super::{folder_with, independent_tasks, run, schedule};

#[test]
fn a_deadline_is_met_or_impossible_or_only_not_met() {
    let folder = folder_with(&independent_tasks(5, "dsp = 100"));
    assert_eq!(schedule(&folder, "--deadline 200", 0)["deadline"], "met");
    assert_eq!(schedule(&folder, "--deadline 199", 1)["deadline"], "impossible");
    run(&folder, "--deadline 199").exits(1).prints("is impossible");
    run(&folder, "--deadline 0").exits(2).says("the deadline cannot be 0");

    // The lower bound does not know that the trunk is slow.
    let folder = folder_with(
        "messages = [{ from = 'a', to = 'b', bytes = 10000 }]\n[tasks]\n\
         a = { us = { dsp = 10 }, on = 'dsp0' }\nb = { us = { dsp = 10 }, on = 'dsp2' }",
    );
    assert_eq!(schedule(&folder, "--deadline 30", 1)["deadline"], "not-met");
    run(&folder, "--deadline 30").exits(1).prints("was not met");
}

/// Six tasks. The FPGA costs as much as four DSPs, and is five times as fast as one.
#[test]
fn the_cheapest_set_is_that_of_an_exhaustive_count() {
    let folder = folder_with(&independent_tasks(6, "dsp = 100, fpga = 20"));
    for (deadline, cost) in [(600, 1.0), (599, 2.0), (299, 3.0), (199, 4.0), (119, 5.0)] {
        let schedule = schedule(&folder, &format!("--deadline {deadline} --cheapest"), 0);
        assert_eq!(schedule["cost"], cost, "within {deadline} us");
    }
    let schedule = schedule(&folder, "--deadline 300 --cheapest", 0);
    assert_eq!(schedule["cheapest_is_proven"], true);
    let trade = schedule["trade"].as_array().unwrap().iter();
    let trade: Value = trade.map(|it| json!([it["cost"], it["makespan_us"]])).collect();
    assert_eq!(
        trade,
        json!([[1.0, 600.0], [2.0, 300.0], [3.0, 200.0], [4.0, 120.0], [5.0, 100.0]])
    );
    run(&folder, "--deadline 99 --cheapest").exits(1).prints("Cost against makespan");
}

/// With 16 different prices there are too many sets to try them all.
#[test]
fn among_many_endpoints_the_cheapest_are_found() {
    let links: String = (0..16).map(|n| format!("['p{n}:0', 'sw:{n}'], ")).collect();
    let endpoint =
        |n: u32| format!("p{n} = {{ id = {n}, kind = 'dsp', cost = {} }}\n", 1 + n * 7 % 16);
    let fabric = format!(
        "host = 'p0'\nlink_rate = '4x 5.0 Gbaud'\nlinks = [{links}]\nswitches.sw.model = 'cps1848'\n[endpoints]\n{}",
        (0..16).map(endpoint).collect::<String>()
    );
    let folder = folder_with(&independent_tasks(20, "dsp = 10")).with("fabric.toml", fabric);
    let schedule = schedule(&folder, "--deadline 40 --cheapest", 0);
    assert_eq!((&schedule["cost"], &schedule["cheapest_is_proven"]), (&json!(15.0), &json!(false)));
}
