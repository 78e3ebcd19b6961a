//! Ordering transactions: bringing a fabric up, and changing one under traffic.

mod bring_up;
mod bus;
mod change;
mod goal;
mod job;
mod navigator;
mod options;
mod order;
mod outcome;
mod script;
mod traffic;

pub use bring_up::compile;
pub(crate) use bus::{Bus, Site};
pub use change::compile_change;
pub(crate) use goal::Goal;
pub(crate) use job::Job;
pub(crate) use navigator::{Navigator, RequestPath, Undo, tree};
pub use options::PlanOptions;
pub(crate) use order::{Change, order};
pub use script::Plan;
pub(crate) use script::Section;
pub(crate) use traffic::{RunningState, multicast_starts};
