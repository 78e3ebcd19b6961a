//! The two comments by which a script or a routes file shows that it was not cut short.

use std::io::{self, Write};

use super::Line;
use crate::error::{Diagnostic, Error, Result};

const ANNOUNCEMENT: &str = "complete only with its end mark";
const MARK: &str = "end mark";

/// Counts both comments wherever they stand, since people sort, join and add to these files.
#[derive(Default)]
pub(crate) struct EndMarks {
    announced: u64,
    found: u64,
}

impl EndMarks {
    /// It must come before the first line that is no comment. A file that is cut within it is
    /// then refused for holding nothing.
    pub fn announce(out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "#! {ANNOUNCEMENT}")
    }

    pub fn write(out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "#! {MARK}")
    }

    pub fn look_at(&mut self, line: Line<'_>) {
        self.announced += u64::from(line.is_directive(ANNOUNCEMENT));
        self.found += u64::from(line.is_directive(MARK));
    }

    pub fn is_due(&self) -> bool {
        self.found < self.announced
    }

    /// For the end of the file.
    pub fn require_all(&self, name: &str) -> Result<()> {
        if self.is_due() { Err(cut_short(name)) } else { Ok(()) }
    }
}

fn cut_short(name: &str) -> Error {
    Diagnostic::error("cut-short", format!("{name} has been cut short"))
        .note(format!("it announces the line `#! {MARK}`, and does not have it"))
        .help("copy or write the file again; if you shortened it on purpose, add that line")
        .into_input_error()
}

impl Line<'_> {
    /// Whether the line is `#!` and these words, in any case and spacing.
    pub fn is_directive(&self, words: &str) -> bool {
        self.text.trim_start().strip_prefix("#!").is_some_and(|text| {
            let found = text.split('#').next().unwrap_or_default().split_whitespace();
            found.map(str::to_ascii_lowercase).eq(words.split(' '))
        })
    }
}
