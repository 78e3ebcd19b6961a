//! Signals that come while a command waits, and one that is to be ignored.

use std::process::Command;

use crate::support::{Folder, bundled, launcher};

/// Each wait would outlast the test, so it ends only if the signal ends the wait.
const FOR_A_DAY: &str = "--target-timeout 86400";

fn lab() -> Folder {
    let folder = Folder::new().with("f.toml", bundled("examples/board.toml"));
    folder.run("mock new f.toml -o m").exits(0);
    folder
}

/// Runs shell commands in which `"$@"` is rioroute.
fn in_shell(folder: &Folder, commands: &str) -> (Option<i32>, String) {
    let mut shell = Command::new("sh");
    shell.args(["-c", commands, "sh"]).args(launcher()).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "the emulator catches every signal from its start")]
fn a_signal_ends_the_wait_for_a_held_target_or_a_device_node() {
    let folder = lab();
    let _held = rioroute::StoredMock::open(folder.path("m")).unwrap();
    for target in [format!("mock:m {FOR_A_DAY}"), "mport:200 --wait 3600".to_owned()] {
        // Bit 14 of the mask shows that SIGTERM is caught.
        let commands = format!(
            "\"$@\" apply f.toml --target {target} &
            until grep -q '^SigCgt:.*[4-7c-f]...$' /proc/$!/status; do sleep 0.02; done
            sleep 0.2; kill $!; wait $!"
        );
        let (status, said) = in_shell(&folder, &commands);
        assert!(status == Some(3) && said.contains("interrupted"), "{said}");
    }
}

#[test]
fn a_signal_ends_the_wait_for_a_child_to_which_nothing_was_written() {
    for child in ["read line", "read line; echo ok; read line"] {
        let folder = lab().with("child", format!("{child}; kill $PPID; exec sleep 86400"));
        let command = format!("verify f.toml --target 'exec:sh child' {FOR_A_DAY}");
        folder.run(&command).exits(3).says("a signal stopped the work");
    }
}

#[test]
fn a_hangup_stops_the_work_unless_it_is_ignored() {
    let child = "{ read line; kill -HUP $PPID; echo \"$line\"; exec cat; } | \"$@\" mock serve m";
    let folder = lab().with("child", child);
    let apply = "\"$@\" apply f.toml --target \"exec:sh child $*\"";
    let (status, said) = in_shell(&folder, &format!("env --default-signal=HUP {apply}"));
    assert!(status == Some(3) && said.contains("signal"), "{said}");
    assert_eq!(in_shell(&folder, &format!("trap '' HUP; {apply}")).0, Some(0));
    folder.run("mock check m").exits(0);
}
