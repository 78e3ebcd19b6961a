//! The command's input and output.

use super::{assert_near, chain, flow, number, simulate};
use crate::support::{Folder, bundled};

#[test]
fn the_same_seed_gives_the_same_result_on_any_number_of_threads() {
    let folder = Folder::new().with("fabric.toml", chain(&["a b", "c d"], ""));
    let run = |seed: u32, threads: &str| {
        let arguments = format!(
            "simulate fabric.toml --load 0.5 --packets 2000 --sweep 3 --seed {seed} --json"
        );
        folder.command(&arguments).env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    };
    assert!(run(1, "1") == run(1, "3") && run(1, "1") != run(2, "1"));
}

#[test]
fn a_sender_picks_among_its_flows_by_their_load() {
    let fabric = chain(&["a b c"], &(flow("a", "b", "load = 3") + &flow("a", "c", "")));
    let result = simulate(&fabric, "--load 0.4 --traffic flows --packets 20000");
    for (pointer, share) in
        [("/accepted", 0.4), ("/flows/0/accepted", 0.3), ("/flows/1/accepted", 0.1)]
    {
        assert_near(number(&result, pointer), share, 0.01);
    }
}

#[test]
fn the_shelf_carries_its_rates() {
    let result = simulate(&bundled("examples/dual-star.toml"), "--packets 20000");
    assert_near(number(&result, "/accepted") / number(&result, "/offered"), 1.0, 0.03);
}

#[test]
fn a_sweep_plots_latency_against_load_in_the_report() {
    let folder = Folder::new().with("fabric.toml", chain(&["a b", "c d"], ""));
    let command = "simulate fabric.toml --load 0.8 --sweep 4 --packets 4000";
    let result = folder.run(&format!("{command} --json")).exits(0).json();
    for point in 0..3 {
        assert_near(
            number(&result, &format!("/sweep/{point}/offered")),
            0.2 * f64::from(point + 1),
            1e-9,
        );
        let [low, high] =
            [point, point + 1].map(|it| number(&result, &format!("/sweep/{it}/latency_ns/mean")));
        assert!(low < high);
    }
    folder
        .run(&format!("{command} --html"))
        .exits(0)
        .prints("Latency against load")
        .prints("<polyline")
        .prints("The fullest buffers");
}

#[test]
fn bad_input_is_refused() {
    let run = |flows: &str, flags: &str| {
        Folder::new()
            .with("f.toml", chain(&["a b"], flows))
            .run(&format!("simulate f.toml {flags}"))
    };
    for (flags, cause) in [
        ("", "nothing says how much"),
        ("--load 0", "the load cannot be 0"),
        ("--load nan", "the load cannot be NaN"),
        ("--load 1 --packets 0", "packets cannot be 0"),
        ("--load 1 --buffer-packets 0", "cannot be 0"),
        ("--load 1 --sweep 0", "cannot have 0 runs"),
    ] {
        run("", flags).exits(2).says(cause);
    }
    for (keys, cause) in [
        ("kind = 'reed'", "did you mean `read`"),
        ("kind = 'Read', priority = 3", "`priority` cannot be 3"),
        ("pdu_bytes = 512", "only a stream has"),
        ("kind = 'stream', payload_bytes = 30", "MTU of a stream cannot be 30"),
        ("rate = '1 bit/s'", "more than a day"),
    ] {
        run(&flow("a", "b", keys), "").exits(2).says(cause);
    }
}

#[test]
fn expand_keeps_the_keys_of_a_simulation() {
    let keys = "kind = \"stream\", priority = 1, latency_budget_ns = 900, pdu_bytes = 600, class = 7, weight = 2";
    let folder = Folder::new().with("f.toml", chain(&["a b"], &flow("a", "b", keys)));
    folder.run("expand f.toml").exits(0).prints(&keys.replace(", ", "\n"));
}
