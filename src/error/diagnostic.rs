//! One fault or warning, and how it is printed.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Error, ErrorKind, TransportError};

/// A place in a user's file. It holds its own line, so that a reader may stream the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    pub text: String,
    /// Bytes of `text`.
    pub columns: Range<usize>,
}

/// One fault or warning: its cause, the lines that show it, and a remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

/// They are boxed, since copying them at every step of building a diagnostic takes much code.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    is_warning: bool,
    code: &'static str,
    message: String,
    labels: Vec<(Excerpt, String)>,
    notes: Vec<String>,
    help: Option<Box<str>>,
    cause: Option<Box<TransportError>>,
}

impl Diagnostic {
    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Parts {
            is_warning: false,
            code,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            cause: None,
        }))
    }

    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(code, message).into_warning()
    }

    pub(crate) fn into_warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    /// Points at a place, if the input has one. The first place is the primary one.
    pub(crate) fn at(
        mut self,
        place: impl Into<Option<Excerpt>>,
        label: impl Into<String>,
    ) -> Self {
        self.0.labels.extend(place.into().map(|place| (place, label.into())));
        self
    }

    pub(crate) fn with_code(mut self, code: &'static str) -> Self {
        self.0.code = code;
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, remedy: impl Into<String>) -> Self {
        self.0.help = Some(remedy.into().into());
        self
    }

    /// Keeps a transport's failure for the caller. It is not printed, so the message must name it.
    pub(crate) fn caused_by(mut self, fault: TransportError) -> Self {
        self.0.cause = Some(Box::new(fault));
        self
    }

    pub(super) fn cause(&self) -> Option<&TransportError> {
        self.0.cause.as_deref()
    }

    pub(crate) fn into_verdict(self) -> Error {
        Error::new(ErrorKind::Verdict, vec![self])
    }

    pub(crate) fn into_input_error(self) -> Error {
        Error::new(ErrorKind::Input, vec![self])
    }

    pub(crate) fn into_device_error(self) -> Error {
        Error::new(ErrorKind::Device, vec![self])
    }

    /// Whether it is a warning, and not an error.
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }

    /// A searchable word for the kind of fault, such as `duplicate-id` or `R5`.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Further facts, in the order in which they are printed.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.0.notes.iter().map(String::as_str)
    }

    /// What to do about it.
    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The name of the input that [`line`](Self::line) is in.
    pub fn file(&self) -> Option<&str> {
        self.0.labels.first().map(|(place, _)| place.file.as_str())
    }

    /// The line of the input that shows the fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.labels.first().map(|(place, _)| place.line)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.0.is_warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(&self.0.message).id(self.0.code));
        for (index, (place, label)) in self.0.labels.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let start = place.text.floor_char_boundary(place.columns.start);
            let end = place.text.ceil_char_boundary(place.columns.end).max(start);
            let snippet = Snippet::source(&place.text)
                .path(&place.file)
                .line_start(place.line)
                .annotation(kind.span(start..end).label(printable(label)));
            group = group.element(snippet);
        }
        for note in &self.0.notes {
            group = group.element(Level::NOTE.message(printable(note)));
        }
        if let Some(help) = &self.0.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        out.write_str(&Renderer::plain().render(&[group]))
    }
}

/// The renderer passes notes through untouched, and they quote users' text.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
