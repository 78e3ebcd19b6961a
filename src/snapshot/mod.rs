//! A fabric together with the routing state of its switches: taking it, saving it, auditing it,
//! following a packet through it, and putting it back.

mod audit;
mod dump;
mod file;
mod forward;
mod gaps;
mod over_i2c;
mod registers;
mod rename;
mod restore;
mod trace;
mod verify;

use std::path::Path;

use self::gaps::has_failed;
use crate::chip::{Chip, Image};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Fabric, PortSet};
use crate::health::Diagnosis;
use crate::live::Inventory;
use crate::plan::{Goal, PlanOptions};
use crate::scheme::Admissible;
use crate::tables::{Forwarding, Tables};
use crate::text::{FileKind, Source};

pub use audit::{Audit, Finding};
pub use dump::dump;
pub(crate) use dump::{dump_and_diagnose, dump_id};
pub(crate) use file::is_snapshot;
pub use over_i2c::{dump_over_i2c, verify_over_i2c};
pub use registers::{RegisterFile, verify_directly};
pub use restore::restore;
pub(crate) use trace::Packet;
pub use trace::{Trace, trace};

/// A fabric, and what each of its switches held at one time. `docs/auditing.md` gives the file's
/// format.
///
/// ```
/// use rioroute::{Fabric, LiveOptions, Mock, Snapshot, dump};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let mut text = Vec::new();
/// dump(&fabric, &mut Mock::new(&fabric), &LiveOptions::default())?.write(&mut text).unwrap();
/// let fresh = Snapshot::parse("fresh.snapshot", str::from_utf8(&text).unwrap())?;
/// assert!(!fresh.audit(None).problems().is_empty());
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(crate) fabric: Fabric,
    /// By switch.
    chips: Vec<Chip>,
    /// By switch; empty for one that was not read.
    images: Vec<Image>,
    /// By switch: the inputs of a CPS Gen1 whose own tables may differ from its image.
    unconfirmed_inputs: Vec<PortSet>,
    /// What is not as described outside the tables. Each gap is `Absent` or `Unread`.
    inventory: Inventory,
    /// What the forwarding endpoints are taken to hold, since their ranges cannot be read.
    forwarding: Forwarding,
    warnings: Vec<Diagnostic>,
    /// What `dump_and_diagnose` has found to be wrong. A file does not keep it.
    pub(crate) diagnosis: Diagnosis,
}

impl Snapshot {
    /// Reads a snapshot file. `-` is standard input.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        FileKind::Snapshot.read(&Source::read(path.as_ref())?, file::read)
    }

    /// Parses the text of a snapshot. Diagnostics call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        file::read(&Source::new(name, text))
    }

    /// The fabric that it describes.
    pub fn fabric(&self) -> &Fabric {
        &self.fabric
    }

    /// What [`dump`](crate::dump) noticed. A file does not keep these.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The tables that [`apply`](crate::apply) would write, for [`trace`](Self::trace) and
    /// [`audit`](Self::audit).
    pub fn planned(scheme: &Admissible<'_>) -> Result<Self> {
        let Goal { fabric, chips, images, .. } = Goal::new(scheme, &PlanOptions::default())?;
        let mut snapshot = Self { chips, images, ..Self::empty(fabric.clone()) };
        snapshot.assume_forwarding(scheme)?;
        Ok(snapshot)
    }

    /// Takes each endpoint with `forwards = true` to hold the ranges of these routes, which have to
    /// be for the snapshot's fabric. Its ranges cannot be read, so what it does with a packet for
    /// another endpoint is unknown until then.
    pub fn assume_forwarding(&mut self, scheme: &Admissible<'_>) -> Result<()> {
        scheme.routes().require_shape_of(&self.fabric)?;
        if self.fabric.has_forwarders() {
            self.forwarding = Tables::new(scheme.fabric(), scheme.routes()).forwarding()?;
        }
        Ok(())
    }

    fn empty(fabric: Fabric) -> Self {
        let mut chips = Chip::all(&fabric);
        // Such a switch uses all the masks that it reports, however few its model promises.
        for chip in chips.iter_mut().filter(|chip| chip.facts.reports_its_layout()) {
            chip.layout.into_iter().for_each(|layout| chip.set_layout(layout));
        }
        Self {
            chips,
            unconfirmed_inputs: vec![PortSet::default(); fabric.switch_count()],
            images: vec![Image::default(); fabric.switch_count()],
            fabric,
            inventory: Inventory::default(),
            forwarding: Forwarding::default(),
            warnings: Vec::new(),
            diagnosis: Diagnosis::default(),
        }
    }
}
