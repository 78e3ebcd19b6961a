//! Setting the quadrant modes and the lane speeds of a CPS Gen2. This takes links down, so it is
//! only ever done out of band.
//!
//! The steps and their order are those of `cps_set_config_write_changes` in IDT's `CPS_PC.c`.

use crate::device::{Op, Registers, Serial, register};
use crate::error::Result;
use crate::fabric::{Device, Fabric, LinkRate, Outage, Port, PortLanes, PortSet, Quadrant};
use crate::regs::cps::{LaneControl, PllControl, QuadrantModes, ResetControl};
use crate::regs::standard::PortControl;

/// Values of the width override (RapidIO 4.1 Part 6, §7.6.11).
const NO_OVERRIDE: u8 = 0;
const ONE_LANE: u8 = 2;
const TWO_LANES_ONLY: u8 = 5;

/// The writes that give a switch's links their described rates, and the ports that they restart.
#[derive(Default)]
pub(crate) struct LinkSetUp {
    /// These disable the ports.
    pub disables: Vec<Op>,
    /// These set the modes and the speeds, and reset the ports, which zeroes their ackIDs.
    pub settings: Vec<Op>,
    /// These enable the ports again, each at its width.
    pub enables: Vec<Op>,
    /// The checks that the settings and the widths have been kept.
    pub checks: Vec<Op>,
    pub restarted: PortSet,
}

impl LinkSetUp {
    /// All the writes, in order.
    pub fn ops(&self) -> Vec<Op> {
        [&self.disables[..], &self.settings, &self.enables].concat()
    }
}

/// Plans the writes that give a switch's links their rates. With its `registers`, only what differs
/// is written, and the other links stay up. Without them, everything is.
/// The ports of shut links and of the `outage` are never enabled.
pub(crate) fn set_up_links(
    fabric: &Fabric,
    switch: Device,
    outage: &Outage,
    registers: Option<&mut dyn Registers>,
) -> Result<LinkSetUp> {
    let links = fabric.outputs(switch).filter(|&link| !outage.cuts(link));
    let mut planner = Planner {
        registers,
        serial: Serial::of(fabric, switch),
        open: links.map(|link| fabric.tail(link).port).collect(),
        result: LinkSetUp::default(),
    };
    fabric.quadrants(switch)?.iter().try_for_each(|quadrant| planner.add_quadrant(quadrant))?;
    Ok(planner.result)
}

struct Planner<'r> {
    registers: Option<&'r mut dyn Registers>,
    serial: Serial,
    /// The ports that are to work afterwards.
    open: PortSet,
    result: LinkSetUp,
}

/// The writes to the lanes and PLLs of one quadrant, and what has to be reset after them.
#[derive(Default)]
struct SpeedChange {
    ops: Vec<Op>,
    ports: PortSet,
    plls: u16,
}

impl Planner<'_> {
    fn read(&mut self, offset: u32) -> Result<Option<u32>> {
        self.registers.as_mut().map(|registers| registers.read(offset)).transpose()
    }

    /// Whether the register is not known to hold what `op` would put there.
    fn is_needed(&mut self, op: &Op) -> Result<bool> {
        Ok(self.read(op.access.offset())?.is_none_or(|found| !op.is_met_by(found)))
    }

    fn add_quadrant(&mut self, quadrant: &Quadrant) -> Result<()> {
        let old_mode = self.read(QuadrantModes::OFFSET)?.map(|it| it >> quadrant.shift & 3);
        let kept_mode = old_mode.filter(|it| quadrant.fitting_modes.contains(it));
        let mode = kept_mode.unwrap_or(quadrant.fitting_modes[0]);
        let ports = quadrant.ports_in(mode).expect("a mode that fits is one of the quadrant's");
        let moved = ports_that_move(quadrant, old_mode, ports);
        let speeds = self.speed_change(quadrant, ports)?;
        let mut enables: Vec<(Port, Op)> = Vec::new();
        for (lanes, rate) in rated(quadrant, ports) {
            let (port, enable) = (lanes.port, self.enable(lanes, rate));
            if self.open.contains(port)
                && (moved.union(speeds.ports).contains(port) || self.is_needed(&enable)?)
            {
                enables.push((port, enable));
            }
        }

        let LinkSetUp { disables, settings, checks, restarted, .. } = &mut self.result;
        for &(port, _) in &enables {
            let (bit, meaning) =
                (PortControl::DISABLED, format!("disable port {port} for the change"));
            disables.push(self.serial.control(port).modify(bit, bit, meaning));
            restarted.insert(port);
        }
        if kept_mode.is_none() {
            let meaning = format!("quadrant {} is in mode {mode}", quadrant.number);
            let op = register!(QuadrantModes).modify(
                mode << quadrant.shift,
                3 << quadrant.shift,
                meaning,
            );
            checks.extend(op.read_back());
            settings.extend([op, reset(moved, 0)]);
        }
        checks.extend(speeds.ops.iter().filter_map(Op::read_back));
        settings.extend(speeds.ops);
        if !speeds.ports.is_empty() {
            settings.push(reset(speeds.ports, speeds.plls));
        }
        // The first write only clears Port Disable. The width override takes the second.
        for (_, enable) in enables {
            self.result.checks.extend(enable.read_back());
            self.result.enables.extend([enable.clone(), enable]);
        }
        Ok(())
    }

    fn speed_change(&mut self, quadrant: &Quadrant, ports: &[PortLanes]) -> Result<SpeedChange> {
        // A PLL is made slow before the lanes' rates change, and fast only afterwards.
        let (mut change, mut fast_plls) = (SpeedChange::default(), Vec::new());
        let mut lane_writes = Vec::new();
        for (lanes, rate) in rated(quadrant, ports) {
            for lane in lanes.first_lane..lanes.first_lane + lanes.lane_count {
                let op = lane_speed(lane, lanes, rate);
                if self.is_needed(&op)? {
                    lane_writes.push(op);
                    change.ports.insert(lanes.port);
                }
            }
            // A run that was cut short has left its ports disabled, and may not have reset them.
            if self.is_left_disabled(lanes.port)? {
                change.ports.insert(lanes.port);
            }
            let Some(pll) = lanes.pll.filter(|pll| change.plls >> pll & 1 == 0) else { continue };
            let sharers: PortSet =
                ports.iter().filter(|it| it.pll == lanes.pll).map(|it| it.port).collect();
            let mut is_idle = self.open.contains(lanes.port);
            for port in sharers.intersection(self.open).iter() {
                is_idle &= self.is_left_disabled(port)?;
            }
            let op = pll_speed(pll, rate);
            if is_idle || self.is_needed(&op)? {
                if rate.needs_fast_clock() {
                    fast_plls.push(op)
                } else {
                    change.ops.push(op)
                }
                (change.ports, change.plls) = (change.ports.union(sharers), change.plls | 1 << pll);
            }
        }
        change.ops.extend(lane_writes.into_iter().chain(fast_plls));
        Ok(change)
    }

    fn is_left_disabled(&mut self, port: Port) -> Result<bool> {
        let control = self.read(self.serial.control(port).offset)?;
        Ok(self.open.contains(port) && control.is_some_and(|it| PortControl(it).disabled()))
    }

    /// A port that has more lanes than its link is narrowed by the override.
    fn enable(&self, lanes: PortLanes, rate: LinkRate) -> Op {
        let width = match rate.lanes() {
            all if all == lanes.lane_count => NO_OVERRIDE,
            1 => ONE_LANE,
            _ => TWO_LANES_ONLY,
        };
        let fields = PortControl::DISABLED | PortControl::WIDTH_OVERRIDE;
        let meaning =
            format!("port {} is not disabled, and trains at {}x", lanes.port, rate.lanes());
        self.serial.control(lanes.port).modify(
            PortControl(0).with_width_override(width).0,
            fields,
            meaning,
        )
    }
}

/// The linked ports of a mode, with their rates.
fn rated(quadrant: &Quadrant, ports: &[PortLanes]) -> Vec<(PortLanes, LinkRate)> {
    let rate_of = |port: Port| quadrant.rates.iter().find(|it| it.0 == port).map(|it| it.1);
    ports.iter().filter_map(|&lanes| Some((lanes, rate_of(lanes.port)?))).collect()
}

/// The ports that gain or lose lanes. If the old mode is not known, any of them may.
fn ports_that_move(quadrant: &Quadrant, old_mode: Option<u32>, new: &[PortLanes]) -> PortSet {
    let all = quadrant.modes.iter().flat_map(|mode| &mode.1);
    let old = old_mode.and_then(|mode| quadrant.ports_in(mode));
    all.filter(|&it| old.is_none_or(|old| old.contains(it) != new.contains(it)))
        .map(|it| it.port)
        .collect()
}

fn lane_speed(lane: u32, lanes: PortLanes, rate: LinkRate) -> Op {
    let code = match rate.megabaud() {
        1250 => 0,
        2500 | 3125 => 1,
        _ => 2,
    };
    let value = (LaneControl(0).with_receive_rate(code).with_transmit_rate(code))
        .with_fast_clock(rate.needs_fast_clock())
        .with_fast_transmit_clock(rate.needs_fast_clock());
    let mut fields = LaneControl::RECEIVE_RATE | LaneControl::TRANSMIT_RATE;
    if lanes.pll.is_none() {
        fields |= LaneControl::FAST_CLOCK | LaneControl::FAST_TRANSMIT_CLOCK;
    }
    let meaning = format!("lane {lane} has the rate for port {} at {rate}", lanes.port);
    register!(LaneControl, lane).modify(value.0 & fields, fields, meaning)
}

fn pll_speed(pll: u32, rate: LinkRate) -> Op {
    let speeds = if rate.needs_fast_clock() { "3.125 and 6.25" } else { "1.25, 2.5 and 5" };
    let value = PllControl(0).with_fast_clock(rate.needs_fast_clock());
    let meaning = format!("PLL {pll} is set for {speeds} Gbaud");
    register!(PllControl, pll).modify(value.0, PllControl::FAST_CLOCK, meaning)
}

fn reset(ports: PortSet, plls: u16) -> Op {
    let value = ResetControl(0).with_start(true).with_ports(ports.0[0]).with_plls(plls);
    let noun = if ports.len() == 1 { "port" } else { "ports" };
    let clocks = if plls == 0 { "" } else { ", and each PLL that was set" };
    register!(ResetControl).write(value.0, format!("reset {noun} {ports}{clocks}"))
}
