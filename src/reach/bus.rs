//! Where planned accesses go: into a script, or straight to a fabric.

use std::fmt;

use crate::chip::Load;
use crate::device::{Op, Registers};
use crate::error::Result;
use crate::transport::Target;

/// A device, and the address that reaches it just now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site<'a> {
    /// The device's name; empty if it is not known.
    pub name: &'a str,
    pub target: Target,
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            "" => write!(out, "{}", self.target),
            name => write!(out, "`{name}` ({})", self.target),
        }
    }
}

/// What carries accesses out: a plan that records them, or a wire that performs them.
pub(crate) trait Bus {
    fn perform(&mut self, site: Site<'_>, ops: Vec<Op>) -> Result<()>;

    fn load(&mut self, site: Site<'_>, load: Load) -> Result<()>;

    /// Reads back what was just written. A script does not, but firmware can.
    fn confirm(&mut self, _site: Site<'_>, _checks: &dyn Fn() -> Vec<Op>) -> Result<()> {
        Ok(())
    }

    /// Names the stage of the work that follows.
    fn begin(&mut self, stage: &'static str);

    /// A device's registers, to read from. A script has none, since it cannot act on what it reads.
    fn registers<'a>(&'a mut self, site: Site<'a>) -> Option<Box<dyn Registers + 'a>>;
}
