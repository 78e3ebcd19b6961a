//! Walking a fabric that nobody has described, and leaving it as it was.
//!
//! The walk follows RapidIO 4.1 Part 7, §2.3, with one difference: it assigns nothing. It goes
//! where the tables already lead for as long as it can, and only then borrows entries.

mod approach;
mod describe;
mod identify;
mod map;
mod probe;
mod recovery;
mod remarks;
mod switch;
mod walk;

use std::fmt;
use std::path::PathBuf;

use self::map::{Map, Place, PortRef};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Catalog, Description, Fabric, IdWidth};
use crate::live::LiveOptions;
use crate::progress::Progress;
use crate::reach::{Journal, Loans, Retrying, Wire};
use crate::transport::Maintenance;

/// Choices for [`discover`]. Start from `DiscoverOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiscoverOptions {
    /// How wide the fabric's IDs are.
    pub width: IdWidth,
    /// Look behind ports that are locked out, disabled or enumeration boundaries. They are
    /// closed again afterwards.
    pub open_ports: bool,
    /// Files of switch models that are not built in.
    pub chip_files: Vec<PathBuf>,
    /// Of these, `lock_wait`, `stop` and the plan's `link_wait` apply.
    pub live: LiveOptions,
}

/// What [`discover`] found. `Display` prints the fabric file.
#[derive(Clone, Debug)]
pub struct Discovery {
    description: Description,
    comments: Vec<String>,
    warnings: Vec<Diagnostic>,
}

impl Discovery {
    /// The fabric that the file describes.
    pub fn fabric(&self) -> Result<Fabric> {
        self.description.build("<discovered>")
    }

    /// Ports that could not be looked behind, and whatever could not be put back exactly.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

impl fmt::Display for Discovery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.comments.iter().try_for_each(|comment| writeln!(out, "# {comment}"))?;
        write!(out, "\n{}", self.description)
    }
}

/// Finds every device and link that the host's maintenance packets can reach, under the host
/// locks. Whatever it borrows is put back, also after a failure; if that cannot be done, the
/// error says what is left.
pub fn discover(transport: &mut dyn Maintenance, options: &DiscoverOptions) -> Result<Discovery> {
    let catalog = Catalog::with_files(&options.chip_files)?;
    transport.set_id_width(options.width)?;
    let host_port = transport.host_port();
    let mut transport = Retrying(transport);
    let mut explorer = Explorer {
        wire: Wire::new(&mut transport, Some(&options.live.stop)),
        options,
        catalog,
        map: Map::new(options.width),
        loans: Loans::new(),
        journal: Journal::new(),
        progress: Progress::new("looking behind ports", 1),
    };
    let outcome = explorer.visit_host(host_port).and_then(|()| explorer.walk());
    explorer.close(outcome).map(|map| describe::describe(&map))
}

/// One walk of a fabric.
struct Explorer<'a> {
    wire: Wire<'a>,
    options: &'a DiscoverOptions,
    catalog: Catalog,
    map: Map,
    /// The switches that the last request was steered through, each by the port that it left by.
    loans: Loans<PortRef>,
    /// The way to the place of each entry depends only on older ones.
    journal: Journal<Place>,
    progress: Progress,
}
