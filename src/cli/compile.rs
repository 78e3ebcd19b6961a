//! `rioroute compile`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::inputs::{load_fabric_for, seen_from_host};
use super::output;
use super::paths::refuse_clashes;
use super::plan_args::{GoalArgs, WritingArgs};
use super::routes_args::RoutesArgs;
use crate::emit::{Header, too_many_steps};
use crate::error::{Diagnostic, Result};
use crate::plan::{Plan, PlanOptions, compile, compile_change};

/// Print the register writes that set a fabric up
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The form to print them in
    #[arg(long, value_enum, ignore_case = true, default_value = "script")]
    format: Format,
    /// The host that is to run the script, and its port: the fabric's `host` or one of its `standby_hosts` [default: its `host`]
    #[arg(long, value_name = "NAME[:PORT]")]
    host: Option<String>,
    /// With --format header: add what this endpoint's own software has to know
    #[arg(long, value_name = "NAME")]
    endpoint: Option<String>,
    /// The endpoints and ports are already set up: write only the switches' tables
    #[arg(long)]
    tables_only: bool,
    /// The switches are fresh from reset: skip what a reset is confirmed to have done
    #[arg(long, conflicts_with = "from")]
    from_reset: bool,
    /// Print only the change from a running fabric that was set up from this file
    #[arg(long, value_name = "OLD_FABRIC", conflicts_with = "switch")]
    from: Option<PathBuf>,
    /// The routes that the running fabric was set up with, if they were not computed
    #[arg(long, value_name = "FILE", requires = "from")]
    from_routes: Option<PathBuf>,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    writing: WritingArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// An annotated script, which `rioroute run` replays
    Script,
    /// Each device's writes, with register names and meanings
    Dump,
    /// A table and a C99 function that replays it through callbacks
    C,
    /// Every access, with its meaning
    Json,
    /// A POSIX shell script over a read and a write command
    Sh,
    /// CSV: where each switch sends each ID from each input port
    Tables,
    /// A C header with every ID and group by name
    Header,
}

const EXAMPLES: &str = "\
Examples:
  rioroute compile fabric.toml -o fabric.script --routes-out fabric.routes
  rioroute compile fabric.toml --routes fabric.routes --tables-only
  rioroute compile fabric.toml --format c -o fabric.c
  rioroute compile fabric.toml --format header --endpoint dsp0 -o dsp0.h
  rioroute compile fabric.toml --switch sw0      Offsets and values alone, for I2C or JTAG
  rioroute compile new.toml --routes new.routes --from old.toml --from-routes old.routes";

pub(super) fn run(args: &Args) -> Result<()> {
    refuse_idle_flags(args)?;
    let (main_out, routes_out) =
        (args.output.as_deref().unwrap_or(Path::new("-")), args.writing.routes_out.as_deref());
    let mut inputs = args.goal.routes.inputs(&args.goal.fabric).to_vec();
    inputs.extend([args.from.as_deref(), args.from_routes.as_deref()]);
    let outputs = [Some(main_out), routes_out];
    refuse_clashes(&inputs, &outputs)?;
    let fabric =
        seen_from_host(load_fabric_for(&args.goal.fabric, &outputs)?, args.host.as_deref())?;
    let scheme = args.goal.scheme(&fabric)?;
    let options = PlanOptions {
        tables_only: args.tables_only,
        from_reset: args.from_reset,
        ..args.writing.options(&args.goal)
    };
    let deliver = |write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        let routes = output::prepare_extra(routes_out, |out| scheme.routes().write(&fabric, out))?;
        output::write(Some(main_out), write)?;
        routes.commit()
    };
    if args.format == Format::Header {
        let header = Header::new(&scheme, args.endpoint.as_deref())?;
        return deliver(&|out| write!(out, "{header}"));
    }
    let plan = match &args.from {
        None => compile(&scheme, &options)?,
        Some(path) => {
            let old = load_fabric_for(path, &outputs)?;
            // They are running already, so whether they can deadlock is no reason to stop.
            let routes = RoutesArgs { routes: args.from_routes.clone(), ..RoutesArgs::default() };
            compile_change(&routes.verdict(&old)?.accept_despite_deadlock()?, &scheme, &options)?
        }
    };
    output::tell_each(plan.warnings());
    deliver(&|out| emit(&plan, args.format, out))
}

/// Refuses a flag that means nothing in the chosen format.
fn refuse_idle_flags(args: &Args) -> Result<()> {
    let is_header = args.format == Format::Header;
    let is_partial = args.from.is_some() || args.writing.options(&args.goal).switch.is_some();
    let (cause, remedy) = if args.endpoint.is_some() && !is_header {
        ("only a header can be made for one endpoint", "add `--format header`")
    } else if is_header && is_partial {
        ("a header describes the whole fabric as it is to be", "leave out --from and --switch")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("usage", cause).help(remedy).into_input_error())
}

fn emit(plan: &Plan, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Script => {
            let steps = plan.write_and_count_script(out)?;
            output::tell_each(&too_many_steps(steps).map(Diagnostic::into_warning));
            Ok(())
        }
        Format::Dump => plan.write_dump(out),
        Format::C => plan.write_c(out),
        Format::Json => plan.write_json(out),
        Format::Sh => plan.write_sh(out),
        Format::Tables => plan.write_tables(out),
        Format::Header => unreachable!("a header is not made from a plan"),
    }
}
