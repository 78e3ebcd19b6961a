//! Reading a file of register values, as debuggers, spreadsheets and people write them.

use std::io::BufRead;

use rustc_hash::FxHashMap;

use super::{RegisterFile, Row};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::text::{Line, Lines};

/// Configuration space has 24 bits of offset (RapidIO 4.1 Part 1, §4.1.10).
const OFFSET_LIMIT: u32 = 1 << 24;
/// The words above each device's writes in the output of `compile --format dump`.
const DUMP_COLUMNS: [&str; 5] = ["offset", "value", "mask", "register", "meaning"];
const SYNTAX: &str = "write a line of OFFSET VALUE for each register, both in hexadecimal, and start a comment with `#`";

struct Reader {
    file: RegisterFile,
    /// The last line that has named a device, as one in a dump of writes does.
    title: Option<String>,
    /// By offset: the value that was read, and its line.
    values: FxHashMap<u32, (u32, usize)>,
    /// Whether a `/*` is still open.
    is_in_comment: bool,
    /// Where a heading has put the offset and the value, and how many columns it has.
    columns: Option<([usize; 2], usize)>,
}

pub(super) fn read(name: &str, input: &mut dyn BufRead) -> Result<RegisterFile> {
    let file = RegisterFile { name: name.to_owned(), rows: Vec::new(), sections: Vec::new() };
    let mut reader = Reader {
        file,
        title: None,
        values: FxHashMap::default(),
        is_in_comment: false,
        columns: None,
    };
    let mut lines = Lines::new(name, input);
    while let Some(line) = lines.next_line()? {
        reader.take(line).map_err(Diagnostic::into_input_error)?;
    }
    if reader.file.rows.is_empty() {
        let fault = Diagnostic::error("empty", format!("{name} holds no register values"));
        return Err(fault.help(SYNTAX).into_input_error());
    }
    Ok(reader.file)
}

/// A hexadecimal number, with or without `0x` before it or `h` after it.
fn hexadecimal(word: &str) -> Option<u64> {
    let digits = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"));
    let digits = digits.or_else(|| word.strip_suffix(['h', 'H'])).unwrap_or(word).replace('_', "");
    if digits.starts_with('+') { None } else { u64::from_str_radix(&digits, 16).ok() }
}

/// Whether a word after the value is a further number, and no remark that happens to read like one.
fn is_whole_word(word: &str) -> bool {
    hexadecimal(word).is_some() && (word.len() == 8 || word.to_lowercase().starts_with("0x"))
}

impl Reader {
    fn take(&mut self, line: Line<'_>) -> std::result::Result<(), Diagnostic> {
        line.refuse_inner_return()?;
        let fault = |word: &str, cause: String, remedy: &str| {
            Diagnostic::error("syntax", cause).at(line.excerpt(word), "").help(remedy)
        };
        let words = self.words(line.text);
        let words = self.in_usual_order(words, line.text);
        let Some(&first) = words.first() else { return Ok(()) };
        if first.bytes().all(|byte| b"-+*`".contains(&byte)) {
            return Ok(());
        }
        let is_like = |(word, column): (&&str, &str)| word.eq_ignore_ascii_case(column);
        if words.len() == DUMP_COLUMNS.len() && words.iter().zip(DUMP_COLUMNS).all(is_like) {
            self.file.sections.push((self.title.take(), self.file.rows.len()));
            return Ok(());
        }
        let (offset, value) = (hexadecimal(first), words.get(1).and_then(|it| hexadecimal(it)));
        let (Some(offset), Some(value)) = (offset, value) else {
            let is_title = ["switch", "endpoint"].iter().any(|it| first.eq_ignore_ascii_case(it));
            if is_title {
                self.title = Some(line.text.trim().to_owned());
            }
            let is_heading = self.file.rows.is_empty() && !first.to_lowercase().starts_with("0x");
            if is_heading || (is_title && !self.file.sections.is_empty()) {
                return Ok(());
            }
            let (word, cause) = match (offset, words.get(1)) {
                (None, _) => (first, format!("expected an offset, found `{first}`")),
                (_, Some(&word)) => (word, format!("expected a value, found `{word}`")),
                (_, None) => (first, format!("the offset `{first}` has no value")),
            };
            return Err(fault(word, cause, SYNTAX));
        };
        if offset >= OFFSET_LIMIT.into() || offset % 4 != 0 {
            let cause =
                format!("expected a multiple of 4 below {OFFSET_LIMIT:#x}, found `{first}`");
            let remedy =
                "give the offset in bytes from the switch's first register, as `dump --list` does";
            return Err(fault(first, cause, remedy));
        }
        let number = |word: &str, number: u64| {
            u32::try_from(number).map_err(|_| {
                fault(word, format!("`{word}` has more than 32 bits"), "give one register's value")
            })
        };
        let mut values = vec![number(words[1], value)?];
        for word in words[2..].iter().take_while(|word| is_whole_word(word)) {
            values.push(number(word, hexadecimal(word).unwrap_or_default())?);
        }
        if self.file.rows.len() >= limits::STEPS {
            let cause = format!("the file has more than the limit of {} values", limits::STEPS);
            return Err(fault(first, cause, "check that this is the right file").with_code("limit"));
        }
        let offset = offset as u32;
        if !self.file.sections.is_empty() {
            let mask = values.get(1).copied().unwrap_or(u32::MAX);
            self.file.rows.push(Row { offset, value: values[0], mask });
            return Ok(());
        }
        // A debugger shows adjacent registers after an address and a colon.
        let after_offset = &line.text[line.excerpt(first).columns.end..];
        if values.len() > 1 && !after_offset.trim_start().starts_with(':') {
            let cause = format!("expected one value, found `{}` after it", words[2]);
            return Err(fault(
                words[2],
                cause,
                "remove it; for adjacent registers, put a colon after the offset",
            ));
        }
        for (value, offset) in values.into_iter().zip((offset..).step_by(4)) {
            let (earlier, at) = *self.values.entry(offset).or_insert((value, line.number));
            if earlier != value {
                let cause = format!(
                    "{offset:#08x} is {value:#010x} here, but {earlier:#010x} on line {at}"
                );
                let remedy = "give each register once; a table behind a selector cannot be compared from a file, so use `--target`";
                return Err(fault(first, cause, remedy).with_code("duplicate"));
            }
            self.file.rows.push(Row { offset, value, mask: u32::MAX });
        }
        Ok(())
    }

    /// Picks the offset and the value out of a row, if a heading such as `Name,Offset,Value` has
    /// given their columns.
    fn in_usual_order<'t>(&mut self, words: Vec<&'t str>, line: &str) -> Vec<&'t str> {
        let column = |name: &str| words.iter().position(|it| it.eq_ignore_ascii_case(name));
        if let (Some(offset), Some(value)) =
            (column("offset").or(column("address")), column("value"))
            && self.file.rows.is_empty()
        {
            self.columns = ([offset, value] != [0, 1]).then_some(([offset, value], words.len()));
        }
        // A colon follows the offset of a debugger's row, whatever the heading says.
        let fits = |count: usize| words.len() == count && !line.contains(':');
        match self.columns.filter(|it| fits(it.1)).map(|it| it.0.map(|at| words[at])) {
            Some(pair) if pair.iter().all(|it| hexadecimal(it).is_some()) => pair.to_vec(),
            _ => words,
        }
    }

    /// The words of a line, less its comments.
    fn words<'t>(&mut self, mut text: &'t str) -> Vec<&'t str> {
        let mut words = Vec::new();
        loop {
            if self.is_in_comment {
                let Some((_, rest)) = text.split_once("*/") else { return words };
                (text, self.is_in_comment) = (rest, false);
            }
            let end = ["#", "//", "/*"].iter().filter_map(|it| text.find(it)).min();
            let (code, rest) = text.split_at(end.unwrap_or(text.len()));
            // A semicolon starts a comment in an assembler, and parts the cells of a spreadsheet.
            if words.is_empty() && code.trim_start().starts_with(';') {
                return words;
            }
            let is_separator = |c: char| c.is_whitespace() || ",:=;|\"".contains(c);
            words.extend(code.split(is_separator).filter(|word| !word.is_empty()));
            // In a dump of writes, the names of devices come after all the numbers, and may hold anything.
            match rest.strip_prefix("/*") {
                Some(rest) if self.file.sections.is_empty() && words.first() != Some(&"switch") => {
                    (text, self.is_in_comment) = (rest, true);
                }
                _ => return words,
            }
        }
    }
}
