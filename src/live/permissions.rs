//! What a session may do to a fabric besides reading it.

use super::LiveOptions;

/// What a session may do to a fabric besides reading it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Permissions {
    pub lock: Locking,
    /// Whether entries may be borrowed, and given back, to reach what the host's routes do not.
    pub borrow: bool,
    /// Whether the host's port may be enabled, if only for the run.
    pub enable_host_port: bool,
    /// Whether devices may be changed for good. The survey then clears what bars its way, waits
    /// for links, and stops at the first device that is not as described.
    pub write: bool,
}

/// What a session does about the host locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Locking {
    EveryDevice,
    /// It locks only the switches that are read through selectors, which another host may be using.
    OnlyForSelectors,
    /// It takes none, and frees those that others hold. A host that cannot send is made to, for
    /// as long as that takes.
    FreeAll,
}

impl Permissions {
    pub const APPLY: Self =
        Self { lock: Locking::EveryDevice, borrow: true, enable_host_port: true, write: true };
    pub const UNLOCK: Self =
        Self { lock: Locking::FreeAll, borrow: true, enable_host_port: true, write: false };

    /// For work that leaves everything as it was.
    pub fn inspect(options: &LiveOptions) -> Self {
        let lock = if options.read_only { Locking::OnlyForSelectors } else { Locking::EveryDevice };
        Self {
            lock,
            borrow: !options.read_only,
            enable_host_port: !options.read_only,
            write: false,
        }
    }
}
