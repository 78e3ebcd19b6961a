//! The values of `--traffic`.

use crate::error::Result;
use crate::fabric::Fabric;
use crate::traffic::{Traffic, TrafficPattern};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum PatternName {
    /// Every endpoint to every other
    Uniform,
    /// The fabric file's flows
    Flows,
    /// Row and column swapped; for a square number of endpoints
    Transpose,
    /// The perfect shuffle; for an even number of endpoints
    Shuffle,
    /// The bits of the endpoint's number reversed; for a power of two
    BitReversal,
    /// Every endpoint to those on the nearest other switches
    #[value(alias = "neighbors")]
    Neighbours,
}

impl PatternName {
    /// A pattern that does not suit the fabric is refused here, before any route is computed.
    pub fn pattern_for(self, fabric: &Fabric) -> Result<TrafficPattern> {
        let pattern = match self {
            Self::Uniform => TrafficPattern::Uniform,
            Self::Flows => TrafficPattern::Flows,
            Self::Transpose => TrafficPattern::Transpose,
            Self::Shuffle => TrafficPattern::Shuffle,
            Self::BitReversal => TrafficPattern::BitReversal,
            Self::Neighbours => TrafficPattern::Neighbours,
        };
        Traffic::new(fabric, Some(pattern))?;
        Ok(pattern)
    }
}
