//! Finding out what a fabric is and what its tables do: discovering, saving, auditing, tracing.

mod discover;
mod dump;
mod forward;
mod judge;
mod restore;
mod snapshot;
mod trace;

pub use discover::{DiscoverOptions, Discovery, discover};
pub use dump::dump;
pub(crate) use dump::dump_id;
pub use judge::Audit;
pub(crate) use judge::Finding;
pub use restore::restore;
pub use snapshot::Snapshot;
pub(crate) use snapshot::is_snapshot;
pub(crate) use trace::Trace;
