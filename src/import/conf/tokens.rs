//! Words, keywords and numbers.

use crate::error::{Diagnostic, Excerpt, suggest};
use crate::fabric::Port;
use crate::text::Source;

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// The daemon's switches have at most 24 ports.
const HIGHEST_PORT: u32 = 23;

/// Bytes of the file. Every table entry holds one, so it is kept small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::import) struct Place {
    start: u32,
    end: u32,
}

const _: () = assert!(crate::limits::FILE_BYTES <= u32::MAX as u64);

impl Place {
    pub fn through(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn excerpt(self, source: &Source) -> Excerpt {
        source.excerpt(self.start as usize..self.end as usize)
    }
}

#[derive(Clone)]
pub(super) struct Tokens<'s> {
    source: &'s Source,
    rest: &'s str,
    /// Of the word taken last.
    pub place: Place,
}

impl<'s> Tokens<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self { source, rest: &source.text, place: Place::default() }
    }

    /// `wanted` names what the grammar has here.
    pub fn word(&mut self, wanted: &str) -> Parsed<&'s str> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
        let start = (self.source.text.len() - self.rest.len()) as u32;
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(char::is_whitespace).unwrap_or(self.rest.len()));
        if word.is_empty() {
            return Err(self
                .fault("syntax", format!("the file ends where {wanted} should follow"))
                .help("if nothing was cut off, complete the statement and end the file with EOF"));
        }
        self.place = Place { start, end: start + word.len() as u32 };
        Ok(word)
    }

    /// Whether one of `keywords` comes after the next `skipped` words. It takes no word.
    pub fn has_ahead(&self, skipped: usize, keywords: &[&str]) -> bool {
        let mut ahead = self.clone();
        let word = (0..=skipped).map(|_| ahead.word("")).last().and_then(Result::ok);
        word.is_some_and(|word| keywords.iter().any(|it| it.eq_ignore_ascii_case(word)))
    }

    /// The value of the keyword that comes next.
    pub fn one_of<T: Copy>(&mut self, wanted: &str, choices: &[(&str, T)]) -> Parsed<T> {
        let word = self.word(wanted)?;
        meaning(word, choices).ok_or_else(|| {
            let keywords: Vec<&str> = choices.iter().map(|&(keyword, _)| keyword).collect();
            let all = format!("use one of: {}", keywords.join(", "));
            self.unexpected(wanted, word, &suggest(word, keywords, &all))
        })
    }

    /// The keyword that comes next, spelt as in `keywords`.
    pub fn keyword<const N: usize>(
        &mut self,
        wanted: &str,
        keywords: [&'static str; N],
    ) -> Parsed<&'static str> {
        self.one_of(wanted, &keywords.map(|keyword| (keyword, keyword)))
    }

    pub fn decimal<T: std::str::FromStr>(&mut self, wanted: &str) -> Parsed<T> {
        let word = self.word(wanted)?;
        word.parse().map_err(|_| self.unexpected(wanted, word, "write it as a decimal number"))
    }

    pub fn hexadecimal(&mut self, wanted: &str) -> Parsed<u32> {
        let word = self.word(wanted)?;
        hexadecimal(word).ok_or_else(|| self.unexpected(wanted, word, "write it in hexadecimal"))
    }

    /// For a word that is out of place.
    pub fn unexpected(&self, wanted: &str, word: &str, remedy: &str) -> Diagnostic {
        let remedy = match word {
            _ if word.contains("//") => "put a space before the comment",
            _ if word.starts_with(['#', ';']) || word.starts_with("/*") => {
                "start a comment with //"
            }
            _ => remedy,
        };
        self.fault("syntax", format!("expected {wanted}, found `{word:.60}`")).help(remedy)
    }

    /// Points at the word taken last.
    pub fn fault(&self, code: &'static str, message: String) -> Diagnostic {
        Diagnostic::error(code, message).at(self.place.excerpt(self.source), "")
    }
}

pub(super) fn meaning<T: Copy>(word: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(keyword, _)| word.eq_ignore_ascii_case(keyword)).map(|&(_, value)| value)
}

/// With or without `0x`, so that `10` is 16.
pub(super) fn hexadecimal(word: &str) -> Option<u32> {
    u32::from_str_radix(after_0x(word).unwrap_or(word), 16).ok()
}

/// In C notation, so that `010` is 8.
pub(super) fn port(word: &str) -> Option<Port> {
    let radix = if word.starts_with('0') { 8 } else { 10 };
    let (digits, radix) = after_0x(word).map_or((word, radix), |digits| (digits, 16));
    u32::from_str_radix(digits, radix).ok().filter(|&it| it <= HIGHEST_PORT).map(|it| it as Port)
}

fn after_0x(word: &str) -> Option<&str> {
    word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"))
}
