//! `rioroute compile`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::inputs::{load_fabric, seen_from_host};
use super::output;
use super::plan_args::{GoalArgs, WritingArgs};
use super::result_args::ResultArgs;
use super::routes_args::RoutesArgs;
use crate::emit::{Firmware, Header, too_many_steps};
use crate::error::{Diagnostic, Error, Result};
use crate::plan::{Plan, PlanOptions, compile, compile_change};
use crate::text::{Content, is_standard_stream};

/// Print the register writes that set a fabric up
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The form to print them in [default: script]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Print the size of the tables in the C; the C itself is then written only with -o
    #[arg(long)]
    size: bool,
    /// The same as --format json; with --size, print the size as a JSON object
    #[arg(long)]
    json: bool,
    /// The host that is to run the script, and its port: the fabric's `host` or one of its `standby_hosts` [default: its `host`]
    #[arg(long, value_name = "NAME[:PORT]")]
    host: Option<String>,
    /// With --format header: add what this endpoint's own software has to know
    #[arg(long, value_name = "NAME")]
    endpoint: Option<String>,
    /// The endpoints and ports are already set up: write only the switches' tables
    #[arg(long)]
    tables_only: bool,
    /// Reach every switch by a way that needs no routing, such as I2C or JTAG, and leave the endpoints alone. A fabric with no host implies this
    #[arg(long, conflicts_with_all = ["from", "host"])]
    out_of_band: bool,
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
    /// Small C99 for firmware, which skips empty slots and can read its writes back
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
  rioroute compile fabric.toml --format c -o fabric.c --size
  rioroute compile fabric.toml --format header --endpoint dsp0 -o dsp0.h
  rioroute compile fabric.toml --switch sw0      Offsets and values alone, for I2C or JTAG
  rioroute compile board.toml --out-of-band --set-links --format c -o board.c
  rioroute compile new.toml --routes new.routes --from old.toml --from-routes old.routes";

pub(super) fn run(args: &Args) -> Result<()> {
    // The reasons for a refusal must not take the place of a plan in the file of `-o`.
    ResultArgs::on_standard_output(args.json).conclude(compile_and_write(args))
}

fn compile_and_write(args: &Args) -> Result<()> {
    refuse_idle_flags(args)?;
    let (main_out, routes_out) =
        (args.output.as_deref().unwrap_or(Path::new("-")), args.writing.routes_out.as_deref());
    let inputs =
        [args.goal.routes.files(), [args.from.as_deref(), args.from_routes.as_deref()]].concat();
    let outputs = [Some(main_out), routes_out];
    let fabric =
        seen_from_host(load_fabric(&args.goal.fabric, &inputs, &outputs)?, args.host.as_deref())?;
    let scheme = args.goal.scheme(&fabric)?;
    let options = PlanOptions {
        tables_only: args.tables_only,
        from_reset: args.from_reset,
        out_of_band: args.out_of_band,
        ..args.writing.options(&args.goal)
    };
    let deliver = |write: Content<'_>| {
        let routes = output::prepare_extra(routes_out, &|out| scheme.routes().write(&fabric, out))?;
        output::write(Some(main_out), write)?;
        routes.commit()
    };
    let format = args.format();
    if format == Format::Header {
        let header = Header::new(&scheme, args.endpoint.as_deref())?;
        return deliver(&|out| write!(out, "{header}"));
    }
    if format == Format::Sh && options.switch.is_none() && options.is_out_of_band(&fabric) {
        return Err(Error::usage(
            "an out-of-band shell script can be for one switch only",
            "add `--switch NAME`, or use `--format c`, which serves them all",
        ));
    }
    let old_fabric = args.from.as_deref().map(|it| load_fabric(it, &[], &outputs)).transpose()?;
    // They are running already, so whether they can deadlock is no reason to stop.
    let old_routes = RoutesArgs { routes: args.from_routes.clone(), ..RoutesArgs::default() };
    let old = old_fabric.as_ref().map(|old| old_routes.verdict(old)?.accept_despite_deadlock());
    let old = old.transpose()?;
    log::info!("Plan the register writes");
    if format == Format::C {
        let firmware = match &old {
            None => Firmware::compile(&scheme, &options)?,
            Some(old) => Firmware::compile_change(old, &scheme, &options)?,
        };
        output::tell_each(firmware.warnings());
        let has_file = args.output.as_deref().is_some_and(|path| !is_standard_stream(path));
        deliver(&|out| if args.size && !has_file { Ok(()) } else { firmware.write_c(out) })?;
        return if args.size { print_size(&firmware, args.json) } else { Ok(()) };
    }
    let plan = match &old {
        None => compile(&scheme, &options)?,
        Some(old) => compile_change(old, &scheme, &options)?,
    };
    output::tell_each(plan.warnings());
    deliver(&|out| emit(&plan, format, out))
}

impl Args {
    fn format(&self) -> Format {
        self.format.unwrap_or(match (self.size, self.json) {
            (true, _) => Format::C,
            (false, true) => Format::Json,
            (false, false) => Format::Script,
        })
    }
}

fn print_size(firmware: &Firmware, is_json: bool) -> Result<()> {
    let bytes = firmware.table_bytes();
    let text = format!("the tables take {bytes} bytes; the code that reads them comes on top\n");
    ResultArgs::on_standard_output(is_json).print(&text, &|| json!({ "table_bytes": bytes }))
}

/// Refuses a flag that means nothing in the chosen format.
fn refuse_idle_flags(args: &Args) -> Result<()> {
    let (format, is_header) = (args.format(), args.format() == Format::Header);
    let is_partial = args.from.is_some() || args.writing.options(&args.goal).switch.is_some();
    let (cause, remedy) = if args.endpoint.is_some() && !is_header {
        ("only a header can be made for one endpoint", "add `--format header`")
    } else if args.size && format != Format::C {
        ("--size gives the size of the tables in the C", "leave out --format, or say `--format c`")
    } else if args.json && !args.size && format != Format::Json {
        ("--json is the same as `--format json`", "give only one of them")
    } else if is_header && is_partial {
        ("a header describes the whole fabric as it is to be", "leave out --from and --switch")
    } else {
        return Ok(());
    };
    Err(Error::usage(cause, remedy))
}

fn emit(plan: &Plan, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Script => {
            let steps = plan.write_and_count_script(out)?;
            output::tell_each(&too_many_steps(steps).map(Diagnostic::into_warning));
            Ok(())
        }
        Format::Dump => plan.write_dump(out),
        Format::Json => plan.write_json(out),
        Format::Sh => plan.write_sh(out),
        Format::Tables => plan.write_tables(out),
        Format::C | Format::Header => unreachable!("these are not made from a plan"),
    }
}
