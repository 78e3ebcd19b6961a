//! The routes file.

mod claims;
mod listing;
mod reader;
mod syntax;
mod table;
mod vocabulary;
mod write;

use std::io::BufRead;

pub(crate) use listing::Listing;
pub(super) use syntax::{channel_words, route as parse_route};

use self::reader::Reader;
use super::Routes;
use crate::error::Result;
use crate::fabric::Fabric;

/// The version in `#! format`. A file without that line has the first.
const FORMAT: u32 = 1;

impl Routes {
    /// Reads a routes file, which diagnostics call `name`. The error lists every route that
    /// breaks a rule or conflicts. Saved multicast trees that no longer fit their group are
    /// left out, with a warning in the log.
    pub fn read(fabric: &Fabric, name: &str, text: impl BufRead) -> Result<Self> {
        let mut listing = Listing::read(fabric, name, text)?;
        listing.warnings.iter().for_each(|warning| log::warn!("{}", warning.message()));
        listing.refuse_faults()?;
        listing.routes()
    }

    /// As `read`, for a file of an earlier version of the fabric. Routes that no longer fit
    /// are left out, and counted.
    pub(crate) fn read_surviving(
        fabric: &Fabric,
        name: &str,
        text: impl BufRead,
    ) -> Result<(Self, u64)> {
        let mut outdated = 0;
        let routes = Reader::new(fabric, name, Some(&mut outdated)).read(text)?.routes()?;
        Ok((routes, outdated))
    }
}
