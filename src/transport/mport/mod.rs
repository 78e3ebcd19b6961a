//! `mport:N`: Linux's `rio_mport_cdev` driver.

mod ioctl;
mod port_writes;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use nix::errno::Errno;

use super::host::{HostPort, exclude_others, share};
use super::{Maintenance, Target};
use crate::device::id_in;
use crate::error::{Diagnostic, Error, TransportError};
use crate::fabric::{EndpointModel, IdWidth};
use crate::regs::standard::{BaseDeviceId, DeviceIdentity};
use crate::text::counted;

/// The size of a Tsi721's register block (Linux `tsi721.h`).
const TSI721_BLOCK_BYTES: u32 = 0x8_0000;
/// The smallest block of any other mainline driver (Linux `fsl/srio.txt`).
const SMALLEST_BLOCK_BYTES: u32 = 0x1_1000;

pub(super) struct Mport {
    device: File,
    number: u8,
    /// How long to wait for another program to let go of the device.
    timeout: Duration,
    is_receiving: bool,
    port: HostPort,
    /// The link was up when last looked at, and no access has failed since.
    link_is_trusted: bool,
}

fn node(number: u8) -> String {
    format!("/dev/rio_mport{number}")
}

pub(super) fn is_there(number: u8) -> bool {
    Path::new(&node(number)).exists()
}

impl Mport {
    /// Unless it `only_reads`, it keeps other copies of rioroute off the device.
    pub fn open(number: u8, timeout: Duration, only_reads: bool) -> Result<Self, Error> {
        let path = node(number);
        let device = File::options().read(true).write(true).open(&path).map_err(|fault| {
            cannot_open(&path, &fault, Path::new("/sys/module/rio_mport_cdev").exists())
        })?;
        let properties = ioctl::properties(&device).map_err(|errno| not_usable(&path, errno))?;
        if !only_reads {
            exclude_others(&device, Path::new(&path), timeout)?;
        }
        let port = HostPort {
            index: properties.index,
            width: if properties.sys_size == 0 { IdWidth::Dev8 } else { IdWidth::Dev16 },
            local_bytes: SMALLEST_BLOCK_BYTES,
        };
        let mut mport =
            Self { device, number, timeout, is_receiving: false, port, link_is_trusted: false };
        if mport.read(Target::Local, DeviceIdentity::OFFSET)? == EndpointModel::TSI721_IDENTITY {
            mport.port.local_bytes = TSI721_BLOCK_BYTES;
        }
        warn_if_enumerated(number);
        Ok(mport)
    }

    fn access(
        &mut self,
        target: Target,
        offset: u32,
        count: usize,
        call: impl FnOnce(&File) -> nix::Result<()>,
    ) -> Result<(), TransportError> {
        if count == 0 {
            return Ok(());
        }
        self.port.require_in_range(target, offset, count)?;
        if target == Target::Local {
            return call(&self.device).map_err(|errno| failed_access(errno, target));
        }
        if !self.link_is_trusted {
            self.require_link()?;
        }
        let outcome = call(&self.device).map_err(|errno| failed_access(errno, target));
        self.link_is_trusted = outcome.is_ok();
        // A link that has just gone down is the better explanation.
        outcome.map_err(|fault| match self.require_link() {
            Ok(()) => fault,
            Err(better) if better.errno().is_some() => better,
            Err(better) => better.with_errno(fault.errno()),
        })
    }

    fn require_link(&mut self) -> Result<(), TransportError> {
        let port = self.port;
        port.require_link(|offset| self.read(Target::Local, offset))
    }
}

impl Maintenance for Mport {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.port.require_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let mut value = [0];
        self.read_adjacent(target, offset, &mut value)?;
        Ok(value[0])
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.write_adjacent(target, offset, &[value])
    }

    fn read_adjacent(
        &mut self,
        target: Target,
        offset: u32,
        values: &mut [u32],
    ) -> Result<(), TransportError> {
        self.access(target, offset, values.len(), |it| ioctl::read(it, target, offset, values))
    }

    fn write_adjacent(
        &mut self,
        target: Target,
        offset: u32,
        values: &[u32],
    ) -> Result<(), TransportError> {
        let host_id = kernel_host_id(self.port.width, target, offset, values);
        self.access(target, offset, values.len(), |device| {
            // This comes first, since it clears the rest of the register.
            host_id.map_or(Ok(()), |id| ioctl::set_host_id(device, id))?;
            ioctl::write(device, target, offset, values)
        })
    }

    fn confirm_host_id(&mut self) -> Result<(), TransportError> {
        let kernel =
            ioctl::properties(&self.device).map_err(|it| failed_access(it, Target::Local))?;
        let register = self.read(Target::Local, BaseDeviceId::OFFSET)?;
        if kernel.host_id == id_in(self.port.width, register) {
            return Ok(());
        }
        self.write(Target::Local, BaseDeviceId::OFFSET, register)
    }

    fn host_port(&self) -> Option<u8> {
        Some(self.port.index)
    }

    fn receive_port_writes(&mut self, is_on: bool) -> Result<bool, TransportError> {
        if is_on != self.is_receiving {
            port_writes::set_reception(&self.device, is_on)?;
            self.is_receiving = is_on;
        }
        Ok(is_on)
    }

    fn next_port_write(&mut self, wait: Duration) -> Result<Option<[u32; 4]>, TransportError> {
        if self.is_receiving { port_writes::next(&self.device, wait) } else { Ok(None) }
    }

    fn set_idle(&mut self, is_idle: bool) -> Result<(), TransportError> {
        self.link_is_trusted = false;
        share(&self.device, Path::new(&node(self.number)), self.timeout, is_idle)
    }

    fn finish(&mut self) -> Result<(), TransportError> {
        self.receive_port_writes(false).map(drop)
    }
}

/// What the kernel's copy of the host's ID must become for a write, if it is one to that ID. The
/// copy goes into the kernel's locks and messages, and does not follow the register (Linux
/// `maint_hdid_set`).
fn kernel_host_id(width: IdWidth, target: Target, offset: u32, values: &[u32]) -> Option<u16> {
    /// The kernel's word for no ID, at either width.
    const UNSET: u16 = 0xffff;
    let value = values.get(BaseDeviceId::OFFSET.checked_sub(offset)? as usize / 4)?;
    let id = id_in(width, *value);
    (target == Target::Local).then_some(if id == width.all_ones() { UNSET } else { id })
}

fn cannot_open(path: &str, fault: &io::Error, driver_is_loaded: bool) -> Error {
    let remedy = match fault.raw_os_error().map(Errno::from_raw) {
        Some(Errno::EACCES | Errno::EPERM) => {
            "run as root, or give your group the device with a udev rule"
        }
        Some(Errno::ENOENT | Errno::ENXIO | Errno::ENODEV) if driver_is_loaded => {
            "no controller has this number: see /sys/class/rapidio_port, and load the controller's \
             driver (tsi721_mport); where fsl_rio does not probe, use `--target window`"
        }
        Some(Errno::ENOENT | Errno::ENXIO | Errno::ENODEV) => {
            "load the driver with `modprobe rio_mport_cdev`; the kernel needs \
             CONFIG_RAPIDIO_MPORT_CDEV"
        }
        _ => "see the kernel's log",
    };
    Diagnostic::error("mport", format!("cannot open {path}: {fault}"))
        .help(remedy)
        .caused_by(TransportError::unusable(fault))
        .into_device_error()
}

fn not_usable(path: &str, errno: Errno) -> Error {
    let remedy = match errno {
        Errno::ENOTTY if usize::BITS == 32 => {
            "the driver does not work for a 32-bit program on a 64-bit kernel; use a 64-bit rioroute there"
        }
        Errno::ENOSYS => "an emulator such as qemu-user does not pass these ioctls on",
        Errno::ENODEV => "the controller has been removed; see the kernel's log",
        _ => "check that it is the character device of rio_mport_cdev",
    };
    Diagnostic::error("mport", format!("{path} does not answer as an mport: {errno}"))
        .help(remedy)
        .caused_by(TransportError::unusable(&errno.into()))
        .into_device_error()
}

fn failed_access(errno: Errno, target: Target) -> TransportError {
    let fault = match errno {
        // tsi721 says EIO, and fsl_rio EFAULT. Neither tells a timeout from an error response.
        Errno::EIO | Errno::EFAULT if target != Target::Local => {
            TransportError::access(format!("no response, or an error response ({errno:?})"))
        }
        Errno::ENODEV => TransportError::fatal("the mport has been removed (ENODEV)"),
        Errno::ENOMEM => TransportError::refused("the kernel has no memory to spare (ENOMEM)"),
        _ => TransportError::refused(format!("the mport's driver refused the access ({errno})")),
    };
    fault.with_errno(errno as i32)
}

/// rio-scan names each device after its mport (Linux `rio_setup_device`).
fn warn_if_enumerated(number: u8) {
    let prefix = format!("{number:02x}:");
    let devices = fs::read_dir("/sys/bus/rapidio/devices").into_iter().flatten().flatten();
    let count = devices.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix)).count();
    if count > 0 {
        log::warn!(
            "Linux has enumerated {} behind mport {number}. It keeps its own copy of their IDs, \
             tags and routes, so once those change its drivers may reach the wrong device. \
             Leave rio-scan unloaded where rioroute sets the routes.",
            counted(count, "device")
        );
    }
}
