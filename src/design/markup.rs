//! What every page and drawing needs to show users' text.

use maud::{Markup, html};

use super::table::Table;

pub(crate) fn table(table: &Table) -> Markup {
    html! {
        table {
            @if !table.heading.is_empty() { tr { @for name in table.heading { th { (name) } } } }
            @for row in &table.rows { tr { @for cell in row { td { (plain(cell)) } } } "\n" }
        }
    }
}

/// Without the characters that XML forbids even when escaped, or that reorder the text near them.
pub(crate) fn plain(text: &str) -> String {
    let is_unfit = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unfit, "\u{fffd}")
}
