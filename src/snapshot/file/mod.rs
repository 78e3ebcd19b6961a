//! The snapshot file. `docs/auditing.md` gives its format.

mod read;
mod tables;
mod words;
mod write;

pub(crate) use read::is_snapshot;
pub(super) use read::read;

const MAGIC: &str = "rioroute-snapshot";
/// The newest format. It adds `port-error` and `unknown`, and a file that has neither stays in 1.
const FORMAT: u32 = 2;
/// The value of a slot that could not be read.
const UNKNOWN: &str = "unknown";
