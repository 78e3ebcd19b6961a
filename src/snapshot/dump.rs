//! Reading a live fabric into a snapshot.

use crate::chip::{Chip, Image, Setting};
use crate::device::Registers;
use crate::error::{Diagnostic, Result};
use crate::fabric::Fabric;
use crate::live::{Gap, LiveOptions, Permissions, Session};
use crate::progress::Progress;
use crate::snapshot::Snapshot;
use crate::transport::Maintenance;

/// Reads every switch's routing state, and changes nothing. As [`verify`](crate::verify) does, it
/// borrows entries under lock to reach what the host's routes do not, unless `read_only` is set.
pub fn dump(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Snapshot> {
    take(fabric, transport, options, |chip, bus, surveyed| {
        // The survey may have read settings that no packet uses, which would make two dumps differ.
        let mut image = Image::default();
        image.cells.extend(
            surveyed.cells.range(Setting::Association(0)..).map(|(&it, cell)| (it, cell.clone())),
        );
        chip.read_all(bus, &mut image, &Image::default()).map(|()| image)
    })
}

/// As `dump`, but only what decides where one ID goes. The result cannot be saved.
pub(crate) fn dump_id(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    id: u16,
) -> Result<Snapshot> {
    take(fabric, transport, options, |chip, bus, surveyed| {
        let mut image = surveyed.clone();
        chip.read_ids(bus, &mut image, &[id]).map(|()| image)
    })
}

fn take(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    read: impl Fn(&Chip, &mut dyn Registers, &Image) -> Result<Image>,
) -> Result<Snapshot> {
    Session::run(fabric, transport, Permissions::inspect(options), options, |session| {
        if !session.observed.host_can_send {
            let cause = "the host cannot send: it has no ID, or no Master Enable";
            return Err(Diagnostic::error("host", cause)
                .help("the fabric is not in service; `rioroute apply` sets the host up")
                .into_device_error());
        }
        session.check_links()?;
        let mut snapshot = Snapshot::empty(as_found(fabric, session.nav.chips())?);
        snapshot.inventory = session.observed.inventory();
        // The file has one word for every device that does not answer.
        for gap in snapshot.inventory.gaps.values_mut().filter(|gap| **gap == Gap::Unreached) {
            *gap = Gap::Absent;
        }
        session.nav.begin("Read the tables");
        let progress = Progress::new("reading switches", fabric.switch_count());
        for switch in fabric.switches().filter(|it| !snapshot.inventory.gaps.contains_key(it)) {
            session.nav.learn(switch, |chip, bus, surveyed| {
                read(chip, bus, surveyed).map(|image| snapshot.images[switch.index()] = image)
            })?;
            progress.advance(1);
        }
        let differences =
            session.observed.differences.iter().map(|it| Diagnostic::warning(it.kind, &it.message));
        snapshot.warnings = differences.chain(session.observed.warnings.drain(..)).collect();
        for (&device, &gap) in &snapshot.inventory.gaps {
            let why = if gap == Gap::Absent { "is absent" } else { "needs a borrowed entry" };
            let cause = format!("`{}` was not read: it {why}", fabric.name(device));
            snapshot.warnings.push(Diagnostic::warning("not-read", cause));
        }
        Ok(snapshot)
    })
}

/// The fabric with the layouts that its switches report, as the settings depend on them.
fn as_found(fabric: &Fabric, chips: &[Chip]) -> Result<Fabric> {
    let mut description = fabric.description();
    for ((switch, entry), chip) in fabric.switches().zip(&mut description.switches).zip(chips) {
        if chip.layout != fabric.switch(switch).layout {
            entry.layout = chip.layout;
        }
    }
    description.build("<snapshot>")
}
