//! The spelling of a target, and opening what it names.

use std::str::FromStr;
use std::time::{Duration, Instant};

use super::Maintenance;
use super::exec::Exec;
use super::logged::logged;
use super::mport::{self, Mport};
use super::reopening::ReopeningWindow;
use super::signals::pause;
use super::window::{self, WindowOptions};
use crate::error::{Diagnostic, Result};

/// How long to wait for a child or a busy port. It is well above the 6 s that a port may wait for a response after reset (RapidIO 4.1 Part 6, §7.6).
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer timeouts are cut to this, so that a deadline cannot overflow.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24);

/// A way to real registers, not yet opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Mport(u8),
    Window(WindowOptions),
    Exec { program: String, arguments: Vec<String> },
}

/// Opens `mport:N`, `window`, `window:OPTIONS` or `exec:COMMAND`, spelled as for the command's
/// `--target`. Each access is logged through the `log` crate, at debug level.
pub fn open_target(target: &str) -> Result<Box<dyn Maintenance>> {
    open_target_within(target, DEFAULT_TIMEOUT)
}

/// As [`open_target`], which waits 15 s for each answer of an `exec:` child and for a port that is
/// in use. This waits for `timeout` instead, and at most for a day.
pub fn open_target_within(target: &str, timeout: Duration) -> Result<Box<dyn Maintenance>> {
    let backend: Backend = target.parse().map_err(|cause: String| {
        let remedy = "a target is written as `mport:0`, `window:port=2` or `exec:COMMAND`";
        Diagnostic::error("bad-target", cause).help(remedy).into_input_error()
    })?;
    backend.open(timeout.min(LONGEST_TIMEOUT)).map(logged)
}

impl Backend {
    /// Gives a driver that probes late some time to make its device. If it has not by then,
    /// `open` says what is missing.
    pub fn wait_for_device(&self, wait: Duration) -> Result<()> {
        let is_there = || match self {
            Self::Mport(number) => mport::is_there(*number),
            Self::Window(options) => window::is_there(options),
            Self::Exec { .. } => true,
        };
        let start = Instant::now();
        while !is_there() && start.elapsed() < wait {
            pause()?;
        }
        Ok(())
    }

    /// As `open`, for a caller that writes nothing. The kernel keeps the requests of two users of an
    /// mport apart, so that is opened with no lock. A window is set anew for each request, and so
    /// cannot be shared.
    pub fn open_for_reading(&self, timeout: Duration) -> Result<Box<dyn Maintenance>> {
        match self {
            Self::Mport(number) => Ok(Box::new(Mport::open(*number, timeout, true)?)),
            _ => self.open(timeout),
        }
    }

    /// `timeout` bounds each wait for a child, and the wait for a port that is in use.
    pub fn open(&self, timeout: Duration) -> Result<Box<dyn Maintenance>> {
        Ok(match self {
            Self::Mport(number) => Box::new(Mport::open(*number, timeout, false)?),
            Self::Window(options) => Box::new(ReopeningWindow::open(options, timeout)?),
            Self::Exec { program, arguments } => {
                Box::new(Exec::start(program, arguments, timeout)?)
            }
        })
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(target: &str) -> std::result::Result<Self, String> {
        let (kind, rest) = target.split_once(':').unwrap_or((target, ""));
        match kind.trim().to_lowercase().as_str() {
            "mport" => rest.trim().parse().map(Self::Mport).map_err(|_| {
                "an mport is named by its number: `mport:0` is /dev/rio_mport0".to_owned()
            }),
            "window" => rest.parse().map(Self::Window),
            "exec" => {
                let mut words =
                    shlex::split(rest).ok_or("the command has an unclosed quote")?.into_iter();
                let program = words.next().ok_or("`exec:` needs a command after it")?;
                Ok(Self::Exec { program, arguments: words.collect() })
            }
            "i2c" => {
                Err("I2C carries no maintenance packets; `LinuxI2c` and `apply_over_i2c` use it"
                    .to_owned())
            }
            _ => Err(format!(
                "`{kind}` is not a kind of target; the backends are mport:N, window and exec:COMMAND, and i2c for CPS switches"
            )),
        }
    }
}
