//! The source keeps to the layout that `docs/architecture.md` gives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::support::bundled;

struct SourceFile {
    /// Relative to `src`.
    path: PathBuf,
    /// Without comments, whose links may point anywhere.
    code: String,
}

impl SourceFile {
    fn folder(&self) -> &str {
        self.path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs")
    }

    /// The first name of each path that starts at the crate's root. A group, as in
    /// `crate::{a, b}`, gives an empty name, which no table allows.
    fn uses(&self) -> BTreeSet<&str> {
        let depth = self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"));
        // In a module of tests, `super` is the file itself.
        let outside_tests = self.code.split("mod tests {").next().unwrap();
        let to_root = "super::".repeat(depth);
        let paths = self.code.split("crate::").skip(1).chain(outside_tests.split(&to_root).skip(1));
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        paths.map(|rest| rest.split(|c| !is_in_name(c)).next().unwrap()).collect()
    }
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut pending, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            let code = lines.collect::<Vec<&str>>().join("\n");
            files.push(SourceFile { path: path.strip_prefix(&root).unwrap().to_owned(), code });
        }
    }
    files.retain(|file| !["lib", "main"].contains(&file.folder()));
    files
}

fn quoted(text: &str) -> Vec<String> {
    text.split('`').skip(1).step_by(2).map(String::from).collect()
}

/// By folder: what it may use.
fn table() -> BTreeMap<String, BTreeSet<String>> {
    let page = bundled("docs/architecture.md");
    let section = page.split("\n## ").find(|it| it.starts_with("Layout")).unwrap();
    let common =
        quoted(section.split_once("Any folder may use").unwrap().1.split('.').next().unwrap());
    let mut table: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        for folder in quoted(cells[1]) {
            let mut allowed = BTreeSet::from_iter([common.clone(), quoted(cells[3])].concat());
            if cells[3] == "everything" {
                allowed.extend(table.keys().cloned());
            }
            allowed.insert(folder.clone());
            table.insert(folder, allowed);
        }
    }
    table
}

fn folders_that_mention(word: &str) -> BTreeSet<String> {
    let files = source_files().into_iter().filter(|file| file.code.contains(word));
    files.map(|file| file.folder().to_owned()).collect()
}

#[test]
fn the_table_has_a_row_for_each_folder_and_no_other() {
    let folders: BTreeSet<String> = source_files().iter().map(|it| it.folder().into()).collect();
    assert_eq!(folders, table().into_keys().collect());
}

#[test]
fn each_folder_uses_only_what_the_table_allows() {
    let (table, mut faults) = (table(), Vec::new());
    // A file of unit tests may drive the whole library, as the window's does.
    for file in source_files().iter().filter(|file| !file.path.ends_with("tests.rs")) {
        for used in file.uses().into_iter().filter(|&it| !table[file.folder()].contains(it)) {
            faults.push(format!("{} uses `{used}`", file.path.display()));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn an_import_is_seen_however_it_is_spelt() {
    let code = "use crate::plan::Job;\nuse super::super::live::Session;\nuse super::Chip;\n\
                use crate::{mock, cli};\nfn f() { crate::emit::g() }";
    let file = SourceFile { path: "chip/read.rs".into(), code: code.to_owned() };
    assert_eq!(file.uses(), BTreeSet::from(["", "emit", "live", "plan"]));
}

#[test]
fn the_mock_shares_nothing_with_the_encoder() {
    let shared = ["chip", "device", "regs", "tables"].map(String::from);
    assert!(table()["mock"].is_disjoint(&shared.into()));
}

#[test]
fn only_the_family_modules_and_the_mock_ask_which_family_a_chip_is_of() {
    let asking = source_files().into_iter().filter(|file| file.code.contains("Family::"));
    let paths: Vec<PathBuf> = asking.map(|file| file.path).collect();
    let homes = ["chip/family", "fabric/family.rs", "mock"];
    assert!(paths.iter().any(|path| path.starts_with("chip/family")));
    assert!(paths.iter().all(|path| homes.iter().any(|home| path.starts_with(home))), "{paths:?}");
}

#[test]
fn only_the_command_line_parses_arguments() {
    assert_eq!(folders_that_mention("clap::"), BTreeSet::from(["cli".to_owned()]));
}

#[test]
fn the_crate_root_names_every_export() {
    assert!(!bundled("src/lib.rs").contains("::*"));
}
