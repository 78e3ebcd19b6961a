//! Holds link repair to the accesses by which IDT's library resets, realigns and clears a port.
//!
//! Each check breaks port 4 of a mock as its trace found it. The trace's essential steps must then
//! occur, in their order, among the accesses of `apply --repair`, and both must leave the same state.

mod events;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use rioroute::{Fabric, LiveOptions, Maintenance, Mock, Target};

use super::steps::Kind::{self, PartnerRead, PartnerWrite, Read, Write};
use super::steps::{Recorder, Step, Trace, first_read};
use super::{Tally, brought_up};

/// The Error Rate register of port 4.
const ERROR_RATE: u32 = 0x1168;
/// The ID of an endpoint behind the partner.
const BEYOND: u16 = 2;
/// The bits of Error and Status that say that a port is up, stopped, or has seen an error.
const HEALTH: u32 = 0x3_0307;

/// The accesses of a trace that must keep their order, and the bits of their values that count.
type Chain = &'static [(Kind, u32, u32)];

struct Check {
    trace: &'static str,
    /// The ackIDs that port 4 takes and sends next. The partner's are those of the trace's intent.
    ack_ids: (u32, u32),
    is_input_stopped: bool,
    /// Each defect of the trace, with what it should have been.
    defects: &'static [(Step, Option<Step>)],
    chains: &'static [Chain],
}

const ALL: u32 = u32::MAX;
const PLAIN: Check =
    Check { trace: "", ack_ids: (3, 0x11), is_input_stopped: false, defects: &[], chains: &[] };
const CHECKS: [Check; 8] = [
    Check {
        trace: "cps1848-reset",
        is_input_stopped: true,
        defects: &[((Write, 0x1c0, Some(3)), None)],
        chains: &[&[(Write, 0x1c0, ALL), (Write, 0xf2_0300, ALL)]],
        ..PLAIN
    },
    Check {
        trace: "cps1848-clear",
        chains: &[&[
            (Write, 0x1c8, ALL),
            (Write, 0x1140, ALL),
            (Write, 0xf4_0408, ALL),
            (Write, ERROR_RATE, ALL),
        ]],
        ..PLAIN
    },
    Check { trace: "rxs2448-reset", chains: &[&[(Write, 0x1_0500, ALL)]], ..PLAIN },
    Check {
        trace: "rxs2448-clear",
        chains: &[&[(Write, 0x1_0500, ALL), (Write, 0x4_0060, ALL)]],
        ..PLAIN
    },
    Check {
        trace: "rxs2448-resync",
        chains: &[&[
            (Write, 0x1_0500, ALL),
            (Write, 0x240, ALL),
            (Read, 0x244, ALL),
            (Write, 0x260, ALL),
            (Read, 0x1_056c, 0),
            (PartnerRead, 0x14, 0),
            (Write, 0x264, ALL),
        ]],
        ..PLAIN
    },
    // We reach the same state without the power cycle, which loses the port's tables.
    Check { trace: "tsi578-reset", is_input_stopped: true, ..PLAIN },
    Check {
        trace: "tsi578-clear",
        chains: &[&[(Write, 0x1140, ALL)], &[(Write, 0x1c8, 0xff00_0000)]],
        ..PLAIN
    },
    Check {
        trace: "tsi578-resync",
        ack_ids: (9, 0x11),
        is_input_stopped: true,
        defects: &[
            ((Write, 0x1_3414, Some(1)), Some((Write, 0x1_3414, Some(0x40fc_8000)))),
            ((PartnerWrite, 0, Some(0x0600_0909)), Some((PartnerWrite, 0x188, Some(0x0600_0909)))),
        ],
        chains: &[
            &[
                (Write, 0x1_3414, ALL),
                (Write, 0x1c0, ALL),
                (Read, 0x1c4, ALL),
                (Write, 0x1c8, ALL),
                (PartnerWrite, 0x188, ALL),
            ],
            &[(Write, 0x1c8, ALL), (Write, 0x1d8, 0x4)],
        ],
    },
];

pub fn check(tally: &mut Tally, folder: &Path) {
    for check in CHECKS {
        tally.check(&format!("health {}", check.trace), || {
            check.run(&Trace::load(folder, check.trace)?)
        });
    }
    events::check(tally, folder);
}

impl Check {
    fn run(&self, trace: &Trace) -> Result<String> {
        ensure!(trace.intent["port"] == 4, "the trace is not about port 4");
        let recorded = trace.steps();
        let mend = |step: &Step| {
            self.defects.iter().find(|it| it.0 == *step).map_or(Some(*step), |it| it.1)
        };
        let mended: Vec<Step> = recorded.iter().filter_map(mend).collect();
        let fabric = Fabric::parse(
            "pair",
            &format!(
                "host = 'h'\nlinks = [['h:0', 'sw:0'], ['sw:4', 'far:2'], ['far:1', 'e:0']]\n\
             switches = {{ sw.model = '{}', far = {{ model = 'generic-a', ports = 8 }} }}\n\
             endpoints = {{ h.id = 0, e.id = {BEYOND} }}",
                trace.chip
            ),
        )?;
        let (scheme, mut broken) = brought_up(&fabric)?;
        self.harm(trace, &mut broken)?;
        let (mut ours, mut options) = (Recorder::new(broken.clone()), LiveOptions::default());
        ours.answers.insert(ERROR_RATE, first_read(&recorded, ERROR_RATE).unwrap_or(0));
        options.repair = true;
        rioroute::apply(&scheme, &mut ours, &options)?;
        ours.mock.audit()?;
        let essential = self.follows(&ours.steps, &mended)?;
        // These show that the comparison can fail.
        ensure!(
            self.defects.is_empty() || self.follows(&ours.steps, &recorded).is_err(),
            "the defects pass too"
        );
        ensure!(essential == 0 || self.follows(&[], &mended).is_err(), "doing nothing passes too");
        let compared = self.same_state(&mended, broken, &ours)?;
        Ok(format!("{essential} essential steps in order, {compared} registers left alike"))
    }

    fn harm(&self, trace: &Trace, mock: &mut Mock) -> Result<()> {
        let (inbound, outbound) = self.ack_ids;
        // A partner that the intent says nothing of has restarted.
        let [partner_expects, partner_sends] = ["partner_expects", "partner_sends"]
            .map(|key| trace.intent[key].as_u64().unwrap_or(0) as u32);
        mock.poke("far", 0x188, (partner_expects << 24) | (partner_sends * 0x101))?;
        if let Some(control) = first_read(&trace.steps(), 0x1_0500) {
            mock.poke("sw", 0x1_0500, control)?;
            mock.poke("sw", 0x260, outbound * 0x1001)?;
            mock.poke("sw", 0x264, inbound)?;
        } else {
            mock.poke("sw", 0x1c8, (inbound << 24) | (outbound * 0x101))?;
        }
        // A packet that is refused sets Port Error and the bits of Error Detect.
        ensure!(mock.read(Target::Remote { id: BEYOND, hops: 1 }, 0).is_err(), "the link works");
        if self.is_input_stopped {
            mock.stop_input("sw:4")?;
        }
        Ok(())
    }

    /// Checks that `ours` has the essential steps of a trace in their order, and counts them.
    fn follows(&self, ours: &[Step], trace: &[Step]) -> Result<usize> {
        let mut count = 0;
        for chain in self.chains {
            let mut rest = ours.iter();
            for &(kind, offset, value) in trace {
                let Some(&(.., mask)) = chain.iter().find(|it| (it.0, it.1) == (kind, offset))
                else {
                    continue;
                };
                let is_it = |it: &Step| {
                    (it.0, it.2.map(|it| it & mask)) == (kind, value.map(|it| it & mask))
                        && (it.1 == offset || kind == PartnerRead)
                };
                ensure!(
                    rest.any(is_it),
                    "{kind:?} {offset:#x} {:#x} is missing or out of order",
                    value.unwrap_or(0)
                );
                count += 1;
            }
        }
        ensure!(count > 0 || self.chains.is_empty(), "the trace has no essential step");
        Ok(count)
    }

    /// Replays a trace, and compares the registers of port 4 that it uses with what we left.
    fn same_state(&self, trace: &[Step], mut theirs: Mock, ours: &Recorder) -> Result<usize> {
        let before = theirs.clone();
        let (switch, partner) = [0, 1].map(|hops| Target::Remote { id: BEYOND, hops }).into();
        for &(kind, offset, value) in trace {
            // A trace goes on after an access that fails, and one runs past a table of offsets.
            let _ = match (kind, value) {
                (Write | PartnerWrite, Some(value)) => {
                    theirs.write(if kind == Write { switch } else { partner }, offset, value)
                }
                _ => theirs.read(if kind == Read { switch } else { partner }, offset).map(drop),
            };
        }
        let status = if self.trace.starts_with("rxs") { 0x258 } else { 0x1d8 };
        let own = trace.iter().filter(|it| matches!(it.0, Read | Write));
        let (offsets, mut compared): (BTreeSet<u32>, usize) =
            (own.map(|it| it.1).chain([status]).collect(), 0);
        for offset in offsets {
            let (reference, mask) = match offset {
                // Our repair goes on until the link works, so no error may be left.
                _ if offset == status => (0x2, HEALTH),
                // Error Detect, and the RXS's own control register.
                0x1140 | 0x1_0500 => (theirs.peek("sw", offset)?, ALL),
                // The settings that a power cycle has to restore.
                0x1dc | 0x1fc | 0x1_1404 | 0x1_1478 | 0x1_34c8 => (before.peek("sw", offset)?, ALL),
                _ => continue,
            };
            let found = ours.mock.peek("sw", offset)?;
            ensure!(
                (found ^ reference) & mask == 0,
                "register {offset:#x} is left at {found:#x}, not {reference:#x}"
            );
            compared += 1;
        }
        for &(kind, offset, value) in &ours.steps {
            match (kind, offset, value) {
                (Write | PartnerWrite, 0x1c0 | 0x240 | 0x180, Some(0..=3)) => {
                    bail!("a link request resets the partner")
                }
                (Write, 0x1_34c8, _) => bail!("a port is powered down"),
                _ => {}
            }
        }
        Ok(compared)
    }
}
