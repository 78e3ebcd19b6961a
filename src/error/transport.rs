//! Why a transport failed.

use std::fmt;

use super::{Diagnostic, Error};

/// What a [`TransportError`] says about the access that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransportErrorKind {
    /// No response came. The request or its response was lost, so a write may have landed.
    Timeout,
    /// A device answered, with the status of an error.
    ErrorResponse,
    /// The access failed, and the transport cannot say how. Linux's drivers report a timeout
    /// and an error response alike.
    Unspecified,
    /// The link of the host's own port is down.
    LinkDown,
    /// The transport or its driver would not make the access, as for an offset out of range.
    Refused,
    /// The transport itself cannot be opened, is gone or is unusable; no further access will work.
    Fatal,
}

/// Why an access failed, or why a transport cannot be used.
///
/// ```
/// use rioroute::{Error, TransportError, TransportErrorKind};
///
/// let fault = TransportError::new(TransportErrorKind::Timeout, "the probe is silent");
/// let error = Error::from(fault.with_errno(110));
/// assert_eq!(error.transport_error().map(|it| it.kind()), Some(TransportErrorKind::Timeout));
/// assert_eq!(error.errno(), Some(110));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransportError {
    reason: String,
    kind: TransportErrorKind,
    errno: Option<i32>,
}

impl TransportError {
    /// A failure of a known kind. `reason` is what `Display` prints.
    pub fn new(kind: TransportErrorKind, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), kind, errno: None }
    }

    /// This access failed, by a timeout or an error response; others may still work.
    /// Its kind is [`Unspecified`](TransportErrorKind::Unspecified).
    pub fn access(reason: impl Into<String>) -> Self {
        Self::new(TransportErrorKind::Unspecified, reason)
    }

    /// The transport itself is gone or unusable; no further access will work.
    pub fn fatal(reason: impl Into<String>) -> Self {
        Self::new(TransportErrorKind::Fatal, reason)
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::new(TransportErrorKind::Refused, reason)
    }

    /// A system call has failed that the transport cannot do without.
    pub(crate) fn unusable(fault: &std::io::Error) -> Self {
        Self::fatal(fault.to_string()).with_errno(fault.raw_os_error())
    }

    /// Adds the operating system's error number. It takes what
    /// [`raw_os_error`](std::io::Error::raw_os_error) returns.
    #[must_use]
    pub fn with_errno(self, errno: impl Into<Option<i32>>) -> Self {
        Self { errno: errno.into(), ..self }
    }

    /// What is known about the failure.
    pub fn kind(&self) -> TransportErrorKind {
        self.kind
    }

    /// The operating system's error number, if a system call failed.
    pub fn errno(&self) -> Option<i32> {
        self.errno
    }

    /// Whether it is pointless to try another access.
    pub fn is_fatal(&self) -> bool {
        self.kind == TransportErrorKind::Fatal
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.reason)
    }
}

impl std::error::Error for TransportError {}

impl From<TransportError> for Error {
    fn from(fault: TransportError) -> Self {
        Diagnostic::error("transport", &fault.reason).caused_by(fault).into_device_error()
    }
}
