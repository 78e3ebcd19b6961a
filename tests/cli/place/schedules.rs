//! Schedules, held to the checker and to makespans that can be worked out by hand.

use serde_json::json;

use super::{FABRIC, checker_for, folder_with, independent_tasks, run, schedule};
use crate::random::seeds;

/// Two messages of 20 us each that both have to cross the trunk.
const CONTENDING: &str = r#"
messages = [{ from = "a", to = "c", bytes = 10000 }, { from = "b", to = "d", bytes = 10000 }]
[tasks]
a = { us = { dsp = 10 }, on = "dsp0" }
b = { us = { dsp = 10 }, on = "dsp1" }
c = { us = { dsp = 5 }, on = "dsp2" }
d = { us = { dsp = 30 }, on = "dsp3" }
"#;

#[test]
fn messages_take_turns_on_a_shared_channel_and_the_urgent_one_goes_first() {
    let schedule = schedule(&folder_with(CONTENDING), "", 0);
    assert_eq!(
        [&schedule["makespan_us"], &schedule["messages"][0]["to"]],
        [&json!(60.0), &json!("d")]
    );
    assert_eq!(schedule["messages"][1]["start_us"], 30.0);
}

#[test]
fn the_checker_finds_each_kind_of_fault() {
    let folder = folder_with(CONTENDING);
    let (sound, checker) = (schedule(&folder, "", 0), checker_for(&folder));
    for (place, start, end, fault) in [
        ("/messages/1", 20.0, 40.0, "two things at once"),
        ("/messages/0", 5.0, 25.0, "before its data is made"),
        ("/messages/0", 10.0, 15.0, "a transfer takes the wrong time"),
        ("/tasks/2", 25.0, 55.0, "before its data is there"),
        ("/tasks/0", 0.0, 9.0, "a task takes the wrong time"),
    ] {
        let mut broken = sound.clone();
        let item = broken.pointer_mut(place).unwrap();
        (item["start_us"], item["end_us"]) = (json!(start), json!(end));
        assert!(checker.check(&broken).unwrap_err().contains(fault), "{place}: {fault}");
    }
}

/// Taking the longest task first, as a list scheduler does, gives 70 us on two endpoints.
#[test]
fn the_search_beats_the_list_scheduler_and_stops_at_the_bound() {
    let tasks =
        [30, 30, 20, 20, 20].iter().enumerate().map(|(n, us)| format!("t{n}.us.dsp = {us}\n"));
    let folder = folder_with(&format!("[tasks]\n{}", tasks.collect::<String>()));
    let schedule = schedule(&folder, "--without right", 0);
    assert_eq!([&schedule["makespan_us"], &schedule["lower_bound_us"]], [60.0, 60.0]);
}

#[test]
fn tasks_stay_where_their_messages_have_routes() {
    let folder = folder_with(&format!(
        "messages = [{{ from = 't0', to = 't1', bytes = 0 }}, {{ from = 't0', to = 't2', bytes = 0 }}]\n{}",
        independent_tasks(3, "dsp = 10")
    ));
    folder.write("one.routes", "dsp3 -> dsp2: dsp3:0 right:2\n");
    let schedule = schedule(&folder, "--routes one.routes", 0);
    assert_eq!(
        (&schedule["makespan_us"], &schedule["tasks"][0]["endpoint"]),
        (&json!(20.0), &json!("dsp3"))
    );
    folder.write("program.toml", CONTENDING);
    run(&folder, "--routes one.routes").exits(1).says("no-route");
}

#[test]
fn a_link_with_no_rate_is_refused() {
    let folder = folder_with(CONTENDING).with("fabric.toml", FABRIC.replace("link_rate", "#"));
    run(&folder, "").exits(2).says("has no rate");
}

/// A graph with several rates and with feedback, whose firings are in balance by construction.
fn random_program(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let firings: Vec<u32> = (0..random.u32(2..14)).map(|_| random.u32(1..4)).collect();
    let mut text = "messages = [\n".to_owned();
    let mut pairs = std::collections::BTreeSet::new();
    for _ in 0..2 * firings.len() {
        let [from, to] = [(); 2].map(|()| random.u32(..firings.len() as u32) as usize);
        let (produce, consume) = (firings[to], firings[from]);
        let initial = if from < to { random.u32(..2) } else { produce * consume };
        let bytes = random.u32(..40_000);
        if pairs.insert((from, to)) {
            text += &format!(
                "{{ from = 't{from}', to = 't{to}', bytes = {bytes}, produce = {produce}, consume = {consume}, initial = {initial} }},\n"
            );
        }
    }
    text += "]\n[tasks]\n";
    for task in 0..firings.len() {
        let other = ["cpu", "fpga"][random.u32(..2) as usize];
        let pin = if random.u32(..6) == 0 { ", on = 'dsp2'" } else { "" };
        let (dsp, time) = (random.u32(1..90), f64::from(random.u32(1..900)) / 8.0);
        text += &format!("t{task} = {{ us = {{ dsp = {dsp}, {other} = {time} }}{pin} }}\n");
    }
    text
}

#[test]
fn random_programs_get_valid_schedules() {
    for seed in seeds(16) {
        schedule(&folder_with(&random_program(seed)), "", 0);
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let folder = folder_with(&random_program(3));
    let [one, three] = ["1", "3"].map(|threads| {
        let mut command =
            folder.command("place fabric.toml program.toml --effort fast --cheapest --json");
        command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    });
    assert!(one == three && !one.is_empty());
}
