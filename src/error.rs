//! What went wrong, where, and what to do about it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Whose fault an [`Error`] is. The command's exit status follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is well formed and the answer is no: exit status 1.
    Verdict,
    /// Bad usage or input: exit status 2.
    Input,
    /// The transport or a device failed: exit status 3.
    Device,
}

/// One or more faults of one kind. `Display` prints them all, with their source lines.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Self {
        Self { kind, diagnostics }
    }

    /// `Ok` when nothing was found.
    pub(crate) fn unless_empty(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() { Ok(()) } else { Err(Self::new(kind, diagnostics)) }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Every fault found, in a repeatable order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Adds what the caller knows to the first fault.
    pub(crate) fn map_first(mut self, add: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        if let Some(first) = self.diagnostics.first_mut() {
            *first = add(first.clone());
        }
        self
    }

    pub(crate) fn and(mut self, diagnostic: Diagnostic) -> Self {
        self.diagnostics.push(diagnostic);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n\n" };
            write!(out, "{separator}{diagnostic}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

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
pub struct Diagnostic {
    is_warning: bool,
    code: &'static str,
    message: String,
    labels: Vec<(Excerpt, String)>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            is_warning: false,
            code,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(code, message).into_warning()
    }

    pub(crate) fn into_warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    /// Points at a place, if the input has one. The first place is the primary one.
    pub(crate) fn at(
        mut self,
        place: impl Into<Option<Excerpt>>,
        label: impl Into<String>,
    ) -> Self {
        self.labels.extend(place.into().map(|place| (place, label.into())));
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, remedy: impl Into<String>) -> Self {
        self.help = Some(remedy.into());
        self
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

    /// A searchable word for the kind of fault, such as `duplicate-id` or `R5`.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn remedy(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The line of the input that shows the fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.labels.first().map(|(place, _)| place.line)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        for (index, (place, label)) in self.labels.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let start = place.text.floor_char_boundary(place.columns.start);
            let end = place.text.ceil_char_boundary(place.columns.end).max(start);
            let snippet = Snippet::source(&place.text)
                .path(&place.file)
                .line_start(place.line)
                .annotation(kind.span(start..end).label(printable(label)));
            group = group.element(snippet);
        }
        for note in &self.notes {
            group = group.element(Level::NOTE.message(printable(note)));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        out.write_str(&Renderer::plain().render(&[group]))
    }
}

/// The renderer passes notes through untouched, and they quote users' text.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST_WORD: usize = 200;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= word.len().div_ceil(3))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// A remedy for an unknown word: the closest candidate, or else `otherwise`.
pub(crate) fn suggest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> String {
    closest(word, candidates)
        .map_or_else(|| otherwise.to_owned(), |it| format!("did you mean `{it}`?"))
}
