//! `exec:`, with shell scripts as children.

use std::os::unix::process::CommandExt;

use crate::support::{Folder, Outcome, bundled, launcher};

const READ: &str = "read 0xff/1 0x6c --target 'exec:sh child'";

fn read_through(child: &str) -> Outcome {
    Folder::new().with("child", child).run(READ)
}

/// A child that takes the ID width, and then does `deed` instead of answering the read.
fn misbehaving(deed: &str) -> String {
    format!("read line; echo ok; read line; {deed}")
}

#[test]
fn each_request_is_one_line_and_the_child_is_waited_for() {
    let child = "while read line; do echo \"$line\" >> heard
        case $line in read*) echo 0x12345678;; *) echo ok;; esac; done; sleep 0.2; echo end >> heard";
    let folder = Folder::new().with("child", child);
    assert_eq!(folder.run(READ).exits(0).stdout, "0x12345678\n");
    folder.run("write 0x1234/2 112 5 --id-bits 16 --target 'exec:sh child'").exits(0);
    folder.run("write LOCAL 0X6C 0xAB --target 'exec:sh child'").exits(0);
    assert_eq!(
        folder.read("heard"),
        "id_bits 8\nread 0xff/1 0x00006c\nend\n\
         id_bits 16\nwrite 0x1234/2 0x000070 0x00000005\nend\n\
         id_bits 8\nwrite local 0x00006c 0x000000ab\nend\n"
    );
}

#[test]
fn answers_may_be_spelled_as_a_serial_console_spells_them() {
    for answer in [r"0xAB\r\n", r"171\n", r"\r\n  0XaB \r\n", r"\357\273\2770xab\n"] {
        let child = format!(r"read line; printf 'OK\r\n'; read line; printf '{answer}'");
        assert_eq!(read_through(&child).exits(0).stdout, "0x000000ab\n", "{answer}");
    }
}

#[test]
fn verbose_logs_every_access() {
    let folder = Folder::new().with("child", misbehaving("echo 7"));
    folder.run(&format!("-vv {READ}")).exits(0).says("read  0xff/1 0x00006c = 0x00000007");
    assert_eq!(folder.run(READ).exits(0).stderr, "");
    folder.write("child", misbehaving("echo error parity"));
    let write = "write -vv local 0x6c 1 --target 'exec:sh child'";
    folder.run(write).exits(3).says("write local 0x00006c 0x00000001 failed: parity");
}

#[test]
fn no_shell_reads_the_command() {
    let folder = Folder::new().with("child", misbehaving("printf %s \"$1\" > word; echo 0"));
    folder.run("read local 0 --target 'exec:sh child \"$HOME; a b\"'").exits(0);
    assert_eq!(folder.read("word"), "$HOME; a b");
    folder.run("read local 0 --target exec:./absent").exits(3);
}

#[test]
fn a_child_that_dies_or_talks_nonsense_is_a_device_failure() {
    let cases = [
        ("echo error no JTAG cable", "no JTAG cable"),
        ("exit 0", "before it answered `read 0xff/1 0x00006c`"),
        ("kill -9 $$", "SIGKILL"),
        ("printf 0x12", "before it answered"),
        ("echo ok", "not a 32-bit number"),
        ("echo 0x100000000", "not a 32-bit number"),
        ("echo -1", "not a 32-bit number"),
        (r"printf '\377\033[2J\n'", r"\u{1b}[2J"),
        (r"printf '1\n2\n'", "several lines"),
        ("cat /dev/zero", "more than 65536 bytes"),
        ("yes ''", "more than 65536 bytes"),
        ("echo 1; exit 7", "failed at the end (exit status: 7)"),
    ];
    for (deed, cause) in cases {
        assert_eq!(read_through(&misbehaving(deed)).exits(3).says(cause).stdout, "", "{deed}");
    }
    read_through("read line; echo error too wide").exits(3).says("refuses 8-bit IDs: too wide");
    read_through("exec cat").exits(3).says("not `ok`");
}

/// Each `sleep` holds standard error, so the test ends only if that is killed too.
#[test]
fn a_child_that_hangs_is_killed_with_all_that_it_started() {
    let cases = [
        ("trap '' TERM INT; sleep 600; true".to_owned(), "did not answer `id_bits 8` within"),
        ("sleep 600 & read line".to_owned(), "did not answer"),
        ("while printf ' '; do sleep 0.05; done".to_owned(), "did not answer"),
        ("exec >&-; sleep 600; true".to_owned(), "closed a pipe"),
        (misbehaving("echo 1; sleep 600; true"), "was still running"),
    ];
    std::thread::scope(|scope| {
        for (child, cause) in &cases {
            scope.spawn(move || {
                let folder = Folder::new().with("child", child);
                folder.run(&format!("{READ} --target-timeout 2")).exits(3).says(cause);
            });
        }
    });
}

/// A terminal sends Ctrl-C to a whole process group. Here it comes while an answer is awaited.
#[test]
fn the_child_survives_ctrl_c_and_carries_the_rollback() {
    let serve = shlex::try_join(launcher().iter().map(String::as_str)).unwrap();
    let child = format!(
        "while read line; do
            echo \"$line\" >> heard
            case $line in 'write 0xff/1 '*) [ -e sent ] || {{
                : > sent; sleep 0.1; kill -INT -$PPID; sleep 0.1; echo interrupted >> heard
            }};; esac
            echo \"$line\"
        done | {serve} mock serve state"
    );
    let fabric = bundled("devicetree/fabric-example.toml");
    let folder = Folder::new().with("child", child).with("fabric.toml", fabric);
    folder.run("mock new fabric.toml -o state").exits(0);
    let mut apply = folder.command("apply fabric.toml --target 'exec:sh child'");
    let output = apply.process_group(0).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(3) && said.contains("interrupted"), "{said}");
    let heard = folder.read("heard");
    assert!(heard.split_once("interrupted").unwrap().1.contains("write 0xff/0 0x000068"), "{said}");
    assert_eq!(rioroute::Mock::load(folder.path("state")).unwrap().locked_devices(), [""; 0]);
}

#[test]
fn a_read_that_fails_is_tried_three_times() {
    let failing = |times| misbehaving(&("echo error lost; read line; ".repeat(times) + "echo 7"));
    assert_eq!(read_through(&failing(2)).exits(0).stdout, "0x00000007\n");
    read_through(&failing(3)).exits(3).says("lost");
}
