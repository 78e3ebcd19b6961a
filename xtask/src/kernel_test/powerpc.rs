//! All backends on a 32-bit big-endian kernel whose devices lie at 36-bit addresses.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use rioroute::Fabric;
use tempfile::NamedTempFile;

use super::guest::{Files, Guest, wait_until, waiting_script};
use super::guest_file;
use super::kernels::{self, Kernel};
use super::mailbox::{Hardware, Mailbox};
use crate::cross::POWERPC;
use crate::devicetree::{Memory, apply_overlays};
use crate::workspace::{output_of, root, run};

/// A sparse file. The kernel is told only of its beginning.
const MEMORY_BYTES: u64 = 8 << 30;

#[derive(Clone, Copy)]
struct Controller {
    registers: u64,
    range: u64,
}

/// As in xtask/guest/controller.dtsi.
const IN_TREE: Controller = Controller { registers: 0x1_fe0c_0000, range: 0x1_2000_0000 };
/// As in devicetree/mpc85xx-uio.dtso.
const BEHIND_UIO: Controller = Controller { registers: 0xe00c_0000, range: 0xc000_0000 };

/// ROWTAR, ROWTEAR, ROWBAR, a gap and ROWAR of window 1.
type Aim = Vec<u32>;

struct Rig {
    guest: Guest,
    mailbox: Mailbox,
    memory: Memory,
}

pub fn test() -> Result<()> {
    let kernel = kernels::powerpc()?;
    let files = Files::new("powerpc", &kernel, &POWERPC.build()?)?;
    run(Command::new("powerpc-linux-gnu-gcc")
        .args(["-static", "-Os", "-Wall", "-Werror", "-o"])
        .args([files.0.join("init"), guest_file("init.c")]))?;
    files.write("aim.script", &waiting_script(16, "0x1234/1 0xe00010 0x01020304"))?;

    let mut rig = Rig::boot("PowerPC, where fsl_rio does not probe", &kernel, &files, &[])?;
    rig.guest.run("insmod vmport.ko")?;
    rig.guest.run("rioroute apply /proc/device-tree --target mport:0")?;
    rig.mailbox.hardware().mock.audit()?;
    println!("host: every pair and group is delivered, and nothing else");
    rig.guest.run("rioroute verify /sys/firmware/fdt --target mport:0")?;
    let ours = rig.write_through("window", IN_TREE)?;
    let through_uio = rig.write_through("window:uio", BEHIND_UIO)?;
    ensure!(through_uio[..2] == ours[..2], "UIO aims the window at {through_uio:x?}");
    for controller in [IN_TREE, BEHIND_UIO] {
        ensure!(rig.aim(controller)? == [0; 5], "the window was not put back");
    }
    rig.guest.shut_down()?;

    let mut rig =
        Rig::boot("PowerPC, with fsl_rio bound", &kernel, &files, &["message-unit.dtsi"])?;
    rig.guest
        .expect(3, "rioroute read local 0 --target window")?
        .says("fsl_rio driver is bound")?;
    let linux = rig.write_through("mport:0", IN_TREE)?;
    ensure!(ours == linux, "fsl_rio sets its window to {linux:x?}, and we to {ours:x?}");
    println!("host: fsl_rio and the window backend both set their window to {ours:08x?}");
    rig.guest.shut_down()
}

impl Rig {
    fn boot(title: &str, kernel: &Kernel, files: &Files, additions: &[&str]) -> Result<Self> {
        let fabric = Fabric::load(root().join("devicetree/fabric-example.toml"))?;
        let mailbox = Mailbox::open(Hardware::with_garbage(&fabric))?;
        let file = NamedTempFile::new()?;
        let memory = Memory(file.reopen()?);
        memory.0.set_len(MEMORY_BYTES)?;
        memory.add_controller(IN_TREE.registers)?;
        memory.add_controller(BEHIND_UIO.registers)?;
        let ram = format!(
            "memory-backend-file,id=ram,share=on,size={MEMORY_BYTES},mem-path={}",
            file.path().display()
        );
        let qemu = || {
            let mut qemu = files.qemu("qemu-system-ppc", kernel)?;
            qemu.args([
                "-machine",
                "ppce500,memory-backend=ram",
                "-cpu",
                "e500mc",
                "-object",
                &ram,
            ]);
            qemu.args(["-m", &format!("{MEMORY_BYTES}B")]).args(mailbox.qemu_arguments());
            anyhow::Ok(qemu)
        };

        // QEMU's own tree says where it puts the initramfs.
        let (source, tree) = (files.0.with_extension("dts"), files.0.with_extension("dtb"));
        run(qemu()?.args(["-machine", &format!("dumpdtb={}", tree.display())]))?;
        let mut text = output_of(Command::new("dtc").args(["-q", "-O", "dts"]).arg(&tree))?;
        for addition in ["controller.dtsi"].iter().chain(additions) {
            text += &fs::read_to_string(guest_file(addition))?;
        }
        fs::write(&source, text)?;
        run(Command::new("dtc").args(["-q", "-o"]).args([&tree, &source]))?;
        apply_overlays(&tree, &["mpc85xx-uio", "fabric-example"])?;

        let guest = Guest::boot(title, qemu()?.arg("-dtb").arg(tree))?;
        Ok(Self { guest, mailbox, memory })
    }

    /// Runs aim.script, and returns the window's settings while it waits.
    fn write_through(&mut self, target: &str, controller: Controller) -> Result<Aim> {
        self.guest.start(&format!("rioroute run aim.script --target {target}"))?;
        let arrived = wait_until("the word is in the window", || {
            Ok(self.memory.word(controller.range + 0x20_0010)? == 0x0102_0304)
        });
        let aim = self.aim(controller)?;
        self.memory.set_word(controller.registers + 0x6c, 1)?;
        self.guest.outcome()?.exits(0)?;
        arrived.and(Ok(aim))
    }

    fn aim(&self, controller: Controller) -> Result<Aim> {
        (0..5).map(|word| self.memory.word(controller.registers + 0x1_0c20 + 4 * word)).collect()
    }
}
