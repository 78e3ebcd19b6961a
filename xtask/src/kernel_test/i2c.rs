//! The I2C target on the x86 guest, through the kernel's i2c-dev and the adapter of vmport.c.

use anyhow::{Result, ensure};
use rioroute::Fabric;

use super::guest::Files;
use super::mailbox::Hardware;
use super::x86::Rig;

const APPLY: &str = "rioroute apply i2c-board.toml --target i2c --set-links";
const VERIFY: &str = "rioroute verify i2c-board.toml --target i2c --links";

impl Rig {
    /// vmport.ko has to be loaded, and i2c-dev.ko not yet.
    pub fn programs_over_i2c(&mut self, files: &Files) -> Result<()> {
        let board = Fabric::load(files.0.join("i2c-board.toml"))?;
        self.guest.expect(3, APPLY)?.says("modprobe i2c-dev")?;
        self.guest.run("insmod i2c-dev.ko")?;
        self.guest.expect(3, &format!("su nobody -c '{APPLY}'"))?.says("run as root")?;
        self.guest.run(
            "ln -s null /dev/i2c-9 && sed 's/i2c_bus = 1/i2c_bus = 9/' i2c-board.toml > null.toml",
        )?;
        self.guest
            .expect(3, "rioroute verify null.toml --target i2c")?
            .says("is not an I2C bus")?;

        for sends_low_byte_first in [false, true] {
            *self.mailbox.hardware() =
                Hardware { sends_low_byte_first, ..Hardware::with_garbage(&board) };
            self.guest.run(APPLY)?;
            self.require_delivery()?;
            self.guest.run(VERIFY)?;
        }
        self.guest.run("rioroute dump i2c-board.toml --target i2c -o board.snapshot")?;
        self.guest.run("rioroute verify i2c-board.toml --snapshot board.snapshot")?;

        // The kernel's `dummy` driver stands for any that owns an address.
        const BUS: &str = "/sys/bus/i2c/devices/i2c-1";
        let writes = self.mailbox.hardware().mock.writes();
        self.guest.run(&format!("echo dummy 0x5f > {BUS}/new_device"))?;
        self.guest.expect(3, APPLY)?.says("a kernel driver owns this address")?;
        self.guest.run(&format!("echo 0x5f > {BUS}/delete_device"))?;
        self.mailbox.hardware().mock.remove("io")?;
        self.guest.expect(3, &format!("{APPLY} --all-or-nothing"))?.says("nothing acknowledges")?;
        ensure!(
            self.mailbox.hardware().mock.writes() == writes,
            "a run that was refused has written"
        );
        Ok(())
    }
}
