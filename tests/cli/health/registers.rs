//! `read` and `write` by the names of a device and a register.

use super::{Lab, SHELF, chassis};

#[test]
fn a_register_is_found_by_name_and_decoded_without_a_write() {
    let lab = Lab::of(SHELF);
    let outcome = lab
        .run("read s3.sw:1 PortControl")
        .exits(0)
        .prints("0xd0600001  PortControl of s3.sw:1, at 0x17c");
    assert!(outcome.stdout.lines().any(|it| it.split_whitespace().eq([
        "trained_width",
        "2",
        "4x"
    ])));
    let object = lab.run("read S3.D1 base_device_id --json --host cpu2").exits(0).json();
    assert_eq!((&object["offset"], &object["fields"]["dev8"]), (&0x60.into(), &0x31.into()));
    assert_eq!(lab.run("read b0 0x00").exits(0).stdout, "0x03740038\n");
    assert_eq!(lab.0.read("m"), lab.0.read("applied"));
}

#[test]
fn each_block_is_where_the_device_has_it() {
    let lab = Lab::of(&chassis());
    for (words, offset) in [
        ("hub PortStatus --port 5", 0x298),
        ("hub:1 PortErrorDetect", 0x1080),
        ("dsp0 PortErrorDetect", 0x640),
        ("frontend:3 MacControl", 0x1_32c8),
        ("left:2 PortDeviceEntry --index 0x10", 0xe1_2040),
    ] {
        assert_eq!(
            lab.run(&format!("read {words} --json")).exits(0).json()["offset"],
            offset,
            "{words}"
        );
    }
}

#[test]
fn writing_a_field_keeps_the_others_and_clears_no_other_sticky_bit() {
    let lab = Lab::of(&chassis());
    lab.run("write left:2 PortControl lockout=1").exits(0);
    lab.run("read left:2 PortControl").exits(0).prints("0xd0600003");
    lab.run("status").exits(1).prints("the link left:2 - dsp2:0 is locked out");
    lab.mock("stop left:1 --port-error");
    let port_error =
        || lab.run("read left:1 PortStatus --json").exits(0).json()["fields"]["port_error"].clone();
    lab.run("write left:1 PortStatus port_write_disable=1").exits(0);
    assert_eq!(port_error(), 1);
    lab.run("write left:1 PortStatus port_error=1").exits(0);
    assert_eq!(port_error(), 0);
}

#[test]
fn a_device_that_no_route_leads_to_is_reached_by_borrowing() {
    let lab = Lab::of(&chassis());
    lab.0.run("mock new f.toml -o m").exits(0);
    lab.run("write left ComponentTag 0x1234").exits(0);
    lab.run("read left ComponentTag").exits(0).prints("0x00001234");
    lab.run("read left HostLock --json").exits(0);
    lab.after(&["remove right"]).run("read fpga ComponentTag").exits(3).says("right is dead");
}

#[test]
fn words_that_name_no_register_stop_before_any_access() {
    let lab = Lab::of(&chassis());
    for (words, message) in [
        ("read lef:1 PortControl", "did you mean `left`?"),
        ("read left:1 PortControll", "did you mean `PortControl`?"),
        ("read left PortControl", "write `left:PORT`"),
        ("read left:18 PortControl", "has no port 18"),
        ("read left:1 ComponentTag", "does not belong to a port"),
        ("read hub:1 PortOperations", "no known register"),
        ("read left DeviceEntry", "add --index"),
        ("write left DeviceEntry --index 256 1", "has no index 256"),
        ("write left:1 OutboundAckId 0", "`left` has no OutboundAckId"),
        ("write left:1 PortControl lockout=2", "does not fit"),
        ("write left:1 PortControl lokout=1", "did you mean `lockout`?"),
        ("write left:1 PortControl", "the value to write is missing"),
    ] {
        lab.run(words).exits(2).says(message);
    }
    assert_eq!(lab.0.read("m"), lab.0.read("applied"));
}
