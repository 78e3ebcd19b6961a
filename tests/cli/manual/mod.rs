//! The manual says what the command does.

mod codes;
mod guides;
mod json_keys;
mod links;
mod transcripts;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::support::{Folder, launcher};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A reader's shell: a folder that has `examples`, with `rioroute` on the path.
struct Shell(Folder);

impl Shell {
    fn new() -> Self {
        let command = shlex::try_join(launcher().iter().map(String::as_str)).unwrap();
        let folder = Folder::new().with("rioroute", format!("#!/bin/sh\nexec {command} \"$@\"\n"));
        std::fs::set_permissions(folder.path("rioroute"), PermissionsExt::from_mode(0o755))
            .unwrap();
        symlink(Path::new(ROOT).join("examples"), folder.path("examples")).unwrap();
        Self(folder)
    }

    fn run(&self, script: &str) -> Output {
        let script = format!("PATH=$PWD:$PATH\n{script}");
        Command::new("sh").args(["-c", &script]).current_dir(self.0.path("")).output().unwrap()
    }
}

/// The contents of a page's fenced blocks in one language.
fn code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The files with this extension in a folder of the repository, and in the folders below it.
fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![Path::new(ROOT).join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}
