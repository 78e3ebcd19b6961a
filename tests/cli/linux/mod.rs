//! The backends and devicetrees, as far as they go without a kernel; `cargo xtask kernel-test`
//! has the rest.

mod copies;
mod devicetree;
mod errors;
mod exec;
mod signals;
mod window;

use crate::support::Folder;

#[test]
fn a_bad_target_or_register_is_bad_usage() {
    let cases = [
        ("read --target mport local 0", "`mport:0` is /dev/rio_mport0"),
        ("read --target jtag:1 local 0", "`jtag` is not a kind of target"),
        ("read --target exec: local 0", "needs a command"),
        ("read --target \"exec:sh -c 'x\" local 0", "unclosed quote"),
        ("read --target window:prot=1 local 0", "did you mean `port`?"),
        ("read --target window:port=0 local 0", "`port=1` and `port=2`"),
        ("read --target window:regs=0x1000 local 0", "`regs`, `base` and `size` together"),
        ("read --target window:uio,tree=a.dtb local 0", "`tree` cannot be combined with `uio`"),
        ("read --target exec:true local 0x62", "a multiple of 4"),
        ("read --target exec:true local 0x1000000", "below 0x1000000"),
        ("read --target exec:true 0xff/256 0", "at most 255 hops"),
        ("read --target exec:true 0x100/0 0", "--id-bits 16"),
        ("write --target exec:true local 0 0x100000000", "at most 32 bits"),
    ];
    for (arguments, cause) in cases {
        Folder::new().run(arguments).exits(2).says(cause);
    }
}

#[test]
fn a_missing_mport_is_a_device_failure() {
    // Linux has at most 8 mports, so this one exists nowhere.
    Folder::new().run("read --target mport:200 local 0").exits(3).says("/dev/rio_mport200");
}
