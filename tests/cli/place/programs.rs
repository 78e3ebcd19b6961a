//! Programs that cannot run, and files that cannot be read.

use serde_json::json;

use super::{folder_with, independent_tasks, run, schedule};
use crate::support::bundled;

/// Tasks `a` to `d`, and a message for each `from to more-keys`, from line 2 on.
fn program(messages: &[&str]) -> String {
    let lines = messages.iter().map(|it| {
        let (from, to, keys) = (&it[..1], &it[2..3], &it[3..]);
        format!("  {{ from = \"{from}\", to = \"{to}\", bytes = 100{keys} }},\n")
    });
    let tasks = ["a", "b", "c", "d"].map(|name| format!("{name} = {{ us = {{ dsp = 10 }} }}\n"));
    format!("messages = [\n{}]\n[tasks]\n{}", lines.collect::<String>(), tasks.concat())
}

#[test]
fn the_balance_equations_give_the_fewest_firings() {
    let folder = folder_with(&program(&["a b, produce = 2, consume = 3", "b c, consume = 4"]));
    assert_eq!(schedule(&folder, "", 0)["repetitions"], json!({ "a": 6, "b": 4, "c": 1, "d": 1 }));
}

#[test]
fn inconsistent_rates_name_the_messages_of_their_cycle_and_no_other() {
    let folder = folder_with(&program(&["a b, produce = 2", "b c", "a c", "c d"]));
    let said = run(&folder, "").exits(1).says("inconsistent-rates").stderr;
    assert!(["a -> b", "b -> c", "a -> c"].iter().all(|it| said.contains(it)), "{said}");
    assert!(!said.contains("c -> d") && said.contains("`produce = 1, consume = 2`"), "{said}");
    assert_eq!(run(&folder, "--json").exits(1).json()["problems"][0]["rule"], "inconsistent-rates");
    run(&folder_with(&program(&["a a, produce = 2, initial = 5"])), "").exits(1).says("a -> a");
}

#[test]
fn a_deadlock_names_its_cycle_and_the_fewest_tokens_that_free_it() {
    let with = |initial: u32| {
        let back = format!("b a, produce = 3, consume = 2, initial = {initial}");
        folder_with(&program(&["c a", "a b, produce = 2, consume = 3", &back]))
    };
    run(&with(0), "").exits(1).says("a -> b -> a wait").says("4 more initial tokens").says(":4:");
    run(&with(3), "").exits(1).says("1 more initial token would").says("`initial = 4`");
    schedule(&with(4), "", 0);
}

#[test]
fn every_cycle_that_deadlocks_is_named_at_once() {
    let folder = folder_with(&program(&["a b", "b a", "b c", "c d", "d c"]));
    run(&folder, "")
        .exits(1)
        .says("give `b -> a` `initial = 1`")
        .says("give `d -> c` `initial = 1`");
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    for (message, cause) in [
        ("a x", "no task is named `x`"),
        ("a b, produce = 0", "`produce` cannot be 0"),
        ("a b, initial = -1", "`initial` cannot be -1"),
        ("a b, consumes = 2", "did you mean `consume`"),
    ] {
        run(&folder_with(&program(&[message])), "").exits(2).says(cause).says("program.toml:2:");
    }
    for (task, cause) in [
        ("a = { us = { dsp = -1 } }", "cannot take -1 us"),
        ("a = { us = { dsp = nan } }", "cannot take NaN us"),
        ("a = { us = {} }", "has no time"),
        ("a = { us = { dsp = 1 }, on = \"dsp9\" }", "no device is named `dsp9`"),
        ("a = { us = { dsp = 1 }, on = \"left\" }", "no task can run on `left`"),
    ] {
        run(&folder_with(&format!("[tasks]\n{task}\n")), "")
            .exits(2)
            .says(cause)
            .says("program.toml:2:");
    }
    run(&folder_with("format = 2\nstages = []"), "").exits(2).says("has format 2");
    run(&folder_with("[tasks]"), "").exits(2).says("has no task");
}

#[test]
fn a_task_that_no_endpoint_can_run_is_a_negative_verdict() {
    run(&folder_with(&independent_tasks(1, "gpu = 5")), "").exits(1).says("of kind `gpu`");
    run(&folder_with(&independent_tasks(1, "fpga = 5")), "--without fpga")
        .exits(1)
        .says("no-endpoint");
}

#[test]
fn a_program_past_the_limits_is_refused() {
    let chain = ["a b, produce = 1000", "b c, produce = 1000", "c d, produce = 1000"];
    run(&folder_with(&program(&chain)), "").exits(2).says("limit of 20000 firings");
    run(&folder_with(&independent_tasks(20_001, "dsp = 1")), "").exits(2).says("20001 tasks");
    let many = ["a b, produce = 15000"; 7];
    run(&folder_with(&program(&many)), "").exits(2).says("105000 transfers");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_schedule() {
    let clean = bundled("tests/fixtures/program-format-1.toml");
    let expected = schedule(&folder_with(&clean), "", 0);
    assert_eq!(expected["repetitions"], json!({ "a": 3, "b": 2 }));
    let typed = clean.replace("dsp =", "DSP  =").replace("to = \"b\"", "to = \" B\"");
    let saved = format!("\u{feff}{}", typed.replace('\n', "\r\n\r\n"));
    assert_eq!(run(&folder_with(&saved), "--json").exits(0).json(), expected);
}
