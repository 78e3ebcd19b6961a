//! Converts a configuration of IDT's fabric management daemon into a fabric and its routes.

mod conf;
mod describe;
mod forwarding;
mod multicast;
mod options;
mod remarks;
mod review;
mod strays;
mod unicast;

use std::io::{self, Write};
use std::path::Path;

use crate::error::{Diagnostic, Result};
use crate::fabric::{Description, Fabric};
use crate::scheme::{Findings, Routes};
use crate::text::{EndMarks, FileKind, Source};
use forwarding::Forwarding;
pub use options::ImportOptions;

/// The fabric and the routes that a daemon's configuration comes to, and what is wrong with it.
#[derive(Clone, Debug)]
pub struct Imported {
    pub(crate) description: Description,
    fabric: Fabric,
    routes: Routes,
    route_count: u64,
    refused: Vec<String>,
    faults: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

/// Converts a configuration file of IDT's fabric management daemon; `-` is standard input. It
/// fails only if no valid fabric can be made of the file, so look at the result's
/// [`faults`](Imported::faults) too. `docs/import.md` says what carries over.
///
/// ```
/// let imported = rioroute::import("examples/daemon.conf", &Default::default())?;
/// assert!(imported.faults().is_empty());
/// let scheme = rioroute::check(imported.fabric(), imported.routes().clone()).accept()?;
/// # Ok::<(), rioroute::Error>(())
/// ```
pub fn import(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Imported> {
    convert(&Source::read(path.as_ref())?, options)
}

/// As [`import`], for the text of a configuration. Diagnostics call it `name`.
pub fn import_text(name: &str, text: &str, options: &ImportOptions) -> Result<Imported> {
    convert(&Source::new(name, text), options)
}

fn convert(source: &Source, options: &ImportOptions) -> Result<Imported> {
    let mut conf = FileKind::Daemon.read(source, conf::parse)?;
    let mut warnings = std::mem::take(&mut conf.warnings);
    let mut description = describe::describe(&conf, &options.models, &mut warnings)
        .map_err(Diagnostic::into_input_error)?;
    let name = format!("the fabric of {}", source.name);
    // Groups change no device's or channel's number, so what is traced here holds with them.
    let without_groups = description.build(&name)?;
    let forwarding = Forwarding::new(&conf, &without_groups);
    let multicast = multicast::find_groups(&forwarding).map_err(Diagnostic::into_input_error)?;
    let unicast = unicast::trace_pairs(&forwarding);
    warnings.extend(review::review(&forwarding));
    warnings.extend(strays::unreachable_switches(&forwarding));
    warnings.extend(strays::loops(&forwarding));
    warnings.extend(multicast.warnings);

    description.multicast = multicast.groups;
    let fabric = description.build(&name)?;
    let routes = Routes { trees: multicast.trees, ..unicast.routes };
    let mut faults = [unicast.faults, multicast.faults].concat();
    faults.extend(Findings::of(&fabric, &routes).deadlocks.iter().map(|it| it.diagnostic(&fabric)));
    let (route_count, refused) = (unicast.route_count, unicast.refused);
    Ok(Imported { description, fabric, routes, route_count, refused, faults, warnings })
}

impl Imported {
    /// The devices that are connected to the host, with their links and multicast groups.
    pub fn fabric(&self) -> &Fabric {
        &self.fabric
    }

    /// The sound routes that the daemon's tables give. To complete them, pass them to
    /// [`route`](crate::route) as [`given`](crate::RouteOptions::given).
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// How many pairs of endpoints have a sound route.
    pub fn route_count(&self) -> u64 {
        self.route_count
    }

    /// The faulty routes that were left out, each as a line of text with its reason.
    pub fn refused_routes(&self) -> &[String] {
        &self.refused
    }

    /// Where the result lacks something that the file meant, or can deadlock.
    pub fn faults(&self) -> &[Diagnostic] {
        &self.faults
    }

    /// Faults of the file that the result does not inherit.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Writes the fabric file, with the devices and links in the configuration's order.
    pub fn write_fabric(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "{}", self.description)
    }

    /// Writes the routes file: the sound routes, and then the faulty ones as comments.
    pub fn write_routes(&self, mut out: impl Write) -> io::Result<()> {
        let out: &mut dyn Write = &mut out;
        self.routes.write_up_to_end_mark(&self.fabric, out)?;
        if !self.refused.is_empty() {
            writeln!(out, "\n# The daemon's tables also give these, which are not routes.")?;
        }
        self.refused.iter().try_for_each(|line| writeln!(out, "# {line}"))?;
        EndMarks::write(out)
    }
}
