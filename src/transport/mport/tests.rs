//! What can be tested without a kernel.

use super::*;
use crate::error::TransportErrorKind;

#[test]
fn only_a_write_to_the_hosts_own_id_reaches_the_kernels_copy() {
    let local =
        |width, offset, values: &[u32]| kernel_host_id(width, Target::Local, offset, values);
    assert_eq!(local(IdWidth::Dev8, 0x60, &[0x12_3456]), Some(0x12));
    assert_eq!(local(IdWidth::Dev16, 0x58, &[0, 0, 0x12_3456, 0]), Some(0x3456));
    assert_eq!(local(IdWidth::Dev8, 0x60, &[0xff_0000]), Some(0xffff));
    assert_eq!([0x5c, 0x64].map(|offset| local(IdWidth::Dev8, offset, &[1])), [None; 2]);
    let switch = Target::Remote { id: 0xff, hops: 0 };
    assert_eq!(kernel_host_id(IdWidth::Dev8, switch, 0x60, &[1]), None);
}

#[test]
fn each_failure_to_open_has_its_own_remedy() {
    let remedy = |errno: Errno, driver_is_loaded| {
        cannot_open("/dev/rio_mport0", &errno.into(), driver_is_loaded).to_string()
    };
    assert!(remedy(Errno::ENOENT, false).contains("modprobe rio_mport_cdev"));
    assert!(remedy(Errno::ENOENT, true).contains("no controller has this number"));
    assert!(remedy(Errno::EACCES, true).contains("run as root"));
}

#[test]
fn a_failure_to_open_keeps_its_errno() {
    let path = "/dev/rio_mport0";
    assert_eq!(cannot_open(path, &Errno::EACCES.into(), true).errno(), Some(13));
    assert_eq!(not_usable(path, Errno::ENOTTY).errno(), Some(25));
}

#[test]
fn no_errno_is_taken_for_a_timeout_or_for_an_error_response() {
    let switch = Target::Remote { id: 0xff, hops: 0 };
    for (errno, target, kind, number) in [
        (Errno::EIO, switch, TransportErrorKind::Unspecified, 5),
        (Errno::EFAULT, switch, TransportErrorKind::Unspecified, 14),
        (Errno::EFAULT, Target::Local, TransportErrorKind::Refused, 14),
        (Errno::EINVAL, switch, TransportErrorKind::Refused, 22),
        (Errno::ENOMEM, switch, TransportErrorKind::Refused, 12),
        (Errno::ENODEV, switch, TransportErrorKind::Fatal, 19),
    ] {
        let fault = failed_access(errno, target);
        assert_eq!((fault.kind(), fault.errno()), (kind, Some(number)), "{errno}");
    }
}

#[test]
fn only_a_32_bit_program_blames_its_own_width() {
    let message = not_usable("/dev/rio_mport0", Errno::ENOTTY).to_string();
    assert_eq!(message.contains("64-bit kernel"), usize::BITS == 32);
}

#[test]
fn a_lost_packet_is_not_fatal_but_a_lost_mport_is() {
    let switch = Target::Remote { id: 0xff, hops: 0 };
    for errno in [Errno::EIO, Errno::EFAULT] {
        let fault = failed_access(errno, switch);
        assert!(!fault.is_fatal() && fault.to_string().contains("no response"));
    }
    assert!(failed_access(Errno::ENODEV, switch).is_fatal());
}
