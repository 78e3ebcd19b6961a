//! Linux's i2c-dev. The requests are those of `include/uapi/linux/i2c-dev.h` and `i2c.h`.
#![expect(unsafe_code, reason = "system calls")]

use std::ffi::c_ulong;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::ioctl;
use nix::sys::ioctl::ioctl_num_type;

use super::I2cMaster;
use crate::error::{TransportError, TransportErrorKind};
use crate::fabric::I2cAddress;
use crate::transport::{DEFAULT_TIMEOUT, exclude_others};

// These are plain numbers, and so are the same on every architecture.
const I2C_SLAVE: ioctl_num_type = 0x0703;
const I2C_FUNCS: ioctl_num_type = 0x0705;
const I2C_RDWR: ioctl_num_type = 0x0707;
const I2C_FUNC_I2C: c_ulong = 1;
const I2C_M_RD: u16 = 1;

/// `struct i2c_msg`.
#[repr(C)]
struct Message {
    address: u16,
    flags: u16,
    length: u16,
    buffer: *mut u8,
}

/// `struct i2c_rdwr_ioctl_data`.
#[repr(C)]
struct Transfer {
    messages: *const Message,
    count: u32,
}

const _: () = {
    assert!(offset_of!(Message, length) == 4 && offset_of!(Message, buffer) == 8);
    assert!(size_of::<Message>() == 8 + size_of::<usize>());
    assert!(size_of::<Transfer>() == 2 * size_of::<usize>());
};

/// The buses that Linux offers as `/dev/i2c-N`. Each is opened when it is first used, and is then
/// locked against other copies of rioroute until this is dropped.
#[derive(Debug)]
pub struct LinuxI2c {
    timeout: Duration,
    buses: Vec<(u16, File)>,
    /// The slaves that no kernel driver has claimed.
    free_slaves: Vec<I2cAddress>,
}

impl LinuxI2c {
    /// It will wait up to `timeout` for a bus that another copy of rioroute is using.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, buses: Vec::new(), free_slaves: Vec::new() }
    }

    fn device(&mut self, slave: I2cAddress) -> Result<&File, TransportError> {
        let at = match self.buses.iter().position(|it| it.0 == slave.bus) {
            Some(at) => at,
            None => {
                self.buses.push((slave.bus, open(slave.bus, self.timeout)?));
                self.buses.len() - 1
            }
        };
        let device = &self.buses[at].1;
        if !self.free_slaves.contains(&slave) {
            require_unclaimed(device, slave.address)?;
            self.free_slaves.push(slave);
        }
        Ok(device)
    }
}

impl Default for LinuxI2c {
    /// It waits up to 15 s for a bus.
    fn default() -> Self {
        Self::new(DEFAULT_TIMEOUT)
    }
}

fn open(bus: u16, timeout: Duration) -> Result<File, TransportError> {
    let path = format!("/dev/i2c-{bus}");
    let device = File::options().read(true).write(true).open(&path).map_err(|fault| {
        let remedy = match fault.kind() {
            io::ErrorKind::NotFound => {
                "; run `modprobe i2c-dev`, and compare `i2c_bus` with the list of `i2cdetect -l`"
            }
            io::ErrorKind::PermissionDenied => {
                "; run as root, or as a member of the device's group"
            }
            _ => "",
        };
        TransportError::fatal(format!("cannot open {path}: {fault}{remedy}"))
            .with_errno(fault.raw_os_error())
    })?;
    let mut functions: c_ulong = 0;
    // SAFETY: the kernel writes one `unsigned long` through the pointer, and does not keep it.
    Errno::result(unsafe { ioctl(device.as_raw_fd(), I2C_FUNCS, &raw mut functions) })
        .map_err(|errno| unusable(&format!("{path} is not an I2C bus"), errno))?;
    if functions & I2C_FUNC_I2C == 0 {
        return Err(TransportError::fatal(format!(
            "the adapter of {path} makes only SMBus transfers, which cannot send the three address bytes of a read"
        )));
    }
    exclude_others(&device, Path::new(&path), timeout).map_err(|error| {
        let causes = Vec::from_iter(error.diagnostics().iter().map(|it| it.message()));
        TransportError::fatal(causes.concat()).with_errno(error.errno())
    })?;
    Ok(device)
}

/// `I2C_RDWR` would go ahead even if a kernel driver owned the address, so that is asked first.
fn require_unclaimed(device: &File, address: u8) -> Result<(), TransportError> {
    // SAFETY: this request takes the address itself, and no pointer.
    match Errno::result(unsafe { ioctl(device.as_raw_fd(), I2C_SLAVE, c_ulong::from(address)) }) {
        Ok(_) => Ok(()),
        Err(errno @ Errno::EBUSY) => {
            Err(unusable("a kernel driver owns this address, so check `i2c_address`", errno))
        }
        Err(errno) => Err(unusable("the kernel refuses this address", errno)),
    }
}

fn unusable(what: &str, errno: Errno) -> TransportError {
    TransportError::fatal(format!("{what} ({errno})")).with_errno(errno as i32)
}

/// The meanings are those of Linux's `Documentation/i2c/fault-codes.rst`. Many adapters report a
/// missing acknowledgement as EREMOTEIO or EIO, in place of ENXIO.
fn failure(errno: Errno) -> TransportError {
    let (kind, what) = match errno {
        Errno::ENXIO | Errno::EREMOTEIO | Errno::EIO => {
            (TransportErrorKind::Timeout, "nothing acknowledges")
        }
        Errno::EOPNOTSUPP => (TransportErrorKind::Fatal, "the adapter cannot make this transfer"),
        Errno::ENODEV => (TransportErrorKind::Fatal, "the adapter is gone"),
        _ => (TransportErrorKind::Unspecified, "the bus is stuck or busy"),
    };
    TransportError::new(kind, format!("{what} ({errno})")).with_errno(errno as i32)
}

impl I2cMaster for LinuxI2c {
    fn transfer(
        &mut self,
        slave: I2cAddress,
        write: &[u8],
        read: &mut [u8],
    ) -> Result<(), TransportError> {
        let (device, address) = (self.device(slave)?, slave.address.into());
        let (Ok(write_bytes), Ok(read_bytes)) =
            (u16::try_from(write.len()), u16::try_from(read.len()))
        else {
            return Err(TransportError::refused("an I2C message has at most 65,535 bytes"));
        };
        let messages = [
            Message { address, flags: 0, length: write_bytes, buffer: write.as_ptr().cast_mut() },
            Message { address, flags: I2C_M_RD, length: read_bytes, buffer: read.as_mut_ptr() },
        ];
        let transfer =
            Transfer { messages: messages.as_ptr(), count: if read_bytes == 0 { 1 } else { 2 } };
        // SAFETY: both structures have the kernel's layout (asserted above), and `count` messages
        // exist. The kernel reads exactly `write`, and writes only through the message that has
        // I2C_M_RD: exactly `read`, which we hold exclusively. It keeps no pointer.
        let done =
            Errno::result(unsafe { ioctl(device.as_raw_fd(), I2C_RDWR, &raw const transfer) });
        match done.map_err(failure)? as u32 == transfer.count {
            true => Ok(()),
            false => Err(TransportError::access("the adapter made only a part of the transfer")),
        }
    }
}
