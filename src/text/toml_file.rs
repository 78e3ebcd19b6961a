//! Reading TOML, and saying in the user's terms why it cannot be read.

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use toml_parser::lexer::TokenKind;

use super::{Source, inner_return, too_large};
use crate::error::{Diagnostic, Result, suggest};
use crate::limits;

impl Source {
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        if self.text.len() > limits::TOML_BYTES {
            return Err(too_large(&self.name, limits::TOML_BYTES as u64));
        }
        self.refuse_dense_toml()?;
        toml::from_str(&self.text).map_err(|fault| self.explain_toml(&fault).into_input_error())
    }

    /// The parser's memory goes by these counts: two bytes can make it a table of a kilobyte.
    fn refuse_dense_toml(&self) -> Result<()> {
        let (mut keys, mut lists, mut tokens) = (0, 0, 0);
        for token in toml_parser::Source::new(&self.text).lex() {
            keys += usize::from(matches!(token.kind(), TokenKind::Equals | TokenKind::Dot));
            lists += usize::from(token.kind() == TokenKind::LeftSquareBracket);
            tokens += 1;
        }
        let counts = [
            ("keys", keys, limits::TOML_KEYS),
            ("lists", lists, limits::TOML_LISTS),
            ("tokens", tokens, limits::TOML_TOKENS),
        ];
        counts.into_iter().find(|it| it.1 > it.2).map_or(Ok(()), |(what, _, limit)| {
            let cause = format!("{} has more than the limit of {limit} {what}", self.name);
            let fault = Diagnostic::error("limit", cause);
            Err(fault.help("check that this is the right file").into_input_error())
        })
    }

    fn explain_toml(&self, fault: &toml::de::Error) -> Diagnostic {
        if self.holds_nothing("#") {
            return Diagnostic::error(
                "empty",
                format!("{} is empty, apart from any comments", self.name),
            )
            .help("check that this is the right file; `rioroute init` prints a fabric file");
        }
        let (message, place) = (fault.message(), self.excerpt(fault.span().unwrap_or(0..0)));
        // Serde quotes the offending word first, then the words that it would take.
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let unknown = |code: &'static str, what: &str, word: &str, known: &[&str]| {
            let all = format!("use one of: {}", known.join(", "));
            let remedy = suggest(word, known.iter().copied(), &all);
            Diagnostic::error(code, format!("unknown {what} `{word}`")).help(remedy)
        };
        let diagnostic = match quoted.as_slice() {
            [word, known @ ..] if message.starts_with("unknown field") => {
                unknown("unknown-key", "key", word, known)
            }
            [word, known @ ..] if message.starts_with("unknown variant") => {
                unknown("unknown-value", "value", word, known)
            }
            [word] if message.starts_with("missing field") => Diagnostic::error(
                "missing-key",
                format!("the key `{word}` is missing"),
            )
            .help(format!("add `{word} = ...`; keys of the whole file go above the first [table]")),
            _ => explain_syntax(message, &place.text),
        };
        diagnostic.at(place, "")
    }
}

/// The parser's message is about the grammar, while the cause is often one that cannot be seen.
fn explain_syntax(message: &str, line: &str) -> Diagnostic {
    let fault = |cause: &str, remedy: &str| Diagnostic::error("syntax", cause).help(remedy);
    let is_unseen = |c: &char| {
        !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}')
    };
    let code = line.split('#').next().unwrap_or_default();
    let wants_number = ["i64", "u32", "u8", "f64"].iter().any(|&kind| message.ends_with(kind));
    if line.contains('\r') {
        inner_return()
    } else if let Some(unseen) = code.chars().find(is_unseen) {
        let cause = format!("the line holds the invisible character U+{:04X}", u32::from(unseen));
        fault(&cause, "type the line again, with plain spaces")
    } else if code.trim_start().starts_with("```") {
        fault("the line is a Markdown code fence", "remove it, and the one that closes it")
    } else if message.starts_with("invalid type: string") && wants_number {
        fault("a number is needed here, not text", "write it with no quotes, as 16 or 0x10")
    } else {
        let remedy =
            "the file is TOML: text in straight quotes, numbers as 16 or 0x10, each key once";
        fault(message, remedy)
    }
}

/// For `deserialize_with`, on an enum whose names are in lower case.
pub(crate) fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> std::result::Result<T, D::Error> {
    T::deserialize(String::deserialize(input)?.trim().to_lowercase().into_deserializer())
}
