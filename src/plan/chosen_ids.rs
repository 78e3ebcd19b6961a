//! IDs that the fabric file leaves out. They are chosen in the order of the names, so an edit to
//! the file can shift them, and no running endpoint may be renumbered by that.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric};

const MOST_NAMED: usize = 20;

/// Refuses to give a chosen ID to an endpoint that is running with another. `running` has the
/// endpoints in service, with the IDs that they hold.
pub(crate) fn keep_running_ids(
    fabric: &Fabric,
    running: impl Iterator<Item = (Device, u16)>,
) -> Result<()> {
    let is_shifted =
        |&(it, held): &(Device, u16)| !fabric.endpoint(it).id_is_given && fabric.id(it) != held;
    let shifted: Vec<(Device, u16)> = running.filter(is_shifted).collect();
    let Some(&(first, held)) = shifted.first() else { return Ok(()) };
    let (held, chosen) = (fabric.width.show(held), fabric.width.show(fabric.id(first)));
    let cause = format!(
        "`{}` is running with the ID {held}, but the fabric file gives it no `id`, and rioroute would now choose {chosen}",
        fabric.name(first)
    );
    let mut fault = Diagnostic::error("chosen-id", cause).at(fabric.declaration(first), "");
    for &(endpoint, held) in shifted.iter().take(MOST_NAMED) {
        let (name, held) = (fabric.name(endpoint), fabric.width.show(held));
        fault = fault.note(format!("`{name}` keeps its ID with `id = {held}`"));
    }
    if shifted.len() > MOST_NAMED {
        fault = fault.note("`rioroute discover` prints the IDs of the others");
    }
    Err(fault.help("give each running endpoint an `id` in the fabric file").into_verdict())
}

/// The warning for a script that gives an endpoint a chosen ID. It cannot see which ID that holds.
pub(super) fn script_warning(
    fabric: &Fabric,
    is_written: impl Fn(Device) -> bool,
) -> Option<Diagnostic> {
    let first =
        fabric.endpoints().find(|&it| is_written(it) && !fabric.endpoint(it).id_is_given)?;
    let (name, id) = (fabric.name(first), fabric.width.show(fabric.id(first)));
    let cause = format!(
        "`{name}` has no `id`, so the script gives it {id}, even if it is running with another ID"
    );
    let remedy = "this is no fault on a new fabric; still, give every endpoint an `id`, as the IDs that rioroute chooses can change when an endpoint is added or removed";
    Some(Diagnostic::warning("chosen-id", cause).at(fabric.declaration(first), "").help(remedy))
}
