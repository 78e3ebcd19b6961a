//! Routes, the routes file, admissibility and deadlock.
//!
//! The rules are those of A. A. Bakulin's paper on checking the admissibility of a RapidIO
//! routing scheme (NIISI RAS). `docs/checking.md` states them.

mod deadlock;
mod dependencies;
mod fault;
mod file;
mod hops;
mod incremental;
mod loss;
mod multicast;
mod offer;
mod pairs;
mod routes;
mod rules;
mod slots;
mod survey;
mod verdict;
mod words;

pub(crate) use deadlock::Deadlock;
pub(crate) use dependencies::Dependencies;
pub(crate) use fault::RouteFault;
pub use file::RoutesFile;
pub use hops::RouteHop;
pub use incremental::Checker;
pub use loss::Loss;
pub(crate) use multicast::check_group;
pub use routes::Routes;
pub(crate) use routes::{Funnel, MulticastTree};
pub(crate) use rules::{MOST_SWITCHES, Pair};
pub(crate) use slots::commonest_exit;
pub(crate) use survey::{channel_loads, highest_between_switches, max_load};
pub(crate) use verdict::Findings;
pub use verdict::{Admissible, Verdict, check};
