//! The exit statuses.

use std::process::ExitCode;

use crate::error::ErrorKind;

/// How a command ended. One that has printed a negative verdict returns this, not an error.
#[derive(Clone, Copy)]
pub(super) enum Status {
    Done = 0,
    NegativeVerdict = 1,
    BadInput = 2,
    DeviceFailed = 3,
    /// Done, but a part of the fabric is dead or wrong.
    Degraded = 4,
}

impl Status {
    pub fn of_verdict(is_positive: bool) -> Self {
        if is_positive { Self::Done } else { Self::NegativeVerdict }
    }
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Verdict => Self::NegativeVerdict,
            ErrorKind::Input => Self::BadInput,
            ErrorKind::Device => Self::DeviceFailed,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
