//! Walking a fabric that nobody has described, and leaving it as it was.
//!
//! The walk follows RapidIO 4.1 Part 7, §2.3, with one difference: it assigns nothing. It goes
//! where the tables already lead for as long as it can, and only then borrows entries.

mod ack_ids;
mod approach;
mod contents;
mod cost;
mod describe;
mod describe_groups;
mod device_info;
mod groups;
mod host;
mod identify;
mod map;
mod ports;
mod probe;
mod recovery;
mod remarks;
mod search;
mod switch;
mod walk;
mod width;

use std::fmt;
use std::path::PathBuf;

use self::map::{Map, Place, PortRef};
use crate::device::lock;
use crate::error::{Diagnostic, Error, Result};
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
    /// The waits and the stop flag. Only `lock_wait`, `stop` and `plan.link_wait` apply.
    pub live: LiveOptions,
    /// Leave the multicast groups out, for a caller that saves the tables themselves.
    pub(crate) skips_groups: bool,
}

/// What [`discover`] found. `Display` prints the fabric file.
#[derive(Clone, Debug)]
pub struct Discovery {
    description: Description,
    comments: Vec<String>,
    warnings: Vec<Diagnostic>,
    is_complete: bool,
}

impl Discovery {
    /// The fabric that the file describes.
    pub fn fabric(&self) -> Result<Fabric> {
        self.description.build("<discovered>")
    }

    /// False if a port has a link that nobody has shut, and what is behind it is not in the file:
    /// the link is stopped, nothing answers, or the switch there cannot be described.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Ports that could not be looked behind, multicast that the file leaves out, and whatever
    /// could not be put back exactly.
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

/// Finds every device and link that the host's maintenance packets can reach, and the
/// multicast groups that are running, under the host locks. Whatever it borrows is put back, also
/// after a failure; if that cannot be done, the error says what is left.
///
/// It fails if the fabric runs with IDs of another width. Ask [`Discovery::is_complete`] before you
/// rely on the result.
pub fn discover(transport: &mut dyn Maintenance, options: &DiscoverOptions) -> Result<Discovery> {
    let catalog = Catalog::with_files(&options.chip_files)?;
    transport.set_id_width(options.width)?;
    let host_port = transport.host_port();
    let mut transport = Retrying(transport);
    let mut walk = |lent_id: Option<u16>| {
        lock::giving_way(options.live.lock_wait, &mut || {
            let mut explorer = Explorer {
                wire: Wire::new(&mut transport, Some(&options.live.stop)),
                options,
                catalog: &catalog,
                lent_id,
                map: Map::new(options.width),
                loans: Loans::new(),
                detour: Loans::new(),
                detour_end: None,
                first_silence: None,
                journal: Journal::new(),
                progress: Progress::new("looking behind ports", 1),
            };
            let outcome = explorer.visit_host(host_port).and_then(|()| explorer.walk());
            explorer.close(outcome)
        })
    };
    let mut map = walk(None)?;
    if map.better_host_id.is_some() {
        map = walk(map.better_host_id)?;
    }
    Ok(describe::describe(&map, !options.skips_groups))
}

/// One walk of a fabric.
struct Explorer<'a> {
    wire: Wire<'a>,
    options: &'a DiscoverOptions,
    catalog: &'a Catalog,
    /// The ID that the host is to have for the walk, whichever it has now.
    lent_id: Option<u16>,
    map: Map,
    /// The switches that the last request was steered through, each by the port that it left by.
    loans: Loans<PortRef>,
    /// The same switches, the farthest first, while an endpoint's own ID is steered through them
    /// too. It is given back before any of `loans`.
    detour: Loans<PortRef>,
    /// The port and the ID that `detour` is complete for, and the hop count there.
    detour_end: Option<(PortRef, u16, usize)>,
    /// The error of the first request that nothing answered.
    first_silence: Option<Error>,
    /// The way to the place of each entry depends only on older ones.
    journal: Journal<Place>,
    progress: Progress,
}
