//! The ioctls of Linux's `include/uapi/linux/rio_mport_cdev.h`, made safe to call.
#![expect(unsafe_code, reason = "system calls")]

use std::fs::File;
use std::mem::offset_of;
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::libc::ioctl;
use nix::sys::ioctl::ioctl_num_type;
use nix::{request_code_read, request_code_write};

use crate::transport::Target;

const MAGIC: u8 = b'm';
const SET_HOST_ID: ioctl_num_type = request_code_write!(MAGIC, 1, size_of::<u16>());
const GET_PROPERTIES: ioctl_num_type = request_code_read!(MAGIC, 4, size_of::<Properties>());
const READ_LOCAL: ioctl_num_type = request_code_read!(MAGIC, 5, size_of::<Request>());
const WRITE_LOCAL: ioctl_num_type = request_code_write!(MAGIC, 6, size_of::<Request>());
const READ_REMOTE: ioctl_num_type = request_code_read!(MAGIC, 7, size_of::<Request>());
const WRITE_REMOTE: ioctl_num_type = request_code_write!(MAGIC, 8, size_of::<Request>());
const ADD_FILTER: ioctl_num_type = request_code_write!(MAGIC, 11, size_of::<Filter>());
const REMOVE_FILTER: ioctl_num_type = request_code_write!(MAGIC, 12, size_of::<Filter>());
const SET_EVENT_MASK: ioctl_num_type = request_code_write!(MAGIC, 13, size_of::<u32>());

/// `struct rio_pw_filter`: a mask for the sender's tag, its lowest and highest value, and padding.
type Filter = [u32; 4];

/// `struct rio_mport_properties`. The drivers leave most of it unset.
#[derive(Default)]
#[repr(C)]
pub(super) struct Properties {
    /// The kernel's own copy of the host's ID.
    pub host_id: u16,
    _number: u8,
    /// Which of the controller's ports this is.
    pub index: u8,
    _flags: u32,
    /// 0 for 8-bit IDs, 1 for 16-bit ones.
    pub sys_size: u32,
    _rest: [u32; 9],
}

/// `struct rio_mport_maint_io`.
#[repr(C)]
struct Request {
    id: u16,
    hops: u8,
    _padding: [u8; 5],
    offset: u32,
    /// In bytes.
    length: u32,
    buffer: u64,
}

const _: () = {
    assert!(size_of::<Properties>() == 48);
    assert!(offset_of!(Properties, index) == 3 && offset_of!(Properties, sys_size) == 8);
    assert!(size_of::<Request>() == 24);
    assert!(offset_of!(Request, hops) == 2 && offset_of!(Request, offset) == 8);
    assert!(offset_of!(Request, length) == 12 && offset_of!(Request, buffer) == 16);
};

impl Request {
    fn new(target: Target, offset: u32, buffer: *const [u32]) -> nix::Result<Self> {
        let (id, hops) = match target {
            Target::Local => (0, 0),
            Target::Remote { id, hops } => (id, hops),
        };
        let length = u32::try_from(buffer.len() * 4).map_err(|_| Errno::EINVAL)?;
        let buffer = buffer.expose_provenance() as u64;
        Ok(Self { id, hops, _padding: [0; 5], offset, length, buffer })
    }
}

pub(super) fn properties(device: &File) -> nix::Result<Properties> {
    let mut properties = Properties::default();
    // SAFETY: the kernel writes one `rio_mport_properties`, whose layout `Properties` has
    // (asserted above) and for which any bytes are valid. It keeps no pointer.
    Errno::result(unsafe { ioctl(device.as_raw_fd(), GET_PROPERTIES, &raw mut properties) })?;
    Ok(properties)
}

/// Sets the kernel's copy of the host's ID. The kernel also writes it to the Base Device ID CSR,
/// with 0 in the field of the other width.
pub(super) fn set_host_id(device: &File, id: u16) -> nix::Result<()> {
    // SAFETY: the kernel reads one `u16` through the pointer, and does not keep it.
    Errno::result(unsafe { ioctl(device.as_raw_fd(), SET_HOST_ID, &raw const id) }).map(drop)
}

/// Words come in host byte order. After an error `values` is as it was.
pub(super) fn read(
    device: &File,
    target: Target,
    offset: u32,
    values: &mut [u32],
) -> nix::Result<()> {
    let code = if target == Target::Local { READ_LOCAL } else { READ_REMOTE };
    let mut request = Request::new(target, offset, &raw mut *values)?;
    // SAFETY: `request` has the layout of `rio_mport_maint_io` (asserted above). The kernel writes
    // `length` bytes through `buffer`: exactly `values`, which we hold exclusively. It keeps no pointer.
    Errno::result(unsafe { ioctl(device.as_raw_fd(), code, &raw mut request) }).map(drop)
}

pub(super) fn write(device: &File, target: Target, offset: u32, values: &[u32]) -> nix::Result<()> {
    let code = if target == Target::Local { WRITE_LOCAL } else { WRITE_REMOTE };
    let request = Request::new(target, offset, values)?;
    // SAFETY: `request` has the layout of `rio_mport_maint_io` (asserted above). The kernel only
    // reads it, and `length` bytes through `buffer`: exactly `values`. It keeps no pointer.
    Errno::result(unsafe { ioctl(device.as_raw_fd(), code, &raw const request) }).map(drop)
}

/// Chooses the kinds of event that reading this descriptor gives.
pub(super) fn set_event_mask(device: &File, mask: u32) -> nix::Result<()> {
    // SAFETY: this request takes the value itself and not a pointer (`mport_cdev_ioctl`).
    Errno::result(unsafe { ioctl(device.as_raw_fd(), SET_EVENT_MASK, mask as usize) }).map(drop)
}

/// Adds or removes the filter that passes every port-write.
pub(super) fn pass_port_writes(device: &File, is_on: bool) -> nix::Result<()> {
    let (code, filter) = (if is_on { ADD_FILTER } else { REMOVE_FILTER }, Filter::default());
    // SAFETY: the kernel reads one `rio_pw_filter`, which is four `u32`, and keeps no pointer.
    Errno::result(unsafe { ioctl(device.as_raw_fd(), code, &raw const filter) }).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn request_numbers_are_those_of_this_architecture() {
        let swaps_direction_bits = cfg!(any(
            target_arch = "powerpc",
            target_arch = "powerpc64",
            target_arch = "mips",
            target_arch = "mips64",
            target_arch = "sparc64"
        ));
        let expected: [ioctl_num_type; 5] = if swaps_direction_bits {
            [0x4030_6d04_u32, 0x4018_6d05, 0x8018_6d06, 0x4018_6d07, 0x8018_6d08].map(|it| it as _)
        } else {
            [0x8030_6d04_u32, 0x8018_6d05, 0x4018_6d06, 0x8018_6d07, 0x4018_6d08].map(|it| it as _)
        };
        assert_eq!([GET_PROPERTIES, READ_LOCAL, WRITE_LOCAL, READ_REMOTE, WRITE_REMOTE], expected);
        let direction = if swaps_direction_bits { 0x8000_0000_u32 } else { 0x4000_0000 };
        assert_eq!(
            [ADD_FILTER, REMOVE_FILTER, SET_EVENT_MASK],
            [0x10_6d0b, 0x10_6d0c, 0x4_6d0d].map(|it| (direction | it) as ioctl_num_type)
        );
        assert_eq!(
            SET_HOST_ID,
            if swaps_direction_bits { 0x8002_6d01_u32 } else { 0x4002_6d01 } as ioctl_num_type
        );
    }

    #[test]
    fn adjacent_registers_make_one_request_with_a_length_in_bytes() {
        let values = [1, 2, 3];
        let request = Request::new(Target::Remote { id: 0x1234, hops: 2 }, 0x70, &values).unwrap();
        assert_eq!((request.id, request.hops), (0x1234, 2));
        assert_eq!((request.offset, request.length), (0x70, 12));
        assert_eq!(request.buffer, values.as_ptr().addr() as u64);
    }
}
