//! The mport backend on Debian's kernel.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rioroute::{Fabric, Mock};

use super::guest::{Files, Guest, wait_until, waiting_script};
use super::guest_file;
use super::kernels::{self, Kernel};
use super::mailbox::{Driver, Hardware, Mailbox};
use crate::cross::STATIC;
use crate::workspace::{cargo, root, run, target_directory};

pub(super) const APPLY: &str = "rioroute apply chassis.toml --target mport:0";
const IDENTIFY: &str = "rioroute read 0xff/0 0 --target mport:0";
/// A host that is fresh from reset sends nothing until its output is enabled.
const OPEN_PORT: &str = "rioroute write local 0x15c 0x600001 --target mport:0";
const BASE_DEVICE_ID: u32 = 0x60;
const COMPONENT_TAG: u32 = 0x6c;
/// The route tables of a CPS switch begin here.
const CPS_TABLES: u32 = 0xe0_0000;

pub(super) struct Rig {
    pub guest: Guest,
    pub mailbox: Mailbox,
    chassis: Fabric,
}

pub fn test() -> Result<()> {
    let kernel = kernels::x86()?;
    let files = Files::new("x86", &kernel, &static_build()?)?;
    files.copy(Path::new("/bin/busybox"), "bin/busybox")?;
    files.copy(&guest_file("init.sh"), "init")?;
    files.copy(&root().join("examples/chassis.toml"), "chassis.toml")?;
    files.copy(&root().join("examples/i2c-board.toml"), "i2c-board.toml")?;
    let chassis = fs::read_to_string(root().join("examples/chassis.toml"))?;
    files.write("moved.toml", &chassis.replace("cpu = { id = 0x00", "cpu = { id = 0x42"))?;
    files.write("wait.script", &waiting_script(8, "local 0x6c 2"))?;
    let scanned = fs::read_to_string(guest_file("scanned.toml"))?;
    files.write("scanned-8.toml", &scanned)?;
    // Linux's RXS driver routes no ID above 0xff (`idtg3_route_add_entry`).
    let without_rxs = scanned.replace("rxs2448", "cps1848");
    files.write("scanned-16.toml", &format!("id_bits = 16\n{without_rxs}"))?;

    let mut rig = Rig::boot("x86-64, 8-bit IDs", &kernel, &files)?;
    rig.explains_what_is_missing()?;
    rig.monitors_by_port_writes()?;
    rig.programs_over_i2c(&files)?;
    rig.applies_and_replays()?;
    rig.keeps_the_kernels_host_id()?;
    rig.explains_failed_accesses()?;
    rig.catches_lost_writes()?;
    rig.keeps_out_of_dead_links()?;
    rig.excludes_a_second_copy()?;
    rig.works_after_linux_has_enumerated(&files, 8)?;
    rig.guest.shut_down()?;

    // Linux enumerates only once in a boot.
    let mut rig = Rig::boot("x86-64, 16-bit IDs", &kernel, &files)?;
    rig.guest
        .run("insmod rapidio.ko hdid=0 && insmod rio_mport_cdev.ko && insmod vmport.ko wide=1")?;
    rig.guest.expect(3, APPLY)?.says("sends 16-bit IDs, not 8-bit")?;
    ensure!(rig.mailbox.hardware().mock.writes() == 0, "it wrote with the wrong ID width");
    rig.works_after_linux_has_enumerated(&files, 16)?;
    rig.guest.shut_down()
}

/// The tests' build, linked again: the shipped one would take minutes more.
fn static_build() -> Result<PathBuf> {
    run(cargo().args(["rustc", "--quiet", "--bin", "rioroute", "--", STATIC]))?;
    Ok(target_directory().join("debug/rioroute"))
}

impl Rig {
    fn boot(title: &str, kernel: &Kernel, files: &Files) -> Result<Self> {
        let chassis = Fabric::load(files.0.join("chassis.toml"))?;
        let mailbox = Mailbox::open(Hardware::new(Mock::new(&chassis)))?;
        let mut qemu = files.qemu("qemu-system-x86_64", kernel)?;
        let guest = Guest::boot(title, qemu.args(["-m", "256"]).args(mailbox.qemu_arguments()))?;
        Ok(Self { guest, mailbox, chassis })
    }

    pub fn reset(&self, driver: Driver) {
        *self.mailbox.hardware() = Hardware { driver, ..Hardware::with_garbage(&self.chassis) };
    }

    /// A script cannot search for an endpoint that holds some earlier ID.
    fn reset_with_fresh_ids(&self, driver: Driver) {
        self.reset(driver);
        self.mailbox.hardware().mock.reset_ids();
    }

    pub fn require_delivery(&self) -> Result<()> {
        self.mailbox.hardware().mock.audit()?;
        println!("host: every pair and group is delivered, and nothing else");
        self.require_no_lock()
    }

    fn require_no_lock(&self) -> Result<()> {
        let hardware = self.mailbox.hardware();
        let locked = hardware.mock.locked_devices();
        ensure!(locked.is_empty(), "these are still locked: {locked:?}");
        Ok(())
    }

    fn explains_what_is_missing(&mut self) -> Result<()> {
        let guest = &mut self.guest;
        guest.expect(3, IDENTIFY)?.says("modprobe rio_mport_cdev")?;
        guest.run("insmod rapidio.ko hdid=0 && insmod rio_mport_cdev.ko")?;
        guest.expect(3, IDENTIFY)?.says("no controller has this number")?;
        guest.run(&format!("{APPLY} --wait 60 &"))?;
        guest.run("sleep 3 && insmod vmport.ko && wait $! && ln -s null /dev/rio_mport1")?;
        guest.run(IDENTIFY)?.says("0x80e50038")?;
        guest.expect(3, &format!("su nobody -c '{IDENTIFY}'"))?.says("run as root")?;
        guest.expect(3, "rioroute read local 0 --target mport:1")?.says("ENOTTY")?;
        guest.expect(3, &format!("{IDENTIFY} --id-bits 16"))?.says("sends 8-bit IDs")?;
        guest.expect(3, "rioroute read local 0x100000 --target mport:0")?.says("below 0x").map(drop)
    }

    fn applies_and_replays(&mut self) -> Result<()> {
        const TRACING: &str = "/sys/kernel/tracing";
        self.reset(Driver::Tsi721);
        self.guest.run(&format!("mount -t tracefs none {TRACING}"))?;
        self.guest.run(&format!("echo syscalls:sys_enter_ioctl > {TRACING}/set_event"))?;
        ensure!(!self.guest.run(APPLY)?.text.contains("enumerated"), "Linux has not enumerated");
        self.require_delivery()?;
        let count =
            format!("sed -n 's|.*entries-written: [0-9]*/\\([0-9]*\\).*|\\1|p' {TRACING}/trace");
        self.guest.run(&format!("echo > {TRACING}/set_event"))?;
        let ioctls = self.guest.run(&count)?.number()?;
        let accesses = accesses(&self.mailbox.hardware().mock);
        println!("host: {accesses} accesses took {ioctls} ioctls");
        ensure!((1..accesses).contains(&ioctls), "adjacent registers do not share an ioctl");
        self.guest.run("rioroute verify chassis.toml --target mport:0")?;

        self.reset_with_fresh_ids(Driver::Tsi721);
        self.guest.expect(1, "rioroute verify chassis.toml --target mport:0")?;
        self.guest.run("rioroute compile chassis.toml | rioroute run - --target mport:0")?;
        self.require_delivery()
    }

    /// The kernel has a copy of the host's ID, which no write to the register changes.
    fn keeps_the_kernels_host_id(&mut self) -> Result<()> {
        const KERNELS_ID: &str = "cat /sys/class/rapidio_port/rapidio0/port_destid";
        const APPLY_MOVED: &str = "rioroute apply moved.toml --target mport:0";
        self.reset_with_fresh_ids(Driver::Tsi721);
        self.guest.run("rioroute compile moved.toml | rioroute run - --target mport:0")?;
        self.guest.run(KERNELS_ID)?.says("0x0042")?;

        for (found, after_rollback) in [(0x09_0000, "0x0009"), (0xff_0000, "0xffff")] {
            self.reset_with_fresh_ids(Driver::FslRio);
            self.mailbox.hardware().mock.poke("cpu", BASE_DEVICE_ID, found)?;
            self.mailbox.hardware().deaf_from = CPS_TABLES;
            self.guest.expect(3, APPLY_MOVED)?;
            self.guest.run(KERNELS_ID)?.says(after_rollback)?;
        }

        self.reset(Driver::Tsi721);
        self.guest.run(APPLY_MOVED)?;
        self.guest.run(KERNELS_ID)?.says("0x0042")?;
        self.guest.run("rioroute write local 0x60 0x70000 --target mport:0")?;
        self.guest.run(KERNELS_ID)?.says("0x0007")?;
        // The register is right already, as after a boot loader has set it.
        self.mailbox.hardware().mock.poke("cpu", BASE_DEVICE_ID, 0x42_0000)?;
        self.guest.run(APPLY_MOVED)?;
        self.guest.run(KERNELS_ID)?.says("0x0042")?;

        self.reset(Driver::Tsi721);
        self.guest.run(APPLY)?;
        self.guest.run(KERNELS_ID)?.says("0x0000").map(drop)
    }

    fn explains_failed_accesses(&mut self) -> Result<()> {
        for (driver, errno) in [(Driver::Tsi721, "EIO"), (Driver::FslRio, "EFAULT")] {
            *self.mailbox.hardware() =
                Hardware { driver, ..Hardware::new(Mock::new(&self.chassis)) };
            self.guest.run(OPEN_PORT)?;
            self.mailbox.hardware().mock.lose_request(0);
            self.guest.run(IDENTIFY)?;
            let unrouted = "rioroute read 0x77/1 0 --target mport:0";
            self.guest.expect(3, unrouted)?.says("no response")?.says(errno)?;
        }
        Ok(())
    }

    fn catches_lost_writes(&mut self) -> Result<()> {
        self.reset(Driver::FslRio);
        self.mailbox.hardware().deaf_from = CPS_TABLES;
        self.guest.expect(3, APPLY)?.says("did not keep what was written")?;
        self.require_no_lock()?;
        self.mailbox.hardware().deaf_from = u32::MAX;
        self.guest.run(APPLY)?;
        self.require_delivery()
    }

    /// On real controllers each such access costs seconds, or a machine check.
    fn keeps_out_of_dead_links(&mut self) -> Result<()> {
        for (port, status) in [("cpu:0", 3), ("dsp1:0", 4)] {
            // The search for an endpoint with an earlier ID would fail accesses too.
            self.reset_with_fresh_ids(Driver::Tsi721);
            self.mailbox.hardware().mock.cut(port)?;
            self.guest.expect(status, APPLY)?.says("link")?;
            let failures = self.mailbox.hardware().failed_accesses;
            ensure!(failures == 0, "{failures} accesses went into the dead link at {port}");
        }
        Ok(())
    }

    fn excludes_a_second_copy(&mut self) -> Result<()> {
        *self.mailbox.hardware() = Hardware::new(Mock::new(&self.chassis));
        self.guest.run(OPEN_PORT)?;
        self.guest.run("rioroute run wait.script --target mport:0 &")?;
        wait_until("the first copy runs", || {
            Ok(self.mailbox.hardware().mock.peek("cpu", COMPONENT_TAG)? == 2)
        })?;
        let second = format!("{IDENTIFY} --target-timeout 0.2");
        self.guest.expect(3, &second)?.says("another program is using")?;
        self.mailbox.hardware().mock.poke("cpu", COMPONENT_TAG, 1)?;
        self.guest.run(&format!("wait $! && {second}")).map(drop)
    }

    /// This also holds the mock to code that we did not write.
    fn works_after_linux_has_enumerated(&mut self, files: &Files, id_bits: u32) -> Result<()> {
        const BUS: &str = "/sys/bus/rapidio";
        let name = format!("scanned-{id_bits}.toml");
        *self.mailbox.hardware() = Hardware::new(Mock::new(&Fabric::load(files.0.join(&name))?));
        self.guest.run("insmod idt_gen2.ko && insmod idt_gen3.ko && insmod rio-scan.ko")?;
        self.guest.run(&format!("echo 0 > {BUS}/scan && ls {BUS}/devices"))?;
        let rxs = u64::from(id_bits == 8);
        for (folder, kind, expected) in [
            ("devices", 'e', 4),
            ("drivers/idt_gen2", 's', 3 - rxs),
            ("drivers/idt_gen3", 's', rxs),
        ] {
            let count = format!("ls {BUS}/{folder} | grep :{kind}: | wc -l");
            let found = self.guest.run(&count)?.number()?;
            ensure!(found == expected, "rio-scan should have found {expected}");
        }
        // Through Linux's routes, each ID that it gave out leads to the endpoint that it tagged.
        let target = format!("--target mport:0 --id-bits {id_bits}");
        let read_tag = format!("rioroute read $(cat $it/destid)/255 0x6c {target} 2>/dev/null");
        let check = format!("[ $({read_tag}) = 0x0000${{it##*:}} ] && echo $it");
        let reached = format!("for it in {BUS}/devices/*:e:*; do {check}; done | wc -l");
        ensure!(self.guest.run(&reached)?.number()? == 4, "an endpoint is not where Linux put it");
        self.require_no_lock()?;

        self.guest.run(&format!("rioroute apply {name} --target mport:0"))?.says("enumerated 7")?;
        self.require_delivery()?;
        self.guest.run(&format!("rioroute verify {name} --target mport:0"))?;
        self.guest.run(&format!("rioroute discover {target} -o found.toml && cat found.toml"))?;
        let ends = self.guest.run("grep -o '\"[^\"]*:[0-9]*\"' found.toml | wc -l")?.number()?;
        ensure!(ends == 16, "discover should have found the 8 links");
        self.require_delivery()
    }
}

fn accesses(mock: &Mock) -> u64 {
    mock.reads() + mock.writes()
}
