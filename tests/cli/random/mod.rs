//! Seeded random fabrics, and what keeps a test of them honest.

mod design;
mod recipe;
mod refusals;
mod seeds;

pub use design::Design;
pub use recipe::{EVERY_KIND, FAMILIES, GENERIC, Numbering, Recipe, WIDE_FAMILIES};
pub use refusals::{assert_ids_may_collide, scheme_that_fits};
pub use seeds::{Tally, seeds, seeds_on_any_processor};
