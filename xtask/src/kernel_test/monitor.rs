//! The monitor on the x86 guest, with its port-writes passing through the kernel.

use anyhow::{Result, ensure};

use super::guest::wait_until;
use super::mailbox::Driver;
use super::x86::{APPLY, Rig};

/// It would poll again only after an hour, so a port-write has to start every later round.
const MONITOR: &str =
    "rioroute monitor chassis.toml --target mport:0 --repair --interval 3600 -v > /tmp/log 2>&1 &";
/// The switch and the Port Operations register of the link that is cut, and its port-write enable.
const REPORTER: (&str, u32) = ("left", 0xf4_0104);
const SENDS_PORT_WRITES: u32 = 0x800_0000;

impl Rig {
    pub fn monitors_by_port_writes(&mut self) -> Result<()> {
        self.reset(Driver::Tsi721);
        self.guest.run(APPLY)?;
        self.guest.run(MONITOR)?;
        wait_until("the port-writes are enabled", || self.is_reporting())?;
        ensure!(self.mailbox.hardware().is_receiving, "they were enabled before their reception");
        // This also waits for the end of the first round, as the monitor then lets go of the mport.
        self.guest.run("rioroute verify chassis.toml --target mport:0 --target-timeout 60")?;

        self.mailbox.hardware().mock.cut("dsp1:0")?;
        self.await_line("out of service: dsp1")?;
        self.guest.run("rioroute read 0xff/0 0 --target mport:0 --target-timeout 60")?;
        self.mailbox.hardware().mock.mend("dsp1:0")?;
        self.await_line("the planned routes are in use")?;

        self.guest.run("rioroute read 0xff/0 0 --target mport:0 --target-timeout 60")?;
        let log = self.guest.run("kill $! && wait $! && grep -v 'INFO.* [A-Z]' /tmp/log")?;
        log.says("a port-write has come from left")?.says("is down")?;
        ensure!(!self.is_reporting()?, "the monitor has left the port-writes enabled");
        wait_until("reception is off", || Ok(!self.mailbox.hardware().is_receiving))?;
        let unreceived = self.mailbox.hardware().mock.unreceived_port_writes();
        ensure!(unreceived == 0, "{unreceived} port-writes came while reception was off");
        self.require_delivery()
    }

    fn is_reporting(&self) -> Result<bool> {
        Ok(self.mailbox.hardware().mock.peek(REPORTER.0, REPORTER.1)? & SENDS_PORT_WRITES != 0)
    }

    fn await_line(&mut self, words: &str) -> Result<()> {
        let wait = format!("timeout 120 sh -c 'until grep \"{words}\" /tmp/log; do sleep 1; done'");
        self.guest.run(&format!("{wait} || {{ cat /tmp/log; false; }}")).map(drop)
    }
}
