//! The limits of docs/limits.md that are quick to reach.

use super::{BOARD, lab};

#[test]
fn an_endless_file_is_refused_by_every_reader() {
    let folder = lab(BOARD).with("own.toml", format!("chips = ['/dev/zero']\n{BOARD}"));
    for (arguments, limit) in [
        ("check /dev/zero", "64 MiB"),
        ("check own.toml", "64 MiB"),
        ("import /dev/zero", "64 MiB"),
        ("check fabric.toml --routes /dev/zero", "65536 bytes"),
        ("run /dev/zero --target mock:lab.mock", "65536 bytes"),
    ] {
        folder.run(arguments).exits(2).says("[limit]").says(limit);
    }
}

#[test]
fn a_fabric_file_just_over_a_limit_is_refused() {
    let with = |count: usize, entry: fn(usize) -> String| (0..count).map(entry).collect::<String>();
    let switches = with(16_384, |n| format!("s{n}.model='x'\n"));
    let models = with(256, |n| format!("[models.m{n}]\nfamily='generic-a'\nmasks=1\n"));
    let label = format!("[models.m]\nfamily='generic-a'\nmasks=1\nlabel='{}'", "x".repeat(129));
    let endpoints = with(32_766, |n| format!("e{n}={{}}\n"));
    let folder = lab(BOARD);
    for (text, limit) in [
        (format!("{BOARD}#{}", " ".repeat(16 << 20)), "16 MiB"),
        (BOARD.replace("[switches]\n", &format!("[switches]\n{switches}")), "limit is 16384"),
        (BOARD.replace("[endpoints]\n", &format!("[endpoints]\n{endpoints}")), "limit is 32768"),
        ("a.b=1\n".repeat((1 << 18) + 1), "524288 keys"),
        ("[".repeat((1 << 18) + 1), "262144 lists"),
        (",".repeat(1 << 22) + ",", "4194304 tokens"),
        (BOARD.replace("dsp", &"d".repeat(129)), "128 bytes"),
        (format!("{BOARD}{label}"), "128 bytes"),
        (format!("{BOARD}{models}"), "256 models"),
        (format!("chips = [{}]\n{BOARD}", "'x',".repeat(65)), "64 files"),
    ] {
        folder.run_with_input("check -", &text).exits(2).says(limit);
    }
    folder.run_with_input("check -", &BOARD.replace("dsp", &"d".repeat(128))).exits(0);
}
