//! Taking the routes of a file, with the multicast trees that it lacks.

use super::add_multicast;
use crate::error::{Diagnostic, Result};
use crate::scheme::{Findings, Routes, RoutesFile, Verdict};

/// Checks exactly the routes of a file, as commands do for `--routes`. Saved multicast trees are
/// kept where they still go with the routes, and the others are computed. It fails if a route is
/// faulty or no tree can be found. The verdict has the file's warnings, and cites its lines.
///
/// ```
/// use rioroute::{Fabric, RoutesFile, check_file};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let text = "cpu -> disk: cpu:0 hub:1\ndisk -> cpu: disk:0 hub:0\n";
/// let scheme = check_file(RoutesFile::read(&fabric, "two.routes", text.as_bytes())?)?.accept()?;
/// assert!(!scheme.multicast_tree(0x80, "adc0")?.is_empty());
/// # Ok::<(), rioroute::Error>(())
/// ```
pub fn check_file(mut file: RoutesFile<'_>) -> Result<Verdict<'_>> {
    file.refuse_faults()?;
    complete_trees(&mut file)?;
    file.into_verdict()
}

/// Gives every sender a tree: the saved one where it still goes with the file's routes.
pub(super) fn complete_trees(file: &mut RoutesFile<'_>) -> Result<()> {
    let fabric = file.fabric;
    if fabric.groups.is_empty() {
        return Ok(());
    }
    let can_deadlock = |routes: &Routes| !Findings::of(fabric, routes).deadlocks.is_empty();
    let mut routes = file.routes()?;
    if !routes.trees.is_empty() {
        let is_complete = add_multicast(fabric, &mut routes).is_ok();
        let with_trees_can_deadlock = can_deadlock(&routes);
        file.trees = std::mem::take(&mut routes.trees);
        if is_complete && (!with_trees_can_deadlock || can_deadlock(&routes)) {
            return Ok(());
        }
        file.trees.clear();
        let cause = "the saved multicast trees are not used: they no longer go with the routes";
        let remedy =
            "this is no fault, as the trees are computed anew; save the routes again to keep them";
        file.warnings.push(Diagnostic::warning("stale-tree", cause).help(remedy));
    }
    add_multicast(fabric, &mut routes)?;
    file.trees = routes.trees;
    Ok(())
}
