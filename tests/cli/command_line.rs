//! What all commands have in common: help, results, quietness and files of the wrong kind.

use crate::support::{Folder, bundled};

fn chassis() -> Folder {
    Folder::new().with("fabric.toml", bundled("examples/chassis.toml"))
}

#[test]
fn the_help_has_every_command_with_an_example_that_parses() {
    let help = Folder::new().run("--help").exits(0).stdout;
    let examples = Vec::from_iter(help.lines().filter_map(|it| it.trim().strip_prefix("$ ")));
    let mut shown = Vec::new();
    for example in examples {
        let matches = rioroute::cli::command().try_get_matches_from(example.split(' '));
        shown.push(matches.unwrap().subcommand_name().unwrap().to_owned());
    }
    let mut all = Vec::from_iter(
        rioroute::cli::command().get_subcommands().map(|it| it.get_name().to_owned()),
    );
    all.sort();
    shown.sort();
    assert_eq!(shown, all);
}

#[test]
fn each_result_is_an_object_with_a_format_and_can_go_to_a_file() {
    let folder = chassis().with("daemon.conf", bundled("examples/daemon.conf"));
    folder.run("mock new fabric.toml -o lab.mock").exits(0);
    for (command, key) in [
        ("apply fabric.toml --target mock:lab.mock", "changes"),
        ("check fabric.toml", "admissible"),
        ("route fabric.toml", "routes_file"),
        ("verify fabric.toml --target mock:lab.mock", "matches"),
        ("status fabric.toml --target mock:lab.mock", "healthy"),
        ("trace fabric.toml cpu dsp1", "hops"),
        ("discover --target mock:lab.mock", "links"),
        ("unlock fabric.toml --target mock:lab.mock", "freed"),
        ("chips", "models"),
        ("apply fabric.toml --dry-run", "transactions"),
        ("failures fabric.toml --script left:9", "transactions"),
        ("init", "fabric_file"),
        ("generate ring 3", "fabric_file"),
        ("expand fabric.toml", "fabric_file"),
        ("import daemon.conf", "routes_file"),
        ("dump fabric.toml --target mock:lab.mock", "snapshot_file"),
        ("mock send lab.mock cpu dsp1", "receivers"),
        ("mock check lab.mock", "delivered"),
    ] {
        assert_eq!(folder.run(&format!("{command} --json -o result.json")).exits(0).stdout, "");
        let object: serde_json::Value = serde_json::from_str(&folder.read("result.json")).unwrap();
        assert!(object["format"] == 1 && !object[key].is_null(), "{command}");
    }
}

#[test]
fn an_object_holds_the_file_that_the_command_prints() {
    let folder = chassis().with("daemon.conf", bundled("examples/daemon.conf"));
    for (command, key) in [
        ("init", "fabric_file"),
        ("generate ring 3", "fabric_file"),
        ("expand fabric.toml", "fabric_file"),
        ("import daemon.conf", "fabric_file"),
        ("route fabric.toml", "routes_file"),
        ("dump fabric.toml --target mock", "snapshot_file"),
    ] {
        let object = folder.run(&format!("{command} --json")).exits(0).json();
        let (held, printed) = (object[key].as_str().unwrap(), folder.run(command).stdout);
        // Only the line with the checksum may follow.
        let rest = printed.strip_prefix(held).unwrap().trim();
        assert!(
            rest.is_empty() || rest.starts_with("# `rioroute ") && !rest.contains('\n'),
            "{command}"
        );
    }
}

#[test]
fn an_object_replaces_a_fabric_file_only_with_force() {
    let folder = chassis().with("daemon.conf", bundled("examples/daemon.conf"));
    folder.run("mock new fabric.toml -o lab.mock").exits(0);
    for command in [
        "init",
        "generate ring 3",
        "expand fabric.toml",
        "import daemon.conf",
        "discover --target mock:lab.mock",
    ] {
        folder.write("mine.toml", folder.read("fabric.toml"));
        folder.run(&format!("{command} --json -o mine.toml")).exits(2).says("--force");
        assert_eq!(folder.read("mine.toml"), folder.read("fabric.toml"));
        folder.run(&format!("{command} --json -o mine.toml --force")).exits(0);
        assert!(folder.read("mine.toml").starts_with('{'));
    }
}

#[test]
fn a_verdict_that_stops_a_command_is_an_object_too() {
    let folder = chassis().with("bad.routes", "cpu -> dsp1: cpu:0 hub:5\n");
    let object =
        folder.run("apply fabric.toml --routes bad.routes --target mock --json").exits(1).json();
    assert!(object["format"] == 1 && object["problems"][0]["rule"].is_string());
    assert_eq!(
        folder.run("compile fabric.toml --routes bad.routes --json").exits(1).json(),
        object
    );
}

#[test]
fn a_result_that_cannot_be_written_stops_apply_before_its_first_write() {
    let folder = chassis();
    folder.run("mock new fabric.toml -o lab.mock").exits(0);
    let before = folder.read("lab.mock");
    folder.run("apply fabric.toml --target mock:lab.mock --json -o missing/result.json").exits(2);
    folder.run("apply fabric.toml --target mock:lab.mock --json -o fabric.toml").exits(2);
    assert_eq!(folder.read("lab.mock"), before);
}

#[test]
fn quiet_hides_notes_and_the_first_verbose_tells_only_steps() {
    let folder = chassis();
    folder.run("route fabric.toml").exits(0).says("max load");
    assert_eq!(folder.run("route fabric.toml -q").exits(0).stderr, "");
    folder.run("route missing.toml -q").exits(2).says("cannot read");
    let steps = folder.run("apply fabric.toml --target mock -v").exits(0).stderr.lines().count();
    assert!((3..40).contains(&steps), "{steps}");
    for command in ["check", "route", "compile", "report"] {
        let outcome = folder.run(&format!("{command} fabric.toml -v -o result")).exits(0);
        outcome
            .says("4 switches, 10 endpoints and 15 links")
            .says("Compute the routes")
            .says("Write result");
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_named() {
    let folder = chassis().with("daemon.conf", bundled("examples/daemon.conf"));
    for (name, fixture) in [
        ("s", "format-1.snapshot"),
        ("m", "format-1.mock"),
        ("r", "chassis.routes"),
        ("x", "script-format-2.script"),
        ("c", "chips-format-1.toml"),
        ("p", "program-format-1.toml"),
    ] {
        folder.write(name, bundled(&format!("tests/fixtures/{fixture}")));
    }
    for (command, cause) in [
        ("route s", "s is a snapshot, but a fabric file is needed"),
        ("check m", "m is a mock file"),
        ("check r", "r is a routes file"),
        ("compile x", "x is a script"),
        ("check c", "c is a chip file"),
        ("check p", "p is a program file"),
        ("check daemon.conf", "is a configuration of IDT's daemon"),
        ("check fabric.toml --routes fabric.toml", "is a fabric file, but a routes file"),
        ("run r --target mock:m", "but a script"),
        ("restore fabric.toml --target mock", "but a snapshot"),
        ("mock check s", "but a mock file"),
        ("chips fabric.toml", "but a chip file"),
        ("import fabric.toml", "but a configuration"),
    ] {
        folder.run(command).exits(2).says(cause);
    }
}

#[cfg(feature = "completions")]
#[test]
fn bash_completes_a_command() {
    let folder = Folder::new();
    folder.write("script", folder.run("completions bash").exits(0).stdout);
    let script = ". ./script; COMP_WORDS=(rioroute disc); COMP_CWORD=1; _rioroute rioroute disc rioroute; echo $COMPREPLY";
    let output = std::process::Command::new("bash")
        .args(["-c", script])
        .current_dir(folder.path(""))
        .output();
    assert_eq!(output.unwrap().stdout, b"discover\n");
}
