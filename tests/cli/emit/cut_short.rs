//! A file that has lost its end, or all that it held, is refused before anything is written.

use std::process::Command;

use rioroute::{ErrorKind, Fabric, Routes, Script};

use super::{BOARD, lab};
use crate::support::bundled;

/// Each length that leaves out more than the last line end; of the middle, only a sample.
fn cuts(text: &str) -> impl Iterator<Item = &str> {
    let end = text.trim_end().len();
    (0..end).filter(move |it| *it < 300 || end - it < 100 || it % 97 == 0).map(|it| &text[..it])
}

#[test]
fn a_script_or_routes_file_is_refused_wherever_it_is_cut() {
    let folder = lab(BOARD);
    let script = folder.run("compile fabric.toml --routes-out routes").exits(0).stdout;
    for part in cuts(&script) {
        assert_eq!(Script::read("s", part.as_bytes()).unwrap_err().kind(), ErrorKind::Input);
    }
    let (fabric, routes) = (Fabric::parse("f", BOARD).unwrap(), folder.read("routes"));
    for part in cuts(&routes) {
        let errors = [
            Routes::read(&fabric, "r", part.as_bytes()).unwrap_err(),
            Routes::read_surviving(&fabric, "r", part.as_bytes()).unwrap_err(),
        ];
        for error in errors {
            assert!(["cut-short", "empty"].contains(&error.diagnostics()[0].code()), "{error}");
        }
    }
    let before = folder.read("lab.mock");
    let half = &script[..script.len() / 2];
    folder.run_with_input("run - --target mock:lab.mock", half).exits(2).says("cut short");
    assert_eq!(folder.read("lab.mock"), before);
}

#[test]
fn every_command_refuses_routes_that_are_cut_short_or_empty() {
    let folder = lab(BOARD);
    let whole = folder.run("route fabric.toml").exits(0).stdout;
    let only = |keeps: fn(&&str) -> bool| Vec::from_iter(whole.lines().filter(keeps)).join("\n");
    let before = folder.read("lab.mock");
    for (text, cause) in [
        (only(|line| *line != "#! end mark"), "cut short"),
        (format!("{}\n{whole}", only(|line| *line != "#! end mark")), "cut short"),
        (only(|line| line.starts_with('#')), "holds no route"),
        ("\u{feff}\r\n".to_owned(), "holds no route"),
    ] {
        folder.write("r", text);
        for command in [
            "check fabric.toml --routes r",
            "route fabric.toml --reroute-from r",
            "compile fabric.toml --from fabric.toml --from-routes r",
            "apply fabric.toml --routes r --target mock:lab.mock",
        ] {
            assert_eq!(folder.run(command).exits(2).says(cause).stdout, "");
        }
    }
    assert_eq!(folder.read("lab.mock"), before);
}

#[test]
fn routes_may_be_sorted_shortened_and_added_to() {
    let folder = lab(BOARD);
    let whole = folder.run("route fabric.toml").exits(0).stdout;
    let mut lines: Vec<&str> = whole.lines().collect();
    lines.sort_unstable_by(|one, other| other.cmp(one));
    let route = "cpu -> dsp: cpu:0 sw:5\n";
    for (text, count) in [
        (lines.join("\r\n").replace("#! end mark", " #!End  Mark # mine"), 6),
        (whole.replace(route, ""), 5),
        (whole.replace(route, "") + route, 6),
        ("#! no routes".to_owned(), 0),
    ] {
        let verdict = folder.run_with_input("check fabric.toml --routes - --json", &text);
        assert_eq!(verdict.exits(0).json()["routes"], count);
    }
}

#[test]
fn the_end_mark_is_the_last_line_of_whatever_has_one() {
    let folder = lab(BOARD).with("none", "#! no routes");
    folder.write("d.conf", bundled("examples/daemon.conf").replace("dsp1.0 1", "dsp1.0 DROP"));
    for command in [
        "import d.conf -o /dev/null --routes-out -",
        "compile fabric.toml --switch sw",
        "failures fabric.toml --script sw:5",
        "compile fabric.toml --routes none -o /dev/null --routes-out -",
    ] {
        let text = folder.run(command).stdout;
        assert!(
            text.contains("#! complete only with") && text.ends_with("\n#! end mark\n"),
            "{text}"
        );
        assert_eq!(text.contains("#! no routes"), command.contains("none"));
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_shell_script_that_is_cut_short_makes_no_access_and_fails() {
    let folder = lab(BOARD);
    let script = folder.run("compile fabric.toml --format sh --switch sw").exits(0).stdout;
    let run = |text: &str| {
        folder.write("part.sh", text);
        let mut shell = Command::new("sh");
        shell.arg(folder.path("part.sh")).env("RIO_READ", "expr 1 #").env("RIO_WRITE", "echo");
        shell.output().unwrap()
    };
    let before_the_last_line = &script[..=script.trim_end().rfind('\n').unwrap()];
    let parts = cuts(&script).filter(|part| part.len() > "#!/bin/sh\n".len()).step_by(3);
    for part in parts.chain([before_the_last_line]) {
        let output = run(part);
        assert!(!output.status.success() && output.stdout.is_empty(), "{part}");
    }
    assert!(String::from_utf8_lossy(&run(before_the_last_line).stderr).contains("cut short"));
    assert!(!run(&script).stdout.is_empty());
}

#[test]
fn a_fabric_file_of_comments_alone_is_called_empty() {
    lab(BOARD).run_with_input("check -", "# To do\n").exits(2).says("is empty");
}
