//! Reading the speed of a port's lanes. Only a device of RapidIO 2.0 or later need report it in a
//! standard register, and neither a CPS nor a Tsi57x does.

use crate::device::{Registers, Serial};
use crate::error::Result;
use crate::fabric::identity::{CPS_16_LANES, CPS_1432, CPS_1848, TSI_577};
use crate::fabric::{Device, Fabric, Family, LANE_SPEEDS, Port};
use crate::regs::cps::{LaneControl, PllControl, QuadrantModes};
use crate::regs::standard::PortControl2;
use crate::regs::tsi::MacControl;

/// The speed of one lane of a port, in megabaud. It is none if the device does not tell.
pub(crate) fn read_speed(
    registers: &mut dyn Registers,
    fabric: &Fabric,
    device: Device,
    serial: Serial,
    port: Port,
) -> Result<Option<u32>> {
    let model = fabric.is_switch(device).then(|| &fabric.switch(device).model);
    let identity = model.and_then(|model| model.identity).unwrap_or_default();
    match model.map(|model| model.family) {
        Some(Family::CpsGen2) => read_cps_speed(registers, identity, port),
        Some(Family::Tsi57x) => read_tsi_speed(registers, identity, port),
        Some(Family::CpsGen1 | Family::Tsi568) => Ok(None),
        Some(Family::GenericA | Family::GenericB | Family::Rxs) | None => {
            let offset = serial.block + PortControl2::OFFSET + serial.stride * u32::from(port);
            let code = usize::from(PortControl2(registers.read(offset)?).speed());
            Ok(code.checked_sub(1).and_then(|code| LANE_SPEEDS.get(code).copied()))
        }
    }
}

/// Follows `CPS_rio_pc_get_config` in IDT's `CPS_PC.c`.
fn read_cps_speed(registers: &mut dyn Registers, identity: u32, port: Port) -> Result<Option<u32>> {
    let Some(lane) = read_first_cps_lane(registers, identity, port)? else { return Ok(None) };
    let control = LaneControl(registers.read(LaneControl::offset(lane))?);
    // A lane that has trained sends with some amplitude, so a register of zeros tells nothing.
    if control.0 == 0 {
        return Ok(None);
    }
    let has_fast_clock = match CPS_16_LANES.contains(&identity) {
        true => control.fast_clock(),
        false => PllControl(registers.read(PllControl::offset(lane / 4))?).fast_clock(),
    };
    Ok(match (has_fast_clock, control.receive_rate()) {
        (false, 0) => Some(1250),
        (false, 1) => Some(2500),
        (false, _) => Some(5000),
        (true, 0) => None,
        (true, 1) => Some(3125),
        (true, _) => Some(6250),
    })
}

/// The lowest lane of a CPS Gen2's port, by the tables of IDT's `CPS_PC.c`. Only a quadrant's last
/// port moves with the quadrant's mode.
fn read_first_cps_lane(
    registers: &mut dyn Registers,
    identity: u32,
    port: Port,
) -> Result<Option<u32>> {
    let (port, quadrant) = (u32::from(port), u32::from(port % 4));
    let mut has_one_lane = || -> Result<bool> {
        Ok(registers.read(QuadrantModes::OFFSET)? >> (2 * quadrant) & 3 == 3)
    };
    Ok(Some(match (identity, port) {
        _ if CPS_16_LANES.contains(&identity) => port,
        (CPS_1848, 0..12) | (CPS_1432, 0..8) => 4 * port,
        (CPS_1848 | CPS_1432, 12..16) => 4 * quadrant + 2,
        (CPS_1848, 16..18) | (CPS_1432, 10..12) if has_one_lane()? => 4 * quadrant + 3,
        (CPS_1848, 16..18) => 4 * quadrant + 34,
        (CPS_1432, 10..12) => 4 * quadrant + 18,
        _ => return Ok(None),
    }))
}

/// Two ports share a clock, or four on a Tsi577 (`tsi57x_rio_pc_get_config` in IDT's `Tsi57x_PC.c`).
fn read_tsi_speed(registers: &mut dyn Registers, identity: u32, port: Port) -> Result<Option<u32>> {
    let even_port = if identity == TSI_577 { port & 6 } else { port & !1 };
    let control = MacControl(registers.read(MacControl::offset(even_port))?);
    // The register also holds the dead link timer, so one of zeros tells nothing.
    if control.0 == 0 {
        return Ok(None);
    }
    Ok(LANE_SPEEDS[..3].get(usize::from(control.speed())).copied())
}
