//! The random times at which a queue gets its units.

use fastrand::Rng;

use crate::simulate::model::Time;

/// No run lasts this long, and times may be added to it without overflow.
const NEVER: Time = 1 << 62;

/// A Poisson process over some flows. A copy of it gives the same arrivals again. So a queue stores
/// none of its units, however long it grows: one copy makes them, and another follows as they leave.
#[derive(Clone)]
pub(super) struct Arrivals {
    random: Rng,
    mean_gap: f64,
    /// When the current arrival comes.
    pub time: Time,
    /// The flow that it belongs to.
    pub flow: u32,
}

impl Arrivals {
    /// Starts the process at its first arrival. `flows` has the running sums of the flows'
    /// frequencies.
    pub fn new(flows: &[(f64, u32)], scale: f64, random: Rng) -> Self {
        let frequency = flows.last().map_or(0.0, |last| last.0) * scale;
        let mut arrivals = Self { random, mean_gap: 1.0 / frequency, time: 0, flow: 0 };
        arrivals.advance(flows);
        arrivals
    }

    pub fn advance(&mut self, flows: &[(f64, u32)]) {
        let Some(&(total, last)) = flows.last() else { return };
        // The logarithm of the standard library differs between platforms.
        let gap = -libm::log(1.0 - self.random.f64()) * self.mean_gap;
        self.time = self.time.saturating_add(gap as Time).min(NEVER);
        let pick = self.random.f64() * total;
        self.flow = flows.get(flows.partition_point(|it| it.0 <= pick)).map_or(last, |it| it.1);
    }
}
