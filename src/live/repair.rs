//! Bringing a link that is stopped or out of step back to work.

use super::Session;
use crate::error::Result;
use crate::fabric::Channel;

impl Session<'_, '_> {
    /// Repairs a link from the end that `channel` leaves. Returns whether it works now.
    pub(super) fn repair_link(&mut self, channel: Channel) -> Result<bool> {
        self.reread_status(self.nav.fabric().tail(channel))?;
        Ok(self.observed.is_up(channel))
    }
}
