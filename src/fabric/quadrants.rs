//! The quadrants of a CPS Gen2, and the modes that give its links their described rates.

use super::doubts::RATE_REMEDY;
use super::lanes::{Division, Mode};
use super::{Device, Fabric, LinkRate, Port};
use crate::error::{Diagnostic, Result};

/// The lanes that one mode of a quadrant gives a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PortLanes {
    pub port: Port,
    pub first_lane: u32,
    pub lane_count: u32,
    /// The PLL that clocks them. It is none on the 16-lane chips, where each lane picks its own.
    pub pll: Option<u32>,
}

/// A quadrant whose links have rates in the description.
#[derive(Debug)]
pub(crate) struct Quadrant {
    pub number: u32,
    /// The position of its two bits in the Quadrant Configuration register.
    pub shift: u32,
    /// Its linked ports, those of shut links included.
    pub rates: Vec<(Port, LinkRate)>,
    /// The code and the ports of each mode that the sources agree on.
    pub modes: Vec<(u32, Vec<PortLanes>)>,
    /// The codes of the modes that can give those rates. The closest fit comes first.
    pub fitting_modes: Vec<u32>,
}

impl Quadrant {
    pub fn ports_in(&self, mode: u32) -> Option<&[PortLanes]> {
        self.modes.iter().find(|it| it.0 == mode).map(|it| &it.1[..])
    }
}

impl Fabric {
    /// The quadrants of a switch that have a link with a rate. It fails if the chip cannot give the
    /// rates, or if no source says how to set them.
    pub(crate) fn quadrants(&self, switch: Device) -> Result<Vec<Quadrant>> {
        let (name, model, needs) =
            (self.name(switch), &self.switch(switch).model, self.needs(switch));
        if needs.iter().all(|need| need.1.is_none()) {
            return Ok(Vec::new());
        }
        let refuse = |cause: String, remedy: &str| {
            Diagnostic::error("link-rate", cause).at(self.declaration(switch), "").help(remedy)
        };
        if !model.facts().has_quadrant_modes || model.lane_divisions().is_empty() {
            let chip = model.chip_name();
            let cause = format!("`{name}` is a {chip}, whose lanes and speeds rioroute cannot set");
            return Err(refuse(cause, "set its links by its pins or its own software, and name each of the other switches with --switch")
                .note("the steps are confirmed only for the CPS-1848, the CPS-1432 and the 16-lane CPS Gen2 chips")
                .into_input_error());
        }
        if let Some(cause) = self.impossible_rates(switch).into_iter().next() {
            return Err(refuse(cause, RATE_REMEDY).into_verdict());
        }
        let mut quadrants = Vec::new();
        for division in model.lane_divisions() {
            for &base in division.bases {
                let mut quadrant = quadrant_at(division, base);
                let has_port = |port: Port| {
                    quadrant.modes.iter().flat_map(|it| &it.1).any(|it| it.port == port)
                };
                let own = Vec::from_iter(needs.iter().copied().filter(|need| has_port(need.0)));
                quadrant.rates =
                    own.iter().filter_map(|&(port, rate)| Some((port, rate?))).collect();
                let Some(&(rated, _)) = quadrant.rates.first() else { continue };
                if let Some((port, _)) = own.iter().find(|need| need.1.is_none()) {
                    let cause = format!(
                        "the link at `{name}:{port}` has no rate, and shares a quadrant with port {rated}, which has one"
                    );
                    return Err(refuse(
                        cause,
                        "give that link a rate, or give the fabric file a `link_rate`",
                    )
                    .into_input_error());
                }
                quadrant.fitting_modes = fitting_modes(&quadrant);
                if quadrant.fitting_modes.is_empty() {
                    let cause = format!(
                        "the links of `{name}` at ports {base} to {} need a quadrant with one 2x port and two 1x ports",
                        base + 3
                    );
                    return Err(refuse(cause, "describe the 2x link as 1x, move a link to another quadrant, or set this switch's links by its pins")
                        .note("IDT's and Nokia's drivers disagree on which of the ports that mode makes the wide one")
                        .into_verdict());
                }
                quadrants.push(quadrant);
            }
        }
        Ok(quadrants)
    }
}

/// From the port tables of IDT's `CPS_PC.c`. The 16-lane chips have four bits for each quadrant
/// (`CPS1616.h`), and a port of theirs starts at the lane with its own number.
fn quadrant_at(division: &Division, base: Port) -> Quadrant {
    let (has_16_lanes, first) = (division.bases.len() == 4, u32::from(base));
    let ports_of = |mode: Mode| {
        let mut ports = Vec::new();
        for (pll, clock) in (first..).step_by(4).zip(mode) {
            let mut next_lane = 4 * pll;
            for &(at, lane_count) in *clock {
                let port = base + at;
                let first_lane = if has_16_lanes { port.into() } else { next_lane };
                ports.push(PortLanes {
                    port,
                    first_lane,
                    lane_count,
                    pll: (!has_16_lanes).then_some(pll),
                });
                next_lane += lane_count;
            }
        }
        ports
    };
    let modes = division.modes.iter().zip(division.codes);
    Quadrant {
        number: if has_16_lanes { first / 4 } else { first },
        shift: if has_16_lanes { first } else { 2 * first },
        rates: Vec::new(),
        modes: modes.filter_map(|(&mode, &code)| Some((code?, ports_of(mode)))).collect(),
        fitting_modes: Vec::new(),
    }
}

fn fitting_modes(quadrant: &Quadrant) -> Vec<u32> {
    let spare_lanes = |ports: &[PortLanes]| -> Option<u32> {
        let (mut spare, mut clocks) = (0, Vec::new());
        for &(port, rate) in &quadrant.rates {
            let lanes = ports.iter().find(|it| it.port == port)?;
            spare += lanes.lane_count.checked_sub(rate.lanes)?;
            if lanes.pll.is_some() && clocks.contains(&(lanes.pll, !rate.needs_fast_clock())) {
                return None;
            }
            clocks.push((lanes.pll, rate.needs_fast_clock()));
        }
        Some(spare)
    };
    let fits = quadrant.modes.iter().filter_map(|(code, ports)| Some((spare_lanes(ports)?, *code)));
    let best = fits.clone().min().map(|it| it.1);
    best.into_iter().chain(fits.map(|it| it.1).filter(|&code| Some(code) != best)).collect()
}

impl LinkRate {
    /// Whether a CPS Gen2 needs the clock for 3.125 and 6.25 Gbaud, and not that of the other speeds.
    pub(crate) fn needs_fast_clock(self) -> bool {
        self.megabaud.is_multiple_of(3125)
    }
}
