//! The routes file.

mod claims;
mod reader;
mod routes_file;
mod syntax;
mod table;
mod vocabulary;
mod write;

use std::io::BufRead;

pub use routes_file::RoutesFile;
pub(super) use syntax::route as parse_route;

use self::reader::Reader;
use super::Routes;
use crate::error::Result;
use crate::fabric::Fabric;

/// The version in `#! format`. A file without that line has the first.
const FORMAT: u32 = 1;
/// The directive by which a file says that it is meant to be without routes.
const NO_ROUTES: &str = "no routes";

impl<'f> RoutesFile<'f> {
    /// Reads a routes file, which diagnostics call `name`. It fails only for text that is no
    /// routes file of this fabric: faulty routes are kept, to be reported by the next step.
    pub fn read(fabric: &'f Fabric, name: &str, text: impl BufRead) -> Result<Self> {
        Reader::new(fabric, name, None).read(text)
    }
}

impl Routes {
    /// Reads a routes file, which diagnostics call `name`. The error lists every route that
    /// breaks a rule or conflicts. Saved multicast trees that no longer fit their group are
    /// left out, with a warning in the log. [`RoutesFile`] gives the warnings as values.
    pub fn read(fabric: &Fabric, name: &str, text: impl BufRead) -> Result<Self> {
        let file = RoutesFile::read(fabric, name, text)?;
        file.warnings().iter().for_each(|warning| log::warn!("{}", warning.message()));
        file.into_routes()
    }

    /// Reads the routes file of an earlier version of the fabric, for
    /// [`RouteOptions::previous`](crate::RouteOptions::previous). It gives the routes that are
    /// still sound, and the number of those that it left out.
    pub fn read_surviving(fabric: &Fabric, name: &str, text: impl BufRead) -> Result<(Self, u64)> {
        let mut outdated = 0;
        let routes = Reader::new(fabric, name, Some(&mut outdated)).read(text)?.routes()?;
        Ok((routes, outdated))
    }
}
