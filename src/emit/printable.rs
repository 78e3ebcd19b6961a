//! Users' names and labels, made harmless for the text around them.

use std::borrow::Cow;

/// Text that stays on its line, and reads in the order in which it is written.
pub(super) fn on_one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    })
}

/// ASCII that can neither end or open a C comment, nor form a trigraph or splice lines.
pub(super) fn c_comment(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| !(' '..='~').contains(&c) || matches!(c, '*' | '?' | '\\'))
}

/// The inside of a C string that holds the same bytes. An octal escape cannot swallow what follows
/// it, and a question mark could start a trigraph.
pub(super) fn c_string(text: &str) -> String {
    let spelled = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.bytes().map(spelled).collect()
}

/// Writes each such character as `<U+002A>`.
fn spell_out(text: &str, is_special: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_special) {
        return Cow::Borrowed(text);
    }
    let spelled = |c: char| match is_special(c) {
        true => format!("<U+{:04X}>", u32::from(c)),
        false => c.to_string(),
    };
    Cow::Owned(text.chars().map(spelled).collect())
}

/// The part of a macro's name that stands for a user's name.
pub(crate) fn c_identifier(name: &str) -> String {
    let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
    name.chars().map(letter).collect()
}
