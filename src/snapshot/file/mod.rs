//! The snapshot file. `docs/auditing.md` gives its format.

mod read;
mod tables;
mod words;
mod write;

pub(crate) use read::is_snapshot;
pub(super) use read::read;

const MAGIC: &str = "rioroute-snapshot";
const FORMAT: u32 = 1;
