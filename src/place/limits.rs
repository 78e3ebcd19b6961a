//! Bounds on a program. `docs/placing.md` states them for users.

use crate::error::{Diagnostic, Result};

pub const TASKS: u64 = 20_000;
pub const MESSAGES: u64 = 100_000;
/// Firings of all tasks in one iteration, and so also of one task.
pub const FIRINGS: u64 = 20_000;
/// Times that any message is sent or received in one iteration, whichever is more.
pub const TRANSFERS: u64 = 100_000;
/// Bytes of all messages in one iteration.
pub const BYTES: u64 = 1 << 40;
/// For `produce`, `consume` and `initial`.
pub const TOKENS: u64 = 1 << 30;
pub const TASK_MICROSECONDS: f64 = 1e7;
/// Endpoints that can run some task.
pub const PROCESSORS: u64 = 1024;
/// Firings and transfers, times those endpoints. The list scheduler tries each on each.
pub const TRIALS: u64 = 1 << 24;

/// Refuses a count above its limit. `what` says what was counted, such as `tasks in the program`.
pub fn require_at_most(count: u64, limit: u64, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Diagnostic::error("limit", format!("there are {count} {what}; the limit is {limit}"))
        .help("merge small tasks and messages, or place the program in parts")
        .into_input_error())
}
