//! Which switch is joined to which, before any port is chosen.

use std::ops::Range;

use super::too_many;
use crate::error::{Diagnostic, Result};
use crate::fabric::Port;
use crate::limits;
use crate::scheme::MOST_SWITCHES;

#[derive(Default)]
pub(super) struct Wiring {
    pub switches: Vec<Site>,
    /// In the order in which they take ports.
    pub links: Vec<[usize; 2]>,
}

pub(super) struct Site {
    pub name: String,
    /// Its number of endpoints, unless the user asks for another. An inner switch has none.
    pub endpoints: usize,
}

impl Wiring {
    /// A mesh, or a torus if it `wraps`. A side of 2 has one link even then, so a 2x2x2 torus is a
    /// cube.
    pub fn grid(sides: &[usize], wraps: bool) -> Result<Self> {
        let mut wiring = Self::default();
        let count = sides.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
        wiring.add_switches("sw", count, 1)?;
        // Routes that used a whole ring could deadlock, so those of a torus can be as long as in a mesh.
        require_short_routes(1 + sides.iter().map(|side| side - 1).sum::<usize>())?;
        let mut stride = 1;
        for &side in sides {
            for switch in 0..count {
                if switch / stride % side + 1 < side {
                    wiring.links.push([switch, switch + stride]);
                } else if wraps && side > 2 {
                    wiring.links.push([switch, switch - (side - 1) * stride]);
                }
            }
            stride *= side;
        }
        Ok(wiring)
    }

    pub fn full_mesh(count: usize) -> Result<Self> {
        if count > usize::from(Port::MAX) {
            return Err(too_many("ports on a switch", Port::MAX.into()));
        }
        let mut wiring = Self::default();
        wiring.add_switches("sw", count, 1)?;
        wiring
            .links
            .extend((0..count).flat_map(|low| (low + 1..count).map(move |high| [low, high])));
        Ok(wiring)
    }

    pub fn dual_star(cards: usize) -> Result<Self> {
        let mut wiring = Self::default();
        let cards = wiring.add_switches("card", cards, 1)?;
        let hub = wiring.add_switches("hub", 2, 0)?.start;
        wiring.links.extend(cards.flat_map(|card| [[card, hub], [card, hub + 1]]));
        wiring.links.push([hub, hub + 1]);
        Ok(wiring)
    }

    pub fn tree(radix: usize, levels: usize) -> Result<Self> {
        let mut wiring = Self::default();
        let mut below = wiring.add_level(0, power(radix, levels - 1), radix)?;
        for level in 1..levels {
            let above = wiring.add_level(level, below.len() / radix, 0)?;
            let parent = |child: usize| above.start + (child - below.start) / radix;
            wiring.links.extend(below.clone().map(|child| [child, parent(child)]));
            below = above;
        }
        Ok(wiring)
    }

    /// Switches have `radix` ports down and as many up. The top level has all its ports down,
    /// so it is half as wide.
    pub fn fat_tree(radix: usize, levels: usize) -> Result<Self> {
        let mut wiring = Self::default();
        if levels == 1 {
            wiring.add_level(0, 1, 2 * radix)?;
            return Ok(wiring);
        }
        let top_width = power(radix, levels - 1);
        let mut below = wiring.add_level(0, top_width.saturating_mul(2), radix)?;
        for level in 1..levels {
            let width = if level + 1 == levels { top_width } else { below.len() };
            let above = wiring.add_level(level, width, 0)?;
            let place = power(radix, level - 1);
            wiring.join(&below, &above, radix, |switch, exit| {
                with_digit(switch, place, radix, exit) % width
            });
            below = above;
        }
        Ok(wiring)
    }

    pub fn butterfly(radix: usize, stages: usize) -> Result<Self> {
        Self::multistage(radix, stages, |stage, switch, exit| {
            with_digit(switch, power(radix, stages - 1 - stage), radix, exit)
        })
    }

    /// The perfect shuffle turns the digits of a line's number one place to the left.
    pub fn omega(radix: usize, stages: usize) -> Result<Self> {
        let width = power(radix, stages - 1);
        Self::multistage(radix, stages, |_, switch, exit| (switch * radix + exit) % width)
    }

    /// Every input of the first stage and every output of the last has an endpoint.
    fn multistage(
        radix: usize,
        stages: usize,
        next: impl Fn(usize, usize, usize) -> usize,
    ) -> Result<Self> {
        let mut wiring = Self::default();
        let width = power(radix, stages - 1);
        let endpoints =
            |stage| radix * (usize::from(stage == 0) + usize::from(stage + 1 == stages));
        let mut before = wiring.add_level(0, width, endpoints(0))?;
        for stage in 1..stages {
            let after = wiring.add_level(stage, width, endpoints(stage))?;
            wiring.join(&before, &after, radix, |switch, exit| next(stage, switch, exit));
            before = after;
        }
        Ok(wiring)
    }

    fn add_level(&mut self, level: usize, count: usize, endpoints: usize) -> Result<Range<usize>> {
        if endpoints > usize::from(Port::MAX) {
            return Err(too_many("ports on a switch", Port::MAX.into()));
        }
        self.add_switches(&format!("sw{level}_"), count, endpoints)
    }

    fn add_switches(&mut self, stem: &str, count: usize, endpoints: usize) -> Result<Range<usize>> {
        let first = self.switches.len();
        if count > limits::SWITCHES - first {
            return Err(too_many("switches", limits::SWITCHES));
        }
        let site = |number| Site { name: format!("{stem}{number}"), endpoints };
        self.switches.extend((0..count).map(site));
        Ok(first..first + count)
    }

    /// Links each switch of `from` to some of `to`. `next` takes a switch's place in `from` and one
    /// of its exits to a place in `to`.
    fn join(
        &mut self,
        from: &Range<usize>,
        to: &Range<usize>,
        exits: usize,
        next: impl Fn(usize, usize) -> usize,
    ) {
        for (place, switch) in from.clone().enumerate() {
            self.links.extend((0..exits).map(|exit| [switch, to.start + next(place, exit)]));
        }
    }
}

fn power(base: usize, exponent: usize) -> usize {
    base.saturating_pow(u32::try_from(exponent).unwrap_or(u32::MAX))
}

/// `number` with the digit that is worth `place` replaced.
fn with_digit(number: usize, place: usize, radix: usize, digit: usize) -> usize {
    number - number / place % radix * place + digit * place
}

fn require_short_routes(switches: usize) -> Result<()> {
    if switches <= MOST_SWITCHES {
        return Ok(());
    }
    let message = format!(
        "routes across this fabric may pass {switches} switches; RapidIO allows {MOST_SWITCHES}"
    );
    Err(Diagnostic::error("limit", message)
        .help("choose shorter sides, in more dimensions if need be")
        .into_input_error())
}
