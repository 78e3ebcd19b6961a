//! Every link of the manual leads somewhere, and every page can be found.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use super::{ROOT, files_in};
use crate::support::bundled;

/// A page without its fenced blocks, in which `#` and `](` mean something else.
fn prose(page: &Path) -> String {
    read_to_string(page).unwrap().split("```").step_by(2).collect()
}

fn relative_links(prose: &str) -> impl Iterator<Item = &str> {
    let targets = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    targets.filter(|target| !target.contains("://"))
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect()
}

fn resolves(page: &Path, link: &str) -> bool {
    let (file, section) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name("").join(file) };
    let is_section = |line: &str| line.starts_with('#') && anchor(line) == section;
    target.exists() && (section.is_empty() || prose(&target).lines().any(is_section))
}

#[test]
fn every_link_and_anchor_resolves() {
    let mut pages: Vec<PathBuf> = files_in("docs", "md");
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name)));
    let mut broken = Vec::new();
    for page in &pages {
        for link in relative_links(&prose(page)).filter(|link| !resolves(page, link)) {
            broken.push(format!("{}: {link}", page.display()));
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn a_missing_page_or_heading_is_seen() {
    let page = Path::new(ROOT).join("docs/chips.md");
    assert!(resolves(&page, "backends.md#mportn") && resolves(&page, "#16-bit-ids"));
    assert!(!resolves(&page, "no-such-page.md") && !resolves(&page, "backends.md#16-bit-ids"));
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = bundled("README.md");
    let mut pages = files_in("docs", "md");
    for link in relative_links(&readme) {
        pages.retain(|page| *page != Path::new(ROOT).join(link));
    }
    assert!(pages.is_empty(), "README.md does not link to {pages:?}");
}
