//! `--target`: which fabric a command talks to, and how.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use super::inputs::{load_fabric, seen_from_host};
use crate::error::{Error, Result};
use crate::fabric::{Fabric, IdWidth};
use crate::live::LiveOptions;
use crate::mock::{Mock, StoredMock};
use crate::snapshot::{Snapshot, dump, dump_over_i2c};
use crate::transport::{Backend, DEFAULT_TIMEOUT, I2cMaster, LinuxI2c, Maintenance, logged};

#[derive(clap::Args)]
pub(super) struct TargetArgs {
    /// The way to the fabric: mport:N, window[:OPTIONS], exec:COMMAND, i2c, mock or mock:FILE
    #[arg(long, value_name = "BACKEND", long_help = TARGET_HELP, required = true)]
    target: Option<Way>,
    /// How long to wait for each answer of an exec: child, or for a port that is in use [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "target")]
    target_timeout: Option<Duration>,
    /// The host that the target sends from, and its port: the fabric's `host` or one of its `standby_hosts` [default: its `host`]
    #[arg(long, value_name = "NAME[:PORT]", requires = "target")]
    host: Option<String>,
}

const TARGET_HELP: &str = "\
The way to the fabric

mport:N           Linux's /dev/rio_mportN
window[:OPTIONS]  The maintenance window of a PowerQUICC or QorIQ controller. OPTIONS, with
                  commas between: port=1|2, uio, tree=DTB, memory=DEVICE, regs=ADDRESS,
                  base=ADDRESS, size=BYTES
exec:COMMAND      A child process that answers one line with one line; no shell is run
i2c               Linux's /dev/i2c-N, for CPS switches that have an `i2c_bus` and an `i2c_address`.
                  `i2c:mock` and `i2c:mock:FILE` reach a simulation in the same way
mock              A simulation of the given fabric, fresh from reset
mock:FILE         A simulation whose state lasts in FILE, from `rioroute mock new`";

impl TargetArgs {
    /// False only in a command that has made `--target` optional.
    pub fn is_given(&self) -> bool {
        self.target.is_some()
    }

    pub fn is_i2c(&self) -> bool {
        matches!(self.target, Some(Way::I2c(_)))
    }

    /// As `with`, for a target that `is_i2c`.
    pub fn with_i2c<T>(
        &self,
        fabric: &Fabric,
        work: impl FnOnce(&mut dyn I2cMaster) -> Result<T>,
    ) -> Result<T> {
        let mut master: Box<dyn I2cMaster> = match &self.target {
            Some(Way::I2c(I2cWay::Linux)) => Box::new(LinuxI2c::new(self.timeout())),
            Some(Way::I2c(I2cWay::Mock)) => Box::new(Mock::new(fabric)),
            Some(Way::I2c(I2cWay::StoredMock(path))) => {
                Box::new(StoredMock::open_within(path, self.timeout())?)
            }
            _ => unreachable!("`is_i2c` was asked"),
        };
        work(master.as_mut())
    }

    /// Reads every switch's routing state, by whichever kind of target this is.
    pub fn dump(&self, fabric: &Fabric, options: &LiveOptions) -> Result<Snapshot> {
        match self.is_i2c() {
            true => self.with_i2c(fabric, |it| dump_over_i2c(fabric, it, options)),
            false => self.with(Some(fabric), |it| dump(fabric, it, options)),
        }
    }

    /// The file that holds a stored mock's state.
    pub fn file(&self) -> Option<&Path> {
        match &self.target {
            Some(Way::StoredMock(path) | Way::I2c(I2cWay::StoredMock(path))) => Some(path),
            _ => None,
        }
    }

    /// As `inputs::load_fabric`, seen from the host of `--host`. A stored mock counts as an input.
    pub fn load_fabric(
        &self,
        path: &Path,
        other_inputs: &[Option<&Path>],
        outputs: &[Option<&Path>],
    ) -> Result<Fabric> {
        self.seen_from_host(load_fabric(path, &[other_inputs, &[self.file()]].concat(), outputs)?)
    }

    /// The fabric as the host that `--host` names sees it.
    pub fn seen_from_host(&self, fabric: Fabric) -> Result<Fabric> {
        seen_from_host(fabric, self.host.as_deref())
    }

    /// Waits for the target's device node to appear, for that long at most.
    pub fn wait_for_device(&self, wait: Duration) -> Result<()> {
        match &self.target {
            Some(Way::Real(backend)) => backend.wait_for_device(wait),
            _ => Ok(()),
        }
    }

    /// Opens the target, does the work, and closes the target whether or not that succeeded.
    pub fn with<T>(
        &self,
        fabric: Option<&Fabric>,
        work: impl FnOnce(&mut dyn Maintenance) -> Result<T>,
    ) -> Result<T> {
        finish_after(self.open(fabric)?, work)
    }

    /// As `with`, for work that writes nothing, and so need not keep other programs off an mport.
    pub fn with_reading<T>(
        &self,
        fabric: &Fabric,
        work: impl FnOnce(&mut dyn Maintenance) -> Result<T>,
    ) -> Result<T> {
        let Some(Way::Real(backend)) = &self.target else { return self.with(Some(fabric), work) };
        finish_after(logged(backend.open_for_reading(self.timeout())?), work)
    }

    fn timeout(&self) -> Duration {
        self.target_timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Only the target `mock` needs the fabric.
    fn open(&self, fabric: Option<&Fabric>) -> Result<Box<dyn Maintenance>> {
        let way = self.target.as_ref().expect("`--target` is required, or `is_given` was asked");
        Ok(logged(match (way, fabric) {
            (Way::I2c(_), _) => {
                return Err(Error::usage(
                    "this needs maintenance packets, which I2C does not carry",
                    "`--target i2c` serves `apply`, `verify`, `dump`, `check` and `trace`, and needs a fabric file with the switches' addresses",
                ));
            }
            (Way::Real(backend), _) => backend.open(self.timeout())?,
            (Way::StoredMock(path), _) => {
                let mut mock = StoredMock::open_within(path, self.timeout())?;
                if let Some(host) = &self.host {
                    // The fabric file says which port a bare name stands for.
                    let port = fabric.map(|it| it.channel_name(it.host_channel()));
                    mock.change(|it| it.send_requests_from(port.as_deref().unwrap_or(host)))?;
                }
                Box::new(mock)
            }
            (Way::Mock, Some(fabric)) => Box::new(Mock::new(fabric)),
            (Way::Mock, None) => {
                return Err(Error::usage(
                    "this command has no fabric to simulate",
                    "run `rioroute mock new FABRIC -o FILE`, and use `--target mock:FILE`",
                ));
            }
        }))
    }
}

fn finish_after<T>(
    mut transport: Box<dyn Maintenance>,
    work: impl FnOnce(&mut dyn Maintenance) -> Result<T>,
) -> Result<T> {
    let result = work(transport.as_mut());
    let finished = transport.finish();
    result.and_then(|value| Ok(finished.map(|()| value)?))
}

#[derive(Clone)]
enum Way {
    Real(Backend),
    Mock,
    StoredMock(PathBuf),
    I2c(I2cWay),
}

#[derive(Clone)]
enum I2cWay {
    Linux,
    Mock,
    StoredMock(PathBuf),
}

impl FromStr for Way {
    type Err = String;

    fn from_str(target: &str) -> std::result::Result<Self, String> {
        let (kind, file) = target.split_once(':').map_or((target, None), |it| (it.0, Some(it.1)));
        if kind.trim().eq_ignore_ascii_case("i2c") {
            return match file.map(str::parse::<Self>) {
                None => Ok(Self::I2c(I2cWay::Linux)),
                Some(Ok(Self::Mock)) => Ok(Self::I2c(I2cWay::Mock)),
                Some(Ok(Self::StoredMock(path))) => Ok(Self::I2c(I2cWay::StoredMock(path))),
                Some(_) => Err("the fabric file gives the buses, so write `i2c`, or else `i2c:mock` or `i2c:mock:FILE`".to_owned()),
            };
        }
        match file {
            _ if !kind.trim().eq_ignore_ascii_case("mock") => target.parse().map(Self::Real),
            None => Ok(Self::Mock),
            Some("") => Err("`mock:` needs a file after it".to_owned()),
            Some(file) => Ok(Self::StoredMock(file.into())),
        }
    }
}

/// The parser of `--id-bits`.
pub(super) fn id_width(bits: &str) -> std::result::Result<IdWidth, &'static str> {
    bits.parse().ok().and_then(IdWidth::from_bits).ok_or("IDs have 8 or 16 bits")
}

fn seconds(word: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = word.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 86400")
}
