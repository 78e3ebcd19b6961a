//! Reading a live fabric into a snapshot.

use std::collections::btree_map::Entry;

use crate::chip::{Chip, Image, Network, Setting};
use crate::device::Registers;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric};
use crate::health::{Health, diagnose};
use crate::live::{Gap, LiveOptions, Permissions, Session};
use crate::progress::Progress;
use crate::scheme::Routes;
use crate::snapshot::Snapshot;
use crate::transport::Maintenance;

/// Reads every switch's routing state, and changes nothing. As [`verify`](crate::verify) does, it
/// borrows entries under lock to reach what the host's routes do not, unless `read_only` is set.
///
/// If `options.plan.switch` names a switch, only that one's tables are read.
///
/// It fails if no switch can be read. [`Snapshot::missing_switches`] names any others.
pub fn dump(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Snapshot> {
    let (snapshot, _) = take(fabric, transport, options, &read_whole)?;
    if !snapshot.has_no_tables() {
        return Ok(snapshot);
    }
    let cause = match &options.plan.switch {
        Some(name) => format!("`{name}` could not be read"),
        None => "no switch could be read".to_owned(),
    };
    let fault = Diagnostic::error("link-down", cause);
    let fault = snapshot.port_faults().fold(fault, |fault, (_, _, cause)| fault.note(cause));
    Err(fault
        .help("check the links, starting at the host; `rioroute status` names the cause")
        .into_device_error())
}

/// As `dump`, but a fabric of which nothing can be read is left for the audit to judge, and the
/// snapshot has a diagnosis. Without `routes`, every pair has to arrive.
pub(crate) fn dump_and_diagnose(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    routes: Option<&Routes>,
) -> Result<Snapshot> {
    let (mut snapshot, health) = take(fabric, transport, options, &read_whole)?;
    let tables = Network { fabric, chips: &snapshot.chips, images: &snapshot.images };
    snapshot.diagnosis = diagnose(&health, routes, &tables);
    Ok(snapshot)
}

fn read_whole(chip: &Chip, bus: &mut dyn Registers, surveyed: &Image) -> Result<Image> {
    // The survey may have read settings that no packet uses, which would make two dumps differ.
    let mut image = Image::default();
    image.cells.extend(
        surveyed.cells.range(Setting::Association(0)..).map(|(it, cell)| (it, cell.clone())),
    );
    chip.read_all(bus, &mut image, &Image::default()).map(|()| image)
}

/// Reads only what decides where one ID goes, even if no switch answers. The result cannot be saved.
pub(crate) fn dump_id(
    fabric: &Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    id: u16,
) -> Result<Snapshot> {
    take(fabric, transport, options, &|chip, bus, _| {
        let mut image = Image::default();
        chip.read_ids(bus, &mut image, &[id]).map(|()| image)
    })
    .map(|(snapshot, _)| snapshot)
}

/// Reads one switch, given what the survey has read of it.
type ReadSwitch<'a> = &'a dyn Fn(&Chip, &mut dyn Registers, &Image) -> Result<Image>;

/// The switch that the options restrict a dump to, if they do.
pub(super) fn only_switch(fabric: &Fabric, options: &LiveOptions) -> Result<Option<Device>> {
    let only = options.plan.switch.as_ref().map(|name| fabric.switch_named(name.trim()));
    only.transpose().map_err(Diagnostic::into_input_error)
}

fn take<'f>(
    fabric: &'f Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    read: ReadSwitch<'_>,
) -> Result<(Snapshot, Health<'f>)> {
    let only = only_switch(fabric, options)?;
    Session::run(fabric, transport, Permissions::inspect(options), options, |session| {
        if !session.observed.host_can_send {
            let cause = "the host cannot send requests: it lacks its ID, its Master Enable or its output enable";
            return Err(Diagnostic::error("host", cause)
                .help("the fabric is not in service; `rioroute apply` sets the host up")
                .into_device_error());
        }
        session.check_links()?;
        session.note_links_out_of_step()?;
        let mut snapshot = Snapshot::empty(as_found(fabric, session.nav.chips())?);
        snapshot.inventory = session.observed.inventory();
        snapshot.tell_absent_from_unread();
        let mut left_out = Vec::new();
        for switch in fabric.switches().filter(|&it| only.is_some_and(|only| only != it)) {
            if let Entry::Vacant(gap) = snapshot.inventory.gaps.entry(switch) {
                gap.insert(Gap::Unread);
                left_out.push(switch);
            }
        }
        session.nav.begin("Read the tables");
        let progress = Progress::new("reading switches", fabric.switch_count());
        for switch in fabric.switches().filter(|it| !snapshot.inventory.gaps.contains_key(it)) {
            session.nav.learn(switch, |chip, bus, surveyed| {
                let (at, image) = (switch.index(), read(chip, bus, surveyed)?);
                snapshot.chips[at].hides_shared_registers = chip.hides_shared_registers;
                snapshot.unconfirmed_inputs[at] = chip.read_unconfirmed_inputs(bus, &image)?;
                snapshot.images[at] = image;
                Ok(())
            })?;
            progress.advance(1);
        }
        let remedy = "this is a fault if the fabric file is right; `rioroute verify` names the cause, and the command that mends it";
        let differences = session.observed.differences.iter();
        let differences =
            differences.map(|it| Diagnostic::warning(it.kind, &it.message).help(remedy));
        snapshot.warnings = differences.chain(session.observed.warnings.drain(..)).collect();
        let gaps = gap_warnings(&snapshot, &left_out);
        snapshot.warnings.extend(gaps);
        Ok((snapshot, session.health()?))
    })
}

/// A warning for each port that has failed, and for each part that the snapshot lacks although it
/// was not `left_out`.
fn gap_warnings(snapshot: &Snapshot, left_out: &[Device]) -> Vec<Diagnostic> {
    let failed = snapshot.port_faults().filter(|&(_, condition, _)| super::has_failed(condition));
    let mut warnings = Vec::from_iter(failed.map(|(_, _, cause)| port_warning(cause)));
    let gaps = snapshot.inventory.gaps.iter().filter(|it| left_out.binary_search(it.0).is_err());
    for (&device, &gap) in gaps {
        let why = if gap == Gap::Absent { "it is absent" } else { "no request reached it" };
        let cause = format!("`{}` was not read: {why}", snapshot.fabric.name(device));
        let remedy = "this is no fault for an empty slot; otherwise the snapshot is incomplete, and `rioroute status` shows any broken link";
        warnings.push(Diagnostic::warning("not-read", cause).help(remedy));
    }
    let settings = snapshot.unread_settings().into_iter();
    warnings.extend(settings.map(|it| it.with_code("not-read").into_warning()));
    warnings
}

pub(super) fn port_warning(cause: String) -> Diagnostic {
    Diagnostic::warning("port", cause)
        .help("this is a fault unless the link is meant to be out of use; the snapshot records it")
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
