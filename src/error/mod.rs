//! What went wrong, where, and what to do about it.

mod diagnostic;
mod suggest;
mod transport;

use std::fmt;

pub use diagnostic::Diagnostic;
pub(crate) use diagnostic::Excerpt;
pub(crate) use suggest::{closest, suggest};
pub use transport::{TransportError, TransportErrorKind};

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
pub struct Error(Box<Faults>);

/// They are boxed, so that passing an error on takes one register and little code.
#[derive(Clone, Debug)]
struct Faults {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Self {
        Self(Box::new(Faults { kind, diagnostics }))
    }

    /// The arguments or options of a request do not go together.
    pub(crate) fn usage(cause: impl Into<String>, remedy: &str) -> Self {
        Diagnostic::error("usage", cause).help(remedy).into_input_error()
    }

    /// `Ok` when nothing was found.
    pub(crate) fn unless_empty(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() { Ok(()) } else { Err(Self::new(kind, diagnostics)) }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Every fault found, in a repeatable order. A warning may follow, to say what state is left.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The transport's failure that led to this error, if one did. It is also the error's
    /// [`source`](std::error::Error::source).
    pub fn transport_error(&self) -> Option<&TransportError> {
        self.0.diagnostics.iter().find_map(Diagnostic::cause)
    }

    /// The operating system's error number, if a transport could not be opened or used because
    /// a system call failed.
    pub fn errno(&self) -> Option<i32> {
        self.transport_error()?.errno()
    }

    /// Whether one access failed, and another may still work.
    pub(crate) fn is_lost_access(&self) -> bool {
        let is_lost = |kind: TransportErrorKind| {
            !matches!(kind, TransportErrorKind::Fatal | TransportErrorKind::Refused)
        };
        self.transport_error().is_some_and(|fault| is_lost(fault.kind()))
    }

    /// Adds what the caller knows to the first fault.
    pub(crate) fn map_first(mut self, add: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        if let Some(first) = self.0.diagnostics.first_mut() {
            *first = add(first.clone());
        }
        self
    }

    pub(crate) fn and(mut self, diagnostic: Diagnostic) -> Self {
        self.0.diagnostics.push(diagnostic);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.0.diagnostics.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n\n" };
            write!(out, "{separator}{diagnostic}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.transport_error()?)
    }
}
