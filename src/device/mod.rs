//! One device's registers other than its route tables: its identity, ports, ID, tag and lock.

mod blocks;
mod driver;
mod endpoint;
pub(crate) mod events;
mod feature_list;
mod identity;
pub(crate) mod lock;
mod op;
mod port;
mod registers;
pub(crate) mod repair;
mod serial;

pub(crate) use blocks::{Blocks, expect_layout, read_layout};
pub(crate) use driver::{PortDriver, StandardPorts};
pub(crate) use endpoint::{EndpointKind, Patience, runs_at_other_width, wrong_width};
pub(crate) use feature_list::{Block, find_block};
pub(crate) use identity::{
    attempt_id, expect_chip, expect_id, expect_identity, expect_tag, gives_id, id_field, id_in,
    set_id, set_tag, tag_in,
};
pub use op::Access;
pub(crate) use op::{Op, Register, register};
pub(crate) use port::{Condition, PORT_BARS, PORT_ENABLES, PortState};
pub(crate) use registers::{Registers, if_answered, unless_lost};
pub(crate) use serial::Serial;
