//! Ordering transactions: bringing a fabric up, and changing one under traffic.

mod assumptions;
mod bring_up;
mod change;
mod chosen_ids;
mod cuts;
mod degraded;
mod failover;
mod firmware_goal;
mod footprint;
mod goal;
mod job;
mod moved_senders;
mod options;
mod order;
mod outcome;
mod partial;
mod procedure;
mod script;
mod traffic;
mod tree;
mod walk;

pub use bring_up::compile;
pub use change::compile_change;
pub(crate) use chosen_ids::keep_running_ids;
pub(crate) use degraded::order_after_failure;
pub use failover::{Failover, failover};
pub(crate) use goal::Goal;
pub(crate) use job::Job;
pub use options::PlanOptions;
pub(crate) use order::{Change, order};
pub(crate) use partial::judge_partial_change;
pub(crate) use procedure::{LinkTest, Member, Part, Procedure};
pub(crate) use script::Section;
pub use script::{Plan, Step};
pub(crate) use traffic::{RunningState, multicast_starts};
pub(crate) use tree::tree;
