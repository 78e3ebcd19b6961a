//! Routes, the routes file, admissibility and deadlock.

mod routes;

pub use routes::Routes;
pub(crate) use routes::{Funnel, MulticastTree};
