//! A fabric file that somebody has worked on is replaced only with `--force`.

use super::{BOARD, lab};
use crate::support::bundled;

const WRITERS: [&str; 3] =
    ["generate ring 4 -o", "import d.conf -o", "failures fabric.toml --script sw:5 --fabric-out"];

#[test]
fn a_command_replaces_only_an_empty_file_or_its_own_unedited_one() {
    let folder = lab(BOARD).with("d.conf", bundled("examples/daemon.conf"));
    let mut of_another_command = folder.run("init").stdout;
    for writer in WRITERS {
        let command = format!("{writer} out.toml");
        folder.write("out.toml", "");
        folder.run(&command).exits(0);
        let own = folder.read("out.toml");
        folder.run("check out.toml").exits(0);
        for unedited in [own.clone(), format!("\u{feff}{}\n", own.replace('\n', "\r\n"))] {
            folder.write("out.toml", unedited);
            folder.run(&command).exits(0);
        }
        let edits = [
            own.replacen("id = 0x", "id = 0x0", 1),
            format!("# Rack 2\n{own}"),
            own.clone() + "# Mine\n",
        ];
        for precious in edits.into_iter().chain([BOARD.to_owned(), of_another_command]) {
            folder.write("out.toml", &precious);
            assert_eq!(folder.run(&command).exits(2).says("--force").stdout, "");
            assert_eq!(folder.read("out.toml"), precious);
            folder.run(&format!("{command} --force")).exits(0);
            assert_eq!(folder.read("out.toml"), own);
        }
        of_another_command = own;
    }
}

#[test]
fn a_refusal_leaves_the_other_output_alone() {
    let folder = lab(BOARD).with("d.conf", bundled("examples/daemon.conf")).with("routes", "old");
    folder.run("import d.conf -o fabric.toml --routes-out routes").exits(2).says("--force");
    assert_eq!(folder.read("routes"), "old");
}
