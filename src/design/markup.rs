//! What every page and drawing needs to show users' text.

use maud::{Markup, html};

use super::table::Table;

pub(crate) fn table(table: &Table) -> Markup {
    html! {
        table {
            @if !table.heading.is_empty() { (heading(table.heading)) }
            @for row in &table.rows { tr { @for cell in row { td { (plain(cell)) } } } "\n" }
        }
    }
}

/// A browser repeats it on each printed page of its table.
pub(crate) fn heading(names: &[&str]) -> Markup {
    html! { thead { tr { @for name in names { th { (name) } } } } }
}

/// Without the characters that XML forbids even when escaped, or that reorder the text near them.
pub(crate) fn plain(text: &str) -> String {
    let is_unfit = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unfit, "\u{fffd}")
}
