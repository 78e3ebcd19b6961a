//! Holds the monitor to the accesses by which IDT's library enables and clears a port's events.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rioroute::{Fabric, Maintenance, Mock, Monitor, MonitorOptions};

use crate::conformance::steps::Kind::Write;
use crate::conformance::steps::{Recorder, Step, Trace};
use crate::conformance::{Tally, brought_up};

const ALL: u32 = u32::MAX;

/// Registers of the switch, each with the bits that count.
type Registers = &'static [(u32, u32)];

struct Check {
    chip: &'static str,
    /// After arming and enabling port 4, these must hold what the trace leaves in them.
    settings: Registers,
    /// After a link-down, these must be written as the trace of clearing does, in its order.
    clearing: Registers,
}

const CHECKS: [Check; 3] = [
    Check {
        chip: "cps1848",
        settings: &[
            (0x1028, ALL),
            (0xf2_0024, ALL),
            (0x1dc, 0xe),
            (0x1144, ALL),
            (0x1168, ALL),
            (0x116c, 0xff00_0000),
            (0x3_1144, 0x8000_0000),
            (0x3_114c, ALL),
            (0xf4_040c, ALL),
            (0xf4_0404, 0x800_0000),
            (0xff_9010, ALL),
            (0xff_9110, ALL),
            (0xff_9210, ALL),
            (0xff_9310, ALL),
        ],
        clearing: &[
            (0xff_900c, ALL),
            (0xff_910c, ALL),
            (0xff_920c, ALL),
            (0xff_930c, ALL),
            (0x1140, ALL),
            (0xf4_0408, ALL),
            (0x1168, ALL),
        ],
    },
    // IDT also fails a link that has lost width. It reports the timer and not the link-down that
    // starts it, and clears by a port reset, which the repair's checks cover.
    Check {
        chip: "rxs2448",
        settings: &[
            (0x1028, ALL),
            (0x4_0208, ALL),
            (0x25c, 0xe),
            (0x1144, 0x3000_0000),
            (0x1170, ALL),
            (0x1_0500, 0x2800),
            (0x1_0518, 0x5800_0000),
            (0x1034, ALL),
        ],
        clearing: &[],
    },
    // IDT also locks the port out, although its link is up.
    Check {
        chip: "tsi578",
        settings: &[
            (0x1028, ALL),
            (0x1dc, 0xc),
            (0x1_34c8, 0xffff_0000),
            (0x1_3404, ALL),
            (0x1_1404, 0x800_0000),
        ],
        clearing: &[(0x1140, ALL)],
    },
];

pub fn check(tally: &mut Tally, folder: &Path) {
    for check in CHECKS {
        tally.check(&format!("health {}-events", check.chip), || {
            let load = |scenario: &str| Trace::load(folder, &format!("{}-{scenario}", check.chip));
            check.run(&load("events")?.steps(), &load("clear")?.steps())
        });
    }
}

/// The last write to a register, with its place among the steps.
fn last_write(steps: &[Step], offset: u32) -> Result<(usize, u32)> {
    let at = steps.iter().rposition(|it| (it.0, it.1) == (Write, offset));
    at.and_then(|at| Some((at, steps[at].2?)))
        .with_context(|| format!("{offset:#x} is not written"))
}

impl Check {
    fn run(&self, enabling: &[Step], clearing: &[Step]) -> Result<String> {
        let text = format!(
            "host = 'h'\nlinks = [['h:0', 'sw:0'], ['sw:4', 'e:0']]\n\
             switches.sw.model = '{}'\nendpoints = {{ h.id = 1, e.id = 2 }}",
            self.chip
        );
        let fabric = Fabric::parse("one switch", &text)?;
        let (scheme, mock) = brought_up(&fabric)?;
        ensure!(self.has_settings(&mock, enabling).is_err(), "doing nothing passes too");

        let mut options = MonitorOptions::default();
        options.repair = true;
        let mut monitor = Monitor::new(&scheme, options)?;
        let mut ours = Recorder::new(mock);
        monitor.start(&mut ours, &mut drop)?;
        monitor.round(&mut ours, Instant::now(), &mut drop)?;
        self.has_settings(&ours.mock, enabling)?;

        ours.mock.cut("sw:4")?;
        ensure!(ours.next_port_write(Duration::ZERO)?.is_some(), "no port-write has come");
        ours.steps.clear();
        for _ in 0..2 {
            monitor.round(&mut ours, Instant::now(), &mut drop)?;
        }
        self.clears_in_order(&ours.steps, clearing)?;
        let (settings, steps) = (self.settings.len(), self.clearing.len() + 1);
        Ok(format!("{settings} registers left alike, {steps} steps of clearing in order"))
    }

    fn has_settings(&self, mock: &Mock, trace: &[Step]) -> Result<()> {
        for &(offset, mask) in self.settings {
            let (found, expected) = (mock.peek("sw", offset)?, last_write(trace, offset)?.1);
            ensure!(
                (found ^ expected) & mask == 0,
                "register {offset:#x} holds {found:#x}, where the trace leaves {expected:#x}"
            );
        }
        Ok(())
    }

    /// The causes are cleared as in the trace, and the port-write is acknowledged last. Unlike IDT,
    /// we leave Output Failed and Port Error set while the link is down, so that the port discards.
    fn clears_in_order(&self, ours: &[Step], trace: &[Step]) -> Result<()> {
        let (mut our_last, mut their_last) = (0, 0);
        for &(offset, mask) in self.clearing {
            let ((at, found), (theirs, expected)) =
                (last_write(ours, offset)?, last_write(trace, offset)?);
            ensure!(
                (found ^ expected) & mask == 0,
                "{offset:#x} gets {found:#x}, not {expected:#x}"
            );
            ensure!(at >= our_last && theirs >= their_last, "{offset:#x} is written out of order");
            (our_last, their_last) = (at, theirs);
        }
        let (at, status) =
            last_write(ours, if self.chip.starts_with("rxs") { 0x258 } else { 0x1d8 })?;
        ensure!(at >= our_last && status & 0x200_0014 == 0x10, "the status gets {status:#x}");
        Ok(())
    }
}
