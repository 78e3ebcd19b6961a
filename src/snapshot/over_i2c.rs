//! Dumping and verifying the switches of a board over I2C.

use super::Snapshot;
use super::dump::{only_switch, port_warning};
use super::verify::{mismatch, possible_goals};
use crate::chip::Image;
use crate::device::Op;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric};
use crate::live::{Board, Difference, Gap, Kind, LiveOptions, Verification, assigned_only_warning};
use crate::plan::Goal;
use crate::progress::Progress;
use crate::scheme::Admissible;
use crate::transport::I2cMaster;

/// As [`dump`](crate::dump), for CPS switches over I2C. The endpoints cannot be reached that way,
/// so those that do not set themselves up are unread in the snapshot.
pub fn dump_over_i2c(
    fabric: &Fabric,
    master: &mut dyn I2cMaster,
    options: &LiveOptions,
) -> Result<Snapshot> {
    let only = only_switch(fabric, options)?;
    let switches = only.map_or_else(|| fabric.switches().collect(), |it| vec![it]);
    let mut board = Board::open(fabric, &switches, master, options)?;
    let mut snapshot = read(&mut board, false)?;
    for endpoint in fabric.endpoints().filter(|&it| fabric.endpoint(it).configure) {
        snapshot.inventory.gaps.entry(endpoint).or_insert(Gap::Unread);
    }
    let silences =
        switches.iter().filter_map(|&it| board.silence(it)).flat_map(|it| it.diagnostics());
    let mut warnings = Vec::from_iter(silences.cloned().map(Diagnostic::into_warning));
    warnings.extend(snapshot.port_faults().map(|(_, _, cause)| port_warning(cause)));
    warnings.extend(snapshot.unread_settings().into_iter().map(Diagnostic::into_warning));
    Ok(Snapshot { warnings, ..snapshot })
}

/// As [`verify`](crate::verify), for CPS switches over I2C. It compares their identities, tags,
/// ports and tables, and with `options.plan.set_links` their lanes and speeds too. The endpoints
/// and the cabling cannot be seen that way, which the warning `unchecked` says.
pub fn verify_over_i2c(
    scheme: &Admissible<'_>,
    master: &mut dyn I2cMaster,
    options: &LiveOptions,
) -> Result<Verification> {
    let (fabric, plan) = (scheme.fabric(), &options.plan);
    let described = Goal::new(scheme, plan)?;
    let mut board = Board::open(fabric, &described.switches_in_scope(plan)?, master, options)?;
    let snapshot = read(&mut board, options.assigned_only)?;
    let outage = board.empty_slots(&described);
    let detours = board.goal_despite(scheme, outage.clone()).ok().map(|(_, goal)| goal);
    let goals = detours.into_iter().chain(possible_goals(scheme, plan, &described, &outage, &[]));
    let mut verification = snapshot.compare(&described, goals, options)?;
    for difference in &mut verification.differences {
        let silence = fabric.find(&difference.device).and_then(|it| board.silence(it));
        if let Some(fault) = silence.and_then(|it| it.transport_error()) {
            difference.message = format!("`{}`: it does not answer at {fault}", difference.device);
        }
    }
    for switch in board.answered() {
        compare_tag(&board, switch, &mut verification);
        let port_writes = described.port_writes.get(switch.index()).into_iter().flatten();
        let mut checks = vec![(Kind::PortWrites, port_writes.filter_map(Op::read_back).collect())];
        if plan.set_links {
            checks.push((Kind::Rate, board.link_changes(switch, &described.outage)?.checks));
        }
        for (kind, checks) in checks {
            for (check, found) in board.unmet(switch, checks)? {
                let difference = |what| Difference::of(kind, fabric, switch, what);
                verification.differences.extend(mismatch(&check, found, u32::MAX).map(difference));
            }
        }
    }
    verification.warnings.extend(options.assigned_only.then(assigned_only_warning));
    verification.warnings.push(
        Diagnostic::warning("unchecked", "I2C shows neither the endpoints' IDs nor where a link leads")
            .help("this is no fault; build each endpoint's software with its header from `rioroute compile --format header`"),
    );
    Ok(verification)
}

fn read(board: &mut Board<'_, '_>, assigned_only: bool) -> Result<Snapshot> {
    let (fabric, switches) = (board.fabric, board.answered());
    let mut snapshot = Snapshot::empty(fabric.clone());
    board.read_assigned()?;
    let progress = Progress::new("reading switches", switches.len());
    for switch in switches {
        snapshot.unconfirmed_inputs[switch.index()] = board.with(switch, |bus, tables| {
            if !assigned_only {
                tables.chip.read_all(bus, tables.image, &Image::default())?;
            }
            tables.chip.read_unconfirmed_inputs(bus, tables.image)
        })?;
        progress.advance(1);
    }
    snapshot.images = board.images.clone();
    for device in fabric.devices() {
        if board.is_absent(device) {
            snapshot.inventory.gaps.insert(device, Gap::Absent);
        } else if fabric.is_switch(device) && !board.has_answered(device) {
            snapshot.inventory.gaps.insert(device, Gap::Unread);
        }
    }
    let conditions =
        fabric.channels().filter_map(|it| Some((fabric.tail(it), board.port(it)?.condition()?)));
    snapshot.inventory.ports.extend(conditions);
    Ok(snapshot)
}

fn compare_tag(board: &Board<'_, '_>, switch: Device, verification: &mut Verification) {
    let (fabric, node) = (board.fabric, board.fabric.node(switch));
    let Some(tag) = board.tag(switch).filter(|&tag| tag != node.tag) else { return };
    let what = match board.owner_of_tag(switch) {
        Some(other) => format!(
            "it has the tag of `{}`, so their I2C addresses may be swapped",
            fabric.name(other)
        ),
        None if node.tag_is_given => {
            format!("its tag is {tag:#010x}, but should be {:#010x}", node.tag)
        }
        None => {
            let cause =
                format!("`{}` lacks its tag, so a swap of I2C addresses would not show", node.name);
            let warning = Diagnostic::warning("untagged", cause)
                .help("this is no fault; `rioroute apply` tags every switch");
            return verification.warnings.push(warning);
        }
    };
    verification.differences.push(Difference::of(Kind::Tag, fabric, switch, what));
}
