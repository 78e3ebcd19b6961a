//! The command line: a file for each command. It is not part of the library's interface.

mod apply;
mod check;
mod chips;
mod compile;
#[cfg(feature = "completions")]
mod completions;
mod counters;
mod discover;
mod dump;
mod exit;
mod expand;
mod fabric_file_args;
mod failures;
mod found_args;
mod generate;
mod help;
mod import;
mod init;
mod inputs;
mod live_args;
mod mock;
mod monitor;
mod output;
mod partial;
mod paths;
#[cfg(feature = "place")]
mod place;
mod plan_args;
mod preview;
mod read;
mod register_args;
mod remedy;
mod report;
mod restore;
mod result_args;
mod route;
mod routes_args;
mod routing_args;
mod run;
#[cfg(feature = "simulate")]
mod simulate;
mod status;
mod target_args;
mod trace;
mod traffic_args;
mod unlock;
mod verify;
mod verify_source;
mod write;

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::error::Result;
use exit::Status;
use result_args::ResultArgs;

/// Check, compute and program the routes of a RapidIO fabric
#[derive(Parser)]
#[command(name = "rioroute", version, after_help = help::AFTER_HELP)]
struct Cli {
    /// Tell each step of the work; given twice, log every register access too
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 1000)]
    verbose: u8,
    /// Print only the result and errors: no warnings, notes or progress
    #[arg(short, long, global = true, conflicts_with = "verbose", display_order = 1000)]
    quiet: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Generate(generate::Args),
    Expand(expand::Args),
    Check(check::Args),
    Route(route::Args),
    Compile(compile::Args),
    Apply(apply::Args),
    Verify(verify::Args),
    Status(status::Args),
    Counters(counters::Args),
    Monitor(monitor::Args),
    Run(run::Args),
    Discover(discover::Args),
    Dump(dump::Args),
    Restore(restore::Args),
    Trace(trace::Args),
    Unlock(unlock::Args),
    Read(read::Args),
    Write(write::Args),
    Import(import::Args),
    Report(report::Args),
    Failures(failures::Args),
    #[cfg(feature = "simulate")]
    Simulate(simulate::Args),
    #[cfg(feature = "place")]
    Place(place::Args),
    Chips(chips::Args),
    Mock(mock::Args),
    #[cfg(feature = "completions")]
    Completions(completions::Args),
}

impl Command {
    fn run(&self) -> Result<Status> {
        let outcome = match self {
            Self::Init(args) => init::run(args),
            Self::Generate(args) => generate::run(args),
            Self::Expand(args) => expand::run(args),
            Self::Check(args) => return check::run(args),
            Self::Route(args) => route::run(args),
            Self::Compile(args) => compile::run(args),
            Self::Apply(args) => return apply::run(args),
            Self::Verify(args) => return verify::run(args),
            Self::Status(args) => return status::run(args),
            Self::Counters(args) => return counters::run(args),
            Self::Monitor(args) => return monitor::run(args),
            Self::Run(args) => run::run(args),
            Self::Discover(args) => discover::run(args),
            Self::Dump(args) => dump::run(args),
            Self::Restore(args) => restore::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Unlock(args) => unlock::run(args),
            Self::Read(args) => read::run(args),
            Self::Write(args) => write::run(args),
            Self::Import(args) => return import::run(args),
            Self::Report(args) => report::run(args),
            Self::Failures(args) => return failures::run(args),
            #[cfg(feature = "simulate")]
            Self::Simulate(args) => return simulate::run(args),
            #[cfg(feature = "place")]
            Self::Place(args) => return place::run(args),
            Self::Chips(args) => chips::run(args),
            Self::Mock(args) => mock::run(args),
            #[cfg(feature = "completions")]
            Self::Completions(args) => completions::run(args),
        };
        outcome.map(|()| Status::Done)
    }

    /// The flags for the command's result. `compile` and `mock` have their own.
    fn result(&self) -> Option<&ResultArgs> {
        Some(match self {
            Self::Init(init::Args { file })
            | Self::Generate(generate::Args { file, .. })
            | Self::Expand(expand::Args { file, .. })
            | Self::Discover(discover::Args { file, .. }) => &file.result,
            Self::Import(args) => &args.file.result,
            Self::Check(args) => &args.result,
            Self::Route(args) => &args.result,
            Self::Apply(args) => &args.result,
            Self::Verify(args) => &args.result,
            Self::Status(args) => &args.result,
            Self::Counters(args) => &args.result,
            Self::Monitor(args) => &args.result,
            Self::Dump(args) => &args.result,
            Self::Restore(args) => &args.result,
            Self::Trace(args) => &args.result,
            Self::Unlock(args) => &args.result,
            Self::Read(args) => &args.result,
            Self::Report(args) => &args.result,
            Self::Failures(args) => &args.result,
            #[cfg(feature = "simulate")]
            Self::Simulate(args) => &args.result,
            #[cfg(feature = "place")]
            Self::Place(args) => &args.result,
            Self::Chips(args) => &args.result,
            Self::Compile(_) | Self::Run(_) | Self::Write(_) | Self::Mock(_) => return None,
            #[cfg(feature = "completions")]
            Self::Completions(_) => return None,
        })
    }
}

/// The arguments, for the manual page and completions.
pub fn command() -> clap::Command {
    help::grouped_by_job(Cli::command())
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|fault| fault.exit());
    let level = match cli.verbose {
        0 if cli.quiet => log::LevelFilter::Error,
        0 => log::LevelFilter::Warn,
        1 => log::LevelFilter::Info,
        _ => log::LevelFilter::Debug,
    };
    env_logger::Builder::new()
        .filter_level(level)
        .parse_env("RIOROUTE_LOG")
        .format_target(false)
        .init();
    if cli.quiet {
        output::tell_only_errors();
    } else if cli.verbose == 0 {
        crate::progress::show_on_terminal();
    }
    let outcome = match cli.command.result() {
        Some(result) => result.conclude(cli.command.run()),
        None => cli.command.run(),
    };
    let status = outcome.unwrap_or_else(|error| {
        output::tell_each(error.diagnostics());
        Status::from(error.kind())
    });
    status.into()
}
