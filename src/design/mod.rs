//! Help with designing a fabric: generators, figures, failures and pictures.

mod failures;
mod generate;
#[cfg(feature = "pictures")]
pub(crate) mod picture;
mod report;
mod table;

pub(crate) use failures::Study;
pub(crate) use generate::{Recipe, generate};
pub(crate) use report::{Report, Timing};
