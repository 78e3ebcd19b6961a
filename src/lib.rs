//! Checks, computes and programs the routes of a RapidIO fabric.
//!
//! A [`Fabric`] and its [`Routes`], given or from [`route`], pass [`check`] to become
//! [`Admissible`]. Only then can [`compile`] turn them into a [`Plan`], or [`apply`] write them
//! through a [`Maintenance`] transport: one from [`open_target`], a [`Mock`], or your own.
//!
//! | Job | Start from |
//! | --- | --- |
//! | Describe a fabric | [`Fabric::load`], [`FabricBuilder`], [`generate`], [`import`], [`discover`] |
//! | Get routes and check them | [`route`], [`check`], [`check_file`], [`check_fit`], [`Judgement`] |
//! | Program it | [`compile`], [`compile_change`], [`apply`], [`failover`], [`restore`] |
//! | Examine it | [`verify`], [`dump`], [`Snapshot::audit`], [`trace`] |
//! | Do so with no host | [`apply_over_i2c`], [`verify_over_i2c`], [`dump_over_i2c`], [`LinuxI2c`] |
//! | Watch it | [`status`], [`Counters`] |
//! | Study a design | [`Report`], [`FailureStudy`], [`Survival`] |
//!
//! `docs/library.md` leads through three whole programs. This is the shortest one:
//!
//! ```
//! use rioroute::{Fabric, LiveOptions, Mock, PlanOptions, RouteOptions};
//!
//! let fabric = Fabric::parse("board.toml", r#"
//!     host = "cpu"
//!     links = [["cpu:0", "sw:0"], ["dsp:0", "sw:4"]]
//!     switches.sw = { model = "CPS-1848" }
//!     endpoints = { cpu = { id = 0x00 }, dsp = { id = 0x10 } }
//! "#)?;
//! let routes = rioroute::route(&fabric, &RouteOptions::default())?;
//! let scheme = rioroute::check(&fabric, routes).accept()?;
//!
//! let plan = rioroute::compile(&scheme, &PlanOptions::default())?;
//! plan.write_script(std::io::stdout())?;
//!
//! let mut mock = Mock::with_garbage(&fabric, 1);
//! rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
//! assert_eq!(mock.send("cpu", 0x10)?.receivers(), [("dsp", 1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chip;
#[doc(hidden)]
pub mod cli;
mod design;
mod device;
mod devicetree;
mod discover;
mod emit;
mod error;
mod fabric;
mod graph;
mod health;
mod import;
mod limits;
mod live;
mod mock;
mod monitor;
#[cfg(feature = "place")]
mod place;
mod plan;
mod progress;
mod reach;
mod regs;
mod routing;
mod scheme;
#[cfg(feature = "simulate")]
mod simulate;
mod snapshot;
mod tables;
mod text;
mod threads;
mod traffic;
mod transport;

#[cfg(feature = "pictures")]
pub use design::Picture;
pub use design::{
    Failure, FailureOptions, FailureStudy, GenerateOptions, Report, ReportOptions, Shape, Survival,
    generate,
};
pub use device::Access;
pub use discover::{DiscoverOptions, Discovery, discover};
pub use emit::{Firmware, Header, Script};
pub use error::{Diagnostic, Error, ErrorKind, Result, TransportError, TransportErrorKind};
pub use fabric::{
    DataRate, EndpointBuilder, EndpointInfo, Evidence, Fabric, FabricBuilder, FlowBuilder,
    FlowInfo, GroupBuilder, GroupInfo, I2cAddress, IdWidth, LinkBuilder, LinkEnd, LinkInfo,
    LinkRate, ModelInfo, SwitchBuilder, SwitchInfo, switch_models,
};
pub use health::{
    Cause, Count, Counters, Diagnosis, LinkState, LinkStatus, PortCounts, Status, status,
};
pub use import::{ImportOptions, Imported, import, import_text};
pub use live::{
    Applied, Degradation, Difference, FreedLock, LiveOptions, MovedFlow, Preview, PreviewedWrite,
    Unlocked, Verification, apply, apply_over_i2c, preview, preview_over_i2c, unlock, verify,
};
pub use mock::{Delivery, Mock, StoredMock};
pub use monitor::{Event, EventKind, Monitor, MonitorOptions};
#[cfg(feature = "place")]
pub use place::{
    DeadlineVerdict, PlaceOptions, PlacedMessage, PlacedTask, Placement, Program, place,
};
pub use plan::{Failover, Plan, PlanOptions, Step, compile, compile_change, failover};
pub use routing::{
    Effort, Judgement, RouteOptions, add_multicast, check_file, check_fit, lower_bound, route,
};
pub use scheme::{Admissible, Checker, Loss, RouteHop, Routes, RoutesFile, Verdict, check};
#[cfg(feature = "simulate")]
pub use simulate::{
    FlowControlCounts, Latency, SimulateOptions, SimulatedChannel, SimulatedFlow, Simulation,
    SweepPoint, simulate, sweep,
};
pub use snapshot::{
    Audit, Finding, RegisterFile, Snapshot, Trace, dump, dump_over_i2c, restore, trace,
    verify_directly, verify_over_i2c,
};
pub use traffic::TrafficPattern;
pub use transport::{
    I2cMaster, LinuxI2c, Maintenance, Target, open_target, open_target_within, serve,
};
