//! Users' text files: reading them, and pointing into them.

mod columns;
mod destination;
mod end_mark;
mod file_kind;
mod seal;
mod toml_file;
mod write;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use crate::error::{Diagnostic, Error, Excerpt, Result};
use crate::limits;

pub(crate) use columns::in_columns;
pub(crate) use end_mark::EndMarks;
pub(crate) use file_kind::FileKind;
#[cfg(feature = "pictures")]
pub(crate) use seal::checksum;
pub(crate) use seal::{is_sealed, seal};
pub(crate) use toml_file::in_any_case;
pub(crate) use write::{Content, Replacement, replace_file, would_replace, write_buffered};

/// A text file held whole.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: without_byte_order_mark(text).to_owned() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(display_name(path), &read_bytes(path)?)
    }

    pub fn from_bytes(name: String, bytes: &[u8]) -> Result<Self> {
        match str::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(name, text)),
            Err(fault) => {
                let before = &bytes[..fault.valid_up_to()];
                Err(not_utf8(&name, 1 + before.iter().filter(|&&byte| byte == b'\n').count()))
            }
        }
    }

    /// Whether each line is blank, or a comment that starts with `comment`.
    pub fn holds_nothing(&self, comment: &str) -> bool {
        let mut lines = self.text.split(['\n', '\r']).map(str::trim);
        lines.all(|line| line.is_empty() || line.starts_with(comment))
    }

    /// The line on which the bytes `span` begin.
    pub fn excerpt(&self, span: Range<usize>) -> Excerpt {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(span.start));
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line_end = before.len() + after.find('\n').unwrap_or(after.len());
        let text = self.text[line_start..line_end].trim_end_matches('\r');
        let column = |at: usize| at.saturating_sub(line_start).min(text.len());
        Excerpt {
            file: self.name.clone(),
            line: 1 + before.matches('\n').count(),
            text: text.to_owned(),
            columns: column(span.start)..column(span.end),
        }
    }
}

/// A text file of any size, read one line at a time.
pub(crate) struct Lines<R> {
    name: String,
    reader: R,
    buffer: Vec<u8>,
    number: usize,
}

/// One line, without its line end.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub file: &'a str,
    pub number: usize,
    pub text: &'a str,
}

impl<R: BufRead> Lines<R> {
    pub fn new(name: impl Into<String>, reader: R) -> Self {
        Self { name: name.into(), reader, buffer: Vec::new(), number: 0 }
    }

    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        self.buffer.clear();
        self.number += 1;
        let mut capped = self.reader.by_ref().take(limits::LINE_BYTES as u64 + 1);
        match capped.read_until(b'\n', &mut self.buffer) {
            Err(fault) => return Err(unreadable(&self.name, &fault)),
            Ok(0) => return Ok(None),
            Ok(length) if length > limits::LINE_BYTES => {
                return Err(line_too_long(&self.name, self.number));
            }
            Ok(_) => {}
        }
        let text = str::from_utf8(&self.buffer).map_err(|_| not_utf8(&self.name, self.number))?;
        let text = without_byte_order_mark(text).trim_end_matches(['\n', '\r']);
        Ok(Some(Line { file: &self.name, number: self.number, text }))
    }
}

impl<'a> Line<'a> {
    /// The line up to its `#` comment.
    pub fn code(&self) -> &'a str {
        self.text.split('#').next().unwrap_or_default()
    }

    /// In a file whose lines end in CR alone, a comment would hide every line after it.
    pub fn refuse_inner_return(&self) -> std::result::Result<(), Diagnostic> {
        let at = self.text.trim_end().find('\r');
        at.map_or(Ok(()), |at| Err(inner_return().at(self.excerpt(&self.text[at..=at]), "")))
    }

    /// Points at `part`, a slice of this line.
    pub fn excerpt(&self, part: &str) -> Excerpt {
        let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        Excerpt {
            file: self.file.to_owned(),
            line: self.number,
            text: self.text.to_owned(),
            columns: start..start.saturating_add(part.len()),
        }
    }
}

/// Opens a file, or standard input for `-`.
pub(crate) fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    if is_standard_stream(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    let file = File::open(path).map_err(|fault| unreadable(&display_name(path), &fault))?;
    Ok(Box::new(BufReader::with_capacity(1 << 16, file)))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match open(path)?.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes) {
        Err(fault) => Err(unreadable(&display_name(path), &fault)),
        Ok(length) if length as u64 > limits::FILE_BYTES => {
            Err(too_large(&display_name(path), limits::FILE_BYTES))
        }
        Ok(_) => Ok(bytes),
    }
}

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn display_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// A decimal or `0x` hexadecimal number that fits `T`.
pub(crate) fn parse_number<T: TryFrom<u64>>(word: &str) -> Option<T> {
    let hexadecimal = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"));
    let (digits, radix) = hexadecimal.map_or((word, 10), |digits| (digits, 16));
    if digits.starts_with('+') {
        return None;
    }
    T::try_from(u64::from_str_radix(digits, radix).ok()?).ok()
}

/// `1 route`, `2 routes`, `3 switches`.
pub(crate) fn counted<N: TryInto<u64>>(count: N, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count if noun.ends_with("ch") || noun.ends_with('s') => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}

/// `a and b`, or `a, b, c, d and 7 more`.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 4;
    let more = format!("{} more", items.len().saturating_sub(SHOWN));
    let mut shown = Vec::from_iter(items.iter().take(SHOWN).map(AsRef::as_ref));
    let last = if items.len() > SHOWN { &more } else { shown.pop().unwrap_or_default() };
    if shown.is_empty() { last.to_owned() } else { format!("{} and {last}", shown.join(", ")) }
}

/// A key by which `dsp2` sorts before `dsp10`.
pub(crate) fn natural_key(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run)).collect()
}

pub(crate) fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub(crate) fn unreadable(name: &str, fault: &io::Error) -> Error {
    Diagnostic::error("unreadable", format!("cannot read {name}: {fault}"))
        .help("check the path and its permissions")
        .into_input_error()
}

pub(crate) fn not_utf8(name: &str, line: usize) -> Error {
    Diagnostic::error("encoding", format!("{name}:{line}: the text is not UTF-8"))
        .help("save the file as UTF-8; it may now be UTF-16 or a Windows code page")
        .into_input_error()
}

pub(crate) fn line_too_long(name: &str, line: usize) -> Error {
    Diagnostic::error(
        "limit",
        format!("{name}:{line}: the line is longer than the limit of {} bytes", limits::LINE_BYTES),
    )
    .help("check that this is the right file, and that its lines end in LF or CRLF")
    .into_input_error()
}

pub(crate) fn newer_format(what: &str, found: u32, known: u32) -> Diagnostic {
    Diagnostic::error(
        "format",
        format!("this {what} has format {found}; this rioroute reads format {known}"),
    )
    .help("use the rioroute that wrote it, or a later one")
}

fn inner_return() -> Diagnostic {
    Diagnostic::error("syntax", "a carriage return stands inside a line")
        .help("save the file with LF or CRLF line ends")
}

fn too_large(name: &str, limit: u64) -> Error {
    Diagnostic::error("limit", format!("{name} is larger than the limit of {} MiB", limit >> 20))
        .help("check that this is the right file")
        .into_input_error()
}
