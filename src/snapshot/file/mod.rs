//! The snapshot file. `docs/auditing.md` gives its format.

mod read;
mod tables;
mod words;
mod write;

pub(crate) use read::is_snapshot;
pub(super) use read::read;

const MAGIC: &str = "rioroute-snapshot";
/// The newest format. It adds `port-error`, `maintenance-off` and `unknown`. A file without
/// them stays in format 1.
const FORMAT: u32 = 2;
/// The value of a setting that could not be read.
const UNKNOWN: &str = "unknown";
