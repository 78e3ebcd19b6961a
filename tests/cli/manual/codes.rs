//! `docs/diagnostics.md` lists exactly the codes that the source has.

use std::collections::BTreeSet;

use super::files_in;
use crate::support::bundled;

const CONSTRUCTORS: [&str; 2] = ["Diagnostic::error(", "Diagnostic::warning("];
/// Other calls whose first argument is a code.
const HELPERS: [&str; 2] = ["with_code(", "fault("];

/// In a file that passes a code on in a variable, every quoted word is taken for a code, except
/// these. `outranked` is one, but becomes `locked` before anybody sees it.
const OTHER_WORDS: &str = "device f64 flow i64 key keys lists loops outranked read route speed table tokens u32 u8 value write";

/// The word that `text` starts with, if a quote closes it and it has the form of a code.
fn leading_word(text: &str) -> Option<&str> {
    let word = text.split_once('"')?.0;
    let rest = word.strip_prefix(|c: char| c.is_ascii_lowercase() || c == 'R')?;
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_rule = rest.parse::<u8>().is_ok();
    (rest.chars().all(is_plain) && (is_rule || !word.starts_with('R'))).then_some(word)
}

fn codes_in(source: &str, is_list_of_codes: bool) -> Vec<&str> {
    let arguments = |call: &'static str| source.split(call).skip(1).map(str::trim_start);
    let mut codes: Vec<&str> = (CONSTRUCTORS.into_iter().chain(HELPERS).flat_map(arguments))
        .filter_map(|rest| leading_word(rest.strip_prefix('"')?))
        .collect();
    let has_variable = CONSTRUCTORS.into_iter().flat_map(arguments).any(|it| !it.starts_with('"'));
    if is_list_of_codes || has_variable {
        codes.extend(
            source.match_indices('"').filter_map(|(at, _)| leading_word(&source[at + 1..])),
        );
    }
    codes.retain(|&code| OTHER_WORDS.split(' ').all(|word| word != code));
    codes
}

fn codes_of_the_source() -> BTreeSet<String> {
    let mut codes = BTreeSet::new();
    for path in files_in("src", "rs").iter().filter(|path| !path.ends_with("tests.rs")) {
        let text = std::fs::read_to_string(path).unwrap();
        let lines = text.split("mod tests {").next().unwrap().lines();
        let source: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        let found = codes_in(&source, path.ends_with("scheme/rules.rs"));
        codes.extend(found.into_iter().map(String::from));
    }
    codes
}

#[test]
fn every_code_can_be_looked_up_and_no_other() {
    let page = bundled("docs/diagnostics.md");
    let first_cells = page.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    let listed: BTreeSet<String> =
        first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect();
    let used = codes_of_the_source();
    let (unlisted, unused) = (&used - &listed, &listed - &used);
    assert!(unlisted.is_empty(), "docs/diagnostics.md lacks {unlisted:?}");
    assert!(unused.is_empty(), "the source no longer has {unused:?}");
}

#[test]
fn a_code_is_seen_however_it_reaches_its_diagnostic() {
    assert_eq!(codes_in(r#"Diagnostic::warning( "one-way", "word")"#, false), ["one-way"]);
    let indirect =
        r#"let code = if a { "R9" } else { "late" }; Diagnostic::error(code, "Two words")"#;
    assert_eq!(codes_in(indirect, false), ["R9", "late"]);
}
