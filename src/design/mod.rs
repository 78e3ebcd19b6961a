//! Help with designing a fabric: generators, figures, failures and pictures.

mod failures;
mod generate;
#[cfg(feature = "pictures")]
pub(crate) mod markup;
#[cfg(feature = "pictures")]
mod picture;
mod report;
pub(crate) mod table;

pub use failures::{Failure, FailureOptions, FailureStudy, Survival};
pub use generate::{GenerateOptions, Shape, generate};
#[cfg(feature = "pictures")]
pub use picture::Picture;
pub use report::{Report, ReportOptions};
