//! Programming the switches of a board over I2C. No packet is sent, so no entry is borrowed, no lock
//! is taken, and no endpoint is reached.

mod board;
mod damage;
mod links;
mod rates;
mod rewrite;

use super::{Applied, Degradation, LiveOptions, MovedFlow, Preview};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Device, Fabric};
use crate::plan::Goal;
use crate::scheme::Admissible;
use crate::transport::I2cMaster;

pub(crate) use board::Board;

/// Programs the CPS switches of a fabric over I2C, and reads back what it writes. The identity of
/// every switch is read first, which also settles its byte order. As with [`apply`](super::apply),
/// a switch that carries traffic gets only what differs, in an order that keeps it flowing.
///
/// The endpoints cannot be reached, and have to set themselves up. If an access fails, what has
/// been written stays, and another call finishes the work.
///
/// ```
/// use rioroute::{Fabric, LiveOptions, Mock, RouteOptions};
///
/// let fabric = Fabric::load("examples/i2c-board.toml")?;
/// let routes = rioroute::route(&fabric, &RouteOptions::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// // On a board this is `LinuxI2c::default()`.
/// let mut master = Mock::new(&fabric);
/// let options = LiveOptions::default();
/// rioroute::apply_over_i2c(&scheme, &mut master, &options)?;
/// assert!(rioroute::verify_over_i2c(&scheme, &mut master, &options)?.differences.is_empty());
/// # Ok::<(), rioroute::Error>(())
/// ```
pub fn apply_over_i2c(
    scheme: &Admissible<'_>,
    master: &mut dyn I2cMaster,
    options: &LiveOptions,
) -> Result<Applied> {
    run(scheme, master, options, &mut drop)
}

/// Reads the switches and plans the change as [`apply_over_i2c`] does, but changes nothing.
pub fn preview_over_i2c<'f>(
    scheme: &Admissible<'f>,
    master: &mut dyn I2cMaster,
    options: &LiveOptions,
) -> Result<Preview<'f>> {
    let (options, mut moves) = (LiveOptions { is_preview: true, ..options.clone() }, Vec::new());
    let outcome = run(scheme, master, &options, &mut |it| moves.push(it))?;
    Ok(Preview::new(outcome, moves))
}

fn run<'f>(
    scheme: &Admissible<'f>,
    master: &mut dyn I2cMaster,
    options: &LiveOptions,
    note: &mut dyn FnMut(MovedFlow<'f>),
) -> Result<Applied> {
    if options.repair || options.keep_routes.is_some() {
        return Err(Error::usage(
            "--repair and --keep-routes need a host, and do not work over I2C",
            "leave them out; --reroute-from keeps the routes of a file",
        ));
    }
    let (fabric, described) = (scheme.fabric(), Goal::new(scheme, &options.plan)?);
    let mut scope = described.switches_in_scope(&options.plan)?;
    // Even a change to one switch is judged by what all of them then do.
    let asked = Vec::from_iter(fabric.switches().filter(|&it| described.manages(it)));
    let mut board = Board::open(fabric, &asked, master, options)?;
    board.require_answer_of(&scope)?;
    scope.retain(|&it| board.has_answered(it));
    board.require_own_tags()?;
    board.await_free_locks()?;

    board.read_assigned()?;
    let carried = board.links_with_data();
    let initial_tables = board.initial_tables(&carried);
    let applied = (|| {
        let unbarred = board.start_links(&described, &scope)?;
        let damage = board.damage(&described);
        let planned = board.require_allowed(&damage).and_then(|()| {
            let (routes, goal) = board.goal_despite(scheme, damage.outage.clone())?;
            Ok((routes, board.plan_rewrite(goal, &scope, &carried)?))
        });
        let (routes, rewrite) = planned.map_err(|refusal| board.bar_again(unbarred, refusal))?;
        let mut applied = board.carry_out(rewrite)?;
        applied.faults.splice(..0, damage.faults.iter().cloned());
        applied.warnings.splice(..0, damage.warnings.iter().cloned());
        if options.plan.switch.is_none() {
            applied.degradation = Degradation::of(scheme, &routes, &damage);
        }
        applied.routes = Some(routes);
        initial_tables.count_moves(fabric, &mut applied, options, note);
        applied.warnings.extend(endpoint_warning(fabric));
        Ok(applied)
    })();
    applied.map_err(|error| board.with_state_left(error))
}

/// Warns of the endpoints that the fabric file leaves to rioroute, and that I2C cannot set up.
fn endpoint_warning(fabric: &Fabric) -> Option<Diagnostic> {
    let left: Vec<Device> =
        fabric.endpoints().filter(|&it| fabric.endpoint(it).configure).collect();
    left.first()?;
    let cause = format!(
        "I2C reaches only the switches, so these endpoints were not set up: {}",
        fabric.some_names(&left)
    );
    Some(Diagnostic::warning("endpoints-left", cause).help(
        "this is no fault if their own software sets their IDs; otherwise run `rioroute apply` through the host as well",
    ))
}
