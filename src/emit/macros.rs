//! The parts that every C header is made of.

use std::fmt;

use super::printable::c_comment;
use crate::error::{Diagnostic, Excerpt};

/// The text of a header as it grows. The name of each macro gets the prefix `RIOROUTE_`.
pub(crate) struct Macros(pub String);

impl Macros {
    /// Starts a paragraph with a comment.
    pub fn heading(&mut self, sentence: &str) {
        self.0 += &format!("\n/* {} */\n", c_comment(sentence));
    }

    pub fn define(&mut self, name: &str, value: &dyn fmt::Display) {
        self.0 += &format!("#define RIOROUTE_{name} {value}\n");
    }

    /// Defines an initialiser for an array.
    pub fn initialiser(&mut self, name: &str, items: &[String]) {
        let lines = Vec::from_iter(items.chunks(8).map(|line| line.join(", ")));
        self.define(name, &format_args!("{{{}}}", lines.join(", \\\n    ")));
    }
}

/// The error for a `name` that would give the same macro as `other`, which is quoted or described.
pub(crate) fn name_collision(name: &str, other: &str, word: &str, place: Excerpt) -> Diagnostic {
    Diagnostic::error("name-collision", format!("`{name}` and {other} would both be {word} in C"))
        .at(place, "")
        .note(
            "in the name of a macro, letters become capitals, and all else but digits becomes `_`",
        )
        .help(format!("rename `{name}`"))
}
