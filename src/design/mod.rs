//! Help with designing a fabric: generators, figures, failures and pictures.

mod generate;

pub(crate) use generate::{Recipe, generate};
