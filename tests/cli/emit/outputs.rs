//! Where results go, and what is left when they cannot.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use super::{BOARD, chassis};
use crate::support::{Folder, launcher};

const FORMATS: [&str; 6] = ["script", "dump", "c", "json", "sh", "tables"];

fn files(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_output_may_not_be_an_input_or_the_other_output() {
    let folder = Folder::new().with("fabric.toml", BOARD).with("old.toml", BOARD).with("r", "");
    symlink("fabric.toml", folder.path("alias")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    for flags in [
        "-o fabric.toml",
        "-o alias",
        "--routes-out ./fabric.toml",
        "--routes r -o r",
        "--reroute-from r --routes-out r",
        "--from old.toml -o old.toml",
        "--from old.toml --from-routes r --routes-out r",
        "-o out --routes-out here/out",
        "-o - --routes-out -",
        "--routes-out -",
        "--routes - --from -",
    ] {
        let outcome = folder.run(&format!("compile fabric.toml {flags}")).exits(2).says("[usage]");
        assert_eq!(outcome.stdout, "");
    }
    assert_eq!(files(&folder), ["alias", "fabric.toml", "here", "old.toml", "r"]);
    assert_eq!(folder.read("fabric.toml"), BOARD);
    folder.run("compile fabric.toml -o /dev/null --routes-out /dev/null").exits(0);
    folder.run("compile fabric.toml -o out --routes-out -").exits(0).prints("cpu -> dsp:");
}

#[test]
fn no_command_replaces_a_file_that_it_reads() {
    let folder = Folder::new().with("plain.toml", BOARD).with("chips.toml", "[models]\n");
    folder.write("f.toml", format!("chips = [\"chips.toml\"]\n{BOARD}"));
    folder.run("route f.toml -o r").exits(0);
    folder.run("mock new f.toml -o m").exits(0);
    let contents = || files(&folder).iter().map(|it| folder.read(it)).collect::<Vec<_>>();
    let before = contents();
    for (command, inputs) in [
        ("compile f.toml -o", "chips.toml"),
        ("compile plain.toml --from f.toml -o", "chips.toml"),
        ("route f.toml -o", "f.toml chips.toml"),
        ("apply f.toml --routes r --target mock:m --routes-out", "f.toml chips.toml r m"),
        ("report f.toml --routes r -o", "f.toml chips.toml r"),
        ("report f.toml --reroute-from r -o", "r"),
        ("failures f.toml --routes r -o", "f.toml chips.toml r"),
        ("failures f.toml --routes r --script sw:5 --fabric-out", "f.toml chips.toml r -"),
        ("failures f.toml --routes r --script sw:5 -o new --routes-out", "f.toml r new"),
        ("discover --target mock:m --chips chips.toml -o", "chips.toml m"),
        ("dump --target mock:m --chips chips.toml -o", "chips.toml m"),
        ("dump f.toml --target mock:m -o", "f.toml chips.toml m"),
        ("mock new f.toml -o", "f.toml chips.toml"),
    ] {
        for input in inputs.split(' ') {
            folder.run(&format!("{command} {input}")).exits(2).says("[usage]");
            assert_eq!(contents(), before, "{command} {input}");
        }
    }
}

#[test]
fn no_file_is_touched_unless_all_can_be_written() {
    let folder = Folder::new().with("fabric.toml", BOARD).with("kept", "old");
    folder.write("bad.toml", BOARD.replace("sw:5", "sw:50"));
    for arguments in [
        "compile bad.toml -o kept --routes-out new",
        "compile fabric.toml -o kept --routes-out missing/new",
        "compile fabric.toml -o missing/new --routes-out kept",
        "compile fabric.toml -o /dev/full --routes-out kept",
        "compile fabric.toml -o kept --routes-out /dev/full",
        "failures fabric.toml --script sw:5 --fabric-out kept --routes-out missing/new",
        "failures fabric.toml --script sw:5 --routes-out kept -o /dev/full",
    ] {
        let cause = if arguments.contains("bad.toml") { "port" } else { "cannot write" };
        folder.run(arguments).exits(2).says(cause);
        assert_eq!(folder.read("kept"), "old");
        assert_eq!(files(&folder), ["bad.toml", "fabric.toml", "kept"]);
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let folder = Folder::new().with("fabric.toml", BOARD).with("boot.sh", "old");
    fs::set_permissions(folder.path("boot.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("boot.sh", folder.path("alias")).unwrap();
    folder.run("compile fabric.toml --format sh -o alias").exits(0);
    assert!(folder.read("boot.sh").starts_with("#!/bin/sh"));
    assert_eq!(fs::metadata(folder.path("boot.sh")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let folder = Folder::new().with("fabric.toml", chassis());
    let compiles = FORMATS.map(|format| format!("compile fabric.toml --format {format}"));
    let others = ["route fabric.toml", "check fabric.toml --json", "generate ring 4", "init -o -"];
    for arguments in compiles.iter().map(String::as_str).chain(others) {
        let run = |stdout: Stdio| {
            let output = folder.command(arguments).stdout(stdout).output().unwrap();
            (output.status.code(), String::from_utf8(output.stderr).unwrap())
        };
        let (status, stderr) = run(File::create("/dev/full").unwrap().into());
        assert!(status == Some(2) && stderr.contains("No space left"), "{arguments}: {stderr}");
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let (status, stderr) = run(closed.into());
        assert!(status == Some(0) && !stderr.contains("error"), "{arguments}: {stderr}");
    }
}

#[test]
fn a_name_for_an_open_descriptor_appends() {
    let folder = Folder::new().with("fabric.toml", BOARD);
    symlink("/dev/stdout", folder.path("alias")).unwrap();
    symlink("/dev/fd", folder.path("open")).unwrap();
    for command in ["route fabric.toml", "generate ring 3"] {
        let result = folder.run(command).exits(0).stdout;
        for output in [
            "/dev/stdout >>",
            "alias >>",
            "/dev/fd/1 >>",
            "/dev/fd/7 7>>",
            "/proc/self/fd/3 3>>",
            "open/3 3>>",
        ] {
            folder.write("log", "earlier\n");
            assert_eq!(in_shell(&folder, &format!("{command} -o {output} log")), Some(0));
            assert_eq!(folder.read("log"), format!("earlier\n{result}"), "{output}");
        }
    }
    folder.write("log", "earlier\n");
    assert_eq!(in_shell(&folder, "route fabric.toml -o /dev/stdin < log"), Some(2));
    assert_eq!(folder.read("log"), "earlier\n");
}

fn in_shell(folder: &Folder, arguments: &str) -> Option<i32> {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("\"$@\" {arguments}"), "sh"]).args(launcher());
    shell.current_dir(folder.path("")).output().unwrap().status.code()
}

#[test]
fn a_read_only_file_is_never_replaced() {
    let folder = Folder::new().with("fabric.toml", BOARD).with("kept", "old");
    fs::set_permissions(folder.path("kept"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("kept", folder.path("alias")).unwrap();
    for arguments in [
        "route fabric.toml -o kept",
        "compile fabric.toml -o alias",
        "compile fabric.toml -o new --routes-out kept",
        "generate ring 3 -o kept --force",
        "mock new fabric.toml -o kept",
    ] {
        folder.run(arguments).exits(2).says("read-only");
        assert_eq!(folder.read("kept"), "old");
        assert_eq!(files(&folder), ["alias", "fabric.toml", "kept"]);
    }
}

#[test]
fn a_link_to_a_file_that_is_yet_to_come_stays_a_link() {
    let folder = Folder::new().with("fabric.toml", BOARD);
    symlink("new", folder.path("alias")).unwrap();
    folder.run("route fabric.toml -o alias").exits(0);
    assert!(folder.path("alias").is_symlink() && folder.read("new").contains("cpu -> dsp"));
}
