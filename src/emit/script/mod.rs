//! The maintenance script: writing it, reading it and replaying it.

mod read;
mod replay;
mod write;

use crate::device::Access;
use crate::error::Diagnostic;
use crate::fabric::IdWidth;
use crate::limits;
use crate::transport::Target;

/// The newest format.
const FORMAT: u32 = 2;
/// The format that brought `attempt`.
const FORMAT_WITH_ATTEMPT: u32 = 2;

/// A maintenance script, read whole so that a bad line stops it before its first write.
#[derive(Clone, Debug)]
pub struct Script {
    name: String,
    format: u32,
    width: IdWidth,
    steps: Vec<Step>,
    /// The lines of the checks, each with its step's position. Their comments say what has failed.
    checks: Vec<(usize, String)>,
    check_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    line: u32,
    /// It means nothing for a delay.
    target: Target,
    access: Access,
}

/// Why `run` refuses a script of that many steps, if it does.
pub(crate) fn too_many_steps(steps: usize) -> Option<Diagnostic> {
    (steps > limits::STEPS).then(|| {
        let cause =
            format!("the script has more than the {} steps that `run` takes", limits::STEPS);
        Diagnostic::error("limit", cause).help("use `rioroute apply`, which has no such limit")
    })
}
