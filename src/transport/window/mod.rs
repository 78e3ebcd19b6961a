//! `window`: the memory-mapped maintenance window of PowerQUICC III and QorIQ controllers.

mod controller;
mod mapping;
mod options;
#[cfg(test)]
mod tests;
mod uio;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use nix::fcntl::OFlag;

use super::Maintenance;
use super::host::exclude_others;
use crate::devicetree::{Controller, Region};
use crate::error::{Diagnostic, Error, ErrorKind, Result, TransportError};
use controller::{REGISTER_BYTES, WINDOW_BYTES, Window};
use mapping::Mapping;
use options::Location;
pub(crate) use options::WindowOptions;

/// False while the UIO devices that are asked for do not exist.
pub(super) fn is_there(options: &WindowOptions) -> bool {
    let has_nodes = |devices: [uio::Device; 2]| devices.iter().all(|it| it.path.exists());
    !matches!(options.location, Location::Uio)
        || uio_devices(Path::new("/sys"), options.port).is_ok_and(has_nodes)
}

pub(super) fn open(options: &WindowOptions, timeout: Duration) -> Result<Box<dyn Maintenance>> {
    let sysfs = Path::new("/sys");
    refuse_kernel_driver(sysfs)?;
    let port = options.port;
    let window = match &options.location {
        Location::Uio => through_uio(sysfs, port, timeout),
        Location::Given { controller, memory } => {
            through_memory(*controller, memory, port, timeout)
        }
        Location::Devicetree { tree, memory } => {
            let controller = match tree {
                Some(tree) => Controller::find(tree, port)?,
                None => own_controller(port)?,
            };
            through_memory(controller, memory, port, timeout)
        }
    };
    Ok(Box::new(window?))
}

/// The controller in the running system's devicetree. A fault there is the device's, not the user's.
fn own_controller(port: u8) -> Result<Controller> {
    let tree = Path::new("/proc/device-tree");
    if !tree.exists() {
        return Err(Diagnostic::error("window", "this system has no /proc/device-tree")
            .help("on a PowerQUICC or QorIQ board, mount /proc and /sys, or give tree=DTB")
            .into_device_error());
    }
    Controller::find(tree, port)
        .map_err(|fault| Error::new(ErrorKind::Device, fault.diagnostics().to_vec()))
}

fn through_memory(
    controller: Controller,
    path: &Path,
    port: u8,
    timeout: Duration,
) -> Result<Window<Mapping>> {
    let Controller { registers, range } = controller;
    require_register_block(registers)?;
    let memory = open_device(path)?;
    exclude_others(&memory, path, timeout)?;
    let map = |start, bytes| {
        Mapping::at(&memory, start, bytes).map_err(|fault| cannot_map(path, start, &fault))
    };
    let registers = map(registers.start, REGISTER_BYTES)?;
    // A mapping holds its file open, and with it the lock.
    Window::set_up(registers, port - 1, range, |start| map(start, WINDOW_BYTES))
}

/// The register block, and the port's range.
fn uio_devices(sysfs: &Path, port: u8) -> Result<[uio::Device; 2]> {
    Ok([uio::find(sysfs, "srio-uio-regs")?, uio::find(sysfs, &format!("srio-uio-port{port}"))?])
}

fn through_uio(sysfs: &Path, port: u8, timeout: Duration) -> Result<Window<Mapping>> {
    let [block, range] = uio_devices(sysfs, port)?;
    require_register_block(block.region)?;
    let map = |file: &File, device: &uio::Device, start: u64, bytes| {
        Mapping::within(file, start - device.region.start, bytes)
            .map_err(|fault| cannot_map(&device.path, start, &fault))
    };
    let (block_file, range_file) = (open_device(&block.path)?, open_device(&range.path)?);
    exclude_others(&block_file, &block.path, timeout)?;
    let registers = map(&block_file, &block, block.region.start, REGISTER_BYTES)?;
    Window::set_up(registers, port - 1, range.region, |start| {
        map(&range_file, &range, start, WINDOW_BYTES)
    })
}

/// Fails if fsl_rio is bound. That driver uses the controller under a lock of its own, and clears the errors that we read.
fn refuse_kernel_driver(sysfs: &Path) -> Result<()> {
    let driver = fs::read_dir(sysfs.join("bus/platform/drivers/fsl-of-rio"));
    // Each bound device is a link here. Where the driver's probe failed there is none.
    let mut items = driver.into_iter().flatten().flatten().map(|item| item.path());
    let Some(device) = items.find(|path| path.join("driver").exists()) else { return Ok(()) };
    let device = device.file_name().unwrap_or_default().display();
    Err(Diagnostic::error("window", format!("the kernel's fsl_rio driver is bound to {device}"))
        .help("use `--target mport:N`, which shares the controller and survives a failed read")
        .into_device_error())
}

fn require_register_block(registers: Region) -> Result<()> {
    let Region { start, bytes } = registers;
    if start.is_multiple_of(0x1000) && bytes >= REGISTER_BYTES.into() {
        return Ok(());
    }
    let cause = format!("{bytes:#x} bytes at {start:#x} cannot be the controller's registers");
    Err(Diagnostic::error("window", cause)
        .help(format!("check the address; the registers begin at a multiple of 0x1000, and take {REGISTER_BYTES:#x} bytes"))
        .into_device_error())
}

fn open_device(path: &Path) -> Result<File> {
    // O_SYNC asks /dev/mem for uncached pages.
    let file = File::options().read(true).write(true).custom_flags(OFlag::O_SYNC.bits()).open(path);
    file.map_err(|fault| {
        Diagnostic::error("window", format!("cannot open {}: {fault}", path.display()))
            .help("/dev/mem needs root, CONFIG_DEVMEM and no lockdown; `window:uio` needs only its devices")
            .caused_by(TransportError::unusable(&fault))
            .into_device_error()
    })
}

fn cannot_map(path: &Path, start: u64, fault: &io::Error) -> Error {
    Diagnostic::error("window", format!("cannot map {start:#x} from {}: {fault}", path.display()))
        .help("check the address; the kernel refuses RAM, and regions that a driver has claimed")
        .caused_by(TransportError::unusable(fault))
        .into_device_error()
}
