//! Finding out what a fabric is and what its tables do: discovering, saving, auditing, tracing.

mod discover;

pub use discover::{DiscoverOptions, Discovery, discover};
