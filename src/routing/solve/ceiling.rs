//! A cost that ignores load up to a limit for each hop, and charges for the excess.
//!
//! Where moves of single routes cannot end an excess, its penalty rises until some move pays even
//! though it overfills another hop. That hop then sheds other traffic, so routes trade places.
//! This is Morris's breakout method.

use crate::routing::model::Hop;

const HIGHEST_PENALTY: f64 = 1e4;
/// Among ways that cost the same, this makes short and empty ones be tried first.
const PREFERENCE: f64 = 1e-3;

/// What traffic pays, and how that changes from pass to pass.
#[derive(Clone, Copy)]
pub(super) struct Tariff {
    /// The lowest penalty, which all hops start with.
    pub least_penalty: f64,
    /// What a penalty is multiplied by after a pass that leaves its hop above the limit.
    pub rise: f64,
    /// The same for a hop within its limit.
    pub fall: f64,
    /// What a unit of traffic pays for any hop.
    pub length_cost: f64,
}

#[derive(Clone)]
pub(super) struct Ceiling {
    /// By hop.
    limits: Vec<i64>,
    /// By hop: what a unit of traffic above the limit pays.
    penalties: Vec<f64>,
    tariff: Tariff,
}

impl Ceiling {
    pub fn new(limits: Vec<i64>, tariff: Tariff) -> Self {
        Self { penalties: vec![tariff.least_penalty; limits.len()], limits, tariff }
    }

    pub fn excess(&self, hop: Hop, load: i64) -> i64 {
        (load - self.limits[hop]).max(0)
    }

    /// What a load costs, and what one more unit would.
    pub fn cost_and_price(&self, hop: Hop, load: i64) -> (f64, f64) {
        let (limit, penalty) = (self.limits[hop], self.penalties[hop]);
        let fullness = (load as f64 / limit.max(1) as f64).min(1.0);
        let preference = PREFERENCE * (1.0 + 4.0 * fullness * fullness);
        let cost = penalty * self.excess(hop, load) as f64 + self.tariff.length_cost * load as f64;
        (cost, self.tariff.length_cost + preference + if load >= limit { penalty } else { 0.0 })
    }

    /// Changes a hop's penalty after a pass.
    pub fn learn(&mut self, hop: Hop, load: i64) {
        let factor = if load > self.limits[hop] { self.tariff.rise } else { self.tariff.fall };
        self.penalties[hop] =
            (self.penalties[hop] * factor).clamp(self.tariff.least_penalty, HIGHEST_PENALTY);
    }
}
