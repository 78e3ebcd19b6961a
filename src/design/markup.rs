//! What every HTML page and drawing shares. `maud` escapes whatever is put into the markup.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::table::Table;

/// A whole page under that title, which may load nothing from elsewhere. `style` adds to
/// `markup.css`.
pub(crate) fn page(title: &str, style: &str, script: Option<&str>, body: Markup) -> String {
    let title = plain(title);
    let scripts = if script.is_some() { "; script-src 'unsafe-inline'" } else { "" };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content={"default-src 'none'; style-src 'unsafe-inline'" (scripts)};
                title { (title) }
                style { (PreEscaped(include_str!("markup.css"))) (PreEscaped(style)) }
            }
            body {
                h1 { (title) }
                (body)
                @if let Some(script) = script { script { (PreEscaped(script)) } }
            }
        }
        "\n"
    };
    page.into_string()
}

/// Tables under their titles, side by side as far as there is room.
pub(crate) fn figures(tables: &[Table]) -> Markup {
    html! { div.figures { @for it in tables { section { h2 { (it.title) } (table(it)) } } } }
}

pub(crate) fn table(table: &Table) -> Markup {
    html! {
        table {
            @if !table.heading.is_empty() { (heading(table.heading)) }
            @for row in &table.rows { tr { @for cell in row { td { (plain(cell)) } } } "\n" }
        }
    }
}

/// The heading of a table, which a browser repeats on each printed page.
pub(crate) fn heading(names: &[&str]) -> Markup {
    html! { thead { tr { @for name in names { th { (name) } } } } }
}

/// The text without the characters that XML forbids even when escaped, or that reorder the text
/// near them.
pub(crate) fn plain(text: &str) -> String {
    let is_unfit = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unfit, "\u{fffd}")
}
